/* Decoded frames that wait for a thread which has not asked yet, and the last few that were taken, which a
 * held camera asks for again. */
#ifndef RP_MODULES_VIDEO_CACHE_H
#define RP_MODULES_VIDEO_CACHE_H

#include <libavutil/frame.h>
#include <stdbool.h>

typedef struct rp_cached_frame {
    AVFrame *frame; /* its pts is its number */
    bool is_taken;
} rp_cached_frame;

typedef struct rp_frame_cache {
    rp_cached_frame *entries; /* the oldest first */
    int count, capacity;
} rp_frame_cache;

/* Both are false if memory ran out. */
bool rp_cache_init(rp_frame_cache *cache, int capacity);
/* Takes over the frame's buffers. */
bool rp_cache_add(rp_frame_cache *cache, AVFrame *frame);
/* NULL if it is not there. The frame stays the cache's. */
const AVFrame *rp_cache_take(rp_frame_cache *cache, int number);
void rp_cache_free(rp_frame_cache *cache);

#endif
