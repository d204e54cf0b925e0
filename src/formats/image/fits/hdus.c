#include "formats/image/codec.h"

#ifdef RP_HAVE_CFITSIO
#include "core/text.h"
#include "formats/image/fits/hdus.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool rp_fits_text_card(fitsfile *file, const char *key, char text[FLEN_VALUE]) {
    if (fits_read_key(file, TSTRING, key, text, NULL, &(int){0}) != 0)
        *text = '\0';
    return *text;
}

double rp_fits_number_card(fitsfile *file, const char *key, double otherwise) {
    double value;
    return fits_read_key(file, TDOUBLE, key, &value, NULL, &(int){0}) == 0 && isfinite(value) ? value
                                                                                              : otherwise;
}

bool rp_fits_inherit_text(const rp_fits_reader *fits, const char *key, char text[FLEN_VALUE]) {
    if (rp_fits_text_card(fits->file, key, text) || fits->hdu.number == 1)
        return *text;
    fits_movabs_hdu(fits->file, 1, NULL, &(int){0});
    rp_fits_text_card(fits->file, key, text);
    fits_movabs_hdu(fits->file, fits->hdu.number, NULL, &(int){0});
    return *text;
}

double rp_fits_inherit_number(const rp_fits_reader *fits, const char *key, double otherwise) {
    double value = rp_fits_number_card(fits->file, key, NAN);
    if (isnan(value) && fits->hdu.number != 1) {
        fits_movabs_hdu(fits->file, 1, NULL, &(int){0});
        value = rp_fits_number_card(fits->file, key, NAN);
        fits_movabs_hdu(fits->file, fits->hdu.number, NULL, &(int){0});
    }
    return isnan(value) ? otherwise : value;
}

enum { CARD_BYTES = 80 };

static bool is_card_at(const rp_reader *reader, int64_t offset, const char *start, char card[CARD_BYTES]) {
    rp_error ignored;
    *card = '\0';
    return rp_read_exactly(fileno(reader->stream), offset, card, CARD_BYTES, &ignored) == RP_OK &&
           strncmp(card, start, strlen(start)) == 0;
}

/* CFITSIO crashes or hangs on damage in a compressed image, even in its header, so it never goes there. */
static bool is_compressed_at(const rp_reader *reader, int64_t offset) {
    char card[CARD_BYTES];
    if (is_card_at(reader, offset, "XTENSION= 'IMAGE", card))
        return false;
    while (*card && strncmp(card, "END     ", 8) != 0)
        if (is_card_at(reader, offset += CARD_BYTES, "ZIMAGE", card))
            return true;
    return false;
}

int rp_fits_find_hdu(const rp_reader *reader, int number, rp_fits_hdu *hdu) {
    fitsfile *file = ((const rp_fits_reader *)reader->state)->file;
    enum { MOST_AXES = 99 };
    for (int status = 0;; number++) {
        int kind, axes = 0;
        LONGLONG sides[MOST_AXES];
        *hdu = (rp_fits_hdu){.number = number, .channels = 1, .planes = 1};
        if (number == fits_get_hdu_num(file, &(int){0}) + 1 &&
            is_compressed_at(reader, rp_fits_end_of_hdu(file)))
            return RP_FITS_COMPRESSED;
        if (fits_movabs_hdu(file, number, &kind, &status) == 0 && kind == IMAGE_HDU)
            fits_get_img_paramll(file, MOST_AXES, &hdu->bits, &axes, sides, &status);
        if (status)
            return status;
        if (axes < 2 || axes > MOST_AXES)
            continue;
        char third[FLEN_VALUE];
        bool has_channels = axes > 2 && rp_fits_text_card(file, "CTYPE3", third) &&
                            rp_choice_index(RP_FITS_RGB "|" RP_FITS_BANDS, third) >= 0;
        hdu->width = sides[0];
        hdu->height = sides[1];
        hdu->channels = has_channels ? sides[2] : 1;
        for (int axis = 2 + has_channels; axis < axes; axis++)
            if (__builtin_mul_overflow(hdu->planes, sides[axis], &hdu->planes))
                return BAD_NAXES;
        rp_fits_text_card(file, "EXTNAME", hdu->name);
        if (hdu->width > 0 && hdu->height > 0 && hdu->channels > 0 && hdu->planes > 0)
            return 0;
    }
}

int64_t rp_fits_end_of_hdu(fitsfile *file) {
    LONGLONG end = 0;
    fits_get_hduaddrll(file, NULL, NULL, &end, &(int){0});
    return end;
}

/* Of a cube that was cut short, the planes that are whole. */
static int64_t planes_present(const rp_reader *reader, const rp_fits_hdu *hdu) {
    fitsfile *file = ((const rp_fits_reader *)reader->state)->file;
    LONGLONG start = 0;
    fits_get_hduaddrll(file, NULL, &start, NULL, &(int){0});
    int64_t room = reader->file.st_size / RP_FITS_RECORD * RP_FITS_RECORD - start;
    int64_t whole = room < 0 ? 0 : room / (abs(hdu->bits) / 8) / hdu->width / hdu->height / hdu->channels;
    return whole < hdu->planes ? whole : hdu->planes;
}

/* Later images are further frames if they are like the first. Others are its errors, masks or previews. */
static bool is_further_frame(const rp_fits_hdu *first, const rp_fits_hdu *hdu) {
    return hdu->width == first->width && hdu->height == first->height && hdu->bits == first->bits &&
           hdu->channels == first->channels && strcasecmp(hdu->name, first->name) == 0;
}

int64_t rp_fits_walk(rp_reader *reader, int64_t page) {
    rp_fits_reader *fits = reader->state;
    rp_fits_hdu hdu;
    int64_t count = 0;
    int status;
    for (int number = fits->first.number; (status = rp_fits_find_hdu(reader, number, &hdu)) == 0;
         number = hdu.number + 1) {
        if (!is_further_frame(&fits->first, &hdu))
            continue;
        int64_t present = planes_present(reader, &hdu);
        if (page >= count && page - count < present) {
            fits->hdu = hdu;
            fits->plane = page - count;
            return -1;
        }
        count += present;
        if (present < hdu.planes)
            return count + 1;
    }
    fits_movabs_hdu(fits->file, hdu.number - 1, NULL, &(int){0});
    char card[CARD_BYTES];
    return count + (status != RP_FITS_COMPRESSED &&
                    is_card_at(reader, rp_fits_end_of_hdu(fits->file), "XTENSION", card));
}

#endif
