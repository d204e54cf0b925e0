/* Finds the images among a FITS file's HDUs (header and data units), and the frames in them. Needs CFITSIO.
 */
#ifndef RP_FORMATS_IMAGE_FITS_HDUS_H
#define RP_FORMATS_IMAGE_FITS_HDUS_H

#include "formats/image/codec.h"

#include <fitsio.h>

/* A cube's third axis holds channels, not frames, if CTYPE3 has one of these values. */
#define RP_FITS_RGB "RGB"
#define RP_FITS_BANDS "CHANNEL"

/* Our own cards. */
#define RP_FITS_WHITE "RPWHITE"
#define RP_FITS_WHITE_NOTE "white level at BITPIX " /* its comment, which ends in that number */
#define RP_FITS_KIND "RPKIND"                       /* PICTURE or SRGB; without it the samples are counts */
#define RP_FITS_BITS "RPBITS" /* of unsigned samples that are stored otherwise, to make room for BLANK */

enum {
    RP_FITS_RECORD = 2880,
    RP_FITS_COMPRESSED = -1, /* beside CFITSIO's statuses: the next image is tile-compressed */
};

/* A header with an image. */
typedef struct rp_fits_hdu {
    int number; /* the primary header is 1 */
    int bits;   /* BITPIX */
    int64_t width, height, channels, planes;
    char name[FLEN_VALUE];
} rp_fits_hdu;

typedef struct rp_fits_reader {
    fitsfile *file;
    rp_fits_hdu first, hdu; /* the first page's, and the current page's */
    int64_t plane;          /* within its hdu */
    int64_t count;          /* 0 until it is needed */
} rp_fits_reader;

/* Gives false and an empty text if there is no such card. */
bool rp_fits_text_card(fitsfile *file, const char *key, char text[FLEN_VALUE]);
double rp_fits_number_card(fitsfile *file, const char *key, double otherwise); /* a finite one */
/* The same for a card about the camera, which may stand in the primary header alone. */
bool rp_fits_inherit_text(const rp_fits_reader *fits, const char *key, char text[FLEN_VALUE]);
double rp_fits_inherit_number(const rp_fits_reader *fits, const char *key, double otherwise);
/* Moves to the first image from HDU `number` on, or gives END_OF_FILE. `number` must be 1, one that was
 * visited, or the one after the current. */
int rp_fits_find_hdu(const rp_reader *reader, int number, rp_fits_hdu *hdu);
/* Counts the frames; or, if `page` is among them, moves to its HDU and gives -1. A damaged file counts one
 * extra frame, which fails and so reports the loss. */
int64_t rp_fits_walk(rp_reader *reader, int64_t page);
/* Where the current header's data ends, in whole records. */
int64_t rp_fits_end_of_hdu(fitsfile *file);

#endif
