/* Fits a transform to points that were found in two images, some of them wrongly. */
#ifndef RP_GEOMETRY_ALIGN_MATCHES_H
#define RP_GEOMETRY_ALIGN_MATCHES_H

#include "geometry/align/model.h"
#include "geometry/transform.h"

enum { RP_MOST_MATCHES = 1024 };

typedef struct rp_point_match {
    rp_position reference, moving;
    double xx, xy, yy; /* the inverse of its error's covariance, in the reference's pixels */
} rp_point_match;

/* Improves `to_reference`, which must be near already. It takes the simplest transform that explains the
 * matches, up to `model`, as every needless parameter adds noise. Returns the median distance that is left,
 * in pixels; infinity if the matches do not decide a transform. */
double rp_fit_matches(const rp_point_match *matches, int count, rp_align_model model,
                      rp_transform *to_reference);

#endif
