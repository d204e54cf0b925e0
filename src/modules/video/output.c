/* Writes H.264 into fragmented MP4, and FFV1 into Matroska. Neither needs its ending in order to play. */
#include "core/file.h"
#include "core/module.h"
#include "formats/image/tags/description.h"
#include "modules/video/encoder.h"
#include "modules/video/log.h"
#include "modules/video/tags.h"
#include "sinks/video_writer.h"

#include <libavformat/avformat.h>
#include <unistd.h>

enum { BUFFER_SIZE = 1 << 18 };

#if LIBAVFORMAT_VERSION_MAJOR >= 61
typedef const uint8_t written_byte;
#else
typedef uint8_t written_byte;
#endif

struct rp_video_file_writer {
    rp_video_settings settings;
    rp_encoder *encoder;
    AVFormatContext *format;
    AVIOContext *bytes;
    AVPacket *packet;
    AVPacket *held;  /* MP4 states how long a frame lasts, which only the next one tells */
    int64_t packets; /* written */
    bool has_write_failed;
    rp_error write_failure;
};

static int check(bool is_lossless, rp_error *error) {
    rp_av_take_log();
    if (rp_find_video_encoder(is_lossless))
        return RP_OK;
    return rp_fail(error, RP_ERROR_UNSUPPORTED,
                   "FFmpeg's libraries were built without %s; install a full build of them, or write %s",
                   is_lossless ? "FFV1" : "libx264", is_lossless ? "images" : "an .mkv file");
}

static int write_bytes(void *user, written_byte *bytes, int size) {
    rp_video_file_writer *self = user;
    if (!self->has_write_failed)
        self->has_write_failed = rp_write_all(self->settings.descriptor, self->settings.path, bytes, size,
                                              &self->write_failure) != RP_OK;
    return self->has_write_failed ? AVERROR(EIO) : size;
}

static int64_t seek_bytes(void *user, int64_t offset, int whence) {
    const rp_video_file_writer *self = user;
    return whence == SEEK_SET ? lseek(self->settings.descriptor, offset, SEEK_SET) : AVERROR(ENOSYS);
}

/* Turns the result of one of FFmpeg's calls into a status. Some of them overlook a failed write. */
static int judge(const rp_video_file_writer *self, int result, rp_error *error) {
    if (self->has_write_failed)
        return rp_fail(error, RP_ERROR_IO, "%s", self->write_failure.message);
    if (result == AVERROR(ENOMEM))
        return rp_fail_memory(error);
    return result >= 0 ? RP_OK
                       : rp_fail(error, RP_ERROR_IO, "%s: FFmpeg cannot encode %s: %s", self->settings.path,
                                 rp_layout_describe(&self->settings.layout).text, av_err2str(result));
}

static int write_header(rp_video_file_writer *self, AVStream *stream) {
    rp_layout layout = self->settings.layout;
    bool is_lossless = self->settings.is_lossless;
    AVFormatContext *format = self->format;
    format->pb = self->bytes;
    format->flags |= AVFMT_FLAG_BITEXACT; /* no random identifiers, so --resume can compare */
    stream->avg_frame_rate = rp_video_rate(&self->settings);
    stream->time_base = av_inv_q(stream->avg_frame_rate);
    layout.bayer = is_lossless ? layout.bayer : RP_BAYER_NONE;
    rp_description description = rp_describe_samples(&layout);
    if (*description.text)
        av_dict_set(&format->metadata, RP_DESCRIPTION_TAG, description.text, 0);
    AVDictionary *options = NULL;
    if (is_lossless) {
        av_dict_set(&format->metadata, "encoded_by", "rigpipe", 0);
    } else {
        av_dict_set(&format->metadata, "encoding_tool", layout.channels == 1 ? RP_MONO_WRITER : "rigpipe", 0);
        av_dict_set(&options, "movflags", "frag_custom+empty_moov+default_base_moof", 0);
    }
    int result = avformat_write_header(format, &options);
    av_dict_free(&options);
    return result;
}

static int open_writer(const rp_video_settings *settings, rp_video_file_writer **writer, rp_error *error) {
    rp_video_file_writer *self = *writer = calloc(1, sizeof *self);
    if (!self)
        return rp_fail_memory(error);
    self->settings = *settings;
    self->packet = av_packet_alloc();
    self->held = av_packet_alloc();
    uint8_t *buffer = av_malloc(BUFFER_SIZE);
    self->bytes =
        buffer ? avio_alloc_context(buffer, BUFFER_SIZE, 1, self, NULL, write_bytes, seek_bytes) : NULL;
    if (!self->bytes)
        av_free(buffer);
    int result =
        avformat_alloc_output_context2(&self->format, NULL, settings->is_lossless ? "matroska" : "mp4", NULL);
    RP_TRY(judge(self, result, error));
    AVStream *stream = avformat_new_stream(self->format, NULL);
    if (!self->packet || !self->held || !self->bytes || !stream)
        return rp_fail_memory(error);
    RP_TRY(judge(self, rp_encoder_open(settings, &self->encoder, stream->codecpar), error));
    return judge(self, write_header(self, stream), error);
}

/* A fragment goes out with the first packet, and then twice in each second of video. Lossless frames go out
 * one by one. */
static int write_packet(rp_video_file_writer *self, AVPacket *packet, int64_t duration) {
    int64_t every = self->settings.is_lossless ? 1 : FFMAX((int64_t)(self->settings.rate / 2), 1);
    packet->duration = duration;
    av_packet_rescale_ts(packet, av_inv_q(rp_video_rate(&self->settings)),
                         self->format->streams[0]->time_base);
    int result = av_write_frame(self->format, packet);
    av_packet_unref(packet);
    if (result >= 0 && self->packets++ % every == 0) {
        result = av_write_frame(self->format, NULL);
        avio_flush(self->bytes);
    }
    return result;
}

static int pass_on(rp_video_file_writer *self) {
    if (self->settings.is_lossless)
        return write_packet(self, self->packet, 1);
    int result = self->held->size ? write_packet(self, self->held, self->packet->pts - self->held->pts) : 0;
    av_packet_move_ref(self->held, self->packet);
    return result;
}

static int add(rp_video_file_writer *self, const rp_image *image, int64_t time, rp_error *error) {
    int result = rp_encode(self->encoder, image, time, self->packet);
    return result == AVERROR(EAGAIN) ? RP_OK : judge(self, result < 0 ? result : pass_on(self), error);
}

static bool is_playable(const rp_video_file_writer *self) {
    return self->packets > 0;
}

static int finish(rp_video_file_writer *self, rp_error *error) {
    int result;
    while ((result = rp_encoder_drain(self->encoder, self->packet)) != AVERROR_EOF)
        RP_TRY(judge(self, result < 0 ? result : pass_on(self), error));
    if (self->held->size)
        RP_TRY(judge(self, write_packet(self, self->held, 1), error));
    result = av_write_trailer(self->format);
    avio_flush(self->bytes);
    return judge(self, result, error);
}

static void close_writer(rp_video_file_writer *self) {
    if (!self)
        return;
    avformat_free_context(self->format);
    if (self->bytes)
        av_freep(&self->bytes->buffer);
    avio_context_free(&self->bytes);
    rp_encoder_close(self->encoder);
    av_packet_free(&self->packet);
    av_packet_free(&self->held);
    free(self);
}

RP_MODULE_ENTRY const rp_video_writer_ops rp_video_writer = {check,       open_writer, add,
                                                             is_playable, finish,      close_writer};
