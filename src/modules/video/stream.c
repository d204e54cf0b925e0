#include "modules/video/stream.h"

#include "core/image.h"
#include "modules/video/log.h"

void rp_blame_packet(rp_video_stream *stream, int number, rp_fault fault) {
    rp_packet *cause = &stream->packets[number];
    if (cause->blame != RP_NO_PACKET)
        return;
    cause->fault = fault;
    /* A key frame stands alone, whatever was lost before it. */
    if (fault != RP_FAULT_AFTER_LOSS || !cause->is_key)
        cause->blame = number;
    if (fault >= RP_FAULT_NO_PICTURE)
        return;
    bool only_leading = cause->is_leading || cause->blame == RP_NO_PACKET;
    for (rp_packet *later = cause + 1; later < stream->packets + stream->packet_count; later++) {
        if (later->is_key && only_leading)
            break;
        only_leading |= later->is_key;
        if (later->blame == RP_NO_PACKET && (later->is_leading || !only_leading))
            later->blame = number;
    }
}

int rp_open_codec(const rp_video_stream *stream, int threads, AVCodecContext **codec, rp_error *error) {
    const AVCodecParameters *parameters = stream->header->codecpar;
    const char *name = avcodec_get_name(parameters->codec_id);
    const AVCodec *decoder = avcodec_find_decoder(parameters->codec_id);
    avcodec_free_context(codec);
    if (!decoder)
        return rp_fail(error, RP_ERROR_UNSUPPORTED,
                       "FFmpeg's libraries have no decoder for its codec (%s); export it as FFV1 or H.264",
                       name);
    AVCodecContext *self = *codec = avcodec_alloc_context3(decoder);
    if (!self || avcodec_parameters_to_context(self, parameters) < 0)
        return rp_fail_memory(error);
    self->thread_count = threads;
    self->opaque = rp_av_complaint_counter();
    self->max_pixels = RP_MAX_PIXELS;
    self->err_recognition = AV_EF_CRCCHECK;
    self->flags |= AV_CODEC_FLAG_UNALIGNED; /* or a crop on the left would be rounded */
    /* Left to guess this, the decoder drops frames while it learns. */
    if (parameters->codec_id == AV_CODEC_ID_H264)
        self->has_b_frames = FFMAX(self->has_b_frames, stream->delay);
    int result = avcodec_open2(self, decoder, NULL);
    if (result < 0) {
        avcodec_free_context(codec);
        return rp_fail(error, RP_ERROR_DATA, "its %s stream cannot be decoded: %s", name, av_err2str(result));
    }
    return RP_OK;
}

void rp_video_stream_free(rp_video_stream *stream) {
    free(stream->packets);
    free(stream->packet_of);
    free(stream->times);
}
