/* Decodes each square to its samples, by libjpeg's accurate integer transform. Its C and SIMD forms agree
 * unless numbers leave the ranges below, which those of a picture never do. */
#ifndef RP_KERNELS_CODECS_JPEG_DECODE_SQUARES_H
#define RP_KERNELS_CODECS_JPEG_DECODE_SQUARES_H

#include "kernels/codecs/jpeg/decode_frame.h"
#include "kernels/codecs/jpeg/zigzag.h"

enum {
    RP_JPEG_SQUARE_THREADS = 128,
    RP_JPEG_TILE = 256, /* squares of a block, which are all of one plane */
    /* Each range is from minus this, up to it. */
    RP_JPEG_COEFFICIENT_RANGE = 4096,
    RP_JPEG_COLUMN_RANGE = 16384,
    RP_JPEG_SAMPLE_RANGE = 512,
};

/* The inverse transform of 8 numbers `step` apart, with 13 bits of fraction in its factors. The results are
 * raised by `range`, and returned or-ed together. */
RP_MATHS unsigned rp_jpeg_invert(int *v, int step, int shift, int range) {
    int in[8];
    RP_UNROLL
    for (int i = 0; i < 8; i++, v += step)
        in[i] = *v;
    const int bias = (range << shift) + (1 << (shift - 1));
    const int sum = (in[0] + in[4]) * 8192 + bias, difference = (in[0] - in[4]) * 8192 + bias;
    const int outer = in[2] * 10703 + in[6] * 4433, inner = in[2] * 4433 - in[6] * 10704;
    const int even[4] = {sum + outer, difference + inner, difference - inner, sum - outer};
    const int odd[4] = {in[1] * 11363 + in[3] * 9633 + in[5] * 6437 + in[7] * 2260,
                        in[1] * 9633 - in[3] * 2259 - in[5] * 11362 - in[7] * 6436,
                        in[1] * 6437 - in[3] * 11362 + in[5] * 2261 + in[7] * 9633,
                        in[1] * 2260 - in[3] * 6436 + in[5] * 9633 - in[7] * 11363};
    unsigned all = 0;
    RP_UNROLL
    for (int i = 7; i >= 0; i--) {
        int raised = (i < 4 ? even[i % 4] + odd[i % 4] : even[3 - i % 4] - odd[3 - i % 4]) >> shift;
        v -= step;
        *v = raised - range;
        all |= (unsigned)raised;
    }
    return all;
}

RP_MATHS unsigned rp_jpeg_to_byte(int v) {
    return (unsigned)(v < 0 ? 0 : v > 255 ? 255 : v);
}

RP_MATHS bool rp_jpeg_transform(int v[64], unsigned char *to, unsigned pitch) {
    unsigned all = 0;
    RP_UNROLL
    for (int x = 0; x < 8; x++)
        all |= rp_jpeg_invert(v + x, 8, 11, RP_JPEG_COLUMN_RANGE);
    if (all >= 2 * RP_JPEG_COLUMN_RANGE)
        return false;
    all = 0;
    RP_UNROLL
    for (int y = 0; y < 8; y++, v += 8, to += pitch) {
        all |= rp_jpeg_invert(v, 1, 18, RP_JPEG_SAMPLE_RANGE);
        unsigned halves[2] = {0, 0};
        RP_UNROLL
        for (int x = 0; x < 8; x++)
            halves[x / 4] += rp_jpeg_to_byte(v[x] + 128) << x % 4 * 8;
        *(rp_u64 *)to = (rp_u64)halves[1] << 32 | halves[0];
    }
    return all < 2 * RP_JPEG_SAMPLE_RANGE;
}

typedef struct rp_jpeg_square_tables {
    rp_jpeg_table ac;
    unsigned short steps[64];
    /* Each thread's coefficients, in zigzag order. */
    short cells[64][RP_JPEG_SQUARE_THREADS];
} rp_jpeg_square_tables;

