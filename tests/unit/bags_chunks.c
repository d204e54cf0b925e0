/* The cache of decompressed chunks, under many threads. */
#include "support.h"

#include "core/pool.h"
#include "modules/bags/chunks.h"

#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>
#include <zstd.h>

enum { CHUNKS = 200, FRAMES = 6, BYTES = 20000, THREADS = 8 };

typedef struct reading {
    FILE *file;
    rp_chunk chunks[CHUNKS];
    rp_chunk_cache *cache;
    int lag; /* in chunks, of every other frame */
    atomic_int right, failed;
} reading;

static void write_chunks(reading *self) {
    assert_non_null(self->file = tmpfile());
    for (int i = 0; i < CHUNKS; i++) {
        uint8_t plain[BYTES], packed[256];
        memset(plain, i, sizeof plain);
        size_t size = ZSTD_compress(packed, sizeof packed, plain, sizeof plain, 1);
        self->chunks[i] = (rp_chunk){ftell(self->file), size, BYTES, .frames = FRAMES, .codec = RP_ZSTD};
        assert_int_equal(fwrite(packed, 1, size, self->file), size);
    }
    fflush(self->file);
}

static void read_frame(void *user, int64_t frame, int worker) {
    (void)worker;
    reading *self = user;
    int chunk = (int)(frame / FRAMES + frame % 2 * self->lag) % CHUNKS;
    const rp_decompressed *content;
    rp_error error;
    if (rp_chunk_acquire(self->cache, &self->chunks[chunk], fileno(self->file), &content, &error) != RP_OK) {
        self->failed += strstr(error.message, "CRC") != NULL;
        return;
    }
    self->right += content->size == BYTES && content->bytes[0] == chunk && content->bytes[BYTES - 1] == chunk;
    rp_chunk_release(self->cache, content);
}

/* Gives how often a chunk was decompressed. */
static int64_t read_all(reading *self) {
    rp_pool *pool;
    rp_error error;
    assert_non_null(self->cache = rp_chunk_cache_new(2));
    assert_int_equal(rp_pool_open(THREADS, &pool, &error), RP_OK);
    rp_pool_loop(pool, (int64_t)CHUNKS * FRAMES, read_frame, self);
    rp_pool_close(pool);
    int64_t misses = rp_chunk_cache_misses(self->cache);
    rp_chunk_cache_free(self->cache);
    fclose(self->file);
    return misses;
}

static void each_chunk_is_decompressed_once_though_a_camera_lags(void **state) {
    (void)state;
    for (int lag = 0; lag <= 40; lag += 40) {
        reading self = {.lag = lag};
        write_chunks(&self);
        assert_int_equal(read_all(&self), CHUNKS);
        assert_int_equal(self.right, CHUNKS * FRAMES);
    }
}

static void each_frame_of_a_bad_chunk_gets_the_message(void **state) {
    (void)state;
    reading self = {0};
    write_chunks(&self);
    for (int i = 0; i < CHUNKS; i += 2)
        self.chunks[i].crc = 1;
    read_all(&self);
    assert_int_equal(self.failed, CHUNKS * FRAMES / 2);
    assert_int_equal(self.right, CHUNKS * FRAMES / 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_chunk_is_decompressed_once_though_a_camera_lags),
        cmocka_unit_test(each_frame_of_a_bad_chunk_gets_the_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
