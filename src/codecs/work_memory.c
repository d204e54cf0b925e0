#include "codecs/work_memory.h"

#include <sys/param.h>

void rp_work_memory_init(rp_work_memory *memory, rp_backend *backend, size_t limit) {
    *memory =
        (rp_work_memory){backend, limit, PTHREAD_MUTEX_INITIALIZER, .returned = PTHREAD_COND_INITIALIZER};
}

void rp_work_memory_release(rp_work_memory *memory) {
    for (int i = 0; i < RP_COUNT(memory->blocks); i++)
        rp_buffer_release(memory->backend, &memory->blocks[i].buffer);
}

typedef struct census {
    rp_work_block *fitting, *empty,
        *small; /* of those that are not taken; the first is the least that fits */
    size_t total, taken;
} census;

static census count_blocks(rp_work_memory *memory, size_t size) {
    census found = {0};
    for (rp_work_block *block = memory->blocks; block < memory->blocks + RP_COUNT(memory->blocks); block++) {
        found.total += block->size;
        if (block->is_taken)
            found.taken += block->size;
        else if (block->size < size)
            *(block->size ? &found.small : &found.empty) = block;
        else if (!found.fitting || block->size < found.fitting->size)
            found.fitting = block;
    }
    return found;
}

/* If the device has less than was thought, that becomes the limit. */
static bool fill(rp_work_memory *memory, rp_work_block *block, size_t size) {
    *block = (rp_work_block){.size = size, .is_taken = true};
    pthread_mutex_unlock(&memory->lock);
    rp_error ignored;
    bool is_filled =
        rp_buffer_reserve(memory->backend, &block->buffer, RP_MEMORY_DEVICE, size, &ignored) == RP_OK;
    pthread_mutex_lock(&memory->lock);
    if (!is_filled) {
        memory->limit = MIN(memory->limit, count_blocks(memory, 0).total - size / 2);
        *block = (rp_work_block){0};
        pthread_cond_broadcast(&memory->returned);
    }
    return is_filled;
}

rp_work_block *rp_work_memory_take(rp_work_memory *memory, size_t size) {
    rp_work_block *block = NULL;
    pthread_mutex_lock(&memory->lock);
    while (!block && size <= memory->limit) {
        census found = count_blocks(memory, size);
        if (found.fitting) {
            block = found.fitting;
            block->is_taken = true;
        } else if (found.empty && found.total + size <= memory->limit) {
            /* The next file may be a little larger. */
            block = fill(memory, found.empty, MIN(size + size / 8, memory->limit - found.total)) ? found.empty
                                                                                                 : NULL;
        } else if (found.small && found.taken + size <= memory->limit) {
            rp_buffer_release(memory->backend, &found.small->buffer);
            found.small->size = 0;
        } else {
            pthread_cond_wait(&memory->returned, &memory->lock);
        }
    }
    pthread_mutex_unlock(&memory->lock);
    return block;
}

void rp_work_memory_give(rp_work_memory *memory, rp_work_block *block) {
    pthread_mutex_lock(&memory->lock);
    block->is_taken = false;
    pthread_cond_broadcast(&memory->returned);
    pthread_mutex_unlock(&memory->lock);
}
