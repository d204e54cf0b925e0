#include "capture/v4l2/stream.h"

#include "core/system.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* With fewer of the driver's than this, a frame could not wait for a late partner. */
enum { FEWEST_TO_LEND = 6 };

/* A time that is farther than this from now is on some other clock. */
#define PLAUSIBLE_AGE (5 * RP_SECOND)

/* A buffer's description in the multi-planar form, which also serves for single-planar drivers. */
typedef struct message {
    struct v4l2_buffer buffer;
    struct v4l2_plane planes[RP_V4L2_PLANES];
} message;

static int exchange(const rp_v4l2_stream *stream, unsigned long request, message *about) {
    struct v4l2_buffer *buffer = &about->buffer;
    struct v4l2_plane *first = about->planes;
    bool multiplanar = rp_v4l2_is_multiplanar(stream->device);
    buffer->type = stream->device->type;
    buffer->memory = stream->memory;
    buffer->length = multiplanar ? (uint32_t)stream->mode->plane_count : first->length;
    if (multiplanar)
        buffer->m.planes = first;
    else
        buffer->m.userptr = first->m.userptr;
    int number = rp_v4l2_ioctl(stream->device, request, buffer);
    if (!multiplanar)
        *first = (struct v4l2_plane){
            .bytesused = buffer->bytesused, .length = buffer->length, .m.mem_offset = buffer->m.offset};
    return number;
}

static int fail_call(const rp_v4l2_stream *stream, const char *action, int number, rp_error *error) {
    rp_v4l2_explain(stream->device, action, number, error);
    return RP_ERROR_IO;
}

static rp_layout pinned_layout(const rp_v4l2_stream *stream) {
    rp_layout layout = stream->mode->layout;
    layout.coding = stream->packet;
    return layout;
}

static size_t pinned_bytes(const rp_v4l2_stream *stream) {
    rp_layout layout = pinned_layout(stream);
    return rp_layout_bytes(&layout);
}

bool rp_v4l2_suits_frameset(const rp_v4l2_stream *stream) {
    const rp_v4l2_mode *mode = stream->mode;
    rp_layout layout = pinned_layout(stream);
    bool is_pixels = mode->format.plain && mode->format.plain->packing->unpack == rp_unpack_u16le;
    return (is_pixels || stream->packet) && mode->plane_count == 1 &&
           mode->strides[0] == rp_layout_pitch(&layout) && mode->sizes[0] <= pinned_bytes(stream);
}

static int queue_with_driver(rp_v4l2_stream *stream, int index, rp_error *error) {
    message about = {.buffer.index = index};
    if (stream->memory == V4L2_MEMORY_USERPTR) {
        rp_v4l2_buffer *buffer = &stream->buffers[index];
        about.planes[0].m.userptr = (uintptr_t)buffer->pinned.host;
        about.planes[0].length = buffer->lengths[0] = pinned_bytes(stream);
    }
    int number = exchange(stream, VIDIOC_QBUF, &about);
    return number ? fail_call(stream, "queue a buffer", number, error) : RP_OK;
}

int rp_v4l2_stream_queue(rp_v4l2_stream *stream, int index, rp_error *error) {
    if (!stream->copies)
        RP_TRY(queue_with_driver(stream, index, error));
    stream->with_driver |= 1U << index;
    return RP_OK;
}

static int map_buffer(rp_v4l2_stream *stream, int index, rp_error *error) {
    rp_v4l2_buffer *buffer = &stream->buffers[index];
    message about = {.buffer.index = index};
    int number = exchange(stream, VIDIOC_QUERYBUF, &about);
    if (number)
        return fail_call(stream, "find a buffer", number, error);
    for (int i = 0; i < stream->mode->plane_count; i++) {
        buffer->lengths[i] = about.planes[i].length;
        if (buffer->lengths[i] < stream->mode->read_bytes[i])
            return rp_fail(
                error, RP_ERROR_INVALID,
                "%s: its buffers of %zu bytes cannot hold %d rows at a stride of %zu; check --stride",
                stream->device->path, buffer->lengths[i], stream->mode->layout.height,
                stream->mode->strides[i]);
        void *map =
            rp_v4l2_calls->map(stream->device->descriptor, buffer->lengths[i], about.planes[i].m.mem_offset);
        if (map == MAP_FAILED)
            return fail_call(stream, "map a buffer", errno, error);
        buffer->maps[i] = map;
    }
    return RP_OK;
}

