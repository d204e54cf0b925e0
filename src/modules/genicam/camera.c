/* `genicam:NAME` as a camera. Aravis's own thread puts the packets together. */
#include "capture/live/device.h"
#include "core/module.h"
#include "modules/genicam/controls.h"
#include "modules/genicam/failure.h"
#include "modules/genicam/find.h"
#include "modules/genicam/mode.h"
#include "modules/genicam/timing.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

/* The socket holds so many frames, within these limits, while Aravis's thread waits for a core. */
enum { SOCKET_FRAMES = 4, SMALLEST_SOCKET = 8 << 20, LARGEST_SOCKET = 256 << 20 };
enum { PACKET_HEADERS = 36 }; /* IP's, UDP's and GigE Vision's */
#define PTP_CHECK_INTERVAL (2 * RP_SECOND)

typedef struct genicam_camera {
    rp_device base;
    char *name;
    ArvCamera *camera;
    ArvStream *stream;
    rp_genicam_mode mode;
    ArvBuffer *buffers[RP_MAX_BUFFERS];
    size_t strides[RP_MAX_BUFFERS];
    int packet_bytes; /* of a frame's, in each packet; 0 on USB */
    atomic_bool is_lost;

    rp_frame_ids ids;
    rp_hardware_clock clock;
    bool keeps_ptp_time;
    int64_t last_time, next_trigger, next_ptp_check;
} genicam_camera;

static int label_failure(const rp_device *base, int status, rp_error *error) {
    if (status != RP_OK)
        rp_error_prepend(error, "%s: ", base->label);
    return status;
}

static void note_loss(ArvDevice *device, genicam_camera *self) {
    (void)device;
    self->is_lost = true;
}

static int connect_camera(genicam_camera *self, const rp_log *log, char identity[PATH_MAX], rp_error *error) {
    self->is_lost = false;
    RP_TRY(rp_genicam_open(self->name, log, &self->camera, error));
    g_signal_connect(arv_camera_get_device(self->camera), "control-lost", G_CALLBACK(note_loss), self);
    const char *vendor = arv_camera_get_vendor_name(self->camera, NULL);
    const char *serial = arv_camera_get_device_serial_number(self->camera, NULL);
    *identity = '\0';
    if (serial && *serial)
        snprintf(identity, PATH_MAX, "%s %s", vendor ? vendor : "", serial);
    return RP_OK;
}

static int open_camera(rp_device *base, rp_error *error) {
    genicam_camera *self = (genicam_camera *)base;
    if (!*base->address)
        return rp_fail(error, RP_ERROR_INVALID,
                       "genicam: needs an ID or an address; `rigpipe devices --network` lists them");
    self->name = g_strdup(base->address);
    snprintf(base->label, sizeof base->label, "genicam:%s", self->name);
    return label_failure(base, connect_camera(self, &base->rig->log, base->identity, error), error);
}

static int set_up(genicam_camera *self, const rp_camera_options *wanted, const rp_log *log,
                  rp_genicam_mode *mode, rp_error *error) {
    ArvDevice *device = arv_camera_get_device(self->camera);
    if (ARV_IS_GV_DEVICE(device) && !arv_gv_device_is_controller(ARV_GV_DEVICE(device)))
        return rp_fail(error, RP_ERROR_IO,
                       "another program controls it; close that, or if it was killed, wait a few seconds");
    return rp_genicam_set_up(self->camera, wanted, self->base.rig->options, self->base.camera->name, log,
                             mode, error);
}

static rp_coding packet_of(const genicam_camera *self) {
    return rp_packet_of(self->base.camera, rp_genicam_packet(&self->mode.format, self->mode.layout.width));
}

static int configure(rp_device *base, rp_error *error) {
    genicam_camera *self = (genicam_camera *)base;
    rp_camera *own = base->camera;
    const rp_genicam_mode *mode = &self->mode;
    RP_TRY(label_failure(base, set_up(self, &own->options, &base->rig->log, &self->mode, error), error));
    if (mode->trigger)
        rp_log_write(&base->rig->log, RP_NOTE, "camera %s is triggered by %s", own->name,
                     mode->trigger == RP_SOFTWARE_TRIGGER ? "rigpipe" : mode->trigger_source);
    base->is_triggered = mode->trigger == RP_HARDWARE_TRIGGER;
    own->layout = mode->layout;
    own->packet = packet_of(self);
    own->stored_bits = mode->format.plain ? mode->format.plain->bits : 8;
    return rp_describe_device(base, mode->format.name, mode->interval, error);
}

