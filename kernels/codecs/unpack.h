/* Turns the packets of core/coding.h into pixels, with the samples that formats/image/ gives on the host. A
 * thread takes a run of 8 samples, or of 8 pixels where it makes RGB. The pitch leaves room for a whole run.
 */
#ifndef RP_KERNELS_CODECS_UNPACK_H
#define RP_KERNELS_CODECS_UNPACK_H

#include "kernels/engine/frame_kernel.h"

typedef enum rp_unpack_form {
    RP_UNPACK_BYTES,
    RP_UNPACK_BIG_ENDIAN,
    RP_UNPACK_MIPI,
    RP_UNPACK_STREAM,
    RP_UNPACK_GIGE,
    /* These make RGB. */
    RP_UNPACK_BGR,
    RP_UNPACK_YUYV,
    RP_UNPACK_UYVY,
    RP_UNPACK_CHROMA_PAIRS,
    RP_UNPACK_CHROMA_PLANES,
} rp_unpack_form;

typedef struct rp_unpack_values {
    unsigned form, bits, rows;
    /* Of Y'CbCr. */
    unsigned v_first, half_height, video_rounding;
    int black, luma, red_v, green_u, green_v, blue_u;
} rp_unpack_values;

/* `count` is a constant, and `from` is a multiple of it past an aligned row, so it sets the loads' width. */
RP_MATHS void rp_load_bytes(const char *from, unsigned count, unsigned *bytes) {
    const unsigned step = count % 8 == 0 ? 8 : count % 4 == 0 ? 4 : 2;
    RP_UNROLL
    for (unsigned i = 0; i < count; i += step) {
        rp_u64 word = step == 8   ? *(const rp_u64 *)(from + i)
                      : step == 4 ? *(const unsigned *)(from + i)
                                  : *(const unsigned short *)(from + i);
        RP_UNROLL
        for (unsigned k = 0; k < step; k++)
            bytes[i + k] = (unsigned)(word >> 8 * k) & 255;
    }
}

RP_MATHS void rp_store_samples(char *to, const unsigned samples[RP_RUN]) {
    unsigned words[RP_RUN / 2];
    RP_UNROLL
    for (rp_u64 i = 0; i < RP_RUN / 2; i++)
        words[i] = samples[2 * i] | samples[2 * i + 1] << 16;
    rp_store_pairs(to, words);
}

RP_MATHS unsigned rp_bits_at(const unsigned *bytes, unsigned first, unsigned count) {
    const unsigned *from = bytes + first / 8;
    return (from[0] | from[1] << 8 | from[2] << 16) >> first % 8 & ((1u << count) - 1);
}

/* Sample `i` of a run. */
RP_MATHS unsigned rp_unpack_sample(const unsigned *bytes, unsigned form, unsigned bits, unsigned i) {
    const unsigned low_bits = bits - 8, group = form == RP_UNPACK_GIGE || bits == 12 ? 2 : 4;
    if (form == RP_UNPACK_BIG_ENDIAN)
        return bytes[i + i] << 8 | bytes[i + i + 1];
    if (form == RP_UNPACK_MIPI) {
        const unsigned first = i / group * group * bits / 8;
        return bytes[first + i % group] << low_bits |
               rp_bits_at(bytes, 8 * (first + group) + i % group * low_bits, low_bits);
    }
    if (form == RP_UNPACK_GIGE)
        return bytes[i / 2 * 3 + i % 2 * 2] << low_bits |
               rp_bits_at(bytes, i / 2 * 24 + 8 + i % 2 * 4, low_bits);
    return rp_bits_at(bytes, i * bits, bits);
}

RP_MATHS void rp_unpack_run(const char *row, rp_u64 run, unsigned form, unsigned bits, char *to) {
    const unsigned count = form == RP_UNPACK_GIGE ? 12 : bits;
    unsigned bytes[2 * RP_RUN] = {0}, samples[RP_RUN];
    rp_load_bytes(row + run * count, count, bytes);
    RP_UNROLL
    for (unsigned i = 0; i < RP_RUN; i++)
        samples[i] = rp_unpack_sample(bytes, form, bits, i);
    rp_store_samples(to + run * 2 * RP_RUN, samples);
}

RP_MATHS void rp_unpack_band(const rp_frame_tile *at, unsigned rows, unsigned form, unsigned bits) {
    rp_band band = rp_band_of(at, rows);
    unsigned pitch = at->pass->out[0].info[at->camera].pitch;
    unsigned runs = (at->info.width * at->info.channels + RP_RUN - 1) / RP_RUN;
    char *first = (char *)at->pass->out[0].frames[at->camera] + (rp_u64)at->tile * rows * pitch;
    RP_BLOCK_FOR(i, band.rows * runs) {
        rp_u64 y = i / runs;
        rp_unpack_run(band.first + y * at->info.pitch, i % runs, form, bits, first + y * pitch);
    }
}