static int allocate_copies(rp_v4l2_stream *stream, rp_error *error) {
    for (int plane = 0; plane < stream->mode->plane_count; plane++) {
        size_t longest = 1;
        for (int i = 0; i < stream->driver_count; i++)
            if (stream->buffers[i].lengths[plane] > longest)
                longest = stream->buffers[i].lengths[plane];
        for (int i = 0; i < stream->count; i++)
            if (!(stream->buffers[i].copies[plane] = rp_allocate_samples(longest)))
                return rp_fail_memory(error);
    }
    return RP_OK;
}

static int stream_on(const rp_v4l2_stream *stream, rp_error *error) {
    int number = rp_v4l2_ioctl(stream->device, VIDIOC_STREAMON, &(uint32_t){stream->device->type});
    if (!number)
        return RP_OK;
    rp_v4l2_explain(stream->device, "start", number, error);
    if (stream->device->quirks.media_graph &&
        (number == EINVAL || number == EPIPE || number == ENOLINK || number == ENOTCONN))
        rp_error_append(
            error,
            "; this node streams only what its media graph is set to, and %s at %dx%d may not be "
            "that. `media-ctl -p` shows the graph: link the sensor to this node with media-ctl, and "
            "give the pads' format as --pixel-format and --size",
            rp_v4l2_format_name(stream->mode->format.code).text, stream->mode->layout.width,
            stream->mode->layout.height);
    return RP_ERROR_IO;
}

static int start(rp_v4l2_stream *stream, rp_error *error) {
    const rp_v4l2_mode *mode = stream->mode;
    int wanted = rp_choose_buffer_count(mode->sizes[0]);
    struct v4l2_requestbuffers request = {
        .count = (uint32_t)wanted, .type = stream->device->type, .memory = stream->memory};
    RP_TRY(rp_v4l2_ask(stream->device, VIDIOC_REQBUFS, &request, "get buffers", error));
    if (request.count < 2)
        return rp_fail(error, RP_ERROR_MEMORY,
                       "%s: the driver has memory for %u of the 2 buffers needed; lower --size",
                       stream->device->path, request.count);
    stream->driver_count = request.count < RP_MAX_BUFFERS ? (int)request.count : RP_MAX_BUFFERS;
    stream->copies = stream->memory == V4L2_MEMORY_MMAP &&
                     (stream->device->quirks.overwrites_buffers || request.count < FEWEST_TO_LEND);
    stream->count = stream->copies ? wanted : stream->driver_count;
    for (int i = 0; i < stream->driver_count; i++) {
        RP_TRY(stream->memory == V4L2_MEMORY_MMAP
                   ? map_buffer(stream, i, error)
                   : rp_buffer_reserve(stream->backend, &stream->buffers[i].pinned, RP_MEMORY_HOST,
                                       pinned_bytes(stream), error));
        RP_TRY(queue_with_driver(stream, i, error));
    }
    if (stream->copies)
        RP_TRY(allocate_copies(stream, error));
    stream->with_driver = (uint32_t)((UINT64_C(1) << stream->count) - 1);
    return stream_on(stream, error);
}

int rp_v4l2_stream_start(rp_v4l2_stream *stream, uint32_t memory, rp_error *error) {
    stream->memory = memory;
    stream->has_sequence = false;
    stream->gaps = (rp_frame_gaps){.stated = stream->mode->interval};
    int status = start(stream, error);
    if (status != RP_OK)
        rp_v4l2_stream_stop(stream);
    return status;
}

/* Failures are passed over: a camera that has gone refuses all of this, and closing it frees the rest. */
void rp_v4l2_stream_stop(rp_v4l2_stream *stream) {
    if (!stream->memory)
        return;
    rp_v4l2_ioctl(stream->device, VIDIOC_STREAMOFF, &(uint32_t){stream->device->type});
    for (rp_v4l2_buffer *buffer = stream->buffers; buffer < stream->buffers + RP_MAX_BUFFERS; buffer++) {
        for (int i = 0; i < RP_V4L2_PLANES; i++) {
            if (buffer->maps[i])
                rp_v4l2_calls->unmap(buffer->maps[i], buffer->lengths[i]);
            free(buffer->copies[i]);
            buffer->maps[i] = buffer->copies[i] = NULL;
        }
    }
    rp_v4l2_ioctl(stream->device, VIDIOC_REQBUFS,
                  &(struct v4l2_requestbuffers){.type = stream->device->type, .memory = stream->memory});
    stream->memory = stream->with_driver = stream->count = 0;
}

void rp_v4l2_stream_free(rp_v4l2_stream *stream) {
    for (int i = 0; i < RP_MAX_BUFFERS; i++)
        rp_buffer_release(stream->backend, &stream->buffers[i].pinned);
}

