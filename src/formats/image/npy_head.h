/* The start of a .npy file, which its values follow in C order. */
#ifndef RP_FORMATS_IMAGE_NPY_HEAD_H
#define RP_FORMATS_IMAGE_NPY_HEAD_H

#include <stddef.h>

typedef struct rp_npy_head {
    char bytes[256];
    size_t size;
} rp_npy_head;

/* `type` is NumPy's three letters, as "<f2". `rank` is at most 8. */
rp_npy_head rp_npy_make_head(const char *type, int rank, const size_t *shape);

#endif
