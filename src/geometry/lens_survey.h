/* Where a lens's model holds, and how well floats can follow it. Both go by its radial terms. */
#ifndef RP_GEOMETRY_LENS_SURVEY_H
#define RP_GEOMETRY_LENS_SURVEY_H

#include "geometry/lens.h"

typedef struct rp_lens_survey {
    double turning_point; /* the radius of the rays beyond which the model folds back; infinite if none do */
    double float_error;   /* about the most that float arithmetic moves a position in the frame, in pixels */
} rp_lens_survey;

/* Of the rays (x, y, 1) up to a radius of `reach`, which may be infinite, for a frame of this size. */
rp_lens_survey rp_survey_lens(const rp_lens *lens, double reach, int width, int height);
/* The angle from the axis up to which the model holds. A fisheye's may be over 90 degrees. */
double rp_widest_angle(const rp_lens *lens);

#endif
