/* The header of a .npy file. Private to this folder. */
#ifndef RP_FORMATS_IMAGE_NPY_HEADER_H
#define RP_FORMATS_IMAGE_NPY_HEADER_H

#include "formats/image/npy.h"
#include "formats/text/numbers.h"

#include <stdio.h>

typedef struct rp_npy_header {
    rp_number_type type;
    bool fortran_order;
    rp_npy_shape shape;
} rp_npy_header;

/* From the file's start up to its values. Refuses all but plain numbers. The message has no path. */
int rp_npy_read_header(FILE *stream, rp_npy_header *header, rp_error *error);

#endif
