/* Corrects the tags that say how an image lies, on a screen or on a map, after stages have moved its pixels.
 */
#ifndef RP_FORMATS_IMAGE_TAGS_PLACING_H
#define RP_FORMATS_IMAGE_TAGS_PLACING_H

#include "formats/image/tags/directory.h"

void rp_correct_orientation(rp_tiff_directory *tags, const rp_placement *placement);
/* GeoTIFF's tags. They go if `placement` is NULL, or cannot say where the pixels now are. */
void rp_correct_map_position(rp_tiff_directory *tags, const rp_placement *placement);
/* 0 if they state none. */
uint64_t rp_hash_map_position(const rp_tiff_directory *tags);

/* Whether a tag of the main or the EXIF directory says where the pixels lie, on the sensor or on a map. */
bool rp_tells_geometry(uint16_t tag);

#endif