RP_MATHS bool rp_jpeg_read_square(const rp_codec_job *job, rp_jpeg_square_tables *tables, unsigned plane,
                                  rp_jpeg_mark mark, int v[64]) {
    /* The threads of a warp each have a bank of their own. */
    const unsigned own = RP_THREAD / 64 * 64 + RP_THREAD % 32 * 2 + RP_THREAD / 32 % 2;
    const rp_jpeg_stretch stretch = rp_jpeg_stretches(job)[mark.stretch];
    const unsigned *sums = rp_jpeg_dc_sums(job, plane);
    const short dc =
        (short)(mark.dc + sums[mark.stretch] - sums[rp_jpeg_first_stretch(job, stretch.interval)]);
    rp_jpeg_bits bits = rp_jpeg_bits_at(job, stretch.start + mark.offset);
    RP_UNROLL
    for (int i = 1; i < 64; i++)
        tables->cells[i][own] = 0;
    v[0] = dc * tables->steps[0];
    unsigned all = (unsigned)v[0] + RP_JPEG_COEFFICIENT_RANGE, at = 0;
    int value;
    do {
        const unsigned window = rp_jpeg_peek(&bits), symbol = rp_jpeg_look_up(&tables->ac, window);
        rp_jpeg_skip(&bits, RP_JPEG_BITS(symbol));
        at += RP_JPEG_STEP(symbol);
        value = rp_jpeg_value(symbol, window);
        if (at < 64) {
            const int product = value * tables->steps[at];
            tables->cells[at][own] = (short)product;
            all |= (unsigned)product + RP_JPEG_COEFFICIENT_RANGE;
        }
    } while (at < 63);
    const unsigned char places[64] = RP_JPEG_ZIGZAG;
    RP_UNROLL
    for (int i = 1; i < 64; i++)
        v[places[i]] = tables->cells[i][own];
    return all < 2 * RP_JPEG_COEFFICIENT_RANGE && (at == 63 || !value);
}

RP_MATHS unsigned rp_jpeg_plane_squares(const rp_jpeg_frame *frame, unsigned plane) {
    return frame->planes[plane].pitch / 8 * frame->planes[plane].down * frame->mcus_down;
}

RP_MATHS unsigned rp_jpeg_plane_tiles(const rp_jpeg_frame *frame, unsigned plane) {
    return (rp_jpeg_plane_squares(frame, plane) + RP_JPEG_TILE - 1) / RP_JPEG_TILE;
}

RP_MATHS void rp_jpeg_squares(const rp_codec_job *job, unsigned block) {
    RP_SHARED rp_jpeg_square_tables tables;
    const rp_jpeg_frame *frame = rp_jpeg_frame_of(job);
    unsigned index = 0;
    for (; block >= rp_jpeg_plane_tiles(frame, index); index++)
        block -= rp_jpeg_plane_tiles(frame, index);
    const rp_jpeg_plane *plane = frame->planes + index;
    RP_BLOCK_FOR(i, 64) tables.steps[i] = plane->steps[i];
    rp_jpeg_load_tables(job, 2 * plane->pair + 1, 1, &tables.ac);
    if (rp_atomic_read(&job->verdict->doubts)) /* marks may then be missing */
        return;
    const unsigned first = block * RP_JPEG_TILE, across = plane->across, down = plane->down;
    RP_BLOCK_FOR(i, rp_least(RP_JPEG_TILE, rp_jpeg_plane_squares(frame, index) - first)) {
        const unsigned x = (first + i) % (plane->pitch / 8), y = (first + i) / (plane->pitch / 8);
        const unsigned mcu = y / down * frame->mcus_across + x / across;
        const unsigned square =
            mcu * frame->mcu_squares + plane->first_square + y % down * across + x % across;
        unsigned char *to = job->work + plane->offset + ((rp_u64)y * plane->pitch + x) * 8;
        int v[64];
        if (!rp_jpeg_read_square(job, &tables, index,
                                 ((const rp_jpeg_mark *)(job->work + frame->marks))[square], v) ||
            !rp_jpeg_transform(v, to, plane->pitch))
            rp_jpeg_doubt(job);
    }
}

#endif
