#include "geometry/lens_survey.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>

enum { STEPS = 2048, HALVINGS = 48 };

/* 1 + k[0] s + k[1] s^2 + ... */
typedef struct polynomial {
    double value, slope;
    double size; /* the sum of its terms without their signs, with which its rounding grows */
} polynomial;

static polynomial evaluate(const double k[4], double s) {
    return (polynomial){1 + s * (k[0] + s * (k[1] + s * (k[2] + s * k[3]))),
                        k[0] + s * (2 * k[1] + s * (3 * k[2] + s * 4 * k[3])),
                        1 + s * (fabs(k[0]) + s * (fabs(k[1]) + s * (fabs(k[2]) + s * fabs(k[3]))))};
}

/* The distorted radius, its slope, and its rounding error in units of a float's. */
typedef struct radial {
    double radius, slope, rounding;
} radial;

/* `at` is a pinhole's ray's radius, or a fisheye's ray's angle. */
static radial distort(const rp_lens *lens, double at) {
    const double *k = lens->distortion;
    bool fisheye = lens->model == RP_LENS_FISHEYE;
    double s = at * at;
    polynomial above = evaluate(fisheye ? k : (const double[4]){k[0], k[1], k[4]}, s);
    polynomial below = evaluate(fisheye ? (const double[4]){0} : (const double[4]){k[5], k[6], k[7]}, s);
    double factor = above.value / below.value;
    double slope = factor + 2 * s * (above.slope - factor * below.slope) / below.value;
    double terms = (above.size + fabs(factor) * below.size) / fabs(below.value);
    return (radial){at * factor, slope, at * (terms + 3 * fabs(slope))};
}

static bool has_risen(radial from, radial to) {
    return to.slope > 0 && to.radius >= from.radius;
}

/* A fitted rational model often has a pole and a zero that all but cancel. That ripple is no turn. */
static bool falls_broadly(const rp_lens *lens, double at) {
    return !(distort(lens, 1.02 * at).radius > distort(lens, 0.98 * at).radius);
}

static double find_top(const rp_lens *lens, double rising, double falling) {
    for (int i = 0; i < HALVINGS; i++) {
        double middle = (rising + falling) / 2;
        *(has_risen(distort(lens, rising), distort(lens, middle)) ? &rising : &falling) = middle;
    }
    return rising;
}

/* Of the distorted rays that land in the frame, with room for the tangential terms. */
static double largest_radius(const double matrix[9], int width, int height) {
    return 1.1 * hypot(fmax(matrix[2] + 1, width - matrix[2]) / matrix[0],
                       fmax(matrix[5] + 1, height - matrix[5]) / matrix[4]);
}

rp_lens_survey rp_survey_lens(const rp_lens *lens, double reach, int width, int height) {
    bool fisheye = lens->model == RP_LENS_FISHEYE;
    double seen = largest_radius(lens->matrix, width, height);
    double unit = fmax(lens->matrix[0], lens->matrix[4]) * FLT_EPSILON / 2;
    /* A little further than the reach, to see the fall after a top just inside it. */
    double last = fmin(1.05 * atan(reach), M_PI_2 - 1e-6), before = 0, top = NAN;
    rp_lens_survey found = {INFINITY, 0};
    radial previous = distort(lens, 0);
    for (int step = 1; step <= STEPS; step++) {
        double angle = last * step / STEPS, at = fisheye ? angle : tan(angle);
        radial now = distort(lens, at);
        if (has_risen(previous, now))
            top = NAN;
        else if (isnan(top))
            top = find_top(lens, before, at);
        if (!isnan(top) && falls_broadly(lens, at)) {
            double radius = fisheye ? tan(top) : top;
            found.turning_point = radius < reach ? radius : INFINITY;
            break;
        }
        if (fmin(fabs(previous.radius), fabs(now.radius)) <= seen)
            found.float_error = fmax(found.float_error, unit * now.rounding);
        previous = now;
        before = at;
    }
    return found;
}

double rp_widest_angle(const rp_lens *lens) {
    if (lens->model != RP_LENS_FISHEYE)
        return fmin(atan(rp_survey_lens(lens, INFINITY, 0, 0).turning_point), M_PI_2 - 1e-4);
    for (int step = 1; step <= STEPS; step++) {
        double before = M_PI * (step - 1) / STEPS, at = M_PI * step / STEPS;
        if (!has_risen(distort(lens, before), distort(lens, at)))
            return find_top(lens, before, at);
    }
    return M_PI;
}
