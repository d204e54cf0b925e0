/* LibRaw, which knows the makers' formats and unpacks a lossy DNG. */
#ifndef RP_MODULES_RAW_UNPACK_H
#define RP_MODULES_RAW_UNPACK_H

#include "core/image.h"

#include <libraw/libraw.h>

/* Must not move while open. Starts zeroed. */
typedef struct rp_unpacking {
    libraw_data_t *data;
    bool is_damaged;
} rp_unpacking;

/* Reads the file's headers. Close it also after a failure. */
int rp_libraw_open(rp_unpacking *file, const char *path, rp_error *error);
/* Unpacks all samples into LibRaw's memory. Some levels are known only then. */
int rp_libraw_unpack(rp_unpacking *file, rp_error *error);
/* Fills the image from those samples, beginning at this corner. */
int rp_libraw_copy(const rp_unpacking *file, int left, int top, const rp_image *into, rp_error *error);
void rp_libraw_close(rp_unpacking *file);

#endif
