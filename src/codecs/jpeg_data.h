/* Reads a JPEG scan's data, and takes out the markers and the stuffed bytes. */
#ifndef RP_CODECS_JPEG_DATA_H
#define RP_CODECS_JPEG_DATA_H

#include "codecs/packet.h"

#include <stdint.h>

/* A file, or a camera's frame. Only the second may lack its end marker. */
typedef struct rp_jpeg_input {
    int descriptor;
    const uint8_t *bytes; /* NULL for a file */
    int64_t offset, size;
} rp_jpeg_input;

/* Appends the data to the packet, within its first `room` bytes, and moves the input past the end marker.
 * `starts` gets each interval's offset in the packet, and then the data's end. False unless the markers are
 * just those expected. */
bool rp_jpeg_append_data(rp_jpeg_input *input, unsigned *starts, unsigned interval_count, size_t room,
                         rp_packet *packet);

#endif
