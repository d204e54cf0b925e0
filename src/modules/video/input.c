/* A video file as a container, with a track for each of its video streams. */
#include "capture/files/container.h"
#include "core/module.h"
#include "core/system.h"
#include "formats/image/tags/description.h"
#include "modules/video/decoder.h"
#include "modules/video/frames.h"
#include "modules/video/log.h"
#include "modules/video/order.h"
#include "modules/video/pixels.h"
#include "modules/video/scan.h"
#include "modules/video/tags.h"
#include "modules/video/turn.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* FFmpeg's decoders gain nothing beyond this, and each thread holds a frame. */
enum { MOST_THREADS = 16 };

typedef struct camera {
    rp_video_stream stream;
    rp_decoder *decoder;
    rp_chroma chroma;
    rp_turn turn;
} camera;

typedef struct video {
    rp_container base;
    rp_video_file file;
    rp_demuxer probe;
    camera *cameras; /* by track */
    int threads;     /* of the run */
} video;

static const char *tag_of(const video *self, const char *name) {
    const AVDictionaryEntry *tag = av_dict_get(self->probe.format->metadata, name, NULL, 0);
    return tag ? tag->value : "";
}

/* Before it is turned. Like a JPEG it is counts, unless we wrote it and said otherwise. */
static int describe(const video *self, const camera *own, const AVFrame *frame, rp_file_info *info,
                    rp_error *error) {
    RP_TRY(rp_describe_pixels(frame, own->chroma, info, error));
    if (rp_turns(own->turn))
        info->packet = RP_PIXELS;
    /* We write no other depth, so another program has scaled the samples and copied the tag. */
    if (info->stored_bits == 8 || info->stored_bits == 16)
        rp_read_description(tag_of(self, RP_DESCRIPTION_TAG), info);
    return RP_OK;
}

static int deliver(const video *self, const camera *own, const AVFrame *frame, const rp_frame_target *target,
                   rp_error *error) {
    rp_file_info info;
    rp_image image, stored;
    RP_TRY(describe(self, own, frame, &info, error));
    rp_layout turned = rp_turned_layout(own->turn, info.layout);
    RP_TRY(rp_reserve_frame(target, 0, turned, info.packet, &image, error));
    if (!rp_turns(own->turn))
        return rp_copy_pixels(frame, own->chroma, &image, error);
    RP_TRY(rp_image_allocate_unset(&stored, &info.layout, error));
    int status = rp_copy_pixels(frame, own->chroma, &stored, error);
    if (status == RP_OK)
        rp_turn_image(own->turn, &stored, &image);
    rp_image_free(&stored);
    return status;
}

static int load(const rp_track *track, int64_t number, const rp_frame_target *target, rp_error *error) {
    const video *self = (const video *)track->container;
    const camera *own = &self->cameras[track - self->base.tracks];
    int threads = (int)FFMIN(rp_divide_up(self->threads, FFMAX(self->base.camera_count, 1)), MOST_THREADS);
    AVFrame *frame;
    RP_TRY(rp_decoder_take(own->decoder, (int)number, threads, &frame, error));
    int status = deliver(self, own, frame, target, error);
    rp_decoder_give_back(own->decoder, frame);
    return status;
}

static void close_video(rp_container *container) {
    video *self = (video *)container;
    for (int i = 0; i < container->track_count; i++) {
        rp_decoder_free(self->cameras[i].decoder);
        rp_video_stream_free(&self->cameras[i].stream);
    }
    rp_demuxer_close(&self->probe);
    if (self->file.descriptor >= 0)
        close(self->file.descriptor);
    free(self->cameras);
    free(container->tracks);
    free(self);
}

static int describe_track(const video *self, const camera *own, rp_track *track, rp_error *error) {
    AVFrame *frame;
    int status = RP_ERROR_DATA;
    for (int number = 0; status == RP_ERROR_DATA && number < own->stream.frame_count; number++)
        status = rp_decoder_take(own->decoder, number, 1, &frame, error);
    if (status == RP_ERROR_DATA)
        rp_error_prepend(error, "no frame can be read; the last: ");
    RP_TRY(status);
    rp_file_info info;
    status = describe(self, own, frame, &info, error);
    rp_decoder_give_back(own->decoder, frame);
    RP_TRY(status);
    track->layout = rp_turned_layout(own->turn, info.layout);
    track->stored_bits = info.stored_bits;
    track->packet = info.packet;
    return RP_OK;
}

