/* Runs a codec's kernels on the CPU. Each buffer has its exact size, so that a sanitizer sees any excess. */
#ifndef RP_TESTS_CODEC_RUNNER_H
#define RP_TESTS_CODEC_RUNNER_H

#include "codecs/packet.h"
#include "core/image.h"

#include <stdlib.h>
#include <string.h>

typedef void codec_function(const rp_codec_job *job, unsigned block);

/* For a codec's list, as in `codec_function *const kernels[] = {RP_SOME_KERNELS(CODEC_FUNCTION)}`. */
#define CODEC_FUNCTION(name, threads) rp_##name,

static inline unsigned char *codec_memory(size_t size) {
    void *memory;
    if (posix_memalign(&memory, 64, size ? size : 1) != 0)
        abort();
    return memset(memory, 0xa5, size);
}

/* Unless `result` is NULL it gets an encoder's bytes, which the caller frees. */
static inline rp_verdict run_codec(codec_function *const *kernels, const rp_packet *packet,
                                   const rp_image *image, unsigned char **result) {
    unsigned char *bytes = codec_memory(packet->length + RP_PACKET_PADDING);
    memcpy(bytes, packet->bytes, packet->length);
    memset(bytes + packet->length, 0, RP_PACKET_PADDING);
    rp_verdict verdict = {0};
    rp_codec_job job = {bytes, codec_memory(packet->work_bytes), image->data, &verdict,
                        .pitch = (unsigned)image->pitch};
    memset(job.work, 0, packet->zeroed_bytes);
    memcpy(job.blocks, packet->blocks, sizeof job.blocks);
    for (int i = 0; packet->codec->kernels[i].name; i++)
        for (unsigned block = 0; block < job.blocks[i]; block++)
            kernels[i](&job, block);
    if (result)
        *result = memcpy(codec_memory(verdict.length), job.work + packet->result_offset, verdict.length);
    free(job.work);
    free(bytes);
    return verdict;
}

#endif
