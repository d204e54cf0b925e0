/* OpenCV's lens models. */
#ifndef RP_GEOMETRY_LENS_H
#define RP_GEOMETRY_LENS_H

#include <stdbool.h>

typedef enum rp_lens_model {
    RP_LENS_UNSTATED, /* only while a calibration is being read */
    RP_LENS_PINHOLE,  /* radial-tangential */
    RP_LENS_FISHEYE,  /* equidistant */
} rp_lens_model;

/* Matrices go by rows. An output pixel (u, v) of the rectified picture looks along the camera's ray
 * inverse(new_matrix * rotation) * (u, v, 1), which `distortion` and then `matrix` take to the frame. */
typedef struct rp_lens {
    int width, height; /* as the file states them, else 0 */
    double matrix[9];  /* fx skew cx, 0 fy cy, 0 0 1 */
    rp_lens_model model;
    double distortion[8];              /* k1 k2 p1 p2 k3 k4 k5 k6, or k1 k2 k3 k4 for a fisheye; then zeros */
    double rotation[9], new_matrix[9]; /* the identity and `matrix`, unless the request is to rectify */
} rp_lens;

/* The ray (x, y, 1) that a pixel sees, in the camera's coordinates. It takes OpenCV's number of iterations,
 * and like OpenCV ignores skew. NaN beyond a fisheye model's turning point. */
void rp_lens_unproject(const rp_lens *lens, double x, double y, double ray[3]);

/* The pixel that sees a ray; a fisheye's may point backwards. It ignores skew, and the turning point. NaN
 * for a ray behind a pinhole. */
void rp_lens_project(const rp_lens *lens, const double ray[3], double pixel[2]);
/* Its exact inverse, as a ray of length 1. False for a pixel that no ray within the turning point reaches. */
bool rp_lens_ray(const rp_lens *lens, double x, double y, double ray[3]);

/* The lens for frames that were cropped, scaled, flipped or turned by quarters: `to_frame` leads from their
 * pixels to those of the calibrated frame. The rectified picture is moved likewise. */
void rp_lens_move(rp_lens *lens, const double to_frame[2][3]);

#endif
