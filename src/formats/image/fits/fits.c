/* Reads FITS images. */
#include "formats/image/codec.h"

#ifdef RP_HAVE_CFITSIO
#include "core/text.h"
#include "formats/image/fits/cards.h"
#include "formats/image/fits/extensions.h"
#include "formats/image/fits/shot.h"
#include "formats/image/fits/tiles.h"
#include "formats/image/fits/write.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static rp_tags read_tags(rp_reader *reader) {
    return rp_fits_read_tags(reader->state);
}

static void read_shot(const rp_reader *reader, rp_shot *shot) {
    rp_fits_read_shot(reader->state, shot);
}

/* BAYERPAT describes the upright picture, which is what we give. */
static rp_bayer find_pattern(const rp_fits_reader *fits, const rp_layout *layout) {
    char text[RP_FITS_TEXT_SIZE];
    rp_fits_inherit_text(fits, "BAYERPAT", text);
    int pattern = rp_choice_index("rggb|grbg|gbrg|bggr", text);
    if (pattern < 0 || layout->channels != 1)
        return RP_BAYER_NONE;
    /* In that list, bit 0 is the column of red and bit 1 its row. */
    bool odd_x = fmod(rp_fits_inherit_number(fits, "XBAYROFF", 0), 2) != 0;
    bool odd_y = fmod(rp_fits_inherit_number(fits, "YBAYROFF", 0), 2) != 0;
    return RP_BAYER_RGGB + (pattern ^ odd_x ^ odd_y << 1);
}

static int describe_hdu(rp_reader *reader, const rp_fits_hdu *hdu, rp_error *error) {
    rp_fits_reader *fits = reader->state;
    rp_fits_scale scale = rp_fits_read_scale(rp_fits_own_header(fits), hdu);
    double zero = scale.zero, own_bits = rp_fits_number(rp_fits_own_header(fits), RP_FITS_BITS, 0);
    bool is_whole = hdu->bits > 0 && scale.factor == 1, has_blanks = scale.has_blank;
    bool is_ours = is_whole && has_blanks && (own_bits == 8 || own_bits == 16);
    bool is_unsigned =
        is_ours || (is_whole && ((hdu->bits == 8 && zero == 0) || (hdu->bits == 16 && zero == 32768)));
    RP_TRY(rp_reader_describe(reader, hdu->width, hdu->height, hdu->channels, is_unsigned ? RP_U16 : RP_F32,
                              is_ours ? (int)own_bits : abs(hdu->bits), error));
    rp_layout *layout = &reader->info.layout;
    if (is_unsigned && has_blanks) {
        layout->type = RP_F32;
        layout->has_holes = true;
    } else if (is_whole && !is_unsigned && zero == (hdu->bits == 8 ? -128 : 0)) {
        rp_set_signed_white(layout, hdu->bits);
    }
    return RP_OK;
}

/* Another program may have copied our card to samples of another type, and so perhaps of another scale. */
static double find_own_white(const rp_fits_reader *fits) {
    double white = rp_fits_number(rp_fits_own_header(fits), RP_FITS_WHITE, 0);
    char note[RP_FITS_TEXT_SIZE];
    rp_fits_comment(rp_fits_own_header(fits), RP_FITS_WHITE, note);
    size_t length = strlen(RP_FITS_WHITE_NOTE);
    bool is_copied =
        strncmp(note, RP_FITS_WHITE_NOTE, length) == 0 && strtol(note + length, NULL, 10) != fits->hdu.bits;
    return !is_copied && white >= 1e-12 && white <= 1e30 ? white : 0;
}

/* Other programs' cards count only for integers, as they outlast a scaling to 0..1, and only within the
 * type's range, as SATURATE may be in electrons. DATAMAX is mostly the brightest sample, unless it is a
 * depth's top. */
static double find_white(const rp_fits_reader *fits, const rp_layout *layout) {
    double own = find_own_white(fits);
    if (own > 0)
        return own;
    if (fits->hdu.bits < 0)
        return 0;
    double top = fits->hdu.bits <= 16 ? layout->white : UINT32_MAX;
    double saturation = rp_fits_inherit_number(fits, "SATURATE", 0);
    if (saturation > 1 && saturation <= top)
        return saturation;
    double most = rp_fits_number(rp_fits_own_header(fits), "DATAMAX", 0);
    return most <= top && (most == 1023 || most == 4095 || most == 16383 || most == 65535) ? most : 0;
}

static void describe_meaning(const rp_fits_reader *fits, rp_layout *layout) {
    double white = find_white(fits, layout);
    if (white > 0) {
        layout->white = white;
        layout->white_source = RP_WHITE_OF_SOURCE;
    }
    layout->bayer = find_pattern(fits, layout);
    char text[RP_FITS_TEXT_SIZE];
    rp_fits_text(rp_fits_own_header(fits), RP_FITS_KIND, text);
    layout->is_srgb = strcasecmp(text, "SRGB") == 0;
    layout->is_picture = layout->is_srgb || strcasecmp(text, "PICTURE") == 0;
    layout->bottom_up = !rp_fits_inherit_text(fits, "ROWORDER", text);
    layout->is_turned = strcasecmp(text, "BOTTOM-UP") == 0;
    rp_fits_text(rp_fits_own_header(fits), RP_FITS_ROWS, text);
    layout->was_turned = !layout->bottom_up && strcasecmp(text, "TURNED") == 0;
    double shift = rp_fits_number(rp_fits_own_header(fits), RP_FITS_SHIFT, 0);
    layout->file_shift = rp_is_float_source(layout) && shift >= 1 && shift <= 15 ? (int)shift : 0;
}

