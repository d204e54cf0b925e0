/* A DNG's shape and levels. Its tags are read here, as LibRaw moves an active area with odd offsets, rounds
 * the levels, and passes over the gain maps. */
#ifndef RP_MODULES_RAW_DNG_H
#define RP_MODULES_RAW_DNG_H

#include "formats/image/codec.h"
#include "modules/raw/dng_tags.h"

/* Fills the reader's info, the active area, and the black levels. */
int rp_dng_describe(const rp_dng_tags *tags, rp_reader *reader, rp_rect *area, double black[4],
                    rp_error *error);

#endif
