/* On the CPU, a GATHER or FILTER that reads only nearby rows may have a row form. It gives the same samples,
 * several rows at a time, from planes that the steps before it have left in the cache. An operation in
 * RP_ROW_FORMS defines
 *
 *   rp_box rp_NAME_source(values, mode, rp_box result)     what it reads for that part of its result
 *   void      rp_NAME_rows(values, mode, const rp_row_batch *batch)
 *
 * --no-fuse keeps to the operation's own function, which is the one that the GPU runs. */
#ifndef RP_KERNELS_ENGINE_ROW_FORM_H
#define RP_KERNELS_ENGINE_ROW_FORM_H

#include "kernels/engine/stage.h"

#include <stddef.h>

enum { RP_BATCH_ROWS = 8, RP_BATCH_VECTORS = 32 / RP_LANES };

/* `right` and `bottom` lie outside. */
typedef struct rp_box {
    int left, top, right, bottom;
} rp_box;

typedef struct rp_row_batch {
    rp_box result; /* at most RP_BATCH_ROWS high; its sides are multiples of 32 */
    /* By row number, and then by column. Those beyond the image's edges are mirrored. */
    const float *const *in;
    float *const *out;
    size_t in_plane, out_plane; /* floats from one channel to the next */
    int channels, out_channels;
} rp_row_batch;

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names */
/* Goes down 32 columns at a time, so that the rows that they share stay in the first cache. */
#define RP_EACH_IN_BATCH(batch, channels, x, y, channel)                                                     \
    for (int channel = 0; channel < (channels); channel++)                                                   \
        for (int x = (batch)->result.left; x < (batch)->result.right; x += RP_BATCH_VECTORS * RP_LANES)      \
            for (int y = (batch)->result.top; y < (batch)->result.bottom; y++)
#define RP_EACH_BATCH_VECTOR(k)                                                                              \
    RP_UNROLL                                                                                                \
    for (int k = 0; k < RP_BATCH_VECTORS; k++)
/* NOLINTEND(bugprone-macro-parentheses) */

RP_MATHS rp_box rp_widened(rp_box region, int columns, int rows) {
    return (rp_box){region.left - columns, region.top - rows, region.right + columns, region.bottom + rows};
}

RP_MATHS const rp_unaligned_vf *rp_batch_input(const rp_row_batch *batch, int x, int y, int channel) {
    return (const rp_unaligned_vf *)(batch->in[y] + channel * batch->in_plane + x);
}

RP_MATHS rp_vf *rp_batch_output(const rp_row_batch *batch, int x, int y, int channel) {
    return (rp_vf *)(batch->out[y] + channel * batch->out_plane + x);
}

RP_MATHS rp_window rp_batch_window(const rp_row_batch *batch, int x, int y, int radius) {
    rp_window window = {{0}, (int)batch->in_plane, y % 2, rp_odd_lanes(), ~rp_odd_lanes()};
    for (int dy = -RP_MAX_RADIUS; dy <= RP_MAX_RADIUS; dy++)
        window.rows[RP_MAX_RADIUS + dy] = batch->in[dy < -radius || dy > radius ? y : y + dy] + x;
    return window;
}

#endif
