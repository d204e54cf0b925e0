/* `gst:PIPELINE` as a camera. An appsink ends the pipeline, and each frame is copied out of it at once, as
 * sources and decoders have only a few buffers. */
#include "capture/camera.h"
#include "capture/live/device.h"
#include "capture/on_device.h"
#include "core/module.h"
#include "modules/gstreamer/caps.h"
#include "modules/gstreamer/frame.h"
#include "modules/gstreamer/pipeline.h"

#include <gst/app/gstappsink.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>

enum { FIRST_FRAME_SECONDS = 20, USUAL_RATE = 30 };
/* A live frame's time that is farther than this from now is on some other clock. */
#define PLAUSIBLE_AGE (10 * RP_SECOND)

typedef struct gst_camera {
    rp_device base;
    char *text; /* with its appsink */
    rp_gst_pipeline pipeline;
    GstAppSink *sink;
    rp_gst_frame frames[RP_MAX_BUFFERS];
    uint32_t free_frames; /* a bit for each */

    bool has_last;
    uint64_t last_number;
    int64_t last_time; /* of a source that can wait, from its start */
    int status;        /* of the pipeline's error, which follows the frames that came before it */
    rp_error error;
} gst_camera;

static int open_camera(rp_device *base, rp_error *error) {
    const char *text = base->address + strspn(base->address, " \t\n");
    if (!*text)
        return rp_fail(error, RP_ERROR_INVALID, "gst: needs a pipeline, as in 'gst:videotestsrc'");
    if (base->camera->options.control_count)
        return rp_fail(
            error, RP_ERROR_INVALID,
            "a pipeline takes no --control; set its elements' properties in its text, and give other "
            "cameras theirs as --control CAM=NAME=VALUE");
    snprintf(base->label, sizeof base->label, "gst:%.*s",
             (int)strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789_-"), text);
    /* Pipelines that were written for OpenCV have their appsink already. */
    bool has_sink = g_regex_match_simple("!\\s*appsink(\\s|$)", text, G_REGEX_RAW, 0);
    ((gst_camera *)base)->text = g_strconcat(text, has_sink ? "" : " ! appsink", NULL);
    return RP_OK;
}

static void wake_at_end(GstAppSink *sink, void *wake_up) {
    (void)sink;
    eventfd_write(GPOINTER_TO_INT(wake_up), 1);
}

static GstFlowReturn wake(GstAppSink *sink, void *wake_up) {
    wake_at_end(sink, wake_up);
    return GST_FLOW_OK;
}

/* Without this a source must copy padded rows, and some then send them as they are. */
static GstPadProbeReturn accept_strides(GstPad *pad, GstPadProbeInfo *probe, void *user) {
    (void)pad, (void)user;
    GstQuery *query = GST_PAD_PROBE_INFO_QUERY(probe);
    if (GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION)
        return GST_PAD_PROBE_OK;
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
    return GST_PAD_PROBE_HANDLED;
}

static int find_sink(gst_camera *self, rp_error *error) {
    int count = 0;
    for (unsigned i = 0; i < self->pipeline.elements->len; i++) {
        if (GST_IS_APP_SINK(self->pipeline.elements->pdata[i])) {
            self->sink = self->pipeline.elements->pdata[i];
            count++;
        }
    }
    return count == 1
               ? RP_OK
               : rp_fail(error, RP_ERROR_INVALID,
                         "the pipeline has %d appsinks; give each camera a pipeline of its own", count);
}

static int build(gst_camera *self, rp_error *error) {
    RP_TRY(rp_gst_parse(&self->pipeline, g_strdup(self->text), error));
    RP_TRY(find_sink(self, error));
    GstCaps *caps, *given = gst_app_sink_get_caps(self->sink);
    int status = rp_gst_wanted_caps(&self->base.camera->options, &caps, error);
    if (status == RP_OK && given) {
        GstCaps *both = gst_caps_intersect_full(given, caps, GST_CAPS_INTERSECT_FIRST);
        gst_caps_unref(caps);
        caps = both;
    }
    g_clear_pointer(&given, gst_caps_unref);
    RP_TRY(status);
    /* A full sink holds the source up, which can count what it then drops. */
    g_object_set(self->sink, "caps", caps, "sync", FALSE, "drop", FALSE, "max-buffers", 2,
                 "enable-last-sample", FALSE, NULL);
    gst_caps_unref(caps);
    gst_app_sink_set_callbacks(self->sink, &(GstAppSinkCallbacks){.eos = wake_at_end, .new_sample = wake},
                               GINT_TO_POINTER(self->base.wake_up), NULL);
    gst_pad_add_probe(GST_BASE_SINK_PAD(self->sink),
                      GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_PUSH, accept_strides, NULL,
                      NULL);
    return RP_OK;
}

static int await_first_frame(gst_camera *self, GstSample **sample, rp_error *error) {
    for (int64_t until = rp_now_ns() + FIRST_FRAME_SECONDS * RP_SECOND; rp_now_ns() < until;) {
        /* A pipeline reaches PAUSED with its first frame, or else with the end of its stream. */
        bool is_settled = self->base.can_wait ? gst_element_get_state(self->pipeline.bin, NULL, NULL, 0) ==
                                                    GST_STATE_CHANGE_SUCCESS
                                              : self->pipeline.has_ended;
        *sample = (self->base.can_wait ? gst_app_sink_try_pull_preroll
                                       : gst_app_sink_try_pull_sample)(self->sink, 20 * GST_MSECOND);
        if (*sample)
            return RP_OK;
        RP_TRY(rp_gst_check(&self->pipeline, GST_MSECOND, error));
        if (is_settled)
            return rp_fail(error, RP_ERROR_DATA, "%s ended before its first frame", self->base.label);
    }
    return rp_fail(error, RP_ERROR_IO, "%s has sent no frame for %d s; try the pipeline with gst-launch-1.0",
                   self->base.label, FIRST_FRAME_SECONDS);
}

/* Only a frame shows what the pipeline gives. One that can wait is left paused at that frame. A live one is
 * begun again at the start, so that it neither piles frames up nor loses any meanwhile. */
static int configure(rp_device *base, rp_error *error) {
    gst_camera *self = (gst_camera *)base;
    self->pipeline = (rp_gst_pipeline){&base->rig->log, .camera = base->camera->name};
    RP_TRY(build(self, error));
    bool is_live;
    RP_TRY(rp_gst_set_state(&self->pipeline, GST_STATE_PAUSED, &is_live, error));
    base->can_wait = !is_live;
    if (is_live)
        RP_TRY(rp_gst_set_state(&self->pipeline, GST_STATE_PLAYING, NULL, error));
    GstSample *sample;
    RP_TRY(await_first_frame(self, &sample, error));
    rp_gst_frame first;
    int status = rp_gst_describe_frame(sample, base->camera->options.stride, &first, error);
    if (status == RP_OK)
        base->camera->packet = rp_packet_of(base->camera, rp_gst_packet(&first));
    gst_sample_unref(sample);
    RP_TRY(status);
    if (is_live)
        rp_gst_close(&self->pipeline);
    if (first.kind == RP_GST_VIDEO && GST_VIDEO_INFO_HAS_ALPHA(&first.video))
        rp_log_write(&base->rig->log, RP_NOTE, "camera %s: the alpha of %s is left out", base->camera->name,
                     first.format);
    base->camera->layout = first.layout;
    base->camera->stored_bits = first.bits;
    if (first.kind == RP_GST_JPEG)
        rp_expect_mjpeg(base->camera);
    base->facts =
        (rp_stream_facts){rp_choose_buffer_count(rp_layout_bytes(&first.layout)), .interval = first.interval};
    return rp_describe_device(base, first.format, first.interval, error);
}

static int start(rp_device *base, rp_backend *backend, rp_error *error) {
    (void)backend;
    gst_camera *self = (gst_camera *)base;
    self->free_frames = (1U << base->facts.buffers) - 1;
    self->has_last = false;
    self->status = RP_OK;
    if (!base->can_wait)
        RP_TRY(build(self, error));
    /* Beside live cameras, a file plays in real time. */
    g_object_set(self->sink, "sync", base->can_wait && !base->rig->source.base.can_wait, NULL);
    return rp_gst_set_state(&self->pipeline, GST_STATE_PLAYING, NULL, error);
}

/* Sources that number their frames, as v4l2src does, put that in the offsets. Others put bytes there. */
static int64_t count_missed(gst_camera *self, const GstBuffer *buffer) {
    uint64_t number = buffer->offset, last = self->last_number;
    bool is_numbered = GST_BUFFER_OFFSET_IS_VALID(buffer) && buffer->offset_end == number + 1;
    self->last_number = is_numbered ? number : UINT64_MAX;
    return is_numbered && self->has_last && number > last && number - last < INT32_MAX && !self->base.can_wait
               ? (int64_t)(number - last - 1)
               : 0;
}

static int64_t read_time(gst_camera *self, GstSample *sample, rp_stamp *stamp) {
    const rp_device *base = &self->base;
    const GstSegment *segment = gst_sample_get_segment(sample);
    GstClockTime running = GST_BUFFER_PTS(gst_sample_get_buffer(sample));
    running = segment->format == GST_FORMAT_TIME
                  ? gst_segment_to_running_time(segment, GST_FORMAT_TIME, running)
                  : GST_CLOCK_TIME_NONE;
    bool is_stamped = running < INT64_MAX / 2;
    int64_t now = rp_now_ns();
    *stamp = RP_STAMPED_SOMEHOW;
    if (base->rig->source.base.can_wait) {
        int64_t interval = base->facts.interval ? base->facts.interval : RP_SECOND / USUAL_RATE;
        self->last_time = is_stamped && (!self->has_last || (int64_t)running > self->last_time)
                              ? (int64_t)running
                          : self->has_last ? self->last_time + interval
                                           : 0;
        return base->rig->started_at + self->last_time;
    }
    int64_t time = is_stamped ? (int64_t)(gst_element_get_base_time(GST_ELEMENT(self->sink)) + running) : 0;
    if (is_stamped && imaxabs(now - time) < PLAUSIBLE_AGE)
        return time;
    *stamp = RP_STAMPED_BY_US;
    return now;
}

static void keep_frame(gst_camera *self, GstSample *sample, rp_delivery *delivery, rp_stamp *stamp,
                       rp_error *error) {
    const GstBuffer *buffer = gst_sample_get_buffer(sample);
    *delivery = (rp_delivery){.buffer = __builtin_ctz(self->free_frames),
                              .time = read_time(self, sample, stamp),
                              .missed = count_missed(self, buffer)};
    self->free_frames &= ~(1U << delivery->buffer);
    self->has_last = true;
    rp_gst_frame *frame = &self->frames[delivery->buffer];
    int status = rp_gst_describe_frame(sample, self->base.camera->options.stride, frame, error);
    if (status == RP_OK && GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_CORRUPTED))
        status = rp_fail(error, RP_ERROR_DATA, "the pipeline marks it as damaged");
    frame->buffer = status == RP_OK ? gst_buffer_copy_deep(buffer) : NULL;
    if (status == RP_OK && !frame->buffer)
        rp_error_set(error, "its memory cannot be read");
    delivery->corrupt = !frame->buffer;
}

