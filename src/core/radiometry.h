/* What a multispectral camera writes into each frame, to turn its counts into radiance. */
#ifndef RP_CORE_RADIOMETRY_H
#define RP_CORE_RADIOMETRY_H

#include <stdbool.h>

enum { RP_VIGNETTING_DEGREE = 6 };

/* Zeroed, the frame says nothing. */
typedef struct rp_radiometry {
    const char *lacks; /* the first tag that is missing or damaged, as static text; NULL if none is */
    bool is_whole;
    double factors[3]; /* RadiometricCalibration: the sensitivity, and two terms for the row */
    double black, full_count;
    double exposure; /* in seconds; some firmware states another one in EXIF */

    /* The share of the light that reaches a pixel. If it is radial, it is the sum of vignetting[0][i] r^i,
     * with r in pixels from the centre. Else it is the sum of vignetting[j][i] (x / width)^i (y / height)^j,
     * where i + j is at most the degree. */
    bool is_radial;
    double centre[2];
    double vignetting[RP_VIGNETTING_DEGREE + 1][RP_VIGNETTING_DEGREE + 1];
} rp_radiometry;

#endif
