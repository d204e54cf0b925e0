/* What two rectified images of one scene say together; see rp_rectified. */
#ifndef RP_GEOMETRY_RECTIFIED_H
#define RP_GEOMETRY_RECTIFIED_H

#include "core/image.h"

/* A point at depth z has the disparity at_infinity + focal_baseline / z. */
typedef struct rp_parallax {
    bool is_vertical;  /* it runs along the columns */
    bool is_backwards; /* the second camera is to the left of the first, or above it */
    double baseline, focal_baseline, at_infinity;
} rp_parallax;

/* Refuses images that are not those of one pair, or whose lines no longer agree. */
int rp_find_parallax(const rp_rectified *first, const rp_rectified *second, rp_parallax *parallax,
                     rp_error *error);

/* From a projection of 3x4, which is K [I | -centre]. */
void rp_centre_of_projection(const double projection[12], double centre[2]);

/* `to_earlier` leads from the pixels that the image now has to those that it had. */
void rp_rectified_move(rp_rectified *rectified, const double to_earlier[2][3]);

#endif
