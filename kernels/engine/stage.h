/* What an operation's maths sees. An operation NAME defines rp_NAME_values and one function, by its shape:
 *
 *   SAMPLE   rp_vf rp_NAME(values, mode, rp_vf v, rp_sample at)
 *   COLOUR   void  rp_NAME(values, mode, const rp_vf *in, rp_vf *out)         up to 3 channels each
 *   STENCIL  void  rp_NAME(values, mode, rp_window window, rp_vf *out)        up to 3 channels out
 *   FILTER   rp_vf rp_NAME(values, mode, rp_window window, int channel)       a stencil, channel by channel
 *   GATHER   rp_vf rp_NAME(values, mode, rp_picture in, rp_vi x, int y, int channel)     reads anywhere
 *   WARP     void  rp_NAME(values, mode, rp_vf *x, rp_vf *y)                  from output to source position;
 *                                                                             values begin with rp_bounds
 *   ACROSS   rp_vf rp_NAME(values, mode, rp_vf *v, rp_vf *spare, int count)   may overwrite both arrays;
 *                                                                             `spare` holds the members'
 *                                                                             last channel, if it drops that
 *   PICK     rp_vf rp_NAME(values, mode, pass, rp_vi x, int y, int channel)   reads any member anywhere
 *
 * The engine does the other shapes itself. ATTACH adds the map as a last channel, and STACK makes the
 * members' channels one pixel. The FORMULA shapes run the stage's expression; a FORMULA's values are one
 * float for each of the stage's constants. An OUTPUT stores the images for a sink and goes on. An END stores
 * them as floats, and leaves the rest of its chain to a second job. A stage of PARTS uses other operations
 * than its own. A FRAME kernel (frame_kernel.h) and a USER's kernel (user_launch.h) each take a launch of
 * their own.
 *
 * `values` are passed to a kernel, and may change with every set; `mode` is compiled in. A WARP and an ATTACH
 * must not depend on white: they are not set up again when it changes. */
#ifndef RP_KERNELS_STAGE_H
#define RP_KERNELS_STAGE_H

#include "kernels/engine/picture.h"

#ifdef RP_HOST_HALF
#include "kernels/engine/descriptor.h"
#endif

/* A site is a position in a mosaic's 2x2 cell, row by row; in other images it is the channel. */
enum { RP_SITES = 16 };

/* A FORMULA's inputs. The stage's constants follow. */
enum { RP_FORMULA_V, RP_FORMULA_X, RP_FORMULA_Y, RP_FORMULA_CONSTANTS };

typedef struct rp_sample {
    rp_vf map; /* the sample at this place in the operation's map, if it has one */
    rp_vf x;   /* the pixel's position */
    float y;
    int site;
    int odd_site; /* on the CPU, the site of a vector's odd lanes */
    float *state; /* see rp_recall */
    unsigned long long state_stride;
    bool inside;
    float run_x; /* on the GPU alone: of the first of the thread's pixels, which are at most 8 */
} rp_sample;

RP_MATHS rp_vf rp_by_site(const float *table, rp_sample at) {
#ifdef __CUDACC__
    return table[at.site];
#else
    return rp_select(rp_odd_lanes(), table[at.odd_site], table[at.site]);
#endif
}

/* The same for a table that an earlier launch has left in the work memory. */
RP_MATHS rp_vf rp_measured_by_site(const float *table, rp_sample at) {
#ifdef __CUDACC__
    return __ldg(table + at.site);
#else
    return rp_by_site(table, at);
#endif
}

/* An operation with state keeps some planes from one of a camera's frames to the next. They start invalid. */
RP_MATHS rp_vf rp_recall(rp_sample at, int plane) {
    return *(const rp_vf *)(at.state + plane * at.state_stride);
}

RP_MATHS void rp_remember(rp_sample at, int plane, rp_vf v) {
    if (at.inside)
        *(rp_vf *)(at.state + plane * at.state_stride) = v;
}

/* The table that the operation's host half made. */
RP_MATHS const float *rp_table_of(const void *values) {
    return (const float *)((const rp_map_view *)values)[-1].data;
}

typedef struct rp_window {
    const float *rows[2 * RP_MAX_RADIUS + 1]; /* at the centre's column; the middle one is the centre's */
    int plane;                                /* floats from one channel to the next */
    bool odd_row;
    rp_vm odd_column, even_column;
} rp_window;

RP_MATHS rp_vf rp_channel_tap(rp_window window, int dx, int dy, int channel) {
    return *(const rp_unaligned_vf *)(window.rows[RP_MAX_RADIUS + dy] + (channel * window.plane + dx));
}

RP_MATHS rp_vf rp_tap(rp_window window, int dx, int dy) {
    return rp_channel_tap(window, dx, dy, 0);
}

#endif
