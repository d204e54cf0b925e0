/* The packet of a JPEG frame, and its work memory. The host has taken the markers and the stuffed bytes out
 * of the scan, and has cut each restart interval into stretches. A position counts bits from the packet's
 * start, so none is 0. A "square" is JPEG's block of 8x8 samples. */
#ifndef RP_KERNELS_CODECS_JPEG_DECODE_FRAME_H
#define RP_KERNELS_CODECS_JPEG_DECODE_FRAME_H

#include "kernels/codecs/jpeg/decode_huffman.h"

enum {
    RP_JPEG_MOST_SQUARES = 10, /* in an MCU */
    RP_JPEG_LONGEST_MCU = RP_JPEG_MOST_SQUARES * 64 * 31,
    RP_JPEG_LONGEST_STRETCH = 1 << 15, /* so that with an MCU more it has under 2^16 bits */
};

typedef struct rp_jpeg_plane {
    unsigned across, down;    /* its squares in an MCU */
    unsigned first_square;    /* of those, among the MCU's */
    unsigned pair;            /* its Huffman tables */
    unsigned width, height;   /* without the padding to whole MCUs */
    unsigned pitch, offset;   /* of its samples, in the work memory */
    unsigned short steps[64]; /* of quantisation, in zigzag order */
} rp_jpeg_plane;

typedef struct rp_jpeg_stretch {
    unsigned start, interval;
} rp_jpeg_stretch;

typedef struct rp_jpeg_frame {
    unsigned width, height, channels; /* of the result */
    unsigned plane_count, is_ycbcr;
    unsigned shift_x, shift_y;   /* from pixels to the samples of the second and third plane */
    unsigned smooth_x, smooth_y; /* whether those are interpolated, or repeated */
    unsigned mcus_across, mcus_down;
    unsigned mcu_squares, interval_squares, squares;
    unsigned planes_in_mcu, pairs_in_mcu; /* two bits for each square */
    /* A unit is an MCU; or a square, if all have the same tables, as no guess could then find an MCU. */
    unsigned unit_squares;
    unsigned short_unit; /* bits; shorter units are found by trying every start */
    unsigned stretch_count, table_count;
    /* Offsets in the packet. The stretches end with one more, which starts where the scan ends. */
    unsigned stretches, first_stretches;
    /* Offsets in the work memory. */
    unsigned paths, survey, squares_before, dc_sums, marks;
    rp_jpeg_plane planes[3];
} rp_jpeg_frame;

/* The tables' offset in the packet. They come in pairs, for DC and for AC. */
enum { RP_JPEG_TABLES = (sizeof(rp_jpeg_frame) + 63) / 64 * 64 };

/* The units that start in a stretch, as far as they are known. It starts zeroed. */
typedef struct rp_jpeg_path {
    unsigned entry, exit; /* where the first starts, and the last ends */
    unsigned squares;
    unsigned is_sparse; /* some guess has found them short */
} rp_jpeg_path;

/* What is needed to decode a square by itself. */
typedef struct __attribute__((aligned(8))) rp_jpeg_mark {
    unsigned stretch;
    unsigned short offset; /* of its AC codes, from that stretch's start */
    unsigned short dc;     /* the sum of the plane's differences since then */
} rp_jpeg_mark;

RP_MATHS const rp_jpeg_frame *rp_jpeg_frame_of(const rp_codec_job *job) {
    return (const rp_jpeg_frame *)job->packet;
}

RP_MATHS const rp_jpeg_stretch *rp_jpeg_stretches(const rp_codec_job *job) {
    return (const rp_jpeg_stretch *)(job->packet + rp_jpeg_frame_of(job)->stretches);
}

RP_MATHS unsigned rp_jpeg_first_stretch(const rp_codec_job *job, unsigned interval) {
    return ((const unsigned *)(job->packet + rp_jpeg_frame_of(job)->first_stretches))[interval];
}

RP_MATHS bool rp_jpeg_starts_interval(const rp_jpeg_stretch *stretches, unsigned index) {
    return index == 0 || stretches[index - 1].interval != stretches[index].interval;
}

RP_MATHS rp_jpeg_path *rp_jpeg_paths(const rp_codec_job *job) {
    return (rp_jpeg_path *)(job->work + rp_jpeg_frame_of(job)->paths);
}

/* A number for each stretch. */
RP_MATHS unsigned *rp_jpeg_dc_sums(const rp_codec_job *job, unsigned plane) {
    const rp_jpeg_frame *frame = rp_jpeg_frame_of(job);
    return (unsigned *)(job->work + frame->dc_sums) + (rp_u64)plane * frame->stretch_count;
}

/* Ends with a barrier. */
RP_MATHS void rp_jpeg_load_tables(const rp_codec_job *job, unsigned first, unsigned count,
                                  rp_jpeg_table *to) {
    const char *from = (const char *)job->packet + RP_JPEG_TABLES + first * sizeof *to;
    RP_BLOCK_FOR(i, count * (unsigned)(sizeof *to / 16)) {
        unsigned words[4];
        rp_load_pairs(from + (rp_u64)16 * i, words);
        rp_store_pairs((char *)to + (rp_u64)16 * i, words);
    }
    rp_block_sync();
}

RP_MATHS void rp_jpeg_doubt(const rp_codec_job *job) {
    rp_atomic_max(&job->verdict->doubts, 1u);
}

#endif
