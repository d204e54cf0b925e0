/* Reads FITS images through CFITSIO. */
#include "formats/image/codec.h"

#ifdef RP_HAVE_CFITSIO
#include "core/text.h"
#include "formats/image/fits/hdus.h"
#include "formats/image/fits/lock.h"
#include "formats/image/fits/shot.h"
#include "formats/image/fits/write.h"
#include "formats/image/number_types.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static int fail(int status, rp_error *error) {
    if (status == END_OF_FILE || status == READ_ERROR || status == NO_END)
        return rp_fail_read(0, error);
    if (status == MEMORY_ALLOCATION)
        return rp_fail_memory(error);
    char text[FLEN_STATUS];
    fits_get_errstatus(status, text);
    if (status == FILE_NOT_OPENED)
        return rp_fail(error, RP_ERROR_IO, "CFITSIO %s; it needs /proc and a free descriptor", text);
    return rp_fail(error, RP_ERROR_DATA, "damaged FITS: %s", text);
}

static rp_tags read_tags(rp_reader *reader) {
    rp_fits_enter();
    rp_tags tags = rp_fits_read_tags(reader->state);
    rp_fits_leave(RP_OK);
    return tags;
}

static void read_shot(const rp_reader *reader, rp_shot *shot) {
    rp_fits_enter();
    rp_fits_read_shot(reader->state, shot);
    rp_fits_leave(RP_OK);
}

static int64_t count_frames(rp_reader *reader) {
    rp_fits_reader *fits = reader->state;
    rp_fits_enter();
    if (!fits->count)
        fits->count = rp_fits_walk(reader, -1);
    fits_movabs_hdu(fits->file, fits->hdu.number, NULL, &(int){0});
    rp_fits_leave(RP_OK);
    return fits->count;
}

/* BAYERPAT describes the upright picture, which is what we give. */
static rp_bayer find_pattern(const rp_fits_reader *fits, const rp_layout *layout) {
    char text[FLEN_VALUE];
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
    double zero = rp_fits_number_card(fits->file, "BZERO", 0),
           own_bits = rp_fits_number_card(fits->file, RP_FITS_BITS, 0);
    bool is_whole = hdu->bits > 0 && rp_fits_number_card(fits->file, "BSCALE", 1) == 1;
    bool has_blanks = !isnan(rp_fits_number_card(fits->file, "BLANK", NAN));
    bool is_ours = is_whole && has_blanks && (own_bits == 8 || own_bits == 16);
    bool is_unsigned =
        is_ours ||
        (is_whole && ((hdu->bits == BYTE_IMG && zero == 0) || (hdu->bits == SHORT_IMG && zero == 32768)));
    RP_TRY(rp_reader_describe(reader, hdu->width, hdu->height, hdu->channels, is_unsigned ? RP_U16 : RP_F32,
                              is_ours ? (int)own_bits : abs(hdu->bits), error));
    rp_layout *layout = &reader->info.layout;
    if (is_unsigned && has_blanks) {
        layout->type = RP_F32;
        layout->has_holes = true;
    } else if (is_whole && !is_unsigned && zero == (hdu->bits == BYTE_IMG ? -128 : 0)) {
        rp_set_signed_white(layout, hdu->bits);
    }
    return RP_OK;
}

/* Another program may have copied our card to samples of another type, and so perhaps of another scale. */
static double find_own_white(const rp_fits_reader *fits) {
    double white;
    char note[FLEN_COMMENT];
    if (fits_read_key(fits->file, TDOUBLE, RP_FITS_WHITE, &white, note, &(int){0}) != 0)
        return 0;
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
    double top = fits->hdu.bits <= SHORT_IMG ? layout->white : UINT32_MAX;
    double saturation = rp_fits_inherit_number(fits, "SATURATE", 0);
    if (saturation > 1 && saturation <= top)
        return saturation;
    double most = rp_fits_number_card(fits->file, "DATAMAX", 0);
    return most <= top && (most == 1023 || most == 4095 || most == 16383 || most == 65535) ? most : 0;
}

static void describe_meaning(const rp_fits_reader *fits, rp_layout *layout) {
    double white = find_white(fits, layout);
    if (white > 0) {
        layout->white = white;
        layout->white_source = RP_WHITE_OF_SOURCE;
    }
    layout->bayer = find_pattern(fits, layout);
    char text[FLEN_VALUE];
    rp_fits_text_card(fits->file, RP_FITS_KIND, text);
    layout->is_srgb = strcasecmp(text, "SRGB") == 0;
    layout->is_picture = layout->is_srgb || strcasecmp(text, "PICTURE") == 0;
    layout->bottom_up = !rp_fits_inherit_text(fits, "ROWORDER", text);
    layout->is_turned = strcasecmp(text, "BOTTOM-UP") == 0;
}