static void wake(ArvStream *stream, void *wake_up) {
    (void)stream;
    eventfd_write(GPOINTER_TO_INT(wake_up), 1);
}

/* Aravis takes all packets after a frame's first gap for lost. So each packet's place in a buffer is marked,
 * and the marks that are left are counted. The buffer has room for the last one. */
static const uint64_t unfilled = 0x9e3779b97f4a7c15;

static void mark_packets(const genicam_camera *self, ArvBuffer *buffer) {
    uint8_t *bytes = (uint8_t *)arv_buffer_get_user_data(buffer);
    for (size_t at = 0; self->packet_bytes > 0 && at < self->mode.payload; at += self->packet_bytes)
        memcpy(bytes + at, &unfilled, sizeof unfilled);
}

static int64_t count_lost_packets(const genicam_camera *self, ArvBuffer *buffer) {
    const uint8_t *bytes = arv_buffer_get_user_data(buffer);
    int64_t count = !arv_buffer_get_system_timestamp(buffer);
    for (size_t at = 0; at < self->mode.payload; at += self->packet_bytes)
        count += memcmp(bytes + at, &unfilled, sizeof unfilled) == 0;
    return count ? count : 1; /* the last packet, which holds no samples */
}

static int queue(rp_device *base, int index, rp_error *error) {
    (void)error;
    genicam_camera *self = (genicam_camera *)base;
    /* Only a frame's first packet sets this, so it shows whether that came. */
    arv_buffer_set_system_timestamp(self->buffers[index], 0);
    mark_packets(self, self->buffers[index]);
    arv_stream_push_buffer(self->stream, g_object_ref(self->buffers[index]));
    return RP_OK;
}

static int64_t choose_socket_size(const rp_genicam_mode *mode) {
    return CLAMP(SOCKET_FRAMES * (int64_t)mode->payload, SMALLEST_SOCKET, LARGEST_SOCKET);
}

/* All cameras of one rate fire at the same instants. */
static int64_t next_tick(const genicam_camera *self) {
    return (rp_now_ns() / self->mode.interval + 1) * self->mode.interval;
}

static int start_stream(genicam_camera *self, rp_error *error) {
    rp_device *base = &self->base;
    GError *problem = NULL;
    self->stream = arv_camera_create_stream(self->camera, NULL, NULL, &problem);
    RP_TRY(rp_genicam_check(&problem, "open its stream", error));
    if (!self->stream)
        return rp_fail(error, RP_ERROR_IO, "cannot open its stream");
    if (ARV_IS_GV_STREAM(self->stream)) {
        g_object_set(self->stream, "socket-buffer", ARV_GV_STREAM_SOCKET_BUFFER_FIXED, "socket-buffer-size",
                     (int)choose_socket_size(&self->mode), NULL);
        self->packet_bytes = (int)arv_camera_gv_get_packet_size(self->camera, NULL) - PACKET_HEADERS;
    }
    /* More than usual, as a frame that waits for a resent packet holds up those behind it. */
    int count = rp_choose_buffer_count(self->mode.payload) * 3 / 2;
    base->facts = (rp_stream_facts){count, .interval = self->mode.interval};
    for (int i = 0; i < count; i++) {
        void *bytes = rp_allocate_samples(self->mode.payload + sizeof unfilled);
        if (!bytes)
            return rp_fail_memory(error);
        self->buffers[i] = arv_buffer_new_full(self->mode.payload, bytes, bytes, free);
        queue(base, i, error);
    }
    g_signal_connect(self->stream, "new-buffer", G_CALLBACK(wake), GINT_TO_POINTER(base->wake_up));
    arv_stream_set_emit_signals(self->stream, TRUE);
    self->ids = (rp_frame_ids){0};
    self->clock = (rp_hardware_clock){.lock = PTHREAD_MUTEX_INITIALIZER, .is_private = true};
    self->next_ptp_check = 0;
    arv_camera_start_acquisition(self->camera, &problem);
    self->next_trigger = self->mode.trigger == RP_SOFTWARE_TRIGGER ? next_tick(self) : INT64_MAX;
    return rp_genicam_check(&problem, "start", error);
}

static int start(rp_device *base, rp_backend *backend, rp_error *error) {
    (void)backend;
    return label_failure(base, start_stream((genicam_camera *)base, error), error);
}

