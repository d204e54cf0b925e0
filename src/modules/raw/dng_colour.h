/* A DNG's white balance and colour matrix. */
#ifndef RP_MODULES_RAW_DNG_COLOUR_H
#define RP_MODULES_RAW_DNG_COLOUR_H

#include "modules/raw/dng_tags.h"

/* Adds the gains and the matrix to `colour`, where the tags state them. */
void rp_dng_find_colour(const rp_tiff_directory *tags, rp_colour_tags *colour);

#endif
