/* The device memory of all lanes. A lane has a block of it only while its batch runs. */
#ifndef RP_CODECS_WORK_MEMORY_H
#define RP_CODECS_WORK_MEMORY_H

#include "core/backend.h"

#include <pthread.h>

enum { RP_MOST_BLOCKS = 32 };

typedef struct rp_work_block {
    rp_buffer buffer;
    size_t size; /* as it counts against the limit, also while it is being allocated */
    bool is_taken;
} rp_work_block;

typedef struct rp_work_memory {
    rp_backend *backend;
    size_t limit;
    pthread_mutex_t lock;
    pthread_cond_t returned;
    rp_work_block blocks[RP_MOST_BLOCKS];
} rp_work_memory;

void rp_work_memory_init(rp_work_memory *memory, rp_backend *backend, size_t limit);
void rp_work_memory_release(rp_work_memory *memory);

/* Waits while others have the memory. NULL only if there would be too little even without them. */
rp_work_block *rp_work_memory_take(rp_work_memory *memory, size_t size);
void rp_work_memory_give(rp_work_memory *memory, rp_work_block *block);

#endif
