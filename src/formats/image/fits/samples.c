#include "formats/image/fits/samples.h"

#include <math.h>
#include <sys/param.h>

rp_fits_scale rp_fits_read_scale(const rp_fits_header *header, const rp_fits_hdu *hdu) {
    rp_fits_scale scale = {.zero = rp_fits_number(header, "BZERO", 0),
                           .factor = rp_fits_number(header, "BSCALE", 1)};
    const char *key =
        hdu->is_compressed && !isnan(rp_fits_number(header, "ZBLANK", NAN)) ? "ZBLANK" : "BLANK";
    scale.has_blank = hdu->bits > 0 && !isnan(rp_fits_number(header, key, NAN));
    scale.blank = rp_fits_integer(header, key, INT64_MIN);
    return scale;
}

static void *sample_at(const rp_fits_plane *plane, int x, int y) {
    const rp_layout *layout = &plane->image->layout;
    char *row = rp_image_row(plane->image, plane->is_turned ? layout->height - 1 - y : y);
    return row + ((size_t)x * layout->channels + plane->channel) * RP_TYPE_SIZE(layout->type);
}

void rp_fits_put_integers(const rp_fits_plane *plane, int x, int y, const int32_t *from, size_t count) {
    size_t step = plane->image->layout.channels;
    rp_fits_scale scale = plane->scale;
    if (plane->image->layout.type == RP_U16) {
        uint16_t *to = sample_at(plane, x, y), zero = (uint16_t)scale.zero;
        for (size_t i = 0; i < count; i++)
            to[i * step] = (uint16_t)from[i] + zero;
        return;
    }
    float *to = sample_at(plane, x, y);
    for (size_t i = 0; i < count; i++)
        to[i * step] =
            scale.has_blank && from[i] == scale.blank ? NAN : (float)(from[i] * scale.factor + scale.zero);
}

void rp_fits_put_reals(const rp_fits_plane *plane, int x, int y, const double *from, size_t count) {
    size_t step = plane->image->layout.channels;
    rp_fits_scale scale = plane->scale;
    bool is_scaled = scale.factor != 1 || scale.zero != 0;
    float *to = sample_at(plane, x, y);
    for (size_t i = 0; i < count; i++)
        to[i * step] = (float)(is_scaled ? from[i] * scale.factor + scale.zero : from[i]);
}

enum { PIECE = 1024 };

static void put_narrow(const rp_fits_plane *plane, int x, int y, const uint8_t *from, size_t bytes,
                       size_t count) {
    int32_t values[PIECE];
    if (bytes == 1)
        for (size_t i = 0; i < count; i++)
            values[i] = from[i];
    else if (bytes == 2)
        for (size_t i = 0; i < count; i++)
            values[i] = (int16_t)(from[2 * i] << 8 | from[2 * i + 1]);
    else
        for (size_t i = 0; i < count; i++, from += 4)
            values[i] = (int32_t)((uint32_t)from[0] << 24 | from[1] << 16 | from[2] << 8 | from[3]);
    rp_fits_put_integers(plane, x, y, values, count);
}

static void put_wide(const rp_fits_plane *plane, int x, int y, const uint8_t *from, rp_number_type type,
                     size_t count) {
    double values[PIECE];
    rp_fits_plane shifted = *plane;
    /* A double would lose the small values of an unsigned 64-bit image, which are stored far from 0. */
    bool is_unsigned = type.kind == 'i' && plane->scale.zero == 0x1p63 && plane->scale.factor == 1;
    shifted.scale.zero = is_unsigned ? 0 : plane->scale.zero;
    for (size_t i = 0; i < count; i++, from += type.bytes) {
        uint64_t bits = type.kind == 'i' ? rp_unsigned_at(from, type.bytes, true) : 0;
        values[i] = plane->scale.has_blank && bits == (uint64_t)plane->scale.blank ? NAN
                    : is_unsigned ? (double)(bits ^ UINT64_C(1) << 63)
                                  : rp_number_value(type, from);
    }
    rp_fits_put_reals(&shifted, x, y, values, count);
}

/* The usual images go straight to their place. */
static bool put_plain(const rp_fits_plane *plane, int x, int y, const uint8_t *from, rp_number_type type,
                      size_t count) {
    const rp_fits_scale *scale = &plane->scale;
    if (plane->image->layout.channels > 1 || scale->has_blank || scale->factor != 1)
        return false;
    if (plane->image->layout.type == RP_U16 && type.bytes == 2 && scale->zero != 0) {
        uint16_t *to = sample_at(plane, x, y);
        rp_unpack_u16be(from, to, count);
        for (size_t i = 0; i < count; i++)
            to[i] ^= 0x8000;
        return true;
    }
    if (scale->zero != 0 || rp_number_sample_type(type) != plane->image->layout.type)
        return false;
    rp_number_unpacker(type)(from, sample_at(plane, x, y), count);
    return true;
}

void rp_fits_put_stored(const rp_fits_plane *plane, int x, int y, const uint8_t *from, rp_number_type type,
                        size_t count) {
    if (put_plain(plane, x, y, from, type, count))
        return;
    for (size_t done = 0; done < count; done += PIECE, from += PIECE * type.bytes) {
        if (type.kind != 'f' && type.bytes <= 4)
            put_narrow(plane, x + (int)done, y, from, type.bytes, MIN(PIECE, count - done));
        else
            put_wide(plane, x + (int)done, y, from, type, MIN(PIECE, count - done));
    }
}