static int take(rp_device *base, rp_delivery *delivery, rp_stamp *stamp, rp_error *error) {
    gst_camera *self = (gst_camera *)base;
    if (self->status == RP_OK)
        self->status = rp_gst_check(&self->pipeline, 0, &self->error);
    GstSample *sample = self->free_frames ? gst_app_sink_try_pull_sample(self->sink, 0) : NULL;
    if (sample) {
        keep_frame(self, sample, delivery, stamp, error);
        gst_sample_unref(sample);
        return RP_OK;
    }
    if (self->free_frames && self->status != RP_OK) {
        *error = self->error;
        return self->status;
    }
    /* The bus has the end only once every branch has, and after any error that caused it. */
    if (self->free_frames && self->pipeline.has_ended)
        return RP_END;
    rp_device_wait(base, -1, gst_app_sink_is_eos(self->sink) ? rp_now_ns() + RP_MILLISECOND : INT64_MAX);
    return RP_AGAIN;
}

static int queue(rp_device *base, int buffer, rp_error *error) {
    (void)error;
    gst_camera *self = (gst_camera *)base;
    g_clear_pointer(&self->frames[buffer].buffer, gst_buffer_unref);
    self->free_frames |= 1U << buffer;
    return RP_OK;
}

static bool decodes_on_device(const rp_gst_frame *frame, const rp_frame_target *target, int camera,
                              const rp_layout *layout) {
    GstMapInfo bytes;
    if (frame->kind != RP_GST_JPEG || !target->device || !gst_buffer_map(frame->buffer, &bytes, GST_MAP_READ))
        return false;
    bool is_taken = rp_decode_mjpeg_on_device(target, camera, layout, bytes.data, bytes.size);
    gst_buffer_unmap(frame->buffer, &bytes);
    return is_taken;
}

