#include "modules/video/cache.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_TAKEN = 2 };

bool rp_cache_init(rp_frame_cache *cache, int capacity) {
    *cache = (rp_frame_cache){.capacity = capacity + MOST_TAKEN};
    return (cache->entries = calloc(cache->capacity, sizeof *cache->entries));
}

static void drop(rp_frame_cache *cache, int place) {
    av_frame_free(&cache->entries[place].frame);
    cache->count--;
    memmove(&cache->entries[place], &cache->entries[place + 1],
            (cache->count - place) * sizeof *cache->entries);
}

static int find(const rp_frame_cache *cache, int64_t number) {
    int place = cache->count - 1;
    while (place >= 0 && cache->entries[place].frame->pts != number)
        place--;
    return place;
}

/* Leaves the newest `most` of those that were taken. */
static void drop_taken(rp_frame_cache *cache, int most) {
    for (int place = cache->count; place-- > 0;)
        if (cache->entries[place].is_taken && most-- <= 0)
            drop(cache, place);
}

bool rp_cache_add(rp_frame_cache *cache, AVFrame *frame) {
    int twin = find(cache, frame->pts);
    if (twin >= 0)
        drop(cache, twin);
    if (cache->count == cache->capacity)
        drop_taken(cache, 0);
    if (cache->count == cache->capacity)
        drop(cache, 0);
    AVFrame *own = av_frame_alloc();
    if (!own)
        return false;
    av_frame_move_ref(own, frame);
    cache->entries[cache->count++] = (rp_cached_frame){.frame = own};
    return true;
}

const AVFrame *rp_cache_take(rp_frame_cache *cache, int number) {
    int place = find(cache, number);
    if (place < 0)
        return NULL;
    if (!cache->entries[place].is_taken) {
        drop_taken(cache, MOST_TAKEN - 1);
        place = find(cache, number);
        cache->entries[place].is_taken = true;
    }
    return cache->entries[place].frame;
}

void rp_cache_free(rp_frame_cache *cache) {
    while (cache->count)
        drop(cache, cache->count - 1);
    free(cache->entries);
}
