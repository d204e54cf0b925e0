#include "modules/video/colour.h"

#include <libavutil/pixdesc.h>
#include <stdbool.h>

int rp_find_colour_weights(const AVFrame *frame, int bits, rp_colour_weights *weights, rp_error *error) {
    /* Of red and blue in luma. Without a tag it is BT.601, which FFmpeg and OpenCV write and assume. */
    static const double shares[][2] = {
        [AVCOL_SPC_RGB] = {0.299, 0.114},         [AVCOL_SPC_UNSPECIFIED] = {0.299, 0.114},
        [AVCOL_SPC_RESERVED] = {0.299, 0.114},    [AVCOL_SPC_BT470BG] = {0.299, 0.114},
        [AVCOL_SPC_SMPTE170M] = {0.299, 0.114},   [AVCOL_SPC_BT709] = {0.2126, 0.0722},
        [AVCOL_SPC_FCC] = {0.30, 0.11},           [AVCOL_SPC_SMPTE240M] = {0.212, 0.087},
        [AVCOL_SPC_BT2020_NCL] = {0.2627, 0.0593}};
    if ((unsigned)frame->colorspace >= RP_COUNT(shares) || shares[frame->colorspace][0] == 0) {
        const char *name = av_color_space_name(frame->colorspace);
        return rp_fail(error, RP_ERROR_UNSUPPORTED,
                       "its colour matrix (%s) cannot be read; convert the video to RGB or BT.709",
                       name ? name : "unknown");
    }
    bool is_full = frame->color_range == AVCOL_RANGE_JPEG ||
                   strncmp(av_get_pix_fmt_name(frame->format), "yuvj", strlen("yuvj")) == 0;
    *weights = rp_weigh_colours(shares[frame->colorspace][0], shares[frame->colorspace][1], bits, is_full);
    return RP_OK;
}