static int describe_page(rp_reader *reader, int64_t page, rp_error *error) {
    rp_fits_reader *fits = reader->state;
    if (rp_fits_walk(reader, page) >= 0)
        return rp_fail_read(0, error);
    RP_TRY(describe_hdu(reader, &fits->hdu, error));
    describe_meaning(fits, &reader->info.layout);
    return RP_OK;
}

static int seek_frame(rp_reader *reader, int64_t page, rp_error *error) {
    rp_fits_enter();
    return rp_fits_leave(describe_page(reader, page, error));
}

static int open_first_image(rp_reader *reader, rp_error *error) {
    rp_fits_reader *fits = reader->state;
    /* CFITSIO reads meanings into a name (~, spaces, URLs, a .gz beside it), so it never sees the user's. */
    char name[32];
    snprintf(name, sizeof name, "/proc/self/fd/%d", fileno(reader->stream));
    int status = 0;
    if (fits_open_diskfile(&fits->file, name, READONLY, &status))
        return fail(status, error);
    status = rp_fits_find_hdu(reader, 1, &fits->first);
    if (status == RP_FITS_COMPRESSED)
        return rp_refuse_foreign(&rp_compressed_fits, error);
    if (status == END_OF_FILE && rp_fits_end_of_hdu(fits->file) == reader->file.st_size)
        return rp_fail(error, RP_ERROR_UNSUPPORTED,
                       "this FITS file holds no image, only tables, spectra or headers");
    if (status)
        return fail(status, error);
    RP_TRY(describe_hdu(reader, &fits->first, error));
    return describe_page(reader, 0, error);
}

static int open_fits(rp_reader *reader, const rp_camera_options *camera, rp_error *error) {
    (void)camera;
    rp_fits_enter();
    return rp_fits_leave(open_first_image(reader, error));
}

/* `block` has room for `step` rows of one channel. */
static int read_planes(const rp_fits_reader *fits, bool upside_down, const rp_image *into, char *block,
                       int step) {
    const rp_layout *layout = &into->layout;
    size_t line = (size_t)layout->width * RP_TYPE_SIZE(layout->type),
           pixel = (size_t)layout->channels * RP_TYPE_SIZE(layout->type);
    int status = 0;
    /* Asked for invalid samples among plain floats, CFITSIO would also take away infinities. */
    bool marks_blanks = layout->type == RP_F32 && fits->hdu.bits > 0;
    LONGLONG next = fits->plane * layout->channels * layout->height * layout->width + 1;
    for (int channel = 0; channel < layout->channels; channel++) {
        for (int y = 0; y < layout->height; y += step) {
            int rows = layout->height - y < step ? layout->height - y : step;
            LONGLONG count = (LONGLONG)rows * layout->width;
            if (fits_read_img(fits->file, layout->type == RP_F32 ? TFLOAT : TUSHORT, next, count,
                              marks_blanks ? &(float){NAN} : NULL, block, &(int){0}, &status))
                return status;
            next += count;
            for (int i = 0; i < rows; i++) {
                char *row = rp_image_row(into, upside_down ? layout->height - 1 - y - i : y + i);
                rp_copy_spaced(block + i * line, RP_TYPE_SIZE(layout->type),
                               row + (size_t)channel * RP_TYPE_SIZE(layout->type), pixel, layout->width,
                               layout->type);
            }
        }
    }
    return 0;
}

static int read_fits(rp_reader *reader, const rp_image *into, rp_error *error) {
    size_t line = (size_t)into->layout.width * RP_TYPE_SIZE(into->layout.type);
    int step = rp_rows_per_block(line, into->layout.height);
    char *block = malloc(step * line);
    if (!block)
        return rp_fail_memory(error);
    rp_fits_enter();
    int status = rp_fits_leave(read_planes(reader->state, reader->info.layout.is_turned, into, block, step));
    free(block);
    return status ? fail(status, error) : RP_OK;
}

static void close_fits(rp_reader *reader) {
    rp_fits_reader *fits = reader->state;
    rp_fits_enter();
    if (fits->file)
        fits_close_file(fits->file, &(int){0});
    rp_fits_leave(RP_OK);
}

static const rp_codec codec = {
    .state_size = sizeof(rp_fits_reader),
    .open = open_fits,
    .read = read_fits,
    .read_tags = read_tags,
    .read_shot = read_shot,
    .close = close_fits,
    .page_count = count_frames,
    .seek = seek_frame,
    .write = rp_fits_write,
    .carries_tags = true,
};

#else

static const rp_codec codec = {.lacks =
                                   "this build has no FITS support; install libcfitsio-dev and build again"};

#endif

const rp_format rp_format_fits = {"fits", "fits|fit|fts", true, &codec};
