/* Codec kernels: launches that decode or encode whole frames. NAME is `void rp_NAME(const rp_codec_job *job,
 * unsigned block)`, written as a frame kernel is, so the CPU can run it with one thread a block. A launch
 * takes several jobs, and a codec's kernels run in the order of its list:
 *
 *   #define RP_SOME_KERNELS(KERNEL) KERNEL(name, threads) ...
 *
 * No packet, however damaged, may make a kernel leave its job's memory, or take time out of proportion. */
#ifndef RP_KERNELS_CODEC_KERNEL_H
#define RP_KERNELS_CODEC_KERNEL_H

#ifdef __CUDACC__
#define RP_THREADS blockDim.x
#endif

#include "kernels/engine/frame_kernel.h"

enum {
    RP_MAX_CODEC_KERNELS = 16,
    RP_PACKET_PADDING = 64, /* bytes that may be read after a packet; they are zeros */
};

/* It starts zeroed. */
typedef struct rp_verdict {
    unsigned doubts; /* anything but 0 leaves the frame to the format's library */
    unsigned length; /* of an encoder's result */
} rp_verdict;

/* One frame. All of its memory is the device's, and aligned to 64 bytes. */
typedef struct rp_codec_job {
    const unsigned char *packet; /* the codec's description of the frame; then, to decode, its bytes */
    unsigned char *work;
    char *pixels;
    rp_verdict *verdict;
    unsigned pitch;
    unsigned blocks[RP_MAX_CODEC_KERNELS]; /* of each kernel */
} rp_codec_job;

#endif
