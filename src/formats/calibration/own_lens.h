/* The lens that an input states for its own frames, such as a bag's camera_info. */
#ifndef RP_FORMATS_CALIBRATION_OWN_LENS_H
#define RP_FORMATS_CALIBRATION_OWN_LENS_H

#include "formats/calibration/lens_request.h"

typedef struct rp_own_lens {
    const char *origin;  /* for messages */
    char problem[256];   /* why it cannot be used; empty if it can */
    rp_lens lens;        /* for the frames as the source gives them, with their size */
    bool is_rectifiable; /* the lens has its rotation and new matrix */
    bool is_of_pair;     /* they are a stereo pair's */
    double centre[2];    /* as in rp_rectified */
} rp_own_lens;

/* Of all that bears on a result. */
uint64_t rp_hash_own_lens(const rp_own_lens *own);

/* Gives the request's own lens, or says why a file is needed. It is for the camera's frames. */
int rp_take_own_lens(const rp_lens_request *request, rp_lens *lens, rp_error *error);

#endif
