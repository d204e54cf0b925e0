/* Fills a chunk's squares from the frame. Colours, chroma and edges come out as libjpeg's do. */
#ifndef RP_KERNELS_CODECS_JPEG_ENCODE_SAMPLES_H
#define RP_KERNELS_CODECS_JPEG_ENCODE_SAMPLES_H

#include "kernels/codecs/jpeg/encode_frame.h"

/* A square's shared memory: its samples, and later its bits. The odd length spreads squares over the banks.
 * A chunk has the first square of each MCU, then the second of each, and so on. */
typedef struct rp_jpeg_square {
    unsigned words[65];
} rp_jpeg_square;

/* Eight pixels of a row, as they are stored. */
typedef struct rp_jpeg_run {
    unsigned words[6];
} rp_jpeg_run;

/* Past the frame's edge, its last pixel repeats. */
RP_MATHS rp_jpeg_run rp_jpeg_read_run(const rp_codec_job *job, unsigned x, unsigned y, unsigned channels) {
    const unsigned char *row = (const unsigned char *)job->pixels + (rp_u64)y * job->pitch;
    unsigned width = ((const rp_jpeg_encoding *)job->packet)->width;
    rp_jpeg_run run = RP_ZEROED;
    if (x + 8 <= width) {
        RP_UNROLL
        for (unsigned i = 0; i < 2 * channels; i++)
            run.words[i] = ((const unsigned *)(row + (rp_u64)x * channels))[i];
        return run;
    }
    RP_UNROLL
    for (unsigned i = 0; i < 8 * channels; i++)
        run.words[i / 4] |= (unsigned)row[rp_least(x + i / channels, width - 1) * channels + i % channels]
                            << i % 4 * 8;
    return run;
}

RP_MATHS int rp_jpeg_byte_of(const rp_jpeg_run *run, unsigned index) {
    return (int)(run->words[index / 4] >> index % 4 * 8 & 255);
}

typedef struct rp_jpeg_ycbcr {
    unsigned y, cb, cr;
} rp_jpeg_ycbcr;

/* JFIF's weights, by 2^16. Chroma's halves round down, so that it stays below 256. */
RP_MATHS rp_jpeg_ycbcr rp_jpeg_convert_pixel(const rp_jpeg_run *run, unsigned x) {
    int r = rp_jpeg_byte_of(run, 3 * x), g = rp_jpeg_byte_of(run, 3 * x + 1),
        b = rp_jpeg_byte_of(run, 3 * x + 2);
    int middle = (128 << 16) + 32767;
    rp_jpeg_ycbcr pixel = {(unsigned)(19595 * r + 38470 * g + 7471 * b + 32768) >> 16,
                           (unsigned)(32768 * b - 11059 * r - 21709 * g + middle) >> 16,
                           (unsigned)(32768 * r - 27439 * g - 5329 * b + middle) >> 16};
    return pixel;
}

/* Each of these fills a part of the MCU at `left` and `top`, whose first square is `to`. */

RP_MATHS void rp_jpeg_fill_grey(const rp_codec_job *job, unsigned left, unsigned top, unsigned row,
                                rp_jpeg_square *to) {
    unsigned last = ((const rp_jpeg_encoding *)job->packet)->height - 1;
    rp_jpeg_run run = rp_jpeg_read_run(job, left, rp_least(top + row, last), 1);
    RP_UNROLL
    for (unsigned x = 0; x < 8; x++)
        to->words[8 * row + x] = rp_jpeg_byte_of(&run, x);
}

RP_MATHS void rp_jpeg_fill_444(const rp_codec_job *job, unsigned left, unsigned top, unsigned row,
                               rp_jpeg_square *to) {
    enum { LUMA = 0, BLUE = RP_JPEG_CHUNK_SQUARES / 3, RED = 2 * BLUE };
    unsigned last = ((const rp_jpeg_encoding *)job->packet)->height - 1;
    rp_jpeg_run run = rp_jpeg_read_run(job, left, rp_least(top + row, last), 3);
    RP_UNROLL
    for (unsigned x = 0; x < 8; x++) {
        rp_jpeg_ycbcr pixel = rp_jpeg_convert_pixel(&run, x);
        to[LUMA].words[8 * row + x] = pixel.y;
        to[BLUE].words[8 * row + x] = pixel.cb;
        to[RED].words[8 * row + x] = pixel.cr;
    }
}

/* A part is half of two rows. Below the frame, luma repeats the last row, and chroma the last pair. */
RP_MATHS void rp_jpeg_fill_420(const rp_codec_job *job, unsigned left, unsigned top, unsigned part,
                               rp_jpeg_square *to) {
    enum { MCUS = RP_JPEG_CHUNK_SQUARES / 6, BLUE = 4 * MCUS, RED = 5 * MCUS };
    unsigned last = ((const rp_jpeg_encoding *)job->packet)->height - 1, half = part % 2, pair = part / 2;
    unsigned y = top + 2 * pair, luma = (pair / 4 * 2 + half) * MCUS;
    rp_jpeg_run upper = rp_jpeg_read_run(job, left + 8 * half, rp_least(y, last & ~1u), 3);
    rp_jpeg_run lower = rp_jpeg_read_run(job, left + 8 * half, rp_least(y + 1, last), 3);
    RP_UNROLL
    for (unsigned i = 0; i < 4; i++) {
        unsigned cb = 1 + i % 2, cr = cb; /* halves round down and up in turn */
        RP_UNROLL
        for (unsigned x = 2 * i; x < 2 * i + 2; x++) {
            rp_jpeg_ycbcr above = rp_jpeg_convert_pixel(&upper, x), below = rp_jpeg_convert_pixel(&lower, x);
            to[luma].words[pair % 4 * 16 + x] = y > last ? below.y : above.y;
            to[luma].words[pair % 4 * 16 + 8 + x] = below.y;
            cb += above.cb + below.cb;
            cr += above.cr + below.cr;
        }
        to[BLUE].words[4 * part + i] = cb / 4;
        to[RED].words[4 * part + i] = cr / 4;
    }
}

/* Fills the first `count` MCUs, from the one before `first` on. */
RP_MATHS void rp_jpeg_fill_squares(const rp_codec_job *job, unsigned mcu_squares, unsigned first,
                                   unsigned count, rp_jpeg_square *squares) {
    unsigned mcus = RP_JPEG_CHUNK_SQUARES / mcu_squares, side = mcu_squares == 6 ? 16 : 8;
    unsigned across = ((const rp_jpeg_encoding *)job->packet)->mcus_across;
    RP_BLOCK_FOR(i, mcus * side) {
        unsigned own = i % mcus, mcu = rp_most(first + own, 1) - 1;
        unsigned left = mcu % across * side, top = mcu / across * side;
        if (own >= count)
            continue;
        if (mcu_squares == 1)
            rp_jpeg_fill_grey(job, left, top, i / mcus, squares + own);
        else if (mcu_squares == 3)
            rp_jpeg_fill_444(job, left, top, i / mcus, squares + own);
        else
            rp_jpeg_fill_420(job, left, top, i / mcus, squares + own);
    }
}

#endif
