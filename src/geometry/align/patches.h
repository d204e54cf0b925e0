/* Refines a coarse fit on a few small patches at full resolution, so that nobody need search whole frames. */
#ifndef RP_GEOMETRY_ALIGN_PATCHES_H
#define RP_GEOMETRY_ALIGN_PATCHES_H

#include "geometry/align/edges.h"
#include "geometry/align/matches.h"

enum { RP_ALIGN_PATCHES = 48, RP_ALIGN_PATCH_SIDE = 64 };

/* Chooses each patch's top left corner in a frame of this size, spread out and where there is most detail.
 * The overview has a float for each square of `reduction` pixels a side. */
void rp_place_patches(const rp_image *overview, int reduction, int width, int height, int corners[][2]);

typedef struct rp_patch_pairs {
    const int (*corners)[2];
    /* Each patch row by row; NaN is invalid. The moving ones were warped by the coarse fit. */
    const float *reference, *moving;
    bool by_edges; /* for bands, whose contrast may differ */
} rp_patch_pairs;

/* Improves the coarse fit. False, with that unchanged, if fewer than `least` patches match, or they disagree.
 */
bool rp_refine_on_patches(const rp_patch_pairs *pairs, int least, rp_align_model model,
                          rp_transform *to_reference);

/* The same on two small images, such as overviews, with a grid of patches over their whole overlap. Returns
 * how many match; 0 if they decide nothing. */
int rp_refine_on_images(const rp_grey_plane *reference, const rp_grey_plane *moving, bool by_edges,
                        rp_align_model model, rp_transform *to_reference);

#endif
