/* Decides which tags a TIFF, JPEG or PNG file gets. */
#ifndef RP_FORMATS_IMAGE_TAGS_CARRY_H
#define RP_FORMATS_IMAGE_TAGS_CARRY_H

#include "formats/image/codec.h"

/* Fills a zeroed `exif` with the origin's tags that hold for an image of this layout, corrected where it has
 * moved, and with its band names. */
void rp_carry_tags(const rp_origin *origin, const rp_layout *layout, rp_exif *exif);
/* EXIF's mark for an sRGB picture; nothing for any other image. */
void rp_exif_mark_srgb(rp_exif *exif, const rp_layout *layout);

#endif
