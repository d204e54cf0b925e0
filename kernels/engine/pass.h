/* What a launch receives, on either back end. */
#ifndef RP_KERNELS_PASS_H
#define RP_KERNELS_PASS_H

#include <rigpipe/table.h>

enum {
    RP_MAX_STORES = 4,
    /* Clipped samples are summed over this many counters, so that blocks seldom meet at one. */
    RP_CLIP_COUNTERS = 1024,
    RP_MAX_RADIUS = 5, /* of a stencil */
};

/* A piece of one camera's frame: one block on the GPU, one task on the CPU. */
typedef struct rp_tile {
    int camera;
    int chain;  /* which of the pass's chains the camera takes */
    int values; /* where the camera's values begin, in bytes */
    int index;  /* among the camera's tiles */
} rp_tile;

/* A camera's values begin with this. */
typedef struct rp_entry_header {
    int width, height; /* of what its chain gives */
    /* Of the frame that it reads, for warps. Pixels are counted along rows, with their padding. */
    unsigned last_column, last_row, pixel_bytes;
    unsigned last_corner; /* the last pixel that has one to its right and one below */
    unsigned below;       /* from a pixel to the one below; 0 if there is none */
    int tiles;            /* of a frame kernel */
} rp_entry_header;

/* Stands before the values of a step that has a map, a table or state. State is planes of floats, in which
 * each row holds one channel after another. */
typedef struct rp_map_view {
    const char *data;
    long long pitch;
} rp_map_view;

/* A store's mode. */
enum { RP_KEEP_COUNTS, RP_SCALE_ONCE, RP_SCALE_EXACTLY, RP_MARK_VALID };

typedef struct rp_store_values {
    float scale, scale_rest; /* integers are the sample times their sum, rounded */
} rp_store_values;

/* Every pointer leads to device memory. */
typedef struct rp_pass_arguments {
    const rp_tile *tiles;
    const rp_tile *members; /* the cameras that a pass across cameras merges */
    const char *values;
    const rp_frame_info *presence; /* says which cameras the set has; null once they are merged */
    unsigned long long *clipped;
    rp_table in, out[RP_MAX_STORES]; /* spare outputs repeat the first, or the input */
    rp_table lists;                  /* for a stage that reads a list: each camera's rp_list */
    int tile_count;
} rp_pass_arguments;

#endif
