/* Integers and floats of any width and byte order, as files store them. Private to src/formats. */
#ifndef RP_FORMATS_IMAGE_NUMBER_TYPES_H
#define RP_FORMATS_IMAGE_NUMBER_TYPES_H

#include "formats/image/pixel_format.h"

typedef struct rp_number_type {
    char kind; /* NumPy's letter: f, i, u or b */
    size_t bytes;
    bool big_endian;
} rp_number_type;

/* The sample type that such numbers are read as: RP_U16 for unsigned ones of up to 16 bits, else RP_F32. */
static inline rp_type rp_number_sample_type(rp_number_type type) {
    return (type.kind == 'u' || type.kind == 'b') && type.bytes <= 2 ? RP_U16 : RP_F32;
}

/* Signed integers of up to 16 bits enter as floats, but their white is their own type's top. */
static inline void rp_set_signed_white(rp_layout *layout, int bits) {
    if (bits <= 16)
        layout->white = (1 << (bits - 1)) - 1;
}

/* The unpacker to that sample type; a true boolean becomes 255. NULL for an unsupported type. */
rp_unpacker *rp_number_unpacker(rp_number_type type);
/* One number, without the loss of a float; true is 1. */
double rp_number_value(rp_number_type type, const uint8_t *bytes);
uint64_t rp_unsigned_at(const uint8_t *bytes, size_t count, bool big_endian);

#endif