/* RP_END if no HDU starts there. */
static int go_to_hdu(rp_reader *reader, int64_t offset, rp_error *error) {
    rp_fits_reader *fits = reader->state;
    return rp_fits_read_hdu(reader, offset, offset ? &fits->extension : &fits->primary, &fits->hdu, error);
}

static int describe_page(rp_reader *reader, rp_error *error) {
    rp_fits_reader *fits = reader->state;
    RP_TRY(describe_hdu(reader, &fits->hdu, error));
    if (reader->place.index >= rp_fits_frames_present(reader, &fits->hdu))
        return rp_fail_read(0, error);
    describe_meaning(fits, &reader->info.layout);
    rp_tile_table table;
    return fits->hdu.is_compressed ? rp_read_tile_table(&fits->extension, &fits->hdu, &table, error) : RP_OK;
}

static int seek_frame(rp_reader *reader, rp_error *error) {
    const rp_fits_reader *fits = reader->state;
    int status = go_to_hdu(reader, reader->place.offset, error);
    if (status == RP_END || (status == RP_OK && !fits->hdu.is_image)) /* the file has changed */
        return rp_fail_read(0, error);
    return status == RP_OK ? describe_page(reader, error) : status;
}

/* Says why no frame was listed. */
static int fail_first_image(rp_reader *reader, rp_error *error) {
    const rp_fits_reader *fits = reader->state;
    int status = RP_OK;
    while (status == RP_OK && (!fits->hdu.is_image || rp_fits_is_auxiliary(fits->hdu.name)))
        status = go_to_hdu(reader, fits->hdu.end, error);
    if (status == RP_OK)
        status = describe_page(reader, error);
    if (status == RP_END && fits->hdu.end == reader->file.st_size)
        return rp_fail(error, RP_ERROR_UNSUPPORTED,
                       "this FITS file holds no image, only tables, spectra or headers");
    return status == RP_OK || status == RP_END ? rp_fail_read(0, error) : status;
}

static int open_fits(rp_reader *reader, const rp_camera_options *camera, rp_error *error) {
    (void)camera;
    const rp_fits_reader *fits = reader->state;
    RP_TRY(go_to_hdu(reader, 0, error));
    if (fits->hdu.is_image && fits->hdu.end >= reader->file.st_size)
        return describe_page(reader, error);
    const rp_contents *contents = rp_reader_contents(reader);
    if (!contents)
        return rp_fail_memory(error);
    reader->place = rp_find_page(contents, contents->page_count ? 0 : RP_LOST);
    return reader->place.offset == RP_LOST ? fail_first_image(reader, error) : seek_frame(reader, error);
}

static int read_stored_plane(const rp_reader *reader, int64_t number, const rp_fits_plane *plane,
                             rp_error *error) {
    const rp_fits_hdu *hdu = &((const rp_fits_reader *)reader->state)->hdu;
    rp_number_type type = rp_fits_number_type(hdu->bits);
    int64_t line = hdu->width * (int64_t)type.bytes, start = hdu->data + number * hdu->height * line;
    int height = (int)hdu->height, step = rp_rows_per_block(line, height);
    uint8_t *block = malloc(step * line);
    int status = block ? RP_OK : rp_fail_memory(error);
    for (int y = 0; y < height && status == RP_OK; y += step) {
        int rows = height - y < step ? height - y : step;
        status = rp_read_exactly(fileno(reader->stream), start + y * line, block, rows * line, error);
        for (int i = 0; i < rows && status == RP_OK; i++)
            rp_fits_put_stored(plane, 0, y + i, block + i * line, type, hdu->width);
    }
    free(block);
    return status;
}

static int read_fits(rp_reader *reader, const rp_image *into, rp_error *error) {
    const rp_fits_reader *fits = reader->state;
    const rp_fits_hdu *hdu = &fits->hdu;
    rp_tile_table table;
    if (hdu->is_compressed)
        RP_TRY(rp_read_tile_table(&fits->extension, hdu, &table, error));
    rp_fits_plane plane = {into, 0, reader->info.layout.is_turned,
                           rp_fits_read_scale(rp_fits_own_header(fits), hdu)};
    for (; plane.channel < hdu->channels; plane.channel++) {
        int64_t number = reader->place.index * hdu->channels + plane.channel;
        RP_TRY(hdu->is_compressed
                   ? rp_fits_read_tiles(fileno(reader->stream), &table, hdu->bits, number, &plane, error)
                   : read_stored_plane(reader, number, &plane, error));
    }
    return RP_OK;
}

static void close_fits(rp_reader *reader) {
    rp_fits_reader *fits = reader->state;
    rp_fits_header_free(&fits->primary);
    rp_fits_header_free(&fits->extension);
}

static const rp_codec codec = {
    .state_size = sizeof(rp_fits_reader),
    .open = open_fits,
    .read = read_fits,
    .read_tags = read_tags,
    .read_shot = read_shot,
    .hash_position = rp_fits_hash_position,
    .close = close_fits,
    .list = rp_fits_list_frames,
    .has_parts = true,
    .seek = seek_frame,
    .write = rp_fits_write,
    .carries_tags = true,
};

#else

static const rp_codec codec = {.lacks =
                                   "this build has no FITS support; install libcfitsio-dev and build again"};

#endif

const rp_format rp_format_fits = {"fits", "fits|fit|fts", true, &codec};
