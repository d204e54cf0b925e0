/* Files that hold one 3x3 projective transform. Messages start with the path. */
#ifndef RP_FORMATS_CALIBRATION_HOMOGRAPHY_H
#define RP_FORMATS_CALIBRATION_HOMOGRAPHY_H

#include "core/error.h"
#include "geometry/matrix.h"

#include <stdbool.h>

typedef struct rp_homography {
    double matrix[9];              /* by rows, from input to output, scaled as in the file */
    int width, height;             /* of the output; 0 if unstated */
    int input_width, input_height; /* of the frames that it was fitted to; 0 if unstated */
} rp_homography;

/* YAML, JSON, plain text or .npy; 2x3 is affine. The result is finite and can be inverted. */
int rp_homography_read(const char *path, rp_homography *homography, rp_error *error);
/* YAML that OpenCV's FileStorage reads too, without loss. The file appears whole or not at all. */
int rp_homography_write(const char *path, const rp_homography *homography, bool overwrite, rp_error *error);

#endif
