/* A gray image, slightly smoothed, at every halving of its size. */
#ifndef RP_TOOLS_BOARD_SCALES_H
#define RP_TOOLS_BOARD_SCALES_H

#include "core/image.h"

#include <complex.h>
#include <math.h>

/* x + iy, always in pixels of the whole image. */
typedef double complex rp_vector;

static inline double rp_dot(rp_vector a, rp_vector b) {
    return creal(a) * creal(b) + cimag(a) * cimag(b);
}

static inline double rp_cross(rp_vector a, rp_vector b) {
    return creal(a) * cimag(b) - cimag(a) * creal(b);
}

static inline double rp_length(rp_vector a) {
    return sqrt(rp_dot(a, a));
}

typedef struct rp_scale {
    int width, height;
    double pixel; /* its side, in pixels of the whole image */
    float *data;
} rp_scale;

typedef struct rp_scales {
    int count;
    rp_scale at[16]; /* from the whole image down */
} rp_scales;

/* False if memory ran out. Free them also then. An image too small for any board has no scales. */
bool rp_scales_build(rp_scales *scales, const rp_image *image);
void rp_scales_free(rp_scales *scales);

/* The coarsest whose pixels are no larger than `pixel`, or else the finest. */
const rp_scale *rp_scales_pick(const rp_scales *scales, double pixel);

static inline float *rp_scale_row(const rp_scale *scale, int y) {
    return scale->data + (size_t)y * scale->width;
}

/* Where a pixel of the scale lies in the whole image. */
static inline rp_vector rp_scale_position(const rp_scale *scale, double x, double y) {
    return CMPLX((x + 0.5) * scale->pixel - 0.5, (y + 0.5) * scale->pixel - 0.5);
}

/* Both are NaN outside the image. The first is bilinear. The second is a quadratic spline, which is a little
 * smoother and favours no place within a pixel. */
float rp_scale_sample(const rp_scale *scale, rp_vector at);
float rp_scale_sample_smooth(const rp_scale *scale, rp_vector at, rp_vector *gradient);

#endif
