#include "modules/bags/catalogue.h"

#include "core/grow.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum { MAX_CHANNELS = 1 << 20, MAX_TOPICS = 4096, MAX_TOPIC_BYTES = 1024, NAMED_DAMAGES = 20 };

void rp_catalogue_free(rp_catalogue *catalogue) {
    for (size_t i = 0; i < catalogue->topic_count; i++) {
        free(catalogue->topics[i].path);
        free(catalogue->topics[i].frames);
    }
    free(catalogue->topics);
    free(catalogue->chunks);
    free(catalogue->channels);
    free(catalogue->storage.bytes.bytes);
}

void rp_name_damage(rp_catalogue *catalogue, const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (++catalogue->damages <= NAMED_DAMAGES)
        rp_log_write(catalogue->log, RP_FAILURE, "%s: %s%s", catalogue->path, text,
                     catalogue->damages == NAMED_DAMAGES ? " (further damage is not listed)" : "");
}

static rp_topic_kind kind_of(rp_span type, rp_span encoding) {
    static const char foreign[] = "theora_image_transport/Packet|ffmpeg_image_transport_msgs/FFMPEGPacket|"
                                  "foxglove_msgs/CompressedVideo|foxglove_msgs/CompressedImage|"
                                  "foxglove_msgs/RawImage|foxglove.CompressedVideo|foxglove.CompressedImage|"
                                  "foxglove.RawImage";
    char name[128];
    rp_span_copy(type, name, sizeof name);
    char *middle = strstr(name, "/msg/"); /* ROS 2's */
    if (middle)
        memmove(middle, middle + 4, strlen(middle + 4) + 1);
    bool is_readable = rp_spells(encoding, "cdr") || rp_spells(encoding, "ros1");
    if (strcmp(name, "sensor_msgs/Image") == 0)
        return is_readable ? RP_TOPIC_IMAGE : RP_TOPIC_FOREIGN;
    if (strcmp(name, "sensor_msgs/CompressedImage") == 0)
        return is_readable ? RP_TOPIC_COMPRESSED : RP_TOPIC_FOREIGN;
    if (strcmp(name, "sensor_msgs/CameraInfo") == 0 && is_readable)
        return RP_TOPIC_CAMERA_INFO;
    return rp_choice_index(foreign, name) >= 0 ? RP_TOPIC_FOREIGN : RP_TOPIC_OTHER;
}

/* Gives the index plus 1. Paths are kept with one leading slash. */
static int find_topic(rp_catalogue *catalogue, rp_span path, const rp_topic *like, int *number,
                      rp_error *error) {
    if (path.length && *path.text == '/')
        path = rp_span_between(path.text + 1, rp_span_end(path));
    for (size_t i = 0; i < catalogue->topic_count; i++) {
        const rp_topic *topic = &catalogue->topics[i];
        *number = (int)i + 1;
        if (topic->kind == like->kind && topic->is_cdr == like->is_cdr && rp_spells(path, topic->path + 1))
            return RP_OK;
    }
    if (path.length > MAX_TOPIC_BYTES || memchr(path.text, '\0', path.length))
        return rp_fail(error, RP_ERROR_DATA, "a topic's name is malformed, or beyond the limit of %d bytes",
                       MAX_TOPIC_BYTES);
    if (catalogue->topic_count == MAX_TOPICS)
        return rp_fail(error, RP_ERROR_UNSUPPORTED,
                       "it has more than the limit of %d topics of images and camera_info", MAX_TOPICS);
    rp_topic *grown =
        rp_grow(catalogue->topics, catalogue->topic_count, &catalogue->topic_capacity, sizeof *grown);
    if (!grown)
        return rp_fail_memory(error);
    catalogue->topics = grown;
    grown[catalogue->topic_count] = *like;
    if (asprintf(&grown[catalogue->topic_count].path, "/%.*s", RP_SPAN(path)) < 0)
        return rp_fail_memory(error);
    *number = (int)++catalogue->topic_count;
    return RP_OK;
}

