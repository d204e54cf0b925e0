/* Finds the homography between two views of a scene, with no starting guess, also across spectral bands. */
#ifndef RP_GEOMETRY_ALIGN_FIT_H
#define RP_GEOMETRY_ALIGN_FIT_H

#include "core/image.h"
#include "core/pool.h"
#include "geometry/align/model.h"

typedef struct rp_alignment {
    /* By rows, from moving to reference coordinates, with pixel centres at whole ones. The last is 1. */
    double homography[9];
    /* -1..1: the correlation of Sobel magnitudes after a Gaussian of sigma 2, between the reference and the
     * warped image, over the central 60 % of the reference's width and height. */
    double score;
    bool good;
    const char *doubt; /* static text on why the fit is poor, such as "the images have no detail to compare";
                          or NULL */
} rp_alignment;

/* Both images are RP_F32 with one channel, and NaN is invalid. Their sizes may differ. Reaches shifts of
 * 40 % of the frame, with some degrees of rotation and some percent of scale. A poor fit is still RP_OK.
 * Runs loops on the pool. */
int rp_align_fit(const rp_image *reference, const rp_image *moving, rp_align_model model,
                 rp_align_effort effort, rp_pool *pool, rp_alignment *alignment, rp_error *error);

/* Sets the score of a homography that was found otherwise. The images are as above. */
int rp_align_rescore(const rp_image *reference, const rp_image *moving, rp_pool *pool,
                     rp_alignment *alignment, rp_error *error);

#endif
