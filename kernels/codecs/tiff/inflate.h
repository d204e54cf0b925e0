/* Deflated TIFF. The packet's appendix is the inflater's plan, and then its streams. */
#ifndef RP_KERNELS_TIFF_INFLATE_H
#define RP_KERNELS_TIFF_INFLATE_H

#include "kernels/codecs/deflate/inflate.h"
#include "kernels/codecs/tiff/place.h"

#define RP_TIFF_INFLATE_KERNELS(KERNEL) RP_INFLATE_KERNELS(KERNEL) RP_TIFF_PLACE_KERNELS(KERNEL)

#endif
