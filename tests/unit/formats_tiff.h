/* TIFF files for the tests, written by libtiff itself. */
#ifndef RP_TESTS_FORMATS_TIFF_H
#define RP_TESTS_FORMATS_TIFF_H

#include "formats_support.h"

#ifdef RP_HAVE_TIFF

#include <tiffio.h>

enum { TILE = 16, STRIP = 4 };

/* Zero means one unsigned grey sample, in uncompressed strips. */
typedef struct storage {
    int bits, sample_format, samples, photometric, compression;
    bool planar, tiled;
} storage;

static inline TIFF *start_page(TIFF *tiff, int width, int height, storage how) {
    assert_non_null(tiff);
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, width);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, height);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, how.bits);
    TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, how.sample_format ? how.sample_format : SAMPLEFORMAT_UINT);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, how.samples ? how.samples : 1);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, how.photometric ? how.photometric : PHOTOMETRIC_MINISBLACK);
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, how.compression ? how.compression : COMPRESSION_NONE);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, how.planar ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG);
    if (how.tiled) {
        TIFFSetField(tiff, TIFFTAG_TILEWIDTH, TILE);
        TIFFSetField(tiff, TIFFTAG_TILELENGTH, TILE);
    } else {
        TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, STRIP);
    }
    return tiff;
}

static inline TIFF *start_row(const char *mode, int width, storage how) {
    return start_page(TIFFOpen("a.tif", mode), width, 1, how);
}

/* libtiff may swap the bytes in place. */
static inline void end_row(TIFF *tiff, void *row) {
    assert_int_equal(TIFFWriteScanline(tiff, row, 0, 0), 1);
    TIFFClose(tiff);
}

#endif

#endif
