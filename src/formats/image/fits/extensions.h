/* Sorts a FITS file's images into cameras and their frames. */
#ifndef RP_FORMATS_IMAGE_FITS_EXTENSIONS_H
#define RP_FORMATS_IMAGE_FITS_EXTENSIONS_H

#include "formats/image/codec.h"

/* Whether an extension of this name holds the errors, masks or tables of another. */
bool rp_fits_is_auxiliary(const char *name);
void rp_fits_list_frames(rp_reader *reader, rp_contents *contents);

#endif
