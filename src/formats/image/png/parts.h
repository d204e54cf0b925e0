/* What the PNG codec's files share. */
#ifndef RP_FORMATS_IMAGE_PNG_PARTS_H
#define RP_FORMATS_IMAGE_PNG_PARTS_H

#include "formats/image/codec.h"

/* A chunk's data lies between its length and name, and its CRC. */
enum { RP_PNG_CHUNK_HEAD = 8, RP_PNG_CHUNK_TAIL = 4 };
#define RP_PNG_LAST_CHUNK "\0\0\0\0IEND\xae\x42\x60\x82"

/* The image data of a file that is not interlaced and has no palette. */
typedef struct rp_png_data {
    int descriptor;
    int64_t offset;   /* of the first IDAT chunk */
    int sample_bytes; /* 1 or 2 */
    int channels;     /* with alpha */
    bool noisy;       /* so mostly literals; only the speed depends on it */
} rp_png_data;

typedef enum rp_png_outcome {
    RP_PNG_DECODED,
    RP_PNG_CORRUPT,   /* the deflated data is, or is too short, or has the wrong checksum */
    RP_PNG_IRREGULAR, /* its chunks are damaged, unreadable or merely odd: libpng can tell which */
} rp_png_outcome;

#ifdef RP_HAVE_ISAL
/* A guess at `noisy`. */
bool rp_png_looks_noisy(const rp_png_data *data, const rp_layout *layout, int64_t file_bytes);
/* Checks the file from its image data to its end. Does not move the descriptor's position. */
rp_png_outcome rp_png_decode(const rp_png_data *data, const rp_image *into);
int rp_png_encode(const rp_new_file *file, const rp_image *image, const rp_write_options *options,
                  rp_error *error);
#endif

int rp_png_encode_with_libpng(const rp_new_file *file, const rp_image *image, const rp_write_options *options,
                              rp_error *error);

#endif
