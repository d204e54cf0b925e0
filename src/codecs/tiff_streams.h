/* The part of a TIFF's packet that does not depend on its compression. It needs libtiff. */
#ifndef RP_CODECS_TIFF_STREAMS_H
#define RP_CODECS_TIFF_STREAMS_H

#include "codecs/packet.h"
#include "formats/image/types.h"
#include "kernels/codecs/tiff/frame.h"

/* Describes the reader's page and reads its streams, or declines with NULL. The work memory is then just the
 * decompressed bytes. Sizes and offsets stay below 2^31, and each stream's length is from 1 to 2^28. */
rp_tiff_frame *rp_pack_tiff_streams(rp_reader *reader, rp_packet *packet);
/* Ends the packet with `size` bytes for the decompressor, aligned to 64. NULL if there is no room. */
void *rp_add_tiff_appendix(rp_packet *packet, size_t size);

#endif
