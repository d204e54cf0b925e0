/* PBM, PGM and PPM, as text (P1 to P3) or binary (P4 to P6). */
#include "formats/image/codec.h"

#include "core/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BLACK = 0, WHITE = 255 }; /* what a bitmap's 1 and 0 become */

/* Our comment follows the signature, as in "# rigpipe white=4095 bayer=rggb kind=picture". The maximum value
 * stays the container's, as other programs rescale by it and samples may exceed white. */
#define NOTE "\n# rigpipe"
enum { NOTE_BYTES = 96 };

typedef struct pnm_reader {
    bool text, bitmap;
    int64_t width, height, channels, white;
    int64_t end;         /* of the samples; of text, the earliest that it can be */
    rp_stored_rows rows; /* of binary files */
} pnm_reader;

static bool is_space(int c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/* A comment reads as the line end that closes it. */
static int next_character(FILE *stream) {
    int c = getc_unlocked(stream);
    if (c == '#')
        while (c != '\n' && c != '\r' && c != EOF)
            c = getc_unlocked(stream);
    return c;
}

static int next_visible(FILE *stream) {
    int c = next_character(stream);
    while (is_space(c))
        c = next_character(stream);
    return c;
}

static int fail_at(FILE *stream, int c, const char *expected, rp_error *error) {
    if (c == EOF)
        return rp_fail_read(ferror(stream) ? errno : 0, error);
    return rp_fail(error, RP_ERROR_DATA, "damaged PNM: expected %s at byte %" PRId64, expected,
                   (int64_t)ftello(stream) - 1);
}

/* Also takes the one space that ends the number, after which a binary file's samples begin. */
static int read_number(FILE *stream, int64_t largest, int64_t *number, rp_error *error) {
    *number = 0;
    int c = next_visible(stream);
    if (!rp_is_digit(c))
        return fail_at(stream, c, "a number", error);
    for (; rp_is_digit(c); c = next_character(stream)) {
        *number = *number * 10 + (c - '0');
        if (*number > largest)
            return rp_fail(error, RP_ERROR_DATA,
                           "damaged PNM: the number at byte %" PRId64 " exceeds %" PRId64,
                           (int64_t)ftello(stream) - 1, largest);
    }
    return is_space(c) || c == EOF ? RP_OK : fail_at(stream, c, "a digit or a space", error);
}

static void unpack_bitmap(const uint8_t *restrict from, void *restrict to, size_t count) {
    uint16_t *samples = to;
    for (size_t i = 0; i < count; i++)
        samples[i] = from[i / 8] & 0x80 >> i % 8 ? BLACK : WHITE;
}

static void locate_samples(pnm_reader *pnm, int64_t offset) {
    size_t samples = pnm->width * pnm->channels;
    rp_stored_rows *rows = &pnm->rows;
    rows->offset = offset;
    if (pnm->text || pnm->white <= UINT8_MAX)
        rows->row_bytes = samples, rows->unpack = rp_unpack_u8;
    else
        rows->row_bytes = 2 * samples, rows->unpack = rp_unpack_u16be;
    if (pnm->bitmap && !pnm->text)
        rows->row_bytes = (samples + 7) / 8, rows->unpack = unpack_bitmap;
    rows->stride = rows->row_bytes;
    pnm->end = offset + (int64_t)rows->stride * pnm->height;
}

static int read_header(FILE *stream, pnm_reader *pnm, rp_error *error) {
    getc_unlocked(stream);
    int c = getc_unlocked(stream), kind = c - '0';
    if (kind < 1 || kind > 6)
        return fail_at(stream, c, "P1 to P6", error);
    *pnm = (pnm_reader){
        .text = kind <= 3, .bitmap = kind % 3 == 1, .channels = kind % 3 ? 1 : 3, .white = WHITE};
    RP_TRY(read_number(stream, UINT32_MAX, &pnm->width, error));
    RP_TRY(read_number(stream, UINT32_MAX, &pnm->height, error));
    if (!pnm->bitmap)
        RP_TRY(read_number(stream, UINT16_MAX, &pnm->white, error));
    if (pnm->white == 0)
        return rp_fail(error, RP_ERROR_DATA, "damaged PNM: its maximum value is 0");
    RP_TRY(rp_check_size(pnm->width, pnm->height, pnm->channels, error));
    locate_samples(pnm, ftello(stream));
    return RP_OK;
}

/* Where the image after this one starts; 0 if none does. */
static int64_t find_next(FILE *stream, const pnm_reader *pnm) {
    if (fseeko(stream, pnm->text ? pnm->rows.offset : pnm->end, SEEK_SET) != 0)
        return 0;
    int c = next_visible(stream);
    while (pnm->text && rp_is_digit(c))
        c = next_visible(stream);
    int64_t offset = ftello(stream) - 1;
    return c == 'P' && (rp_is_digit(c = getc_unlocked(stream)) || c == EOF) ? offset : 0;
}

static void list_images(rp_reader *reader, rp_contents *contents) {
    pnm_reader pnm;
    rp_error ignored; /* the page will fail by name when its turn comes */
    int64_t offset = 0;
    do
        rp_add_pages(contents, offset, 1, 0);
    while (fseeko(reader->stream, offset, SEEK_SET) == 0 &&
           read_header(reader->stream, &pnm, &ignored) == RP_OK &&
           (offset = find_next(reader->stream, &pnm)));
}

static void read_note(rp_reader *reader) {
    char note[NOTE_BYTES + 1] = "", *rest;
    if (pread(fileno(reader->stream), note, NOTE_BYTES, reader->place.offset + 2) < 0 ||
        strncmp(note, NOTE " ", strlen(NOTE " ")) != 0)
        return;
    char *words = note + strlen(NOTE);
    words[strcspn(words, "\r\n")] = '\0';
    rp_layout *layout = &reader->info.layout;
    for (char *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        double white;
        if (strncmp(word, "white=", 6) == 0 && rp_parse_number(word + 6, &white) && white >= 1e-12 &&
            white <= 1e30) {
            if (layout->white <= UINT8_MAX && white > UINT8_MAX) /* another program has cut the depth */
                continue;
            layout->white = white;
            layout->white_source = RP_WHITE_OF_SOURCE;
        } else if (strncmp(word, "bayer=", 6) == 0 && layout->channels == 1) {
            layout->bayer = RP_BAYER_RGGB + rp_choice_index("rggb|grbg|gbrg|bggr", word + 6);
        } else if (rp_choice_index("kind=picture|kind=srgb", word) >= 0) {
            layout->is_picture = true;
            layout->is_srgb = rp_choice_index("kind=srgb", word) == 0;
        } else if (strncmp(word, "rows=", 5) == 0) {
            rp_recall_row_order(layout, word + 5);
        }
    }
}

static int open_pnm(rp_reader *reader, const rp_camera_options *camera, rp_error *error) {
    (void)camera;
    pnm_reader *pnm = reader->state;
    RP_TRY(read_header(reader->stream, pnm, error));
    RP_TRY(rp_reader_describe(reader, pnm->width, pnm->height, pnm->channels, RP_U16,
                              pnm->white > UINT8_MAX ? 16 : 8, error));
    rp_set_source_white(&reader->info.layout, (double)pnm->white);
    read_note(reader);
    reader->info.packet = !pnm->text && pnm->rows.unpack == rp_unpack_u8 ? RP_PLAIN_BYTES : RP_PIXELS;
    reader->is_single = reader->page == 0 && pnm->end == reader->file.st_size;
    /* Text takes at least a byte a sample, so this also spares an allocation that it could never fill. */
    return pnm->end > reader->file.st_size ? rp_fail_read(0, error) : RP_OK;
}

static int seek_image(rp_reader *reader, rp_error *error) {
    RP_TRY(rp_move_to_place(reader, error));
    return open_pnm(reader, NULL, error);
}

static int read_text_sample(const rp_reader *reader, uint16_t *sample, rp_error *error) {
    const pnm_reader *pnm = reader->state;
    if (pnm->bitmap) { /* its digits need no spaces between them */
        int c = next_visible(reader->stream);
        *sample = c == '1' ? BLACK : WHITE;
        return c == '0' || c == '1' ? RP_OK : fail_at(reader->stream, c, "0 or 1", error);
    }
    int64_t number;
    RP_TRY(read_number(reader->stream, (1 << reader->info.stored_bits) - 1, &number, error));
    *sample = number;
    return RP_OK;
}

static int read_pnm(rp_reader *reader, const rp_image *into, rp_error *error) {
    const pnm_reader *pnm = reader->state;
    if (!pnm->text)
        return rp_read_stored_rows(fileno(reader->stream), &pnm->rows, into, error);
    if (fseeko(reader->stream, pnm->rows.offset, SEEK_SET) != 0)
        return rp_fail_read(errno, error);
    for (int y = 0; y < into->layout.height; y++) {
        uint16_t *row = rp_image_row(into, y);
        for (int i = 0; i < into->layout.width * into->layout.channels; i++)
            RP_TRY(read_text_sample(reader, &row[i], error));
    }
    reader->is_single = reader->page == 0 && next_visible(reader->stream) == EOF;
    return RP_OK;
}

static int check_pnm(const rp_layout *layout, rp_error *error) {
    return rp_check_mono_or_rgb("PNM", RP_U16, layout, error);
}

static int write_pnm(const rp_new_file *file, const rp_image *image, const rp_write_options *options,
                     rp_error *error) {
    (void)options;
    const rp_layout *layout = &image->layout;
    int top = layout->type == RP_U8 ? UINT8_MAX : UINT16_MAX;
    bool has_white =
        layout->white_source != RP_WHITE_OF_CONTAINER && !(top == UINT8_MAX && layout->white == top);
    rp_row_order rows = rp_lasting_row_order(layout);
    rp_text header = {0};
    rp_text_print(&header, "P%d%s", layout->channels == 1 ? 5 : 6,
                  has_white || layout->bayer || layout->is_picture || rows ? NOTE : "");
    if (has_white)
        rp_text_print(&header, " white=%.17g", layout->white);
    if (layout->bayer)
        rp_text_print(&header, " bayer=%s", rp_bayer_name(layout->bayer));
    if (layout->is_picture)
        rp_text_print(&header, " kind=%s", layout->is_srgb ? "srgb" : "picture");
    if (rows)
        rp_text_print(&header, " rows=%s", rp_row_order_name(rows));
    rp_text_print(&header, "\n%d %d\n%d\n", layout->width, layout->height, top);
    char *text = rp_text_finish(&header);
    int status =
        text ? rp_write_all(file->descriptor, file->path, text, strlen(text), error) : rp_fail_memory(error);
    free(text);
    RP_TRY(status);
    return rp_write_rows_big_endian(file, image, error);
}

static const rp_codec codec = {
    .state_size = sizeof(pnm_reader),
    .open = open_pnm,
    .read = read_pnm,
    .list = list_images,
    .seek = seek_image,
    .check = check_pnm,
    .write = write_pnm,
};

const rp_format rp_format_pnm = {"pnm", "pnm|pgm|ppm|pbm", true, &codec};
