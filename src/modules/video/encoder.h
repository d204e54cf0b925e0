/* Images into packets of H.264 or FFV1. Results are FFmpeg's: negative for a failure. */
#ifndef RP_MODULES_VIDEO_ENCODER_H
#define RP_MODULES_VIDEO_ENCODER_H

#include "sinks/video_writer.h"

#include <libavcodec/avcodec.h>

typedef struct rp_encoder rp_encoder;

/* NULL if FFmpeg's libraries lack it. */
const AVCodec *rp_find_video_encoder(bool is_lossless);
AVRational rp_video_rate(const rp_video_settings *settings);

/* Fills `parameters` for the muxer. Close it after a failure too. */
int rp_encoder_open(const rp_video_settings *settings, rp_encoder **encoder, AVCodecParameters *parameters);
void rp_encoder_close(rp_encoder *self); /* NULL is allowed */

/* Takes an image, or NULL for a black one. Packets come in the images' order, perhaps some calls later:
 * AVERROR(EAGAIN) if there is none yet. */
int rp_encode(rp_encoder *self, const rp_image *image, int64_t time, AVPacket *packet);
/* After the last image: the packets that are left, and then AVERROR_EOF. */
int rp_encoder_drain(rp_encoder *self, AVPacket *packet);

#endif
