/* Reads the radiometric calibration that MicaSense's cameras write. */
#ifndef RP_FORMATS_IMAGE_TAGS_RADIOMETRY_H
#define RP_FORMATS_IMAGE_TAGS_RADIOMETRY_H

#include "core/image.h"
#include "formats/image/tags/directory.h"

/* Whether that needs this tag of the main directory. */
bool rp_tells_radiometry(uint16_t tag);
/* `tags` has the frame's exposure and ISO already. */
void rp_read_radiometry(const rp_tiff_directory *main, rp_tags *tags);

#endif
