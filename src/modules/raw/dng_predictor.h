/* DNG's predictors over two or four pixels, which libtiff does not know. Merged brackets are stored so. */
#ifndef RP_MODULES_RAW_DNG_PREDICTOR_H
#define RP_MODULES_RAW_DNG_PREDICTOR_H

#include "formats/image/tiff/page.h"

typedef struct rp_dng_predictor {
    int pixels;      /* from a sample to the one that predicts it */
    bool has_planes; /* a row holds all highest bytes, then all next ones, as for floats */
    bool is_swapped; /* libtiff has reversed each sample's bytes */
} rp_dng_predictor;

/* If the page has such a predictor, takes it over from libtiff. `predictor` must then outlast the page. */
void rp_dng_take_predictor(TIFF *tiff, rp_tiff_page *page, rp_dng_predictor *predictor);

#endif
