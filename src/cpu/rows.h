/* The CPU's inner loops, compiled once for each instruction set. They work on a stretch of a row, held as
 * floats with one plane for each channel. */
#ifndef RP_CPU_ROWS_H
#define RP_CPU_ROWS_H

#include "kernels/engine/row_form.h"
#include "plan/pass.h"

typedef struct rp_planes {
    float *data;
    size_t stride; /* floats from one plane to the next */
} rp_planes;

/* Asked for all at once, cache lines hold up the core; so a long loop asks for them bit by bit. Each entry
 * stands for one line in every RP_ROW_PIXELS. */
typedef struct rp_wanted_lines {
    const char *first[8];
    int pixel_bytes[8], count;
} rp_wanted_lines;

enum { RP_CACHE_LINE = 64 };

static inline void rp_fetch_ahead(const char *line) {
    enum { TO_READ = 0, INTO_SECOND_CACHE = 2 };
    __builtin_prefetch(line, TO_READ, INTO_SECOND_CACHE);
}

typedef struct rp_row_call {
    const rp_pass *pass;
    const rp_pass_arguments *arguments;
    const rp_step *step;
    const void *values;
    int camera;
    int x, y;          /* x is a multiple of RP_ROW_PIXELS */
    int count;         /* pixels, also such a multiple */
    int width, height; /* of the frame that the chain gives */
    rp_planes row;     /* the result; also the input, for a step without neighbours */
    /* The map's row, and room for a formula's inputs; the positions that warps change, and whether they are
     * still inside; the members' rows, one's channels after another's; or room for what is stored. */
    rp_planes other;
    const uint16_t
        *map_counts;    /* instead, the row of a sample step's 16-bit mono map where it lies; or NULL */
    rp_picture picture; /* what a warp or a gather reads */
    const float *const *window; /* a stencil's rows, */
    size_t window_plane;        /* with channels this many floats apart */
    bool bypasses_cache;        /* a store's samples would be gone from it before they are read */
    rp_wanted_lines *wanted;    /* NULL if no later loop would ask for them */
    int members;
    float *spare; /* for a merge, 2 * members * RP_ROW_PIXELS floats */
} rp_row_call;

typedef struct rp_row_form {
    rp_box (*source)(const void *values, int mode, rp_box result);
    void (*rows)(const void *values, int mode, const rp_row_batch *batch);
} rp_row_form;

typedef struct rp_row_functions {
    void (*load)(const void *from, rp_type type, int channels, int count, rp_planes to);
    /* Returns how many samples it clipped. */
    int (*store)(const rp_row_call *call, void *to);
    /* The same for a call that `rp_stores_levels`; it does the step before too, whose values are `curve`. */
    void (*store_levels)(const rp_row_call *call, const void *curve, void *to);
    /* Before the warps and after them. */
    void (*start_positions)(const rp_row_call *call);
    void (*sample)(const rp_row_call *call, int sampling);
    void (*frame_kernel)(const rp_pass *pass, const rp_pass_arguments *arguments, const rp_tile *tile);
    /* Keeps the core's arithmetic busy, and returns how many multiply-adds it did. */
    double (*spin)(int rounds);
    void (*operations[RP_OP_COUNT])(const rp_row_call *call);
    rp_row_form forms[RP_OP_COUNT]; /* zeroed where an operation has none */
} rp_row_functions;

static inline bool rp_stores_levels(const rp_step *store) {
    return store->has_levels && store->channels == 3 && store->mode == RP_SCALE_ONCE;
}

extern const rp_row_functions rp_rows_plain, rp_rows_avx2, rp_rows_avx512, rp_rows_neon;

#endif
