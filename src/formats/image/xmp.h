/* The XMP packets in which multispectral and drone cameras name their bands, captures and attitude. */
#ifndef RP_FORMATS_IMAGE_XMP_H
#define RP_FORMATS_IMAGE_XMP_H

#include "core/text.h"

/* Adds to `kept` the whole packet if there are no `changes` (see rp_origin). Otherwise a new one, of the
 * properties that are known to outlast them; or nothing, if there are none. */
void rp_xmp_keep(const char *packet, unsigned changes, rp_text *kept);

#endif
