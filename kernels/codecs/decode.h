/* The stage that the planner puts first when frames come as packets. */
#ifndef RP_KERNELS_CODECS_DECODE_H
#define RP_KERNELS_CODECS_DECODE_H

#include "kernels/codecs/unpack.h"

#ifdef RP_HOST_HALF
#include "formats/image/yuv.h"

static rp_unpack_values describe_packet(rp_coding coding) {
    static const rp_unpack_values kinds[RP_CODING_KINDS] = {
        [RP_PLAIN_BYTES] = {RP_UNPACK_BYTES, .bits = 8},
        [RP_BGR_BYTES] = {.form = RP_UNPACK_BGR},
        [RP_BIG_ENDIAN_WORDS] = {RP_UNPACK_BIG_ENDIAN, .bits = 16},
        [RP_MIPI10] = {RP_UNPACK_MIPI, .bits = 10},
        [RP_MIPI12] = {RP_UNPACK_MIPI, .bits = 12},
        [RP_MIPI14] = {RP_UNPACK_MIPI, .bits = 14},
        [RP_STREAM10] = {RP_UNPACK_STREAM, .bits = 10},
        [RP_STREAM12] = {RP_UNPACK_STREAM, .bits = 12},
        [RP_STREAM14] = {RP_UNPACK_STREAM, .bits = 14},
        [RP_GIGE10] = {RP_UNPACK_GIGE, .bits = 10},
        [RP_GIGE12] = {RP_UNPACK_GIGE, .bits = 12},
        [RP_YUYV] = {.form = RP_UNPACK_YUYV},
        [RP_UYVY] = {.form = RP_UNPACK_UYVY},
        [RP_CHROMA_PAIRS] = {.form = RP_UNPACK_CHROMA_PAIRS},
        [RP_CHROMA_PLANES] = {.form = RP_UNPACK_CHROMA_PLANES},
    };
    rp_unpack_values values = kinds[rp_coding_kind(coding)];
    rp_yuv_weights by = rp_weigh_yuv(coding);
    values.v_first = (coding & RP_V_FIRST) != 0;
    values.half_height = (coding & RP_HALF_HEIGHT) != 0;
    values.video_rounding = (coding & RP_VIDEO_ROUNDING) != 0;
    values.black = by.black, values.luma = by.luma, values.red_v = by.red_v;
    values.green_u = by.green_u, values.green_v = by.green_v, values.blue_u = by.blue_u;
    return values;
}

static int set_up_decode(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    phase->passes_through = phase->layout.coding == RP_PIXELS;
    if (phase->passes_through)
        return RP_OK;
    rp_unpack_values *values = phase->values;
    *values = describe_packet(phase->layout.coding);
    values->rows = rp_split_into_bands(phase);
    phase->values_size = sizeof *values;
    phase->operation = RP_OP_unpack;
    phase->layout.coding = RP_PIXELS;
    phase->writes = true;
    return RP_OK;
}

static const rp_stage rp_decode_stage = {.effect = RP_ONLY_READS, .set_up = set_up_decode};
#endif

#endif
