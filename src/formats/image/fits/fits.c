/* Reads FITS images through CFITSIO. */
#include "formats/image/codec.h"

#ifdef RP_HAVE_CFITSIO
#include "core/text.h"
#include "formats/image/fits/hdus.h"
#include "formats/image/fits/lock.h"
#include "formats/image/fits/write.h"

#include <math.h>
#include <stdlib.h>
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

static double number_card(fitsfile *file, const char *key, double otherwise) {
    double value;
    return fits_read_key(file, TDOUBLE, key, &value, NULL, &(int){0}) == 0 ? value : otherwise;
}

/* A card about the camera may stand in the primary header alone. */
static void inherit_text(const rp_fits_reader *fits, const char *key, char text[FLEN_VALUE]) {
    if (rp_fits_text_card(fits->file, key, text) || fits->hdu.number == 1)
        return;
    fits_movabs_hdu(fits->file, 1, NULL, &(int){0});
    rp_fits_text_card(fits->file, key, text);
    fits_movabs_hdu(fits->file, fits->hdu.number, NULL, &(int){0});
}

static double positive_card(fitsfile *file, const char *key) {
    double value = number_card(file, key, 0);
    return isfinite(value) && value > 0 ? value : 0;
}

static void fill_missing_tags(fitsfile *file, rp_tags *tags) {
    if (tags->exposure == 0)
        tags->exposure = positive_card(file, "EXPTIME");
    if (tags->exposure == 0)
        tags->exposure = positive_card(file, "EXPOSURE");
    if (tags->iso == 0)
        tags->iso = positive_card(file, "ISOSPEED");
    if (tags->iso == 0)
        tags->iso = positive_card(file, "ISO");
}

static rp_tags read_tags(rp_reader *reader) {
    const rp_fits_reader *fits = reader->state;
    rp_tags tags = {0};
    rp_fits_enter();
    fill_missing_tags(fits->file, &tags);
    if (fits->hdu.number != 1) {
        fits_movabs_hdu(fits->file, 1, NULL, &(int){0});
        fill_missing_tags(fits->file, &tags);
        fits_movabs_hdu(fits->file, fits->hdu.number, NULL, &(int){0});
    }
    rp_fits_leave(RP_OK);
    return tags;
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
    inherit_text(fits, "BAYERPAT", text);
    int pattern = rp_choice_index("rggb|grbg|gbrg|bggr", text);
    if (pattern < 0 || layout->channels != 1)
        return RP_BAYER_NONE;
    /* In that list, bit 0 is the column of red and bit 1 its row. */
    bool odd_x = fmod(number_card(fits->file, "XBAYROFF", 0), 2) != 0;
    bool odd_y = fmod(number_card(fits->file, "YBAYROFF", 0), 2) != 0;
    return RP_BAYER_RGGB + (pattern ^ odd_x ^ odd_y << 1);
}

static int describe_hdu(rp_reader *reader, const rp_fits_hdu *hdu, rp_error *error) {
    rp_fits_reader *fits = reader->state;
    double zero = number_card(fits->file, "BZERO", 0);
    bool has_blanks = !isnan(number_card(fits->file, "BLANK", NAN));
    bool is_unsigned = (hdu->bits == BYTE_IMG && zero == 0) || (hdu->bits == SHORT_IMG && zero == 32768);
    bool is_plain = is_unsigned && number_card(fits->file, "BSCALE", 1) == 1 && !has_blanks;
    return rp_reader_describe(reader, hdu->width, hdu->height, hdu->channels, is_plain ? RP_U16 : RP_F32,
                              abs(hdu->bits), error);
}

static int describe_page(rp_reader *reader, int64_t page, rp_error *error) {
    rp_fits_reader *fits = reader->state;
    if (rp_fits_walk(reader, page) >= 0)
        return rp_fail_read(0, error);
    RP_TRY(describe_hdu(reader, &fits->hdu, error));
    reader->info.layout.bayer = find_pattern(fits, &reader->info.layout);
    inherit_text(fits, "ROWORDER", fits->row_order);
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
static int read_planes(const rp_fits_reader *fits, const rp_image *into, char *block, int step) {
    const rp_layout *layout = &into->layout;
    size_t line = (size_t)layout->width * RP_TYPE_SIZE(layout->type),
           pixel = (size_t)layout->channels * RP_TYPE_SIZE(layout->type);
    bool upside_down = strcasecmp(fits->row_order, "BOTTOM-UP") == 0;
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
    int status = rp_fits_leave(read_planes(reader->state, into, block, step));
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
