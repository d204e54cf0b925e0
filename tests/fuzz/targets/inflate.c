/* PNG's compressed data. Inputs are bare deflate streams. Each becomes a picture of one row, with the width
 * and the checksum that zlib finds for it, so that every valid stream makes a valid file. */
#include "png_files.h"

void make_seeds(void) {
    static const int strategies[] = {Z_DEFAULT_STRATEGY, Z_HUFFMAN_ONLY, Z_RLE, Z_FIXED};
    uint8_t samples[1500];
    for (unsigned i = 0, state = 1; i < sizeof samples; i++) {
        state = state * 69069 + 1;
        /* Skewed noise gives long codes; then come runs, and repeats from far back. */
        samples[i] = i < 600 ? __builtin_clz(state | 1) * 9 + i % 3 : i < 900 ? i / 40 : samples[i - 897];
    }
    for (int i = 0; i <= 2 * RP_COUNT(strategies); i++) {
        rp_text stream = deflated(samples, i % 2 ? sizeof samples : 60, i ? 9 : 0,
                                  strategies[i / 2 % RP_COUNT(strategies)], -MAX_WBITS);
        add_seed(stream.data, stream.length);
        free(stream.data);
    }
}

bool try_input(const char *bytes, size_t size) {
    /* zlib's header, and a stored block that holds the row's filter. */
    static const char START[] = "\x78\x01\0\1\0\xfe\xff\0";
    static Bytef row[MAX_SAMPLES];
    rp_text data = {0};
    rp_text_add(&data, START, sizeof START - 1);
    rp_text_add(&data, bytes, size);
    z_stream stream = {.next_in = (Bytef *)data.data + 2,
                       .avail_in = data.length - 2,
                       .next_out = row,
                       .avail_out = sizeof row};
    require(inflateInit2(&stream, -MAX_WBITS) == Z_OK, "zlib failed");
    if (inflate(&stream, Z_FINISH) == Z_STREAM_END)
        data.length -= stream.avail_in;
    add_number(&data, adler32(1, row, stream.total_out));

    rp_text file = start_png((int)stream.total_out - (stream.total_out > 1), 1, 8, PNG_COLOR_TYPE_GRAY, 0);
    add_chunk(&file, "IDAT", data.data, data.length);
    /* The reader chooses its inflater by how much the file has shrunk. */
    if (size % 4)
        add_chunk(&file, "paDd", row, stream.total_out);
    add_chunk(&file, "IEND", "", 0);
    inflateEnd(&stream);
    free(data.data);
    return try_png(&file);
}
