/* Builds PNG files with zlib, and holds our reader against libpng. */
#ifndef RP_FUZZ_PNG_FILES_H
#define RP_FUZZ_PNG_FILES_H

#include "image_files.h"

#include <png.h>
#include <zlib.h>

#define SIGNATURE "\x89PNG\r\n\x1a\n"

static inline void add_number(rp_text *file, uint32_t number) {
    png_byte bytes[4];
    png_save_uint_32(bytes, number);
    rp_text_add(file, (const char *)bytes, sizeof bytes);
}

static inline void add_chunk(rp_text *file, const char *name, const void *data, size_t size) {
    add_number(file, size);
    rp_text_add(file, name, 4);
    rp_text_add(file, data, size);
    if (!file->failed)
        add_number(file, crc32(0, (const Bytef *)file->data + file->length - size - 4, size + 4));
}

static inline rp_text start_png(int width, int height, int bits, int colour_type, int interlace) {
    png_byte header[13] = {[8] = bits, colour_type, 0, 0, interlace};
    png_save_uint_32(header, width);
    png_save_uint_32(header + 4, height);
    rp_text file = {0};
    rp_text_print(&file, SIGNATURE);
    add_chunk(&file, "IHDR", header, sizeof header);
    return file;
}

/* A negative `window_bits` leaves out zlib's header and checksum. Free the result's data. */
static inline rp_text deflated(const void *bytes, size_t size, int level, int strategy, int window_bits) {
    z_stream stream = {.next_in = (Bytef *)bytes, .avail_in = size};
    require(deflateInit2(&stream, level, Z_DEFLATED, window_bits, 3, strategy) == Z_OK, "zlib failed");
    rp_text packed = {0};
    for (int status = Z_OK; status == Z_OK;) {
        char block[4096];
        stream.next_out = (Bytef *)block;
        stream.avail_out = sizeof block;
        status = deflate(&stream, Z_FINISH);
        rp_text_add(&packed, block, sizeof block - stream.avail_out);
    }
    deflateEnd(&stream);
    return packed;
}

typedef struct libpng_verdict {
    bool decoded;
    rp_error complaint; /* its error, or its first warning */
} libpng_verdict;

static inline void note_warning(png_structp png, const char *message) {
    libpng_verdict *found = png_get_error_ptr(png);
    if (!*found->complaint.message)
        rp_error_set(&found->complaint, "%s", message);
}

static inline void note_error(png_structp png, const char *message) {
    rp_error_set(&((libpng_verdict *)png_get_error_ptr(png))->complaint, "%s", message);
    png_longjmp(png, 1);
}

static inline void decode_with_libpng(png_structp png, png_infop info, FILE *stream, libpng_verdict *found) {
    if (setjmp(png_jmpbuf(png)))
        return;
    png_init_io(png, stream);
    png_set_crc_action(png, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_read_png(png, info, PNG_TRANSFORM_EXPAND | PNG_TRANSFORM_STRIP_ALPHA, NULL);
    found->decoded = true;
}

static inline void compare_rows(png_structp png, png_infop info, const rp_image *ours) {
    size_t bytes = png_get_bit_depth(png, info) / 8, samples = png_get_rowbytes(png, info) / bytes;
    require(rp_layout_row_bytes(&ours->layout) == 2 * samples &&
                ours->layout.height == (int)png_get_image_height(png, info),
            "libpng reads another size");
    for (int y = 0; y < ours->layout.height; y++) {
        const png_byte *theirs = png_get_rows(png, info)[y];
        const uint16_t *row = rp_image_row(ours, y);
        for (size_t i = 0; i < samples; i++)
            require(row[i] == (bytes == 2 ? png_get_uint_16(theirs + 2 * i) : theirs[i]),
                    "sample %zu of row %d is not libpng's", i, y);
    }
}

/* What libpng reads without a warning we must read, what it refuses we must refuse, and what both read must
 * be the same. Releases the file. */
static inline bool try_png(rp_text *file) {
    write_input("file.png", file->data, file->length);
    bool is_animated = memmem(file->data, file->length, "acTL", 4); /* of which libpng knows nothing */
    free(file->data);
    rp_image ours;
    rp_error error;
    bool accepted = is_accepted(read_page("file.png", 0, 0xff, &ours, &error), &error, "file.png: ");
    /* libpng would allocate whatever a header says. */
    if (ours.data && !is_animated) {
        libpng_verdict found = {0};
        FILE *stream = fopen("file.png", "rb");
        png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &found, note_error, note_warning);
        png_infop info = png_create_info_struct(png);
        require(stream && info, "cannot start libpng");
        decode_with_libpng(png, info, stream, &found);
        require(accepted || *found.complaint.message, "libpng reads it, but %s", error.message);
        require(!accepted || found.decoded, "we read it, but libpng says: %s", found.complaint.message);
        if (accepted)
            compare_rows(png, info, &ours);
        png_destroy_read_struct(&png, &info, NULL);
        fclose(stream);
    }
    free(ours.data);
    return accepted;
}

#endif
