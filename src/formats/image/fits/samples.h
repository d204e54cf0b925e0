/* Turns the numbers that a FITS image stores into a frame's samples. */
#ifndef RP_FORMATS_IMAGE_FITS_SAMPLES_H
#define RP_FORMATS_IMAGE_FITS_SAMPLES_H

#include "formats/image/fits/hdus.h"
#include "formats/image/number_types.h"

typedef struct rp_fits_scale {
    double zero, factor;
    bool has_blank; /* only integers do */
    int64_t blank;
} rp_fits_scale;

rp_fits_scale rp_fits_read_scale(const rp_fits_header *header, const rp_fits_hdu *hdu);

static inline rp_number_type rp_fits_number_type(int bits) {
    return (rp_number_type){bits < 0 ? 'f' : bits == 8 ? 'u' : 'i', (bits < 0 ? -bits : bits) / 8, true};
}

/* One channel of the image that is being read. */
typedef struct rp_fits_plane {
    const rp_image *image;
    int channel;
    bool is_turned;
    rp_fits_scale scale;
} rp_fits_plane;

/* These put `count` stored numbers at (x, y), where y counts the rows as they are stored. */
void rp_fits_put_stored(const rp_fits_plane *plane, int x, int y, const uint8_t *from, rp_number_type type,
                        size_t count);
void rp_fits_put_integers(const rp_fits_plane *plane, int x, int y, const int32_t *from, size_t count);
void rp_fits_put_reals(const rp_fits_plane *plane, int x, int y, const double *from, size_t count);

#endif
