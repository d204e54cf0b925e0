/* Fits one frame to another from small surveys of them: by stars if they match, else by texture. */
#ifndef RP_GEOMETRY_ALIGN_FRAMES_H
#define RP_GEOMETRY_ALIGN_FRAMES_H

#include "core/pool.h"
#include "geometry/align/patches.h"
#include "geometry/align/stars.h"

typedef struct rp_surveyed_frame {
    rp_star_field stars; /* with the frame's size */
    rp_image overview;   /* a float for each square of `reduction` pixels a side; unpadded */
    int reduction;
} rp_surveyed_frame;

typedef struct rp_frame_pair {
    rp_surveyed_frame reference, moving;
    rp_align_model model;
    bool same_sensor;
    rp_pool *pool;
} rp_frame_pair;

typedef struct rp_frame_fit {
    rp_transform to_reference;
    enum { RP_FIT_FINAL, RP_FIT_BY_FEW_STARS, RP_FIT_QUICKLY, RP_FIT_THOROUGHLY, RP_FIT_THROUGH_THIRD } state;
} rp_frame_fit;

/* Both give RP_ERROR_DATA, with the reason, if the frames do not fit. The second takes a fit that is not
 * final, and the patches that were cut by it. */
int rp_fit_frames(const rp_frame_pair *pair, rp_frame_fit *fit, rp_error *error);
int rp_finish_frame_fit(const rp_frame_pair *pair, const rp_patch_pairs *patches, rp_frame_fit *fit,
                        rp_error *error);

/* For bands that share too little, such as red and near infrared over plants: the same two steps, by way of a
 * third. */
int rp_fit_frames_through(const rp_frame_pair *pair, const rp_surveyed_frame *third, rp_frame_fit *fit,
                          rp_error *error);
void rp_finish_fit_through(const rp_frame_pair *pair, const rp_patch_pairs *patches, const float *third,
                           rp_frame_fit *fit);

#endif