static int open_track(video *self, int index, rp_error *error) {
    camera *own = &self->cameras[index];
    rp_video_stream *stream = &own->stream;
    RP_TRY(rp_order_packets(stream, error));
    RP_TRY(rp_list_frames(stream, self->probe.format, error));
    if (!stream->frame_count)
        return rp_fail(error, RP_ERROR_DATA, "its edit list hides every frame");
    if (!(own->decoder = rp_decoder_new(stream, self->threads)))
        return rp_fail_memory(error);
    own->turn = rp_find_turn(stream->header);
    own->chroma = stream->has_no_chroma                                  ? RP_CHROMA_MADE_UP
                  : strcmp(tag_of(self, "encoder"), RP_MONO_WRITER) == 0 ? RP_CHROMA_UNUSED
                                                                         : RP_CHROMA_AS_STORED;
    rp_track *track = &self->base.tracks[index];
    *track = (rp_track){&self->base, .frame_count = stream->frame_count, .times = stream->times,
                        .rate = stream->rate};
    return describe_track(self, own, track, error);
}

/* How many frames the run can use; 0 for all. Matching by time, and tools, may pass over some. */
static int64_t frames_needed(const rp_options *options) {
    bool may_skip = options->match == RP_MATCH_TIME || options->tolerance_given ||
                    options->sets == RP_SETS_FROM_FIRST_WHOLE;
    return may_skip ? 0 : options->frames;
}

/* Cover art is marked as such, or is a lone frame beside a real video. */
static int scan_streams(video *self, int64_t enough, rp_error *error) {
    const AVFormatContext *format = self->probe.format;
    int longest = 0, kept = 0;
    for (unsigned i = 0; i < format->nb_streams; i++) {
        const AVStream *header = format->streams[i];
        if (header->codecpar->codec_type != AVMEDIA_TYPE_VIDEO ||
            header->disposition & (AV_DISPOSITION_ATTACHED_PIC | AV_DISPOSITION_TIMED_THUMBNAILS))
            continue;
        rp_video_stream *stream = &self->cameras[self->base.track_count++].stream;
        *stream = (rp_video_stream){&self->file, .header = header};
        RP_TRY(rp_scan_packets(stream, enough, error));
        longest = FFMAX(longest, stream->packet_count);
    }
    for (camera *own = self->cameras; own < self->cameras + self->base.track_count; own++) {
        if (own->stream.packet_count > (longest > 1))
            self->cameras[kept++] = *own;
        else
            rp_video_stream_free(&own->stream);
    }
    self->base.track_count = kept;
    return kept ? RP_OK : rp_fail(error, RP_ERROR_DATA, "it holds no video frames");
}

/* Whether FFmpeg would learn nothing from decoding a key frame. */
static bool header_tells_all(const rp_demuxer *probe) {
    bool tells_all = rp_demuxer_reads(probe, "mov");
    for (unsigned i = 0; i < probe->format->nb_streams; i++) {
        const AVCodecParameters *own = probe->format->streams[i]->codecpar;
        if (own->codec_type == AVMEDIA_TYPE_VIDEO)
            tells_all &=
                (own->codec_id == AV_CODEC_ID_H264 || own->codec_id == AV_CODEC_ID_HEVC) && own->width;
    }
    return tells_all;
}

RP_MODULE_ENTRY rp_open_container rp_open_video;

int rp_open_video(const char *path, const rp_capture_request *request, rp_container **container,
                  rp_error *error) {
    static const rp_container_ops ops = {.load = load, .close = close_video};
    video *self = calloc(1, sizeof *self);
    if (!self)
        return rp_fail_memory(error);
    *container = &self->base;
    self->base.ops = &ops;
    self->threads = request->options->threads ? (int)request->options->threads : rp_usable_cores();
    self->file = (rp_video_file){path, .descriptor = open(path, O_RDONLY | O_CLOEXEC)};
    struct stat facts;
    if (self->file.descriptor < 0 || fstat(self->file.descriptor, &facts) != 0)
        return rp_fail(error, RP_ERROR_IO, "cannot read: %s", strerror(errno));
    self->file.size = facts.st_size;

    rp_av_take_log();
    self->probe.file = &self->file;
    RP_TRY(rp_demuxer_open(&self->probe, error));
    AVFormatContext *format = self->probe.format;
    format->flags &= ~(AVFMT_FLAG_NOFILLIN | AVFMT_FLAG_SORT_DTS);
    if (header_tells_all(&self->probe) && !(format->codec_whitelist = av_strdup("none")))
        return rp_fail_memory(error);
    format->flags |= AVFMT_FLAG_NOBUFFER;    /* no packet is read from this one */
    avformat_find_stream_info(format, NULL); /* what it fails to find shows when a frame is decoded */
    self->cameras = calloc(format->nb_streams + 1, sizeof *self->cameras);
    self->base.tracks = calloc(format->nb_streams + 1, sizeof *self->base.tracks);
    if (!self->cameras || !self->base.tracks)
        return rp_fail_memory(error);
    RP_TRY(scan_streams(self, frames_needed(request->options), error));
    for (int i = 0; i < self->base.track_count; i++)
        RP_TRY(open_track(self, i, error));
    return RP_OK;
}
