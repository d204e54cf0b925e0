/* The little that FFmpeg does not tell of H.264 and HEVC. */
#ifndef RP_MODULES_VIDEO_NAL_H
#define RP_MODULES_VIDEO_NAL_H

#include <libavcodec/avcodec.h>
#include <stdbool.h>

bool rp_is_monochrome_h264(const AVCodecParameters *parameters);

/* Whether a slice holds a run of zeros, as a bad sector or an unfinished download leaves. No encoder writes
 * one, but it often decodes without a complaint. */
bool rp_has_blank_stretch(const AVCodecParameters *parameters, const AVPacket *packet);

/* Whether it has parameter sets and no picture, as Android's encoders give before their first frame. */
bool rp_has_only_headers(const AVCodecParameters *parameters, const AVPacket *packet);

#endif
