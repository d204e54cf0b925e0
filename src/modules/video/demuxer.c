#include "modules/video/demuxer.h"

#include "formats/image/format.h"
#include "modules/video/log.h"

#include <libavutil/avstring.h>
#include <unistd.h>

/* Only formats that hold their own frames: no playlists, scripts or image sequences. */
#define FORMATS "mov,matroska,avi,mpegts,mpeg,mpegvideo,asf,flv,mxf,nut,yuv4mpegpipe,h264,hevc,m4v,ivf"

enum { BUFFER_SIZE = 1 << 16, MOST_ERRORS_IN_A_ROW = 64 };

static int read_bytes(void *user, uint8_t *into, int size) {
    rp_demuxer *self = user;
    int64_t left = self->file->size - self->position;
    ssize_t count = left > 0 ? pread(self->file->descriptor, into, FFMIN(size, left), self->position) : 0;
    if (count < 0)
        return AVERROR(self->failure = errno);
    self->position += count;
    return count ? (int)count : AVERROR_EOF;
}

static int64_t seek_bytes(void *user, int64_t offset, int whence) {
    rp_demuxer *self = user;
    if (whence == AVSEEK_SIZE)
        return self->file->size;
    return whence == SEEK_SET && offset >= 0 ? self->position = offset : AVERROR(EINVAL);
}

static int explain(const rp_demuxer *self, int result, rp_error *error) {
    char start[8] = "";
    if (result == AVERROR(ENOMEM))
        return rp_fail_memory(error);
    if (self->failure)
        return rp_fail(error, RP_ERROR_IO, "cannot read: %s", strerror(self->failure));
    if (pread(self->file->descriptor, start, sizeof start, 0) == 0)
        return rp_fail(error, RP_ERROR_DATA, "the file is empty");
    if (memcmp(start + 4, "ftyp", 4) == 0)
        return rp_fail(error, RP_ERROR_DATA,
                       "its index (the moov box) is missing or damaged, as in an MP4 file that was cut or "
                       "never closed; copy it again, or rebuild the index with a tool such as untrunc");
    return rp_fail(error, RP_ERROR_DATA,
                   "not a video of a kind that can be read, or its header is damaged; playlists and lists of "
                   "other files are not followed");
}

int rp_demuxer_open(rp_demuxer *self, rp_error *error) {
    rp_demuxer_close(self);
    uint8_t *buffer = av_malloc(BUFFER_SIZE);
    self->bytes =
        buffer ? avio_alloc_context(buffer, BUFFER_SIZE, 0, self, read_bytes, NULL, seek_bytes) : NULL;
    if (!self->bytes) {
        av_free(buffer);
        return rp_fail_memory(error);
    }
    AVFormatContext *format = self->format = avformat_alloc_context();
    if (!format || !(format->format_whitelist = av_strdup(FORMATS)) ||
        !(format->protocol_whitelist = av_strdup("none")))
        return rp_fail_memory(error);
    format->pb = self->bytes;
    /* No timestamp is guessed. The second flag makes AVI go by its index, so that damage hides no frame. */
    format->flags |= AVFMT_FLAG_NOFILLIN | AVFMT_FLAG_SORT_DTS;
    char hint[32];
    snprintf(hint, sizeof hint, "video.%s", rp_extension_of(self->file->path));
    int result = avformat_open_input(&self->format, hint, NULL, NULL);
    return result < 0 ? explain(self, result, error) : RP_OK;
}

void rp_demuxer_close(rp_demuxer *self) {
    avformat_close_input(&self->format);
    if (self->bytes)
        av_freep(&self->bytes->buffer);
    avio_context_free(&self->bytes);
    *self = (rp_demuxer){.file = self->file};
}

bool rp_demuxer_reads(const rp_demuxer *self, const char *name) {
    return av_match_name(name, self->format->iformat->name);
}

bool rp_demuxer_read(rp_demuxer *self, int stream, AVPacket *packet, bool *met_damage) {
    for (unsigned i = 0; i < self->format->nb_streams; i++)
        self->format->streams[i]->discard = (int)i == stream ? AVDISCARD_DEFAULT : AVDISCARD_ALL;
    for (int errors = 0; errors < MOST_ERRORS_IN_A_ROW;) {
        av_packet_unref(packet);
        unsigned before = rp_av_demuxer_complaints();
        int result = av_read_frame(self->format, packet);
        *met_damage |= rp_av_demuxer_complaints() != before || (result < 0 && result != AVERROR_EOF);
        if (result == AVERROR_EOF)
            break;
        if (result >= 0 && packet->stream_index == stream && packet->size > 0)
            return true;
        errors = result < 0 ? errors + 1 : 0;
    }
    return false;
}