/* A camera takes a while to find its master, and may lose it. */
static void check_ptp(genicam_camera *self) {
    static const char *const latches[] = {"PtpDataSetLatch", "GevIEEE1588DataSetLatch"};
    static const char *const states[] = {"PtpStatus", "GevIEEE1588Status", "GevIEEE1588StatusLatched"};
    if (!self->mode.uses_ptp || rp_now_ns() < self->next_ptp_check)
        return;
    for (int i = 0; i < RP_COUNT(latches); i++)
        if (arv_camera_is_feature_available(self->camera, latches[i], NULL))
            arv_camera_execute_command(self->camera, latches[i], NULL);
    self->keeps_ptp_time = false;
    for (int i = 0; i < RP_COUNT(states) && !self->keeps_ptp_time; i++)
        self->keeps_ptp_time = rp_genicam_feature_is(self->camera, states[i], "Slave|Master");
    self->next_ptp_check = rp_now_ns() + PTP_CHECK_INTERVAL;
}

/* Aravis notes when the first packet came, by the wall clock. */
static int64_t find_arrival(ArvBuffer *buffer) {
    int64_t age = 1000 * g_get_real_time() - (int64_t)arv_buffer_get_system_timestamp(buffer);
    return rp_now_ns() - (age > 0 && age < 5 * RP_SECOND ? age : 0);
}

static void read_time(genicam_camera *self, ArvBuffer *buffer, rp_delivery *delivery, rp_stamp *stamp) {
    *stamp = RP_STAMPED_AT_START;
    if (delivery->corrupt && !arv_buffer_get_system_timestamp(buffer)) {
        self->ids.unnumbered++;
        delivery->time = self->last_time ? self->last_time : rp_now_ns() - RP_SECOND;
        return;
    }
    delivery->missed = rp_count_skipped_ids(&self->ids, arv_buffer_get_frame_id(buffer));
    int64_t begun = find_arrival(buffer) - self->mode.exposure;
    uint64_t ticks = arv_buffer_get_timestamp(buffer);
    check_ptp(self);
    if (ticks && ticks < INT64_MAX / 2) {
        delivery->time =
            rp_genicam_time(&self->clock, self->keeps_ptp_time ? &self->base.rig->network_clock : NULL,
                            (int64_t)ticks, begun);
    } else {
        delivery->time = begun;
        *stamp = RP_STAMPED_BY_US;
    }
    self->last_time = delivery->time;
}

static void explain_lost_packets(const genicam_camera *self, rp_error *error) {
    char *text = NULL;
    int64_t wanted = choose_socket_size(&self->mode);
    if (g_file_get_contents("/proc/sys/net/core/rmem_max", &text, NULL, NULL) &&
        g_ascii_strtoll(text, NULL, 10) < SOCKET_FRAMES * (int64_t)self->mode.payload)
        rp_error_append(error,
                        "; Linux limits the socket's buffer, so run `sysctl net.core.rmem_max=%" PRId64 "`",
                        wanted);
    rp_error_append(error, "; where cameras share a link, space their packets with --control GevSCPD=N");
    g_free(text);
}

static bool is_whole(genicam_camera *self, int index, rp_delivery *delivery, rp_error *error) {
    ArvBuffer *buffer = self->buffers[index];
    const rp_genicam_mode *mode = &self->mode;
    ArvBufferStatus status = arv_buffer_get_status(buffer);
    if (self->packet_bytes > 0 &&
        (status == ARV_BUFFER_STATUS_MISSING_PACKETS || status == ARV_BUFFER_STATUS_TIMEOUT)) {
        delivery->lost_packets = count_lost_packets(self, buffer);
        rp_error_set(error, "it lacks %" PRId64 " packet%s", delivery->lost_packets,
                     rp_plural(delivery->lost_packets));
        explain_lost_packets(self, error);
        return false;
    }
    if (status != ARV_BUFFER_STATUS_SUCCESS)
        return rp_fail(error, false, "it came in part, or with another size than the camera stated");
    ArvBufferPayloadType type = arv_buffer_get_payload_type(buffer);
    if (type != ARV_BUFFER_PAYLOAD_TYPE_IMAGE && type != ARV_BUFFER_PAYLOAD_TYPE_EXTENDED_CHUNK_DATA &&
        type != ARV_BUFFER_PAYLOAD_TYPE_MULTIPART)
        return rp_fail(error, false, "it holds no plain image; turn compression and ChunkModeActive off");
    int width, height, padding;
    arv_buffer_get_image_region(buffer, NULL, NULL, &width, &height);
    arv_buffer_get_image_padding(buffer, &padding, NULL);
    if (width != mode->layout.width || height != mode->layout.height ||
        arv_buffer_get_image_pixel_format(buffer) != mode->code)
        return rp_fail(error, false, "it is %dx%d in format %#x, where %dx%d %s was set", width, height,
                       (unsigned)arv_buffer_get_image_pixel_format(buffer), mode->layout.width,
                       mode->layout.height, mode->format.name);
    size_t size;
    arv_buffer_get_data(buffer, &size);
    if (!rp_genicam_find_stride(&mode->format, &mode->layout, MAX(padding, 0), size, &self->strides[index]))
        return rp_fail(error, false, "its %zu bytes are too few for %dx%d %s", size, width, height,
                       mode->format.name);
    return true;
}

