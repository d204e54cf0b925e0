/* Tile-compressed FITS: its table and its tiles. CFITSIO writes the seeds. */
#include "image_files.h"

#define PATH "file.fz"

enum { CARD = 80, BLOCK = 2880 };

#ifdef RP_HAVE_CFITSIO
#include <fitsio.h>

/* An input is the table's cards, a line each and without their comments, then END, then its data. */
static void add_as_input(const rp_text *file, size_t data_start, size_t data_size) {
    rp_text input = {0};
    for (const char *card = file->data + BLOCK; strncmp(card, "END ", 4) != 0; card += CARD) {
        const char *value = card + 10 + strspn(card + 10, " ");
        if (card[8] == '=')
            rp_text_print(&input, "%.10s%.*s\n", card, (int)strcspn(value, " /"), value);
    }
    rp_text_print(&input, "END\n");
    rp_text_add(&input, file->data + data_start, data_size);
    add_seed(input.data, input.length);
    free(input.data);
}

static void add_compressed_seed(int bits, int method, int dither, long tile_depth) {
    enum { WIDTH = 40, HEIGHT = 3, FRAMES = 2 };
    float samples[WIDTH * HEIGHT * FRAMES], blank = -1;
    for (int i = 0; i < RP_COUNT(samples); i++) /* a flat row of floats cannot be quantised */
        samples[i] = i < WIDTH ? 7 : (float)(i * i % (i % 50 ? 13 : 251));
    int counts[RP_COUNT(samples)];
    short words[RP_COUNT(samples)];
    uint8_t bytes[RP_COUNT(samples)];
    for (int i = 0; i < RP_COUNT(samples); i++)
        counts[i] = words[i] = bytes[i] = (uint8_t)samples[i];
    samples[WIDTH + 1] = blank;
    fitsfile *fits;
    int status = 0;
    LONGLONG start, rows, row_bytes, heap;
    fits_create_file(&fits, "!seed.fits", &status);
    fits_set_compression_type(fits, method, &status);
    fits_set_tile_dim(fits, 3, (long[]){WIDTH - 5, tile_depth, tile_depth}, &status);
    fits_set_quantize_method(fits, dither, &status);
    fits_set_dither_seed(fits, 9999, &status);
    fits_create_img(fits, bits, 3, (long[]){WIDTH, HEIGHT, FRAMES}, &status);
    if (bits < 0)
        fits_write_imgnull(fits, TFLOAT, 1, RP_COUNT(samples), samples, &blank, &status);
    else /* it compresses only the image's own type */
        fits_write_img(fits,
                       bits == 8    ? TBYTE
                       : bits == 16 ? TSHORT
                                    : TINT,
                       1, RP_COUNT(counts),
                       bits == 8    ? (void *)bytes
                       : bits == 16 ? (void *)words
                                    : counts,
                       &status);
    fits_flush_file(fits, &status);
    fits_get_hduaddrll(fits, NULL, &start, NULL, &status);
    fits_read_key(fits, TLONGLONG, "NAXIS1", &row_bytes, NULL, &status);
    fits_read_key(fits, TLONGLONG, "NAXIS2", &rows, NULL, &status);
    fits_read_key(fits, TLONGLONG, "PCOUNT", &heap, NULL, &status);
    fits_close_file(fits, &status);
    require(status == 0, "CFITSIO's status is %d for BITPIX %d", status, bits);
    rp_text file = read_whole("seed.fits");
    add_as_input(&file, start, rows * row_bytes + heap);
    free(file.data);
}
#endif

void make_seeds(void) {
#ifdef RP_HAVE_CFITSIO
    add_compressed_seed(BYTE_IMG, RICE_1, NO_DITHER, 1);
    add_compressed_seed(SHORT_IMG, RICE_1, NO_DITHER, 2);
    add_compressed_seed(LONG_IMG, RICE_1, NO_DITHER, 1);
    add_compressed_seed(SHORT_IMG, GZIP_1, NO_DITHER, 2);
    add_compressed_seed(FLOAT_IMG, RICE_1, SUBTRACTIVE_DITHER_2, 1);
    add_compressed_seed(FLOAT_IMG, GZIP_2, SUBTRACTIVE_DITHER_1, 2);
#endif
}

static void pad(rp_text *file, char filler) {
    while (file->length % BLOCK)
        rp_text_add(file, &filler, 1);
}

bool try_input(const char *bytes, size_t size) {
    const char *end = strstr(bytes, "\nEND\n");
    if (!end)
        return false;
    rp_text file = {0};
    rp_text_print(&file, "%-80s%-80s%-80sEND", "SIMPLE  = T", "BITPIX  = 8", "NAXIS   = 0");
    pad(&file, ' ');
    const char *at = bytes;
    for (size_t length; at < end + 5; at += length + 1) {
        length = strcspn(at, "\n");
        rp_text_print(&file, "%-*.*s", CARD, length < CARD ? (int)length : CARD, at);
    }
    pad(&file, ' ');
    rp_text_add(&file, at, bytes + size - at);
    pad(&file, '\0');
    write_input(PATH, file.data, file.length);
    free(file.data);
    return try_frames(PATH, &rp_format_npy) == 2;
}
