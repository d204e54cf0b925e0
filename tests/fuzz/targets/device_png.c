/* The device's PNG decoder, on the CPU. An input is four bytes that choose a layout, and a bare deflate
 * stream. The height and the checksum are those that zlib finds, so many streams make a valid file. */
#include "png_files.h"

#include "../unit/codecs_png_in.h"

enum { KIND, WIDTH, REPEATS, WINDOW, SETTINGS };

static int channels_of(const uint8_t *settings) {
    return 1 + settings[KIND] % 4;
}

static int depth_of(const uint8_t *settings) {
    return settings[KIND] & 4 ? 16 : 8;
}

static size_t row_bytes_of(const uint8_t *settings) {
    return 1 + (size_t)(1 + settings[WIDTH]) * channels_of(settings) * depth_of(settings) / 8;
}

void make_seeds(void) {
    static const int strategies[] = {Z_DEFAULT_STRATEGY, Z_HUFFMAN_ONLY, Z_RLE, Z_FIXED};
    static uint8_t rows[6000];
    for (int number = 0; number < 10; number++) {
        const uint8_t settings[SETTINGS] = {number, number < 8 ? 9 - number : 0, number == 8 ? 3 : 0};
        size_t row_bytes = row_bytes_of(settings), size = number == 4 ? sizeof rows : 600;
        size -= size % row_bytes;
        for (unsigned i = 0, state = number; i < size; i++) {
            state = state * 69069 + 1;
            /* Skewed noise gives long codes; then come runs, and repeats from further back. */
            unsigned at = i % 600;
            rows[i] = at < 300 ? __builtin_clz(state | 1) * 9 + i % 3 : at < 400 ? i / 40 : rows[i - 297];
            rows[i] %= i % row_bytes ? 256 : 5;
        }
        rp_text seed = {0},
                stream = deflated(rows, size, number == 7 ? 0 : 9, strategies[number % 4], -MAX_WBITS);
        rp_text_add(&seed, (const char *)settings, SETTINGS);
        rp_text_add(&seed, stream.data, stream.length);
        add_seed(seed.data, seed.length);
        free(seed.data);
        free(stream.data);
    }
}

/* Stored blocks of zeros, which put the input's stream among other spans and segments. */
static void add_blank_rows(rp_text *data, size_t row_bytes, int repeats) {
    const uint16_t size = (uint16_t)(6500 / row_bytes * row_bytes);
    const uint8_t head[] = {0, size, size >> 8, ~size, ~size >> 8};
    for (int i = 0; i < repeats; i++) {
        rp_text_add(data, (const char *)head, sizeof head);
        rp_text_add_zeros(data, size);
    }
}

/* Returns its size. */
static size_t write_file(const uint8_t *settings, const char *blocks, size_t size) {
    static const int types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA, PNG_COLOR_TYPE_RGB,
                                PNG_COLOR_TYPE_RGBA};
    static Bytef rows[MAX_SAMPLES];
    const int method = 0x78 - settings[WINDOW] % 8 * 16;
    rp_text data = {0};
    rp_text_add(&data, (const char[]){method, 31 - method * 256 % 31}, 2);
    add_blank_rows(&data, row_bytes_of(settings), settings[REPEATS] > 20 ? 0 : settings[REPEATS]);
    rp_text_add(&data, blocks, size);
    z_stream stream = {.next_in = (Bytef *)data.data + 2,
                       .avail_in = data.length - 2,
                       .next_out = rows,
                       .avail_out = sizeof rows};
    require(inflateInit2(&stream, -MAX_WBITS) == Z_OK, "zlib failed");
    if (inflate(&stream, Z_FINISH) == Z_STREAM_END)
        data.length -= stream.avail_in;
    add_number(&data, adler32(1, rows, stream.total_out));
    int height = (int)(stream.total_out / row_bytes_of(settings));
    inflateEnd(&stream);

    rp_text file = start_png(1 + settings[WIDTH], height ? height : 1, depth_of(settings),
                             types[channels_of(settings) - 1], 0);
    add_chunk(&file, "IDAT", data.data, data.length);
    add_chunk(&file, "IEND", "", 0);
    write_input("file.png", file.data, file.length);
    free(file.data);
    free(data.data);
    return file.length;
}

/* Narrow windows and thousands of blocks may be doubted in a sound file. */
static void judge(rp_image *ours, bool is_decoded, bool may_doubt) {
    libpng_verdict found = {0};
    FILE *stream = fopen("file.png", "rb");
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &found, note_error, note_warning);
    png_infop info = png_create_info_struct(png);
    require(stream && info, "cannot start libpng");
    decode_with_libpng(png, info, stream, &found);
    require(is_decoded || may_doubt || *found.complaint.message, "libpng reads what the kernels doubt");
    require(!is_decoded || !*found.complaint.message, "decoded, but libpng says: %s",
            found.complaint.message);
    if (is_decoded)
        compare_rows(png, info, ours);
    png_destroy_read_struct(&png, &info, NULL);
    fclose(stream);
}

bool try_input(const char *bytes, size_t size) {
    if (size < SETTINGS)
        return false;
    const uint8_t *settings = (const uint8_t *)bytes;
    size_t room = sizeof(rp_png_plan) + write_file(settings, bytes + SETTINGS, size - SETTINGS);
    rp_reader *reader;
    rp_error error;
    if (rp_reader_open("file.png", NULL, &reader, &error) != RP_OK)
        return false;
    rp_image ours;
    png_fate fate = decode_png_by_kernels(reader, room, &ours);
    rp_reader_close(reader);
    if (fate != DECLINED)
        judge(&ours, fate == DECODED, settings[WINDOW] % 8 || size > RP_MOST_ROUNDS);
    rp_image_free(&ours);
#ifdef RP_HAVE_ISAL
    return fate == DECODED;
#else
    return true; /* every file is declined */
#endif
}