static int fire_trigger(genicam_camera *self, rp_error *error) {
    if (rp_now_ns() < self->next_trigger)
        return RP_OK;
    GError *problem = NULL;
    arv_camera_software_trigger(self->camera, &problem);
    self->next_trigger = next_tick(self);
    return label_failure(&self->base, rp_genicam_check(&problem, "trigger it", error), error);
}

static int take(rp_device *base, rp_delivery *delivery, rp_stamp *stamp, rp_error *error) {
    genicam_camera *self = (genicam_camera *)base;
    RP_TRY(fire_trigger(self, error));
    ArvBuffer *buffer = arv_stream_try_pop_buffer(self->stream);
    if (!buffer && self->is_lost)
        return rp_fail(error, RP_ERROR_IO, "%s no longer answers, or has restarted", base->label);
    if (!buffer) {
        rp_device_wait(base, -1, self->next_trigger);
        return RP_AGAIN;
    }
    g_object_unref(buffer);
    *delivery = (rp_delivery){0};
    while (self->buffers[delivery->buffer] != buffer)
        delivery->buffer++;
    delivery->corrupt = !is_whole(self, delivery->buffer, delivery, error);
    read_time(self, buffer, delivery, stamp);
    return RP_OK;
}

static int load(const rp_device *base, int index, const rp_frame_target *target, rp_image *image,
                rp_error *error) {
    const genicam_camera *self = (const genicam_camera *)base;
    RP_TRY(
        rp_reserve_frame(target, rp_device_index(base), base->camera->layout, packet_of(self), image, error));
    rp_genicam_decode(&self->mode.format, arv_buffer_get_data(self->buffers[index], NULL),
                      self->strides[index], image);
    return RP_OK;
}

static void disconnect(rp_device *base) {
    genicam_camera *self = (genicam_camera *)base;
    if (self->stream) {
        arv_stream_set_emit_signals(self->stream, FALSE);
        if (!self->is_lost)
            arv_camera_stop_acquisition(self->camera, NULL);
    }
    g_clear_object(&self->stream);
    for (int i = 0; i < RP_MAX_BUFFERS; i++)
        g_clear_object(&self->buffers[i]);
    g_clear_object(&self->camera);
}

static int find_again(genicam_camera *self, rp_reopen_step *step, rp_error *error) {
    rp_device *base = &self->base;
    char identity[PATH_MAX];
    *step = RP_FINDING;
    RP_TRY(connect_camera(self, NULL, identity, error));
    if (strcmp(identity, base->identity) != 0)
        return rp_fail(error, RP_ERROR_IO, "the camera there is now %.100s, not %.100s", identity,
                       base->identity);
    *step = RP_SETTING_UP;
    rp_camera_options same = base->camera->options;
    same.pixel_format = self->mode.format.name;
    same.width = self->mode.layout.width;
    same.height = self->mode.layout.height;
    rp_genicam_mode mode;
    RP_TRY(set_up(self, &same, NULL, &mode, error));
    *step = RP_COMPARING;
    if (!rp_layout_equal(&mode.layout, &self->mode.layout))
        return rp_fail(error, RP_ERROR_IO, "it now gives %s", rp_layout_describe(&mode.layout).text);
    if (mode.trigger != self->mode.trigger)
        rp_log_write(&base->rig->log, RP_WARNING,
                     "camera %s has come back with another trigger setting; give it as --control",
                     base->camera->name);
    base->is_triggered = mode.trigger == RP_HARDWARE_TRIGGER;
    self->mode = mode;
    *step = RP_STARTING;
    return start_stream(self, error);
}

static int reopen(rp_device *base, rp_reopen_step *step, rp_error *error) {
    return label_failure(base, find_again((genicam_camera *)base, step, error), error);
}

static void close_camera(rp_device *base) {
    g_free(((genicam_camera *)base)->name);
}

RP_MODULE_ENTRY const rp_device_ops rp_genicam_camera = {
    .size = sizeof(genicam_camera),
    .open = open_camera,
    .configure = configure,
    .start = start,
    .take = take,
    .queue = queue,
    .load = load,
    .disconnect = disconnect,
    .reopen = reopen,
    .close = close_camera,
};
