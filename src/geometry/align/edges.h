/* What alignment compares: the strength of edges, which spectral bands share even where contrast inverts. */
#ifndef RP_GEOMETRY_ALIGN_EDGES_H
#define RP_GEOMETRY_ALIGN_EDGES_H

#include "core/image.h"
#include "geometry/transform.h"

enum { RP_PYRAMID_LEVELS = 19 }; /* down to one pixel from RP_MAX_SIDE */

/* For static functions, as GCC would export others: a second form for AVX2, with the same results.
 * ThreadSanitizer cannot start beside the code that chooses.
 */
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && !defined(__clang__)
#define RP_WIDER_VECTORS __attribute__((target_clones("avx2", "default")))
#else
#define RP_WIDER_VECTORS
#endif

/* Unpadded floats; NaN is invalid. */
typedef struct rp_grey_plane {
    int width, height;
    float *data;
} rp_grey_plane;

static inline float *rp_grey_plane_row(const rp_grey_plane *plane, int y) {
    return plane->data + (size_t)y * plane->width;
}

/* The bounds of the part of `plane` that `other` covers; may be empty. */
rp_rect rp_covered_part(const rp_grey_plane *plane, const rp_grey_plane *other, const rp_transform *to_plane);

/* Fills `into` from (left, top) on, bilinearly. What lies outside the plane is invalid. */
void rp_sample_plane(const rp_grey_plane *plane, const rp_transform *to_plane, int left, int top,
                     const rp_grey_plane *into);

/* `to` is 2 narrower and lower. */
void rp_sobel_magnitudes(const rp_grey_plane *from, const rp_grey_plane *to);

/* Each level has half the width and height of the one before; level 0 is the image. */
typedef struct rp_pyramid {
    rp_grey_plane levels[RP_PYRAMID_LEVELS];
    bool borrows_image; /* as level 0 */
} rp_pyramid;

/* Start zeroed, and free it also after a failure, which means that memory ran out. The image must outlast it.
 */
bool rp_pyramid_build(rp_pyramid *pyramid, const rp_image *image);
void rp_pyramid_free(rp_pyramid *pyramid);

/* From a level's coordinates to those of level 0. */
rp_transform rp_level_to_full(int level);

static inline rp_rect rp_rect_widen(rp_rect window, int margin) {
    return (rp_rect){window.x - margin, window.y - margin, window.width + 2 * margin,
                     window.height + 2 * margin};
}

typedef enum rp_edge_kind {
    RP_EDGES_SHARP,  /* Sobel magnitudes after a Gaussian of sigma 1 */
    RP_EDGES_SMOOTH, /* the same with sigma 2 */
    /* Where the next finer level has more edges than its surroundings; not for level 0. Bands share that
     * better than they share coarse shapes, and it is smooth enough to climb. */
    RP_EDGES_DENSITY,
} rp_edge_kind;

/* An image as seen on one level of the reference. */
typedef struct rp_edge_view {
    const rp_pyramid *pyramid;
    rp_transform to_image; /* from the reference, both at level 0 */
    int level;
    rp_edge_kind kind;
} rp_edge_view;

/* Warps bilinearly. Edges are NaN near invalid pixels and the image's border. Free the data, which is NULL if
 * memory ran out. */
rp_grey_plane rp_edges_in(const rp_edge_view *view, rp_rect window);

/* Sums over the pairs of samples (a, b) in which both are valid. */
typedef struct rp_moments {
    double count, a, b, aa, bb, ab;
} rp_moments;

static inline void rp_moments_add(rp_moments *total, const rp_moments *part) {
    total->count += part->count;
    total->a += part->a;
    total->b += part->b;
    total->aa += part->aa;
    total->bb += part->bb;
    total->ab += part->ab;
}

/* Pairs a(x, y) with b(x + shift_x, y + shift_y), in one of every `row_step` rows. */
rp_moments rp_moments_of(const rp_grey_plane *a, const rp_grey_plane *b, int shift_x, int shift_y,
                         int row_step);
/* The product of both standard deviations; 0 if either side is even. */
double rp_moments_spread(const rp_moments *sums);
double rp_moments_correlation(const rp_moments *sums); /* 0 without spread */

#endif
