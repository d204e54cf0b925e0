/* The XMP packets in which multispectral and drone cameras name their bands, captures and attitude. */
#ifndef RP_FORMATS_IMAGE_XMP_H
#define RP_FORMATS_IMAGE_XMP_H

#include "core/text.h"

/* Appends the whole packet to `kept` if there are no `changes` (RP_CHANGED_ bits). Otherwise it appends a new
 * packet with the properties that still hold, if there are any and the build has expat. */
void rp_xmp_keep(const char *packet, unsigned changes, rp_text *kept);

#endif
