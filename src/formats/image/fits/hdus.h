/* What a FITS file's HDU (header and data unit) holds. */
#ifndef RP_FORMATS_IMAGE_FITS_HDUS_H
#define RP_FORMATS_IMAGE_FITS_HDUS_H

#include "formats/image/codec.h"
#include "formats/image/fits/header.h"

/* A cube's third axis holds channels, not frames, if CTYPE3 has one of these values. */
#define RP_FITS_RGB "RGB"
#define RP_FITS_BANDS "CHANNEL"

/* Our own cards. */
#define RP_FITS_WHITE "RPWHITE"
#define RP_FITS_WHITE_NOTE "white level at BITPIX " /* its comment, which ends in that number */
#define RP_FITS_KIND "RPKIND"                       /* PICTURE or SRGB; without it the samples are counts */
#define RP_FITS_SHIFT "RPSHIFT"                     /* the --shift with which floats were made */
#define RP_FITS_ROWS "RPROWS" /* TURNED, if rows that were BOTTOM-UP have been turned upright */
#define RP_FITS_BITS "RPBITS" /* of unsigned samples that are stored otherwise, to make room for BLANK */

typedef struct rp_fits_hdu {
    int64_t offset, data, end; /* in the file; the end is after the padding */
    bool is_image;
    /* The rest is an image's. */
    bool is_compressed; /* in tiles, which a table holds */
    int bits;           /* BITPIX */
    int64_t width, height, channels, frames;
    char name[RP_FITS_TEXT_SIZE];
} rp_fits_hdu;

typedef struct rp_fits_reader {
    rp_fits_header primary;
    rp_fits_header extension; /* the current page's, unless that is the primary one */
    rp_fits_hdu hdu;
} rp_fits_reader;

static inline const rp_fits_header *rp_fits_own_header(const rp_fits_reader *fits) {
    return fits->hdu.offset ? &fits->extension : &fits->primary;
}

/* As rp_fits_text and rp_fits_number, for a card about the camera, which may be in the primary header alone.
 */
bool rp_fits_inherit_text(const rp_fits_reader *fits, const char *key, char text[RP_FITS_TEXT_SIZE]);
double rp_fits_inherit_number(const rp_fits_reader *fits, const char *key, double otherwise);

/* RP_END if no HDU starts at `offset`. */
int rp_fits_read_hdu(const rp_reader *reader, int64_t offset, rp_fits_header *header, rp_fits_hdu *hdu,
                     rp_error *error);
/* Of a cube that was cut short, those that are whole. */
int64_t rp_fits_frames_present(const rp_reader *reader, const rp_fits_hdu *hdu);

#endif
