/* A frame's planes, which are its channels or a mosaic's colours, for frame kernels. */
#ifndef RP_KERNELS_PARTS_PLANES_H
#define RP_KERNELS_PARTS_PLANES_H

#include "kernels/engine/frame_kernel.h"

RP_MATHS unsigned rp_plane_count(const rp_frame_info *info) {
    return info->bayer == RP_BAYER_NONE ? info->channels : 4;
}

/* From a place in the 2x2 cell to R, Gr, Gb or B, and back. */
RP_MATHS unsigned rp_plane_of_site(const rp_frame_tile *at, unsigned site) {
    return at->info.bayer == RP_BAYER_NONE ? site : site ^ (at->info.bayer - RP_BAYER_RGGB);
}

/* A plane's samples in a band. */
typedef struct rp_plane {
    const char *first;
    rp_u64 row_step;
    unsigned rows, columns, column_step;
} rp_plane;

RP_MATHS rp_plane rp_plane_in_band(const rp_frame_tile *at, unsigned rows, unsigned index) {
    rp_band band = rp_band_of(at, rows);
    unsigned site = rp_plane_of_site(at, index), width = at->info.width;
    rp_u64 pitch = at->info.pitch, size = RP_TYPE_SIZE(at->info.type);
    rp_plane channel = {band.first + index * size, pitch, band.rows, width, (unsigned)at->info.channels};
    rp_plane colour = {band.first + site / 2 * pitch + site % 2 * size, 2 * pitch,
                       (band.rows + 1 - site / 2) / 2, (width + 1 - site % 2) / 2, 2};
    return at->info.bayer == RP_BAYER_NONE ? channel : colour;
}

/* A block can take so many planes at once, each thread one of them, and so read a pixel's channels together.
 */
RP_MATHS unsigned rp_planes_at_once(const rp_frame_tile *at) {
    return RP_THREADS > 1 ? at->info.channels : 1;
}

/* Runs the statement for the block's share of a plane's samples. RP_EACH_IN_PLANES takes `count` planes from
 * `first` on: a thread has the one at its number modulo `count`. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and statements */
#ifdef __CUDACC__
/* Several rows are read at once, to hide the memory's delay. */
#define RP_EACH_IN_PLANES(v, at, band_rows, first_plane, count, statement)                                   \
    do {                                                                                                     \
        const rp_plane each = rp_plane_in_band(at, band_rows, first_plane + RP_THREAD % (count));            \
        const unsigned team = RP_THREADS / (count), member = RP_THREAD / (count);                            \
        for (unsigned top = 0; top < each.rows && member < team; top += 8) {                                 \
            for (unsigned x = member; x < each.columns; x += team) {                                         \
                float stack[8];                                                                              \
                RP_UNROLL                                                                                    \
                for (unsigned y = 0; y < 8; y++)                                                             \
                    stack[y] = rp_sample_at(each.first + rp_least(top + y, each.rows - 1) * each.row_step,   \
                                            (at)->info.type, x * each.column_step);                          \
                RP_UNROLL                                                                                    \
                for (unsigned y = 0; y < 8; y++) {                                                           \
                    float v = stack[y];                                                                      \
                    if (top + y < each.rows)                                                                 \
                        statement;                                                                           \
                }                                                                                            \
            }                                                                                                \
        }                                                                                                    \
    } while (0)
#else
#define RP_ALONG_ROWS(v, each, Sample, step, statement)                                                      \
    for (unsigned y = 0; y < each.rows; y++) {                                                               \
        const Sample *row = (const Sample *)(each.first + y * each.row_step);                                \
        for (size_t x = 0; x < each.columns; x++) {                                                          \
            float v = row[x * step];                                                                         \
            statement;                                                                                       \
        }                                                                                                    \
    }
/* The compiler vectorises a row once it knows the step. */
#define RP_EACH_IN_PLANES(v, at, band_rows, index, count, statement)                                         \
    do {                                                                                                     \
        const rp_plane each = rp_plane_in_band(at, band_rows, index);                                        \
        if ((at)->info.type == RP_U16) {                                                                     \
            RP_ALONG_ROWS(v, each, unsigned short, each.column_step, statement)                              \
        } else if (each.column_step == 1) {                                                                  \
            RP_ALONG_ROWS(v, each, float, 1, statement)                                                      \
        } else if (each.column_step == 2) {                                                                  \
            RP_ALONG_ROWS(v, each, float, 2, statement)                                                      \
        } else if (each.column_step == 3) {                                                                  \
            RP_ALONG_ROWS(v, each, float, 3, statement)                                                      \
        } else {                                                                                             \
            RP_ALONG_ROWS(v, each, float, each.column_step, statement)                                       \
        }                                                                                                    \
    } while (0)
#endif
#define RP_EACH_IN_PLANE(v, at, band_rows, index, statement)                                                 \
    RP_EACH_IN_PLANES(v, at, band_rows, index, 1, statement)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
