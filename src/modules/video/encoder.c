/* FFmpeg's FFV1 encoder takes 148 bytes for each pixel of a frame. Its frames stand alone, so all videos of
 * one shape take turns at one encoder, whose threads share a frame's slices. */
#include "modules/video/encoder.h"

#include "modules/video/fill.h"

#include <pthread.h>

enum { MOST_THREADS = 16 };

struct rp_encoder {
    pthread_mutex_t lock;
    AVCodecContext *codec;
    AVFrame *frame;
    bool is_lossless;
    int64_t frames;
    int users; /* of one that is shared; else 0 */
    rp_encoder *next;
};

static pthread_mutex_t sharing = PTHREAD_MUTEX_INITIALIZER;
static rp_encoder *shared;

const AVCodec *rp_find_video_encoder(bool is_lossless) {
    return avcodec_find_encoder_by_name(is_lossless ? "ffv1" : "libx264");
}

AVRational rp_video_rate(const rp_video_settings *settings) {
    enum { LARGEST_TERM = 1000000 };
    return av_d2q(av_clipd(settings->rate, 1e-3, LARGEST_TERM), LARGEST_TERM);
}

static void set_up_ffv1(AVCodecContext *codec, AVDictionary **options) {
    enum { SHORTEST_SLICED_SIDE = 16, MANY_SLICES_FROM = 256 };
    int side = FFMIN(codec->width, codec->height);
    /* Version 3 has a checksum for each slice, and with only key frames damage spoils one frame. */
    codec->level = side >= SHORTEST_SLICED_SIDE ? 3 : 1;
    codec->slices = side >= MANY_SLICES_FROM ? MOST_THREADS : 0;
    codec->gop_size = 1;
    codec->thread_type = FF_THREAD_SLICE;
    codec->color_range = AVCOL_RANGE_JPEG;
    av_dict_set(options, "slicecrc", codec->level == 3 ? "1" : "0", 0);
}

static void set_up_h264(const rp_video_settings *settings, AVCodecContext *codec, AVDictionary **options) {
    codec->width += codec->width % 2;
    codec->height += codec->height % 2;
    /* With this matrix, programs that ignore the tag get the colours right too. */
    codec->colorspace = AVCOL_SPC_SMPTE170M;
    codec->color_range = AVCOL_RANGE_MPEG;
    codec->color_primaries = AVCOL_PRI_BT709;
    codec->color_trc = settings->layout.is_srgb ? AVCOL_TRC_IEC61966_2_1 : AVCOL_TRC_BT709;
    codec->chroma_sample_location = AVCHROMA_LOC_CENTER;
    codec->max_b_frames = 0; /* so the first frame is at time 0, and a file that was cut has no holes */
    codec->gop_size = 60;
    av_dict_set(options, "preset", "veryfast", 0);
    av_dict_set_int(options, "crf", 11 + (100 - settings->quality) * 2 / 5, 0);
    if (settings->is_live)
        av_dict_set(options, "tune", "zerolatency", 0);
}

static int open_new(const rp_video_settings *settings, rp_encoder **encoder) {
    rp_encoder *self = *encoder = malloc(sizeof *self);
    if (!self)
        return AVERROR(ENOMEM);
    AVCodecContext *codec = avcodec_alloc_context3(rp_find_video_encoder(settings->is_lossless));
    *self = (rp_encoder){PTHREAD_MUTEX_INITIALIZER, codec, av_frame_alloc(),
                         .is_lossless = settings->is_lossless};
    if (!codec || !self->frame)
        return AVERROR(ENOMEM);
    codec->width = settings->layout.width;
    codec->height = settings->layout.height;
    codec->pix_fmt = rp_choose_pixel_format(&settings->layout, settings->is_lossless);
    codec->framerate = rp_video_rate(settings);
    codec->time_base = av_inv_q(codec->framerate);
    codec->thread_count = FFMIN(settings->threads, MOST_THREADS);
    codec->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    AVDictionary *options = NULL;
    if (settings->is_lossless)
        set_up_ffv1(codec, &options);
    else
        set_up_h264(settings, codec, &options);
    int result = avcodec_open2(codec, NULL, &options);
    av_dict_free(&options);
    self->frame->width = codec->width;
    self->frame->height = codec->height;
    self->frame->format = codec->pix_fmt;
    return result < 0 ? result : av_frame_get_buffer(self->frame, 0);
}

static int open_shared(const rp_video_settings *settings, rp_encoder **encoder) {
    const rp_layout *layout = &settings->layout;
    pthread_mutex_lock(&sharing);
    rp_encoder *self = shared;
    while (self && (self->codec->width != layout->width || self->codec->height != layout->height ||
                    self->codec->pix_fmt != rp_choose_pixel_format(layout, true)))
        self = self->next;
    int result = self ? 0 : open_new(settings, &self);
    if (result >= 0 && !self->users++) {
        self->next = shared;
        shared = self;
    }
    pthread_mutex_unlock(&sharing);
    *encoder = self;
    return result;
}

int rp_encoder_open(const rp_video_settings *settings, rp_encoder **encoder, AVCodecParameters *parameters) {
    int result = (settings->is_lossless ? open_shared : open_new)(settings, encoder);
    return result < 0 ? result : avcodec_parameters_from_context(parameters, (*encoder)->codec);
}

void rp_encoder_close(rp_encoder *self) {
    if (!self)
        return;
    pthread_mutex_lock(&sharing);
    bool is_last = self->users-- <= 1;
    for (rp_encoder **link = &shared; is_last && *link; link = &(*link)->next) {
        if (*link == self) {
            *link = self->next;
            break;
        }
    }
    pthread_mutex_unlock(&sharing);
    if (!is_last)
        return;
    avcodec_free_context(&self->codec);
    av_frame_free(&self->frame);
    free(self);
}

int rp_encode(rp_encoder *self, const rp_image *image, int64_t time, AVPacket *packet) {
    pthread_mutex_lock(&self->lock);
    int result = av_frame_make_writable(self->frame);
    if (result >= 0) {
        rp_fill_frame(self->frame, image);
        self->frame->pts = self->is_lossless ? self->frames++ : time;
        result = avcodec_send_frame(self->codec, self->frame);
    }
    result = result < 0 ? result : avcodec_receive_packet(self->codec, packet);
    if (result >= 0 && self->is_lossless)
        packet->pts = packet->dts = time;
    pthread_mutex_unlock(&self->lock);
    return result;
}

int rp_encoder_drain(rp_encoder *self, AVPacket *packet) {
    if (self->is_lossless)
        return AVERROR_EOF;
    avcodec_send_frame(self->codec, NULL); /* only the first call succeeds */
    return avcodec_receive_packet(self->codec, packet);
}
