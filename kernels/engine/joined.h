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

    RP_WARP_PART_FLOATS = 256, /* for the boxes of a region */
    RP_AREA_RUN = 2,           /* pixels that a thread of a resize stores at once */
    RP_AREA_WEIGHTS = 640,     /* of a tile's columns */
    RP_AREA_ROW_FLOATS = 256,  /* of its rows' entries */
    RP_AREA_TABLE_FLOATS = RP_AREA_WEIGHTS + RP_AREA_ROW_FLOATS + RP_JOINED_WIDTH,
    RP_LARGE_AREA_FLOATS = 8 * RP_JOINED_WIDTH, /* for the weights of each warp's column */
    RP_LONG_TILE_LENGTH = 64,                   /* in the direction of a long filter */
    RP_LONG_TILE_LINES = 32,
    RP_LONG_RING_FLOATS = 4 * RP_LONG_TILE_LENGTH * (RP_LONG_TILE_LINES + 1),
    RP_SUM_WIDTH = 256, /* of a tile that is summed */
};

/* One block's part of a camera's result, which it works through in tiles. */
typedef struct rp_joined_region {
    int camera, variant;
    int values[RP_MOST_GPU_JOINED]; /* where the camera's begin, for each pass */
    int left, top, right, bottom;
    int tile_width, tile_height;
    int unused; /* makes it three loads of 16 bytes */
} rp_joined_region;

/* The operations that can read planes, each with its reader in kernels/skeletons. For three of those an
 * operation defines a tile form, rp_NAME_tile(values, mode, ...):
 *
 * - LINES takes `float filtered, float unfiltered`, and gives a float. Its values begin with rp_line_values.
 * - COLUMNS takes `const float *first, int stride, float (&out)[COUNT]`, for one colour from `first` down.
 * - SUMS gives a sample as a 16-bit number, or 0 if invalid. Its work memory begins with rp_site_sums. */
#define RP_TILE_FORMS(FORM)                                                                                  \
    FORM(blur, LINES) FORM(sharpen, LINES) FORM(median, COLUMNS) FORM(area, BOXES) FORM(wb_sum, SUMS)

/* Each has a file in kernels/skeletons. */
typedef enum rp_plane_reader {
    RP_NO_READER,
    RP_READS_LINES,
    RP_READS_LONG_LINES,
    RP_READS_COLUMNS,
    RP_READS_BOXES,
    RP_READS_LARGE_BOXES,
    RP_READS_SUMS,
    RP_READS_WARPS,
    RP_READS_WINDOWS,
} rp_plane_reader;

typedef struct rp_site_sums {
    unsigned long long sums[4], counts[4];
} rp_site_sums;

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

RP_BOTH_SIDES int rp_in_cells(int pixels, int cell) {
    return (pixels + cell - 1) & -cell;
}

/* A warp's planes, and a stencil's input, have room for a border of 4 around a tile of this height. */
RP_BOTH_SIDES int rp_warp_plane_floats(int height) {
    return rp_in_cells(RP_JOINED_WIDTH + 8, 32) * (height + 8);
}

RP_BOTH_SIDES int rp_warp_stencil_floats(int height) {
    return rp_stencil_floats(RP_JOINED_WIDTH + 8, height + 8);
}

/* A resize's planes. With fewer channels they can be larger. */
RP_BOTH_SIDES int rp_area_plane_columns(int channels) {
    return channels == 1 ? 140 : 76;
}

RP_BOTH_SIDES int rp_area_plane_rows(int channels) {
    return channels == 1 ? 56 : 40;
}

/* For a channel's sums along the rows. */
RP_BOTH_SIDES int rp_area_line_floats(int channels) {
    return channels == 1 ? 3696 : 1200;
}

RP_BOTH_SIDES int rp_area_line_stride(int columns) {
    return rp_in_cells(columns, RP_AREA_RUN) | RP_AREA_RUN;
}

/* The most cells that a column's taps touch. */
RP_BOTH_SIDES int rp_area_cells(int taps, int spacing) {
    return ((taps - 1) * spacing + 2 * RP_CELL_WIDTH - 1) / RP_CELL_WIDTH;
}

RP_BOTH_SIDES int rp_tap_groups(int radius) {
    return (radius + RP_TAPS_AT_ONCE - 1) / RP_TAPS_AT_ONCE;
}

#endif
