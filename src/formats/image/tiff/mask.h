/* Marks the invalid samples of an integer TIFF in the ways that GDAL reads. `mask` is as in rp_write_options.
 */
#ifndef RP_FORMATS_IMAGE_TIFF_MASK_H
#define RP_FORMATS_IMAGE_TIFF_MASK_H

#include "formats/image/tiff/file.h"

/* Without one, 0 can be the value for no data, and the file needs no mask. */
bool rp_has_valid_zero(const rp_image *image, const rp_image *mask);
/* Ends the current page, and writes the mask as the next. */
bool rp_tiff_write_mask(rp_tiff_file *file, const rp_image *mask, uint16_t compression);

#endif
