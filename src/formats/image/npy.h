/* NumPy's array files. Messages start with the path. */
#ifndef RP_FORMATS_IMAGE_NPY_H
#define RP_FORMATS_IMAGE_NPY_H

#include "formats/image/number_types.h"
#include "formats/text/grid.h"

enum { RP_NPY_MAX_RANK = 8 };

typedef struct rp_npy_shape {
    int rank; /* 0 for a lone number */
    size_t sides[RP_NPY_MAX_RANK];
    size_t count; /* their product */
} rp_npy_shape;

typedef struct rp_npy_header {
    rp_number_type type;
    bool fortran_order;
    rp_npy_shape shape;
} rp_npy_header;

/* From the file's start up to its values. Refuses all but plain numbers. The message has no path. */
int rp_npy_read_header(FILE *stream, rp_npy_header *header, rp_error *error);

/* Whether an array, or what a cut has left of one, starts there. */
bool rp_npy_starts_at(FILE *stream, int64_t offset);

/* By the file's content; false also if it cannot be read. */
bool rp_is_npy_file(const char *path);

/* Whether it is a list, or a matrix of doubles as small as a calibration's, rather than a picture. */
bool rp_npy_is_table(const char *path);

/* The values come in C order (the last index fastest), whatever the file's order and type, and may be NaN.
 * More than `limit` of them are refused before allocating. Free them; NULL after a failure. */
int rp_npy_read_floats(const char *path, size_t limit, rp_npy_shape *shape, float **values, rp_error *error);

/* An array of one or two dimensions as a grid; sides of 1 do not count. The message has no path. */
int rp_grid_read_npy(const char *path, rp_grid *grid, rp_error *error);

typedef struct rp_npy_shape_name {
    char text[RP_NPY_MAX_RANK * 24];
} rp_npy_shape_name;
/* "480 x 640 x 2". */
rp_npy_shape_name rp_npy_describe(const rp_npy_shape *shape);

#endif
