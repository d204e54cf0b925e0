/* Finds the frames in a file of joined JPEGs, as cameras and streams write them. */
#ifndef RP_FORMATS_IMAGE_JPEG_FRAMES_H
#define RP_FORMATS_IMAGE_JPEG_FRAMES_H

#include "formats/image/codec.h"

/* Whether a file that starts so is an HTTP stream as it was sent, with text before each frame. */
bool rp_is_multipart(const uint8_t *start, size_t size);
/* Where the first frame starts; -1 if there is none. */
int64_t rp_jpeg_find_first(const rp_reader *reader);
void rp_jpeg_list_frames(rp_reader *reader, rp_contents *contents);

#endif
