/* The XMP packets in which multispectral and drone cameras name their bands, captures and attitude. */
#ifndef RP_FORMATS_IMAGE_TAGS_XMP_H
#define RP_FORMATS_IMAGE_TAGS_XMP_H

#include "core/text.h"

/* Appends the whole packet to `kept` if there are no `changes` (RP_CHANGED_ bits). Otherwise it appends a new
 * packet with the properties that still hold, if there are any and the build has expat. Unless `view` is
 * empty, the pixels lie where those of the frame with that packet do, and its lens and attitude are added. */
void rp_xmp_keep(const char *packet, unsigned changes, const char *view, rp_text *kept);
/* `name` is empty if the packet names no band, the name does not fit, or the build lacks expat. */
void rp_xmp_band_name(const char *packet, char *name, size_t size);
/* Reads a property that is a list of numbers, in any namespace. Returns how many there are; 0 if it is
 * missing or damaged, has more than `most`, or the build lacks expat. */
int rp_xmp_numbers(const char *packet, const char *name, double *numbers, int most);
/* Appends a packet that only names a band. */
void rp_xmp_of_band(const char *name, rp_text *packet);
/* Appends the text with XML's special characters escaped. */
void rp_add_xml_text(rp_text *xml, const char *text, size_t length);

#endif
