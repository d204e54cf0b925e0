/* The chunks that hold a bag's messages, and a cache of those that are decompressed. */
#ifndef RP_MODULES_BAGS_CHUNKS_H
#define RP_MODULES_BAGS_CHUNKS_H

#include "modules/bags/decompress.h"

typedef struct rp_chunk {
    int64_t at, size;   /* of its data in the file */
    int64_t plain_size; /* once decompressed, unless it is cut */
    uint32_t crc;       /* of that; 0 for none */
    uint32_t frames;    /* how many it holds of those that will be read */
    int file;
    uint8_t codec; /* an rp_bag_codec */
    bool is_cut;   /* the file ends within it */
} rp_chunk;

/* Decompresses or copies a chunk, and checks it. Of one that is cut, this gives what is there. */
int rp_read_chunk(const rp_chunk *chunk, int descriptor, rp_decompressed *into, rp_error *error);

typedef struct rp_chunk_cache rp_chunk_cache;

/* NULL if memory ran out. It keeps a chunk for each of `streams`, however large they are. */
rp_chunk_cache *rp_chunk_cache_new(int streams);
void rp_chunk_cache_free(rp_chunk_cache *cache); /* NULL is allowed */

/* Call it once for each frame, on any thread. After RP_OK, release `*content`. */
int rp_chunk_acquire(rp_chunk_cache *cache, const rp_chunk *chunk, int descriptor,
                     const rp_decompressed **content, rp_error *error);
void rp_chunk_release(rp_chunk_cache *cache, const rp_decompressed *content);
/* How often a chunk has been read from its file. */
int64_t rp_chunk_cache_misses(rp_chunk_cache *cache);

#endif
