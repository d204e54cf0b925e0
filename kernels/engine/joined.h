/* The GPU's joined kernels, as both they and the host must know them. A block fills planes of floats in
 * shared memory with the part of an image that a tile needs, and the step that reads neighbours takes them
 * from there. So the image between two passes is never stored. */
#ifndef RP_KERNELS_JOINED_H
#define RP_KERNELS_JOINED_H

#ifdef __CUDACC__
#define RP_BOTH_SIDES static __device__ __forceinline__ constexpr
#else
#define RP_BOTH_SIDES static inline
#endif

enum {
    RP_MOST_GPU_JOINED = 3,
    RP_JOINED_WIDTH = 64, /* of a tile */
    RP_JOINED_HEIGHT = 32,
    /* Planes are filled in cells, and begin at a multiple of a cell's sides. */
    RP_CELL_WIDTH = 4,
    RP_CELL_HEIGHT = 2,
    RP_MOST_PLANE_COLUMNS = 504, /* so that a block reads two rows at once */
    RP_TAPS_AT_ONCE = 4,

    RP_WARP_PART_FLOATS = 128, /* for the boxes of a region */
    RP_WARP_PLANE_FLOATS = 3200,
    RP_WARP_STENCIL_FLOATS = 3900,
    RP_AREA_COLUMNS = 72, /* of a resize's planes */
    RP_AREA_ROWS = 42,
    RP_AREA_LINE_FLOATS = 1216, /* a channel's sums along the rows */
};

/* One block's part of a camera's result, which it works through in tiles. */
typedef struct rp_joined_region {
    int camera, variant;
    int values[RP_MOST_GPU_JOINED]; /* where the camera's begin, for each pass */
    int left, top, right, bottom;
    int tile_width, tile_height;
    int unused; /* makes it three loads of 16 bytes */
} rp_joined_region;

/* The operations that can read planes, each with its reader in kernels/skeletons. For two of those an
 * operation defines a tile form:
 *
 *   LINES    float rp_NAME_tile(values, mode, float filtered, float unfiltered); values begin with
 * rp_line_values COLUMNS  void  rp_NAME_tile(values, mode, const float *first, int stride, float
 * (&out)[COUNT]) for the samples of one colour from `first` down */
#define RP_TILE_FORMS(FORM) FORM(blur, LINES) FORM(sharpen, LINES) FORM(median, COLUMNS) FORM(area, BOXES)

/* A filter along rows or down columns. Its table holds the weights, from the centre outwards. */
typedef struct rp_line_values {
    int radius, dx, dy;
} rp_line_values;

/* An odd number of cells, so that rows begin in different banks. */
RP_BOTH_SIDES int rp_plane_stride(int columns) {
    return columns | RP_CELL_WIDTH;
}

/* For the input of a stencil that fills such planes. */
RP_BOTH_SIDES int rp_stencil_floats(int columns, int rows) {
    return (columns + 2 * RP_CELL_WIDTH) * (rows + 2 * RP_CELL_HEIGHT) + RP_CELL_WIDTH;
}

RP_BOTH_SIDES int rp_tap_groups(int radius) {
    return (radius + RP_TAPS_AT_ONCE - 1) / RP_TAPS_AT_ONCE;
}

#endif
