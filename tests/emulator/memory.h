/* The memory that kernels may touch. The device's addresses have a bit that makes the host crash on them. */
#ifndef RP_EMULATOR_MEMORY_H
#define RP_EMULATOR_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct region {
    uintptr_t start;
    size_t size;
    bool is_ours; /* to free */
} region;

/* Both fill it with rubbish, and give NULL if memory is short. */
void *allocate_on_device(size_t size);
void *allocate_pinned(size_t size);
bool pin(void *host, size_t size);
bool release(void *start);

/* NULL unless all of the bytes lie in one. */
const region *find_region(uintptr_t address, size_t size);
bool is_on_device(const void *address);
void *host_address(const void *address);

#endif