int rp_catalogue_add_channel(rp_catalogue *catalogue, int64_t id, rp_span topic, rp_span type,
                             rp_span encoding, rp_error *error) {
    if (id < 0 || id >= MAX_CHANNELS)
        return rp_fail(error, RP_ERROR_DATA, "a channel's number is beyond the limit of %d", MAX_CHANNELS);
    if ((size_t)id >= catalogue->channel_count) {
        size_t count = rp_least(2 * id + 16, MAX_CHANNELS);
        rp_channel *grown = reallocarray(catalogue->channels, count, sizeof *grown);
        if (!grown)
            return rp_fail_memory(error);
        memset(grown + catalogue->channel_count, 0, (count - catalogue->channel_count) * sizeof *grown);
        catalogue->channels = grown;
        catalogue->channel_count = count;
    }
    rp_topic like = {.kind = kind_of(type, encoding), .is_cdr = rp_spells(encoding, "cdr")};
    snprintf(like.type, sizeof like.type, "%.*s in %.*s", RP_SPAN(type), RP_SPAN(encoding));
    int number = 0;
    if (like.kind)
        RP_TRY(find_topic(catalogue, topic, &like, &number, error));
    catalogue->channels[id].is_known = true;
    catalogue->channels[id].topic = number;
    return RP_OK;
}

int rp_catalogue_count(rp_catalogue *catalogue, int64_t id, rp_topic **topic, rp_error *error) {
    if (id < 0 || (size_t)id >= catalogue->channel_count || !catalogue->channels[id].is_known)
        return rp_fail(error, RP_ERROR_DATA, "a message belongs to no known topic");
    rp_channel *channel = &catalogue->channels[id];
    channel->seen++;
    rp_topic *own = channel->topic ? &catalogue->topics[channel->topic - 1] : NULL;
    if (own)
        own->messages++;
    *topic = own && own->kind != RP_TOPIC_FOREIGN ? own : NULL;
    return RP_OK;
}

static int add_frame(rp_catalogue *catalogue, rp_topic *topic, rp_bag_frame frame, const rp_chunk *chunk,
                     rp_error *error) {
    const rp_chunk *last = catalogue->chunk_count ? &catalogue->chunks[catalogue->chunk_count - 1] : NULL;
    if (!last || last->file != catalogue->file || last->at != chunk->at) {
        rp_chunk *grown =
            rp_grow(catalogue->chunks, catalogue->chunk_count, &catalogue->chunk_capacity, sizeof *grown);
        if (!grown)
            return rp_fail_memory(error);
        catalogue->chunks = grown;
        grown[catalogue->chunk_count] = *chunk;
        grown[catalogue->chunk_count++].file = catalogue->file;
    }
    rp_bag_frame *frames = rp_grow(topic->frames, topic->frame_count, &topic->capacity, sizeof *frames);
    if (!frames)
        return rp_fail_memory(error);
    frame.chunk = catalogue->chunk_count - 1;
    frame.logged = frame.logged < 0 ? 0 : rp_least(frame.logged, RP_LATEST_TIME);
    topic->frames = frames;
    frames[topic->frame_count++] = frame;
    return RP_OK;
}

int rp_catalogue_add_message(rp_catalogue *catalogue, rp_topic *topic, rp_message message, rp_bag_frame frame,
                             const rp_chunk *chunk, rp_error *error) {
    message.is_cdr = topic->is_cdr;
    int status = rp_message_decompress(&message, RP_MESSAGE_HEAD_BYTES, &catalogue->storage, error);
    if (status == RP_ERROR_MEMORY)
        return status;
    if (topic->kind == RP_TOPIC_CAMERA_INFO) {
        rp_add_camera_info(&topic->infos, &message);
        return RP_OK;
    }
    /* A frame whose header cannot be read keeps its place, and fails when it is loaded. */
    rp_fields unused;
    rp_message_begin(&message, &unused, &frame.stamp, error);
    return add_frame(catalogue, topic, frame, chunk, error);
}

void rp_catalogue_end_file(rp_catalogue *catalogue) {
    for (size_t id = 0; id < catalogue->channel_count; id++) {
        const rp_channel *channel = &catalogue->channels[id];
        if (!channel->topic || channel->seen >= channel->listed)
            continue;
        rp_topic *topic = &catalogue->topics[channel->topic - 1];
        topic->lost += channel->listed - channel->seen;
        rp_name_damage(catalogue,
                       "its index lists %" PRId64 " message%s of %s, but only %" PRId64 " can be read",
                       channel->listed, rp_plural(channel->listed), topic->path, channel->seen);
    }
    free(catalogue->channels);
    catalogue->channels = NULL;
    catalogue->channel_count = 0;
}
