/* Finds the frames in a file of joined PNGs. */
#ifndef RP_FORMATS_IMAGE_PNG_FRAMES_H
#define RP_FORMATS_IMAGE_PNG_FRAMES_H

#include "formats/image/codec.h"

void rp_png_list_frames(rp_reader *reader, rp_contents *contents);

#endif
