/* The codecs that a back end has loaded. */
#ifndef RP_CODECS_PROGRAMS_H
#define RP_CODECS_PROGRAMS_H

#include "codecs/packet.h"
#include "core/backend.h"

#include <pthread.h>

typedef struct rp_codec_program {
    struct rp_codec_program *next;
    const rp_device_codec *codec;
    pthread_mutex_t lock; /* held while it is loaded */
    bool is_tried, is_ready;
    rp_kernels *module;
    rp_function *kernels[RP_MAX_CODEC_KERNELS];
} rp_codec_program;

typedef struct rp_codec_programs {
    rp_backend *backend;
    const rp_log *log;
    pthread_mutex_t lock;
    rp_codec_program *first;
} rp_codec_programs;

/* On any thread; the first call compiles the codec. NULL, after one warning, if that has failed. */
const rp_codec_program *rp_find_codec_program(rp_codec_programs *programs, const rp_device_codec *codec);
void rp_codec_programs_release(rp_codec_programs *programs);

#endif