/* `buffer` is the one that the driver has filled, unless the stream copies. */
static bool locate_frame(const rp_v4l2_stream *stream, const message *about, rp_v4l2_buffer *buffer,
                         rp_error *error) {
    if (about->buffer.flags & V4L2_BUF_FLAG_ERROR)
        return rp_fail(error, false, "the driver marks it as damaged");
    const rp_v4l2_buffer *filled = &stream->buffers[about->buffer.index];
    for (int i = stream->mode->plane_count; i-- > 0;) {
        size_t start = about->planes[i].data_offset, end = about->planes[i].bytesused;
        size_t read_bytes = stream->mode->read_bytes[i];
        if (end < start + stream->mode->min_used[i] || end > filled->lengths[i] ||
            start + read_bytes > filled->lengths[i])
            return rp_fail(error, false, "it has %zu bytes, where %zu are needed", end,
                           start + stream->mode->min_used[i]);
        const uint8_t *data =
            (const uint8_t *)(filled->maps[i] ? filled->maps[i] : filled->pinned.host) + start;
        buffer->size = end - start;
        buffer->planes[i] = stream->copies ? memcpy(buffer->copies[i], data,
                                                    buffer->size > read_bytes ? buffer->size : read_bytes)
                                           : data;
    }
    return true;
}

/* Sequence numbers wrap, and some drivers repeat them or start again. */
static int64_t count_missed(rp_v4l2_stream *stream, uint32_t sequence) {
    uint32_t gap = stream->has_sequence ? sequence - stream->sequence - 1 : 0;
    stream->has_sequence = true;
    stream->sequence = sequence;
    return gap <= INT32_MAX ? gap : 0;
}

static int64_t read_time(const struct v4l2_buffer *buffer, rp_stamp *stamp) {
    int64_t now = rp_now_ns();
    double age =
        (double)now - 1e9 * (double)buffer->timestamp.tv_sec - 1e3 * (double)buffer->timestamp.tv_usec;
    if ((buffer->flags & V4L2_BUF_FLAG_TIMESTAMP_MASK) != V4L2_BUF_FLAG_TIMESTAMP_MONOTONIC ||
        fabs(age) > PLAUSIBLE_AGE) {
        *stamp = RP_STAMPED_BY_US;
        return now;
    }
    *stamp = (buffer->flags & V4L2_BUF_FLAG_TSTAMP_SRC_MASK) == V4L2_BUF_FLAG_TSTAMP_SRC_SOE
                 ? RP_STAMPED_AT_START
                 : RP_STAMPED_AT_END;
    return buffer->timestamp.tv_sec * RP_SECOND + buffer->timestamp.tv_usec * 1000;
}

static void read_hardware_stamp(rp_v4l2_stream *stream, const struct v4l2_buffer *buffer,
                                rp_delivery *delivery) {
    int64_t stamp = buffer->timestamp.tv_sec * RP_SECOND + buffer->timestamp.tv_usec * 1000;
    if (stamp > stream->gaps.last_stamp) {
        delivery->missed = rp_count_lost_frames(&stream->gaps, stamp);
        stream->last_time = rp_hardware_time(stream->clock, stamp, rp_now_ns());
    } else { /* a failed capture leaves the buffer's old stamp */
        stream->gaps.unstamped++;
        if (!delivery->corrupt || !stream->gaps.last_stamp)
            stream->last_time = rp_now_ns();
    }
    delivery->time = stream->last_time;
}

int rp_v4l2_stream_take(rp_v4l2_stream *stream, rp_delivery *delivery, rp_stamp *stamp, rp_error *error) {
    if (!stream->with_driver)
        return RP_AGAIN;
    message about = {0};
    int number = exchange(stream, VIDIOC_DQBUF, &about);
    if (number)
        return number == EAGAIN ? RP_AGAIN : fail_call(stream, "take a frame", number, error);
    uint32_t index = about.buffer.index;
    if (index >= (uint32_t)stream->driver_count || !(stream->copies || stream->with_driver >> index & 1))
        return rp_fail(error, RP_ERROR_IO, "%s: the driver returned buffer %u, which it did not have",
                       stream->device->path, index);
    int ours = stream->copies ? __builtin_ctz(stream->with_driver) : (int)index;
    stream->with_driver &= ~(1U << ours);
    *delivery = (rp_delivery){.buffer = ours,
                              .corrupt = !locate_frame(stream, &about, &stream->buffers[ours], error)};
    if (stream->device->quirks.hardware_clock) {
        *stamp = RP_STAMPED_AT_END; /* the clock's offset makes it so */
        read_hardware_stamp(stream, &about.buffer, delivery);
    } else {
        delivery->time = read_time(&about.buffer, stamp);
        delivery->missed = count_missed(stream, about.buffer.sequence);
    }
    return stream->copies ? queue_with_driver(stream, (int)index, error) : RP_OK;
}
