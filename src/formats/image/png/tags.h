/* The chunks that describe a PNG's image: our description, sRGB, the profile, EXIF and XMP. */
#ifndef RP_FORMATS_IMAGE_PNG_TAGS_H
#define RP_FORMATS_IMAGE_PNG_TAGS_H

#include "formats/image/codec.h"

/* From the chunks before `data_offset`, into the reader's info. Gives whether they announce an animation. */
bool rp_png_read_description(rp_reader *reader, int64_t data_offset);
void rp_png_read_exif(const rp_reader *reader, unsigned changes, rp_exif *exif);
/* Appends whole chunks, to follow the header. */
void rp_png_make_tags(const rp_layout *layout, const rp_origin *origin, rp_text *chunks);

#endif
