/* The kinds of transform that alignment can fit. */
#ifndef RP_TOOLS_ALIGN_MODEL_H
#define RP_TOOLS_ALIGN_MODEL_H

/* In the order of --model's choices. */
typedef enum rp_align_model { RP_ALIGN_HOMOGRAPHY, RP_ALIGN_AFFINE, RP_ALIGN_SHIFT } rp_align_model;

#endif
