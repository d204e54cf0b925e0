/* JPEG, PNG and .npy files of several frames: joined, wrapped in a stream's text, or animated. */
#include "image_files.h"

#include <zlib.h>

#define PATH "file.mjpeg"

static rp_text encode(const rp_format *format) {
    uint8_t samples[4 * 6];
    for (size_t i = 0; i < sizeof samples; i++)
        samples[i] = i * 9;
    rp_image image = {{.width = 6, .height = 4, .channels = 1, .type = RP_U8, .white = 255}, 6, samples};
    rp_error error;
    require(rp_write_image("seed", format, &image, &(rp_write_options){.overwrite = true}, &error) == RP_OK,
            "%s", error.message);
    return read_whole("seed");
}

static void add_joined_seed(const rp_format *format, const char *before) {
    rp_text one = encode(format), file = {0};
    for (int i = 0; i < MAX_PAGES; i++) {
        rp_text_add(&file, before, strlen(before));
        rp_text_add(&file, one.data, one.length);
    }
    add_seed(file.data, file.length);
    free(one.data);
    free(file.data);
}

static void add_chunk(rp_text *file, const char *name, const void *data, size_t size) {
    rp_text_add(file, (char[]){0, 0, 0, (char)size}, 4);
    rp_text_add(file, name, 4);
    rp_text_add(file, data, size);
    rp_text_add_zeros(file, 4);
}

static void add_animated_seed(uint8_t colour_type) {
    rp_text file = {0};
    rp_text_add(&file, "\x89PNG\r\n\x1a\n", 8);
    add_chunk(&file, "IHDR", (uint8_t[13]){[3] = 4, [7] = 4, [8] = 8, colour_type}, 13);
    add_chunk(&file, "acTL", (uint8_t[8]){[3] = MAX_PAGES}, 8);
    for (int i = 0; i < MAX_PAGES; i++) {
        uint8_t rows[4 * (1 + 4 * 4)], data[64] = {0};
        memset(rows, 1, sizeof rows);
        uLongf size = sizeof data - 4;
        compress(data + 4, &size, rows, sizeof rows);
        add_chunk(&file, "fcTL", (uint8_t[26]){[7] = 4 - i, [11] = 4 - i, [15] = i, [24] = i, i % 2}, 26);
        add_chunk(&file, i ? "fdAT" : "IDAT", i ? data : data + 4, i ? size + 4 : size);
    }
    add_chunk(&file, "IEND", "", 0);
    add_seed(file.data, file.length);
    free(file.data);
}

void make_seeds(void) {
    add_joined_seed(&rp_format_jpeg, "");
    add_joined_seed(&rp_format_jpeg, "--edge\r\nContent-Type: image/jpeg\r\n\r\n");
    add_joined_seed(&rp_format_png, "");
    add_joined_seed(&rp_format_npy, "");
    add_animated_seed(0);
    add_animated_seed(6);
}

/* So that a mutation reaches the code behind a PNG's checksums. */
static void mend_checksums(uint8_t *bytes, size_t size) {
    for (size_t at = 8, length; at + 12 <= size && (length = bytes[at + 3]) <= size - at - 12;
         at += length + 12) {
        uint32_t sum = crc32(0, bytes + at + 4, length + 4);
        for (int i = 0; i < 4; i++)
            bytes[at + 8 + length + i] = sum >> (24 - 8 * i);
        at += memcmp(bytes + at + 4, "IEND", 4) == 0 ? 8 : 0;
    }
}

bool try_input(const char *bytes, size_t size) {
    rp_text file = {0};
    rp_text_add(&file, bytes, size);
    if (*bytes == '\x89')
        mend_checksums((uint8_t *)file.data, size);
    write_input(PATH, file.data, size);
    free(file.data);
    return try_frames(PATH, &rp_format_npy) == MAX_PAGES;
}
