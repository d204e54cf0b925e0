/* A demuxer's seek is only a hint. The packet is recognised by what the scan saw of it; failing that, the
 * packets are counted from the file's start. */
#include "modules/video/packets.h"

/* Up to here, reading on is cheaper than a seek. */
enum { NEAR = 32 };

static bool is_setting(const AVPacketSideData *data) {
    return data->type == AV_PKT_DATA_PALETTE || data->type == AV_PKT_DATA_NEW_EXTRADATA;
}

bool rp_brings_settings(const AVPacket *packet) {
    for (int i = 0; i < packet->side_data_elems; i++)
        if (is_setting(&packet->side_data[i]))
            return true;
    return false;
}

static bool read_next(rp_packet_reader *self, const rp_video_stream *stream, AVPacket *packet) {
    bool unused = false;
    if (!rp_demuxer_read(&self->demuxer, stream->header->index, packet, &unused))
        return false;
    if (!rp_brings_settings(packet))
        return true;
    av_packet_free(&self->settings);
    return (self->settings = av_packet_clone(packet));
}

/* Decoding may start at any key frame, with a new decoder. */
static int repeat_settings(const rp_packet_reader *self, AVPacket *packet, rp_error *error) {
    for (int i = 0; self->settings && i < self->settings->side_data_elems; i++) {
        const AVPacketSideData *data = &self->settings->side_data[i];
        if (!is_setting(data) || av_packet_get_side_data(packet, data->type, NULL))
            continue;
        uint8_t *copy = av_packet_new_side_data(packet, data->type, data->size);
        if (!copy)
            return rp_fail_memory(error);
        memcpy(copy, data->data, data->size);
    }
    return RP_OK;
}

static bool read_on(rp_packet_reader *self, const rp_video_stream *stream, int number, AVPacket *packet) {
    for (; self->next <= number; self->next++)
        if (!read_next(self, stream, packet) || packet->size != stream->packets[self->next].size)
            return false;
    return true;
}

static bool seek(rp_packet_reader *self, const rp_video_stream *stream, int number, AVPacket *packet) {
    const rp_packet *wanted = &stream->packets[number];
    AVFormatContext *format = self->demuxer.format;
    int index = stream->header->index;
    int64_t stamp = wanted->pts != AV_NOPTS_VALUE ? wanted->pts : wanted->dts;
    bool by_position = stamp == AV_NOPTS_VALUE || format->iformat->flags & AVFMT_TS_DISCONT;
    if (stream->has_settings || wanted->position < 0 || (number && wanted[-1].position >= wanted->position) ||
        index >= (int)format->nb_streams)
        return false;
    if (av_seek_frame(format, index, by_position ? wanted->position : stamp,
                      by_position ? AVSEEK_FLAG_BYTE : AVSEEK_FLAG_BACKWARD) < 0)
        return false;
    while (read_next(self, stream, packet) && packet->pos <= wanted->position) {
        if (packet->pos == wanted->position) {
            self->next = number + 1;
            return packet->size == wanted->size && (by_position || packet->pts == wanted->pts);
        }
    }
    return false;
}

int rp_read_packet(rp_packet_reader *self, const rp_video_stream *stream, int number, AVPacket *packet,
                   rp_error *error) {
    self->demuxer.file = stream->file;
    for (int attempt = 0; attempt < 2; attempt++) {
        if (attempt || !self->demuxer.format) {
            rp_packet_reader_close(self);
            int status = rp_demuxer_open(&self->demuxer, error);
            if (status != RP_OK) {
                rp_demuxer_close(&self->demuxer);
                return status;
            }
        }
        bool reads_on =
            attempt || (number >= self->next && (number - self->next <= NEAR || stream->has_settings));
        if ((reads_on ? read_on : seek)(self, stream, number, packet))
            return stream->packets[number].is_key ? repeat_settings(self, packet, error) : RP_OK;
    }
    int failure = self->demuxer.failure;
    rp_demuxer_close(&self->demuxer);
    return rp_fail(error, RP_ERROR_IO, "cannot read: %s",
                   failure ? strerror(failure) : "the file has changed since the run began");
}

void rp_packet_reader_close(rp_packet_reader *self) {
    rp_demuxer_close(&self->demuxer);
    av_packet_free(&self->settings);
    self->next = 0;
}
