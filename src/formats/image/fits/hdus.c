#include "formats/image/fits/hdus.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_AXES = 99 };

bool rp_fits_inherit_text(const rp_fits_reader *fits, const char *key, char text[RP_FITS_TEXT_SIZE]) {
    return rp_fits_text(rp_fits_own_header(fits), key, text) || rp_fits_text(&fits->primary, key, text);
}

double rp_fits_inherit_number(const rp_fits_reader *fits, const char *key, double otherwise) {
    double value = rp_fits_number(rp_fits_own_header(fits), key, NAN);
    return isnan(value) ? rp_fits_number(&fits->primary, key, otherwise) : value;
}

static bool is_true(const rp_fits_header *header, const char *key) {
    char text[RP_FITS_TEXT_SIZE];
    return rp_fits_text(header, key, text) && *text == 'T';
}

static int fail_card(const char *key, rp_error *error) {
    return rp_fail(error, RP_ERROR_DATA, "damaged FITS: its %s is missing or impossible", key);
}

typedef struct array {
    int bits, rank;
    int64_t sides[MOST_AXES];
} array;

static int read_array(const rp_fits_header *header, const char *depth, const char *axes, array *found,
                      rp_error *error) {
    int64_t bits = rp_fits_integer(header, depth, 0), rank = rp_fits_integer(header, axes, -1);
    if (bits != 8 && bits != 16 && bits != 32 && bits != 64 && bits != -32 && bits != -64)
        return fail_card(depth, error);
    if (rank < 0 || rank > MOST_AXES)
        return fail_card(axes, error);
    found->bits = (int)bits;
    found->rank = (int)rank;
    double size = 1;
    for (int i = 0; i < rank; i++) {
        rp_fits_key key = rp_fits_nth(axes, i + 1);
        found->sides[i] = rp_fits_integer(header, key.text, -1);
        size *= fmax(1, (double)found->sides[i]);
        if (found->sides[i] < 0 || size > 0x1p56)
            return fail_card(key.text, error);
    }
    return RP_OK;
}

static int64_t product(const array *stored, int first_axis) {
    int64_t count = 1;
    for (int i = first_axis; i < stored->rank; i++)
        count *= stored->sides[i];
    return count;
}

/* Astronomy's programs write colour as three planes, and mostly do not say so. A cube of three frames is far
 * rarer, and its writers give the third axis coordinates or count its frames. */
static bool has_channels(const rp_fits_header *header, const array *image) {
    static const char *const signs_of_frames[] = {"CUNIT3", "NFRAMES", "NUMKIN",
                                                  "NREADS", "NGROUPS", "NINTS"};
    char text[RP_FITS_TEXT_SIZE];
    if (image->rank < 3)
        return false;
    if (rp_fits_text(header, "CTYPE3", text))
        return rp_choice_index(RP_FITS_RGB "|" RP_FITS_BANDS, text) >= 0;
    if (image->rank != 3 || image->sides[2] != 3 || rp_fits_number(header, "CDELT3", 1) != 1 ||
        rp_fits_number(header, "CD3_3", 1) != 1 || fabs(rp_fits_number(header, "CRVAL3", 0)) > 1)
        return false;
    for (int i = 0; i < RP_COUNT(signs_of_frames); i++)
        if (rp_fits_text(header, signs_of_frames[i], text) &&
            rp_fits_number(header, signs_of_frames[i], 0) != 1)
            return false;
    return true;
}

static void describe_image(const rp_fits_header *header, const array *image, rp_fits_hdu *hdu) {
    hdu->is_image = image->rank >= 2 && product(image, 0) > 0;
    if (!hdu->is_image)
        return;
    bool is_colour = has_channels(header, image);
    hdu->bits = image->bits;
    hdu->width = image->sides[0];
    hdu->height = image->sides[1];
    hdu->channels = is_colour ? image->sides[2] : 1;
    hdu->frames = product(image, 2 + is_colour);
    rp_fits_text(header, "EXTNAME", hdu->name);
    if (rp_choice_index("COMPRESSED_IMAGE|PRIMARY", hdu->name) >=
        0) /* what writers call one without a name */
        *hdu->name = '\0';
}

static bool starts_extension(const rp_reader *reader, int64_t offset) {
    char start[8];
    ssize_t size = pread(fileno(reader->stream), start, sizeof start, offset);
    return size > 0 && memcmp(start, "XTENSION", size) == 0;
}

int rp_fits_read_hdu(const rp_reader *reader, int64_t offset, rp_fits_header *header, rp_fits_hdu *hdu,
                     rp_error *error) {
    if (offset && !starts_extension(reader, offset))
        return RP_END;
    RP_TRY(rp_fits_read_header(fileno(reader->stream), offset, header, error));
    array stored = {0};
    RP_TRY(read_array(header, "BITPIX", "NAXIS", &stored, error));
    bool has_groups = !offset && is_true(header, "GROUPS") && stored.rank && !stored.sides[0];
    int64_t heap = offset || has_groups ? rp_fits_integer(header, "PCOUNT", 0) : 0;
    int64_t groups = offset || has_groups ? rp_fits_integer(header, "GCOUNT", 1) : 1;
    int64_t values = stored.rank ? product(&stored, has_groups) : 0;
    if (heap < 0 || groups < 1 || ((double)heap + (double)values) * (double)groups > 0x1p57)
        return fail_card("PCOUNT or GCOUNT", error);
    int64_t records = rp_divide_up((heap + values) * groups * (abs(stored.bits) / 8), RP_FITS_RECORD);
    *hdu = (rp_fits_hdu){offset, header->end, .end = header->end + records * RP_FITS_RECORD};

    char kind[RP_FITS_TEXT_SIZE];
    rp_fits_text(header, "XTENSION", kind);
    hdu->is_compressed = offset && strcmp(kind, "BINTABLE") == 0 && is_true(header, "ZIMAGE");
    if (hdu->is_compressed)
        RP_TRY(read_array(header, "ZBITPIX", "ZNAXIS", &stored, error));
    if (!offset || hdu->is_compressed || rp_choice_index("IMAGE|IUEIMAGE", kind) >= 0)
        describe_image(header, &stored, hdu);
    return RP_OK;
}

int64_t rp_fits_frames_present(const rp_reader *reader, const rp_fits_hdu *hdu) {
    if (hdu->end <= reader->file.st_size)
        return hdu->frames;
    int64_t room = reader->file.st_size / RP_FITS_RECORD * RP_FITS_RECORD - hdu->data;
    int64_t whole = room / (abs(hdu->bits) / 8) / hdu->width / hdu->height / hdu->channels;
    return hdu->is_compressed || whole < 0 ? 0 : whole < hdu->frames ? whole : hdu->frames;
}