/* The size and format may change from frame to frame. */
static int load(const rp_device *base, int buffer, const rp_frame_target *target, rp_image *image,
                rp_error *error) {
    const rp_gst_frame *frame = &((const gst_camera *)base)->frames[buffer];
    rp_layout layout = frame->layout;
    RP_TRY(rp_apply_camera_options(base->camera, &layout, error));
    if (decodes_on_device(frame, target, rp_device_index(base), &layout))
        return RP_OK;
    rp_coding packet = target->takes_packets ? rp_packet_of(base->camera, rp_gst_packet(frame)) : RP_PIXELS;
    RP_TRY(rp_reserve_frame(target, rp_device_index(base), layout, packet, image, error));
    return rp_gst_decode(frame, image, error);
}

static void disconnect(rp_device *base) {
    gst_camera *self = (gst_camera *)base;
    rp_gst_close(&self->pipeline);
    for (int i = 0; i < RP_MAX_BUFFERS; i++)
        g_clear_pointer(&self->frames[i].buffer, gst_buffer_unref);
}

static int reopen(rp_device *base, rp_reopen_step *step, rp_error *error) {
    *step = RP_STARTING;
    return start(base, NULL, error);
}

static void close_camera(rp_device *base) {
    g_free(((gst_camera *)base)->text);
}

RP_MODULE_ENTRY const rp_device_ops rp_gstreamer_camera = {
    .size = sizeof(gst_camera),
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
