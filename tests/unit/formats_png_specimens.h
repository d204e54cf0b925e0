/* Seeded PNG files of random sizes, filters, deflate settings and chunk lengths. */
#ifndef RP_TESTS_FORMATS_PNG_SPECIMENS_H
#define RP_TESTS_FORMATS_PNG_SPECIMENS_H

#include "formats_png.h"

#include "formats/image/png/chunks.h"

#include <unistd.h>

typedef struct specimen {
    uint32_t seed;
    char path[32]; /* holds the seed, for messages */
    int width, height, depth, colour_type, channels;
    uint8_t *filtered, *stream;
    size_t filtered_size, stream_size;
} specimen;

/* RIGPIPE_ROUNDS multiplies the number of seeds. */
static inline uint32_t seed_count(uint32_t usual) {
    const char *rounds = getenv("RIGPIPE_ROUNDS");
    return usual * (rounds ? strtoul(rounds, NULL, 10) : 1);
}

static inline void deflate_at_random(specimen *file) {
    uint32_t *seed = &file->seed;
    size_t capacity = 2 * file->filtered_size + 4096;
    file->stream = malloc(capacity);
    z_stream stream = {.next_in = file->filtered, .next_out = file->stream, .avail_out = capacity};
    int level = below(seed, 8), window = 9 + below(seed, 7), memory = 1 + below(seed, 9);
    assert_int_equal(deflateInit2(&stream, level, Z_DEFLATED, window, memory, below(seed, Z_FIXED + 1)),
                     Z_OK);
    for (int flushes = below(seed, 4); flushes > 0; flushes--) {
        stream.avail_in = below(seed, file->filtered_size - stream.total_in);
        deflate(&stream, Z_PARTIAL_FLUSH + below(seed, 3));
    }
    stream.avail_in = file->filtered_size - stream.total_in;
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    file->stream_size = stream.total_out;
    deflateEnd(&stream);
}

/* Any bytes are some image's filtered rows, so they are drawn as such. */
static inline specimen draw(uint32_t number, int most_bytes) {
    static const int types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA, PNG_COLOR_TYPE_RGB,
                                PNG_COLOR_TYPE_RGBA};
    specimen file = {.seed = number * 2654435761U, .channels = 1 + number % 4, .depth = number & 4 ? 16 : 8};
    uint32_t *seed = &file.seed;
    snprintf(file.path, sizeof file.path, "%u.png", number);
    file.colour_type = types[file.channels - 1];
    file.width = of_any_size(seed, most_bytes > 100000 ? 15 : 7);
    size_t row_bytes = (size_t)file.width * file.channels * file.depth / 8 + 1;
    file.height = 1 + below(seed, most_bytes / row_bytes + 1) / (below(seed, 2) ? 1 : of_any_size(seed, 12));
    file.height = file.height < RP_MAX_SIDE ? file.height : RP_MAX_SIDE;
    file.filtered_size = row_bytes * file.height;
    file.filtered = malloc(file.filtered_size);
    fill_with_stretches(file.filtered, file.filtered_size, seed);
    int lowest = below(seed, 5), filters = 1 + below(seed, 5);
    for (int y = 0; y < file.height; y++)
        file.filtered[y * row_bytes] = (lowest + below(seed, filters)) % 5;
    return file;
}

static inline void write_specimen(specimen *file) {
    uint32_t *seed = &file->seed;
    FILE *out = begin_png(file->path, file->width, file->height, file->depth, file->colour_type);
    /* Empty chunks bring the end of the first read near the start or the end of a short stream. */
    if (below(seed, 8) == 0) {
        long before = below(seed, 2) ? below(seed, 200) : (long)file->stream_size + 40 - below(seed, 80);
        while (ftell(out) + before < AFTER_HEADER + RP_PNG_BLOCK_BYTES)
            put_chunk(out, "IDAT", "", 0);
    }
    size_t longest = 1 + of_any_size(seed, 20) + file->stream_size / 2000, done = 0;
    do {
        size_t length = below(seed, longest);
        length = length < file->stream_size - done ? length : file->stream_size - done;
        put_chunk(out, "IDAT", file->stream + done, length);
        done += length;
    } while (done < file->stream_size);
    if (below(seed, 2))
        put_chunk(out, "prVt", file->filtered, below(seed, file->filtered_size));
    end_png(out);
}

static inline void discard(specimen *file) {
    unlink(file->path);
    free(file->filtered);
    free(file->stream);
}

#endif
