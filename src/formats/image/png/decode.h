/* Decodes the common kinds of PNG without libpng. The functions need ISA-L. */
#ifndef RP_FORMATS_IMAGE_PNG_DECODE_H
#define RP_FORMATS_IMAGE_PNG_DECODE_H

#include "core/image.h"

/* The image data of a file that is not interlaced and has no palette. */
typedef struct rp_png_data {
    int descriptor;
    int64_t offset;   /* of the first IDAT chunk */
    int sample_bytes; /* 1 or 2 */
    int channels;     /* with alpha */
    bool noisy;       /* the stream is mostly literals; affects only the speed */
    int64_t end;      /* of the last chunk; set by decoding */
} rp_png_data;

typedef enum rp_png_outcome {
    RP_PNG_DECODED,
    RP_PNG_CORRUPT,   /* the deflated data is invalid or short, or has a wrong checksum */
    RP_PNG_IRREGULAR, /* the chunks are damaged, unreadable or unusual; libpng must read the file */
} rp_png_outcome;

/* A guess at `noisy`. */
bool rp_png_looks_noisy(const rp_png_data *data, const rp_layout *layout, int64_t file_bytes);
/* Checks the file from its image data to its end. Does not move the descriptor's position. */
rp_png_outcome rp_png_decode(rp_png_data *data, const rp_image *into);

#endif
