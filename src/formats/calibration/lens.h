/* A camera's lens, from the calibration files of OpenCV, ROS and Kalibr. Messages start with the path. */
#ifndef RP_FORMATS_CALIBRATION_LENS_H
#define RP_FORMATS_CALIBRATION_LENS_H

#include "core/error.h"

#include <stdbool.h>

typedef enum rp_lens_model {
    RP_LENS_UNSTATED, /* only in a request */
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

typedef struct rp_lens_request {
    const char *path;                          /* NULL with the next two */
    const char *matrix_path, *distortion_path; /* K= and D=, as .npy */
    const char *camera;                        /* its name, which picks among several entries */
    bool is_alone;                             /* in its rig, so that `cam0` says nothing of its side */
    const char *entry;                         /* entry=, or NULL */
    rp_lens_model model;                       /* model= */
    int width, height;                         /* of the camera's frames */
    bool rectify;
} rp_lens_request;

int rp_lens_read(const rp_lens_request *request, rp_lens *lens, rp_error *error);

#endif
