/* A FITS header's cards, in memory. CFITSIO reaches a header only through all before it, and crashes on some
 * damaged ones, so it is used for writing alone. */
#ifndef RP_FORMATS_IMAGE_FITS_HEADER_H
#define RP_FORMATS_IMAGE_FITS_HEADER_H

#include "core/text.h"

enum { RP_FITS_CARD = 80, RP_FITS_RECORD = 2880, RP_FITS_TEXT_SIZE = 71 };

/* Starts zeroed. */
typedef struct rp_fits_header {
    rp_text cards; /* without END */
    int64_t end;   /* in the file, with its padding */
} rp_fits_header;

/* Replaces the header by the one at `offset`. */
int rp_fits_read_header(int descriptor, int64_t offset, rp_fits_header *header, rp_error *error);
void rp_fits_header_free(rp_fits_header *header);

/* A string without its quotes and padding, or any other value as it is written. Gives false and an empty text
 * if there is no such card. */
bool rp_fits_text(const rp_fits_header *header, const char *key, char text[RP_FITS_TEXT_SIZE]);
/* What follows the slash in a number's card; empty if nothing does. */
void rp_fits_comment(const rp_fits_header *header, const char *key, char text[RP_FITS_TEXT_SIZE]);
double rp_fits_number(const rp_fits_header *header, const char *key, double otherwise); /* a finite one */
int64_t rp_fits_integer(const rp_fits_header *header, const char *key, int64_t otherwise);

typedef struct rp_fits_key {
    char text[24];
} rp_fits_key;
rp_fits_key rp_fits_nth(const char *stem, int number); /* "NAXIS2" */

#endif
