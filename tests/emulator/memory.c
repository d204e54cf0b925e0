#include "memory.h"

#include "core/grow.h"

#include <stdlib.h>
#include <string.h>

#define DEVICE_BIT ((uintptr_t)1 << 54)

static region *regions;
static size_t count, room;

static bool add(region added) {
    region *grown = rp_grow(regions, count, &room, sizeof added);
    if (!grown)
        return false;
    regions = grown;
    regions[count++] = added;
    return true;
}

static void *allocate(size_t size, uintptr_t mark) {
    void *bytes;
    if (posix_memalign(&bytes, 256, size))
        return NULL;
    memset(bytes, 0x7b, size);
    if (add((region){(uintptr_t)bytes | mark, size, true}))
        return (char *)bytes + mark;
    free(bytes);
    return NULL;
}

void *allocate_on_device(size_t size) {
    return allocate(size, DEVICE_BIT);
}

void *allocate_pinned(size_t size) {
    return allocate(size, 0);
}

bool pin(void *host, size_t size) {
    return add((region){(uintptr_t)host, size, false});
}

bool release(void *start) {
    const region *found = find_region((uintptr_t)start, 1);
    if (!found || found->start != (uintptr_t)start)
        return false;
    if (found->is_ours)
        free(host_address(start));
    regions[found - regions] = regions[--count];
    return true;
}

const region *find_region(uintptr_t address, size_t size) {
    static size_t last;
    for (size_t tried = 0; tried < count; tried++, last++) {
        last = last < count ? last : 0;
        if (address - regions[last].start < regions[last].size)
            return size <= regions[last].start + regions[last].size - address ? &regions[last] : NULL;
    }
    return NULL;
}

bool is_on_device(const void *address) {
    return (uintptr_t)address & DEVICE_BIT;
}

void *host_address(const void *address) {
    return (char *)address - ((uintptr_t)address & DEVICE_BIT);
}