/* A run's luma, and its chroma in the order in which it is stored. */
RP_MATHS void rp_load_yuv(const rp_unpack_values *values, const rp_frame_tile *at, unsigned y, rp_u64 run,
                          unsigned luma[RP_RUN], unsigned chroma[2][RP_RUN / 2]) {
    const rp_u64 pitch = at->info.pitch, height = at->info.height, chroma_y = y >> values->half_height;
    const char *row = at->frame + y * pitch, *chroma_rows = at->frame + height * pitch;
    unsigned bytes[2 * RP_RUN];
    if (values->form == RP_UNPACK_CHROMA_PLANES) {
        rp_u64 plane_rows = (height + values->half_height) >> values->half_height;
        rp_load_bytes(row + run * RP_RUN, RP_RUN, luma);
        RP_UNROLL
        for (unsigned plane = 0; plane < 2; plane++)
            rp_load_bytes(chroma_rows + ((plane * plane_rows + chroma_y) * pitch + run * RP_RUN) / 2,
                          RP_RUN / 2, chroma[plane]);
    } else if (values->form == RP_UNPACK_CHROMA_PAIRS) {
        rp_load_bytes(row + run * RP_RUN, RP_RUN, luma);
        rp_load_bytes(chroma_rows + chroma_y * pitch + run * RP_RUN, RP_RUN, bytes);
        RP_UNROLL
        for (unsigned i = 0; i < RP_RUN; i++)
            chroma[i % 2][i / 2] = bytes[i];
    } else {
        const bool luma_first = values->form == RP_UNPACK_YUYV;
        rp_load_bytes(row + run * 2 * RP_RUN, 2 * RP_RUN, bytes);
        RP_UNROLL
        for (unsigned i = 0; i < RP_RUN; i++) {
            const unsigned even = bytes[i + i], odd = bytes[i + i + 1];
            luma[i] = luma_first ? even : odd;
            chroma[i % 2][i / 2] = luma_first ? odd : even;
        }
    }
}

/* With 16 fractional bits. A video's has 6, and is rounded at once. */
RP_MATHS int rp_yuv_term(const rp_unpack_values *values, int value, int weight, int weight_bits) {
    return values->video_rounding ? (value * weight + (1 << (weight_bits - 7))) >> (weight_bits - 6)
                                  : value * weight;
}

RP_MATHS unsigned rp_yuv_count(const rp_unpack_values *values, int sum) {
    const int fraction_bits = values->video_rounding ? 6 : 16;
    sum += 1 << (fraction_bits - 1);
    return sum < 0 ? 0 : rp_least(sum >> fraction_bits, 255);
}

RP_MATHS void rp_convert_yuv(const rp_unpack_values *values, const rp_frame_tile *at, unsigned y, rp_u64 run,
                             unsigned rgb[3 * RP_RUN]) {
    unsigned luma[RP_RUN], chroma[2][RP_RUN / 2];
    rp_load_yuv(values, at, y, run, luma, chroma);
    RP_UNROLL
    for (rp_u64 i = 0; i < RP_RUN; i++) {
        const int first = (int)chroma[0][i / 2] - 128, second = (int)chroma[1][i / 2] - 128;
        const int u = values->v_first ? second : first, v = values->v_first ? first : second;
        const int grey = rp_yuv_term(values, (int)luma[i] - values->black, values->luma, 14);
        rgb[3 * i] = rp_yuv_count(values, grey + rp_yuv_term(values, v, values->red_v, 13));
        rgb[3 * i + 1] = rp_yuv_count(values, grey - rp_yuv_term(values, u, values->green_u, 13) -
                                                  rp_yuv_term(values, v, values->green_v, 13));
        rgb[3 * i + 2] = rp_yuv_count(values, grey + rp_yuv_term(values, u, values->blue_u, 13));
    }
}

RP_MATHS void rp_load_bgr(const char *from, unsigned rgb[3 * RP_RUN]) {
    unsigned bytes[3 * RP_RUN];
    rp_load_bytes(from, 3 * RP_RUN, bytes);
    RP_UNROLL
    for (rp_u64 i = 0; i < RP_RUN; i++)
        rgb[3 * i] = bytes[3 * i + 2], rgb[3 * i + 1] = bytes[3 * i + 1], rgb[3 * i + 2] = bytes[3 * i];
}

RP_MATHS void rp_unpack_colours(const rp_unpack_values values, const rp_frame_tile *at) {
    const rp_u64 pitch = at->pass->out[0].info[at->camera].pitch;
    const unsigned runs = (at->info.width + RP_RUN - 1) / RP_RUN;
    char *pixels = (char *)at->pass->out[0].frames[at->camera];
    RP_BLOCK_FOR(i, rp_band_of(at, values.rows).rows * runs) {
        const unsigned y = at->tile * values.rows + i / runs;
        const rp_u64 run = i % runs;
        unsigned rgb[3 * RP_RUN];
        if (values.form == RP_UNPACK_BGR)
            rp_load_bgr(at->frame + (rp_u64)y * at->info.pitch + run * 3 * RP_RUN, rgb);
        else
            rp_convert_yuv(&values, at, y, run, rgb);
        RP_UNROLL
        for (rp_u64 part = 0; part < 3; part++)
            rp_store_samples(pixels + y * pitch + (3 * run + part) * 2 * RP_RUN, rgb + part * RP_RUN);
    }
}

/* With constants, a run's bytes stay in registers. */
#define RP_UNPACK_CASE(own_form, own_bits)                                                                   \
    if (values->form == (own_form) && values->bits == (own_bits))                                            \
    rp_unpack_band(at, values->rows, own_form, own_bits)

RP_MATHS void rp_unpack(const rp_unpack_values *values, const rp_frame_tile *at) {
    if (values->form >= RP_UNPACK_BGR)
        rp_unpack_colours(*values, at);
    RP_UNPACK_CASE(RP_UNPACK_BYTES, 8);
    RP_UNPACK_CASE(RP_UNPACK_BIG_ENDIAN, 16);
    RP_UNPACK_CASE(RP_UNPACK_MIPI, 10);
    RP_UNPACK_CASE(RP_UNPACK_MIPI, 12);
    RP_UNPACK_CASE(RP_UNPACK_MIPI, 14);
    RP_UNPACK_CASE(RP_UNPACK_STREAM, 10);
    RP_UNPACK_CASE(RP_UNPACK_STREAM, 12);
    RP_UNPACK_CASE(RP_UNPACK_STREAM, 14);
    RP_UNPACK_CASE(RP_UNPACK_GIGE, 10);
    RP_UNPACK_CASE(RP_UNPACK_GIGE, 12);
}

#endif
