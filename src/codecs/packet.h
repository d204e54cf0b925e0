/* What the host prepares for a codec on the device. */
#ifndef RP_CODECS_PACKET_H
#define RP_CODECS_PACKET_H

#include "kernels/engine/codec_kernel.h"

#include <stddef.h>

typedef struct rp_codec_kernel {
    const char *name; /* NULL after the last */
    int threads;
} rp_codec_kernel;

/* Its kernels are compiled together, when a run first needs them. */
typedef struct rp_device_codec {
    const char *header;
    rp_codec_kernel kernels[RP_MAX_CODEC_KERNELS + 1];
} rp_device_codec;

/* For a codec's list, as in {"kernels/codecs/some/decode.h", {RP_SOME_KERNELS(RP_CODEC_KERNEL)}}. */
#define RP_CODEC_KERNEL(name, threads) {#name, threads},

/* The caller gives `bytes` and `room`, and zeros for the rest. A packer that needs more room declines. */
typedef struct rp_packet {
    unsigned char *bytes; /* aligned to 64, with RP_PACKET_PADDING more after `room` */
    size_t room, length;
    const rp_device_codec *codec;
    size_t work_bytes;
    size_t zeroed_bytes;  /* so many of the first work bytes start as zeros, and the others as anything */
    size_t result_offset; /* of an encoder's result, in the work memory */
    unsigned blocks[RP_MAX_CODEC_KERNELS]; /* of each kernel; with 0 it is left out */
} rp_packet;

/* Adds `size` bytes to the work memory, rounded up to 64, and returns their offset. */
static inline size_t rp_reserve_work(rp_packet *packet, size_t size) {
    size_t offset = packet->work_bytes;
    packet->work_bytes += (size + 63) / 64 * 64;
    return offset;
}

#endif
