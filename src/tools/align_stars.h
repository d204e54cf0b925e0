/* Fits two star fields for `align`, by the same survey and fit as the stage `register`. */
#ifndef RP_TOOLS_ALIGN_STARS_H
#define RP_TOOLS_ALIGN_STARS_H

#include "geometry/align/fit.h"

/* How far the stars' fit, or their refusal, is to be trusted beside a fit of the edges. */
typedef enum rp_stars_verdict { RP_STARS_SAY_NOTHING, RP_STARS_SUGGEST, RP_STARS_DECIDE } rp_stars_verdict;

/* The images are as for rp_align_fit. The alignment gets no score. */
int rp_align_stars(const rp_image *reference, const rp_image *moving, rp_align_model model, rp_pool *pool,
                   rp_alignment *found, rp_stars_verdict *verdict, rp_error *error);

#endif
