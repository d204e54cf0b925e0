/* OME-TIFF's description: which channel and position each page shows. */
#ifndef RP_FORMATS_IMAGE_TIFF_OME_H
#define RP_FORMATS_IMAGE_TIFF_OME_H

#include "formats/image/contents.h"

enum { RP_TIFF_NO_PAGE = -2 }; /* a directory that holds a thumbnail or a mask */

bool rp_is_ome(const char *description);
/* Adds a part for each channel of each image that has planes in this file. `pages` has the page of each of
 * the file's directories, and `samples` is as for rp_ome_parse. */
void rp_ome_find_parts(const char *description, const char *path, int samples, const int64_t *pages,
                       size_t directories, rp_contents *contents);

#endif
