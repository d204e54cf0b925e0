/* The kinds of transform that alignment can fit, and how hard it tries. */
#ifndef RP_GEOMETRY_ALIGN_MODEL_H
#define RP_GEOMETRY_ALIGN_MODEL_H

/* In the order of --model's choices. */
typedef enum rp_align_model { RP_ALIGN_HOMOGRAPHY, RP_ALIGN_AFFINE, RP_ALIGN_SHIFT } rp_align_model;

static inline int rp_align_parameters(rp_align_model model) {
    return model == RP_ALIGN_SHIFT ? 2 : model == RP_ALIGN_AFFINE ? 6 : 8;
}

/* A quick fit tries no rotation or scale, and few guesses. It stops short of the finest detail, and has no
 * score. */
typedef enum rp_align_effort { RP_ALIGN_THOROUGH, RP_ALIGN_QUICK } rp_align_effort;

#endif
