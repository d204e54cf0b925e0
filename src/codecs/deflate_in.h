/* The host's half of inflating on the device, for PNG and TIFF. */
#ifndef RP_CODECS_DEFLATE_IN_H
#define RP_CODECS_DEFLATE_IN_H

#include "codecs/packet.h"
#include "kernels/codecs/deflate/inflate_plan.h"

enum { RP_INFLATE_KERNEL_COUNT = 8 };

/* Both `plan` and `streams` lie in the packet, whose length is final. Each stream has its start, size and
 * length. Fills in the rest, and the blocks of the first kernels. It adds to the work memory, whose bytes so
 * far then start as zeros. False declines. */
bool rp_plan_inflating(rp_packet *packet, rp_inflate_plan *plan, rp_zlib_stream *streams, unsigned count);

#endif
