/* Brings a caller's frame, at any strides and alignment, into our padded rows. */
#ifndef RP_KERNELS_REPACK_H
#define RP_KERNELS_REPACK_H

#include "kernels/engine/maths.h"

#include <rigpipe/table.h>

typedef struct rp_repacking {
    const unsigned char *from;
    char *to;
    long long strides[3];
    unsigned pitch, width, height, channels;
    unsigned type; /* that it reads; RP_U8 is widened */
    unsigned shift;
} rp_repacking;

/* As many as one launch takes. */
enum { RP_REPACKED_AT_ONCE = 16 };

typedef struct rp_repackings {
    rp_repacking frames[RP_REPACKED_AT_ONCE];
} rp_repackings;

RP_MATHS void rp_repack_sample(const rp_repacking *job, unsigned x, unsigned y, unsigned channel) {
    const unsigned char *from =
        job->from + y * job->strides[0] + x * job->strides[1] + channel * job->strides[2];
    char *row = job->to + (unsigned long long)y * job->pitch;
    unsigned bits = job->type == RP_U8 ? from[0] : from[0] | from[1] << 8,
             index = x * job->channels + channel;
    if (job->type == RP_F32)
        ((unsigned *)row)[index] = bits | from[2] << 16 | (unsigned)from[3] << 24;
    else
        ((unsigned short *)row)[index] = (unsigned short)(bits >> job->shift);
}

#ifdef __CUDACC__

/* The grid's z is the frame, and its x and y may be of any size. */
RP_MATHS void rp_repack_frames(const rp_repackings &jobs) {
    const rp_repacking job = jobs.frames[blockIdx.z];
    for (unsigned y = blockIdx.y; y < job.height; y += gridDim.y)
        for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < job.width * job.channels;
             i += gridDim.x * blockDim.x)
            rp_repack_sample(&job, i / job.channels, y, i % job.channels);
}

#endif
#endif
