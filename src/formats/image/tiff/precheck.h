/* Checks a TIFF's first page before libtiff opens it, as libtiff would only call these files damaged. */
#ifndef RP_FORMATS_IMAGE_TIFF_PRECHECK_H
#define RP_FORMATS_IMAGE_TIFF_PRECHECK_H

#include "formats/image/tiff/file.h"

/* Refuses sizes beyond the limits. RP_AGAIN for a camera raw file. */
int rp_tiff_precheck(const rp_tiff_header *header, rp_error *error);

#endif
