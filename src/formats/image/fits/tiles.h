/* Decodes a tile-compressed FITS image. */
#ifndef RP_FORMATS_IMAGE_FITS_TILES_H
#define RP_FORMATS_IMAGE_FITS_TILES_H

#include "formats/image/fits/samples.h"
#include "formats/image/fits/tile_table.h"

/* `number` counts the image's planes, along all axes after the second. */
int rp_fits_read_tiles(int descriptor, const rp_tile_table *table, int bits, int64_t number,
                       const rp_fits_plane *plane, rp_error *error);

#endif
