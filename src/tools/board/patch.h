/* How the board maps to the image around one point: a polynomial, which takes in perspective and the lens. */
#ifndef RP_TOOLS_BOARD_PATCH_H
#define RP_TOOLS_BOARD_PATCH_H

#include "tools/board/scales.h"

/* Board coordinates (s, t) are in squares, from the point. */
typedef struct rp_patch {
    rp_vector at;
    rp_vector u, v;       /* times s and t */
    rp_vector uu, uv, vv; /* times s s, s t and t t */
} rp_patch;

static inline rp_vector rp_patch_bend(const rp_patch *patch, double s, double t) {
    return s * s * patch->uu + s * t * patch->uv + t * t * patch->vv;
}

static inline rp_vector rp_patch_apply(const rp_patch *patch, double s, double t) {
    return patch->at + s * patch->u + t * patch->v + rp_patch_bend(patch, s, t);
}

static inline rp_patch rp_patch_transpose(const rp_patch *patch) {
    return (rp_patch){patch->at, patch->v, patch->u, patch->vv, patch->uv, patch->uu};
}

/* The distance between a square's two edges that run along u. */
static inline double rp_patch_height(const rp_patch *patch) {
    return fabs(rp_cross(patch->u, patch->v)) / rp_length(patch->u);
}

/* A square's extent where it is narrowest. */
static inline double rp_patch_width(const rp_patch *patch) {
    return fabs(rp_cross(patch->u, patch->v)) / fmax(rp_length(patch->u), rp_length(patch->v));
}

#endif
