/* The device and the libraries deflate differently, so one image has more than one file. */
#ifndef RP_FORMATS_IMAGE_SAME_CONTENT_H
#define RP_FORMATS_IMAGE_SAME_CONTENT_H

#include <stdbool.h>

/* Whether both are PNG, or both TIFF, and differ at most in how their samples were compressed. The first is a
 * file that we have written. */
bool rp_have_same_content(const char *own, const char *other);

#endif
