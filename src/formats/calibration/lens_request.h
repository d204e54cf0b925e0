/* Which lens a stage asks a calibration for. */
#ifndef RP_FORMATS_CALIBRATION_LENS_REQUEST_H
#define RP_FORMATS_CALIBRATION_LENS_REQUEST_H

#include "core/image.h"
#include "geometry/lens.h"

#include <stdbool.h>

/* The frames that a calibration was made from. */
typedef enum rp_lens_frames { RP_FRAMES_UNSTATED, RP_FRAMES_OF_CAMERA, RP_FRAMES_OF_INPUT } rp_lens_frames;

typedef struct rp_lens_request {
    const char *path;                          /* NULL with the next two */
    const char *matrix_path, *distortion_path; /* K= and D=, as .npy */
    const struct rp_own_lens *own;             /* serves without any of those; may be NULL */
    const char *camera;                        /* its name, which picks among several entries */
    int camera_count;                          /* in its rig */
    const char *entry;                         /* entry=, or NULL */
    bool is_own_entry;                         /* it is given for this camera by name */
    rp_lens_frames frames;                     /* frames= */
    rp_lens_model model;                       /* model= */
    int width, height;                         /* of the stage's input */
    rp_placement placement;                    /* of the same */

    bool rectify;
    double alpha;
    const struct rp_lens_request *partner; /* the other camera of its pair; may be NULL */
    bool is_second, is_pair_named;         /* as in rp_pairing */
} rp_lens_request;

#endif
