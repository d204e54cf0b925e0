/* Which lens a stage asks a calibration for. */
#ifndef RP_FORMATS_CALIBRATION_LENS_REQUEST_H
#define RP_FORMATS_CALIBRATION_LENS_REQUEST_H

#include "geometry/lens.h"

#include <stdbool.h>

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

#endif
