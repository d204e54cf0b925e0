/* NumPy's array files, and maps of source positions. Messages start with the path. */
#ifndef RP_FORMATS_NPY_H
#define RP_FORMATS_NPY_H

#include "core/image.h"

enum { RP_NPY_MAX_RANK = 8 };

typedef struct rp_npy_shape {
    int rank; /* 0 for a lone number */
    size_t sides[RP_NPY_MAX_RANK];
    size_t count; /* their product */
} rp_npy_shape;

/* By the file's content; false also if it cannot be read. */
bool rp_is_npy_file(const char *path);

/* Whether it is a list, or a matrix of doubles as small as a calibration's, rather than a picture. */
bool rp_npy_is_table(const char *path);

/* The values come in C order (the last index fastest), whatever the file's order and type, and may be NaN.
 * More than `limit` of them are refused before allocating. Free them; NULL after a failure. */
int rp_npy_read_floats(const char *path, size_t limit, rp_npy_shape *shape, float **values, rp_error *error);

typedef struct rp_npy_shape_name {
    char text[RP_NPY_MAX_RANK * 24];
} rp_npy_shape_name;
/* "480 x 640 x 2". */
rp_npy_shape_name rp_npy_describe(const rp_npy_shape *shape);

/* For each output pixel its source position, as RP_F32 with the channels x and y, from an H x W x 2 or
 * 2 x H x W .npy or an image of 2 or 3 float channels. Positions that are not finite become NaN. Release the
 * map with rp_image_free. */
int rp_remap_read(const char *path, rp_image *map, rp_error *error);

#endif
