/* Connects libtiff to a descriptor, and keeps its messages off standard error. It needs libtiff. */
#ifndef RP_FORMATS_IMAGE_TIFF_FILE_H
#define RP_FORMATS_IMAGE_TIFF_FILE_H

#include "formats/image/codec.h"

#include <tiffio.h>

enum { PHOTOMETRIC_SENSOR_MOSAIC = 32803, PHOTOMETRIC_LINEAR_RAW = 34892 };

/* libtiff on a borrowed descriptor, silent and without mapping. Must not move while open. */
typedef struct rp_tiff_file {
    TIFF *tiff;
    int descriptor;
    uint64_t position;
    uint64_t shift;    /* added to each read's position */
    int system_error;  /* the errno of the first failed read or write */
    bool hit_end;      /* a read came up short */
    char problem[256]; /* libtiff's first error; empty if there is none */
    int warnings;
    char warning[256]; /* the latest */
} rp_tiff_file;

/* `mode` is TIFFOpen's. Also calls rp_tiff_listen. After a failure `file` holds the cause. Close it either
 * way. */
bool rp_tiff_open(rp_tiff_file *file, int descriptor, const char *mode);
/* Clears the file's errors and warnings, and collects this thread's new ones, until a call with NULL or a
 * close. */
void rp_tiff_listen(rp_tiff_file *file);
void rp_tiff_close(rp_tiff_file *file);
/* Turns what went wrong while reading into a message and a status. */
int rp_tiff_fail_read(const rp_tiff_file *file, rp_error *error);

#endif
