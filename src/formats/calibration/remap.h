/* Maps of source positions. Messages start with the path. */
#ifndef RP_FORMATS_CALIBRATION_REMAP_H
#define RP_FORMATS_CALIBRATION_REMAP_H

#include "core/image.h"

/* For each output pixel its source position, as RP_F32 with the channels x and y, from an H x W x 2 or
 * 2 x H x W .npy or an image of 2 or 3 float channels. Positions that are not finite become NaN. Release the
 * map with rp_image_free. */
int rp_remap_read(const char *path, rp_image *map, rp_error *error);
/* Refuses a map in fractions of the frame, from 0 or -1 to 1, as ST maps and PyTorch's grids are. */
int rp_remap_check_units(const char *path, const rp_image *map, const rp_layout *frame, rp_error *error);

#endif
