#include "modules/bags/chunks.h"

#include <pthread.h>
#include <stdlib.h>

/* Chunks with frames that are still to come are kept up to these limits. */
enum { KEPT_BYTES = 256 << 20, KEPT_CHUNKS = 1024 };

static int copy_chunk(rp_stretch *stored, rp_decompressed *into, rp_error *error) {
    if ((size_t)stored->size > into->capacity) {
        free(into->bytes);
        *into = (rp_decompressed){.bytes = malloc(stored->size)};
        if (!into->bytes)
            return rp_fail_memory(error);
        into->capacity = stored->size;
    }
    into->size = stored->size;
    return rp_stretch_copy(stored, 0, stored->size, into->bytes, error);
}

int rp_read_chunk(const rp_chunk *chunk, int descriptor, rp_decompressed *into, rp_error *error) {
    if (chunk->plain_size > RP_MAX_BAG_BYTES)
        return rp_fail(error, RP_ERROR_DATA, "a chunk is beyond the limit of 2 GiB");
    rp_stretch stored = {chunk->size, .descriptor = descriptor, .start = chunk->at};
    rp_compressed data = {chunk->codec, &stored, 0, chunk->size};
    int status = chunk->codec ? rp_decompress(&data, chunk->is_cut ? RP_MAX_BAG_BYTES : chunk->plain_size + 1,
                                              into, error)
                              : copy_chunk(&stored, into, error);
    rp_stretch_free(&stored);
    if (chunk->is_cut && (status >= RP_OK || status == RP_ERROR_DATA))
        return RP_OK;
    if (status < RP_OK)
        return status;
    if (status == RP_AGAIN || (int64_t)into->size != chunk->plain_size)
        return rp_fail(error, RP_ERROR_DATA, "a chunk is not of the size that it states");
    return rp_stretch_check(&(rp_stretch){into->size, .memory = into->bytes}, chunk->crc, error);
}

typedef struct entry {
    rp_decompressed content; /* first, so that it leads back here */
    const rp_chunk *chunk;   /* NULL if it holds none */
    bool is_ready;
    int users;
    int64_t frames_left, last_use;
    struct entry *next;
} entry;

struct rp_chunk_cache {
    pthread_mutex_t lock;
    pthread_cond_t has_read;
    entry *entries;
    int streams;
    int64_t uses, misses;
};

rp_chunk_cache *rp_chunk_cache_new(int streams) {
    rp_chunk_cache *cache = malloc(sizeof *cache);
    if (cache)
        *cache = (rp_chunk_cache){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .streams = streams};
    return cache;
}

void rp_chunk_cache_free(rp_chunk_cache *cache) {
    for (entry *next, *item = cache ? cache->entries : NULL; item; item = next) {
        next = item->next;
        free(item->content.bytes);
        free(item);
    }
    free(cache);
}

static entry *find(const rp_chunk_cache *cache, const rp_chunk *chunk) {
    entry *item = cache->entries;
    while (item && item->chunk != chunk)
        item = item->next;
    return item;
}

/* One whose frames have all been read; else a new one; or at the limits the one that has waited longest. */
static entry *choose_room(rp_chunk_cache *cache) {
    entry *oldest = NULL;
    size_t bytes = 0;
    int idle = 0;
    for (entry *item = cache->entries; item; item = item->next) {
        if (item->users)
            continue;
        if (!item->chunk || item->frames_left <= 0)
            return item;
        bytes += item->content.capacity;
        idle++;
        oldest = oldest && oldest->last_use < item->last_use ? oldest : item;
    }
    if (idle > cache->streams && (bytes > KEPT_BYTES || idle > KEPT_CHUNKS))
        return oldest;
    entry *added = calloc(1, sizeof *added);
    if (added) {
        added->next = cache->entries;
        cache->entries = added;
    }
    return added;
}

static void use(rp_chunk_cache *cache, entry *item) {
    item->users++;
    item->frames_left--;
    item->last_use = cache->uses++;
}

/* With the lock, which it lets go of while it reads. */
static int acquire(rp_chunk_cache *cache, const rp_chunk *chunk, int descriptor, entry **found,
                   rp_error *error) {
    uint32_t frames = chunk->frames;
    for (entry *item; (item = *found = find(cache, chunk));) {
        use(cache, item);
        while (item->chunk && !item->is_ready)
            pthread_cond_wait(&cache->has_read, &cache->lock);
        if (item->chunk)
            return RP_OK;
        item->users--; /* its reader failed, and this frame needs the message too */
    }
    entry *item = *found = choose_room(cache);
    if (!item)
        return rp_fail_memory(error);
    *item = (entry){item->content, chunk, .frames_left = frames, .next = item->next};
    use(cache, item);
    cache->misses++;
    pthread_mutex_unlock(&cache->lock);
    int status = rp_read_chunk(chunk, descriptor, &item->content, error);
    pthread_mutex_lock(&cache->lock);
    item->is_ready = status == RP_OK;
    if (status != RP_OK) {
        item->chunk = NULL;
        item->users--;
    }
    pthread_cond_broadcast(&cache->has_read);
    return status;
}

int rp_chunk_acquire(rp_chunk_cache *cache, const rp_chunk *chunk, int descriptor,
                     const rp_decompressed **content, rp_error *error) {
    entry *item;
    pthread_mutex_lock(&cache->lock);
    int status = acquire(cache, chunk, descriptor, &item, error);
    pthread_mutex_unlock(&cache->lock);
    *content = (const rp_decompressed *)item;
    return status;
}

void rp_chunk_release(rp_chunk_cache *cache, const rp_decompressed *content) {
    pthread_mutex_lock(&cache->lock);
    ((entry *)content)->users--;
    pthread_mutex_unlock(&cache->lock);
}

int64_t rp_chunk_cache_misses(rp_chunk_cache *cache) {
    pthread_mutex_lock(&cache->lock);
    int64_t misses = cache->misses;
    pthread_mutex_unlock(&cache->lock);
    return misses;
}
