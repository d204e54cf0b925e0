/* When a frame was taken. */
#ifndef RP_FORMATS_IMAGE_TAGS_TIME_H
#define RP_FORMATS_IMAGE_TAGS_TIME_H

#include "formats/image/tags/directory.h"
#include "formats/image/types.h"

/* Whether the text starts with a date and a time, as EXIF or rp_shot writes them. */
bool rp_is_time(const char *text);
/* Whether rp_read_exif_time needs this tag. */
bool rp_tells_time(uint16_t tag);
/* Fills in the shot's time and zone, from a main directory and its EXIF directory. */
void rp_read_exif_time(const rp_tiff_directory *main, const rp_tiff_directory *photo, rp_shot *shot);
/* Since 1970; 0 if the shot has no time, or one so far off that differences could overflow. */
int64_t rp_shot_nanoseconds(const rp_shot *shot);

#endif
