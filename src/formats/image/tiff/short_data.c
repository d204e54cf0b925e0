#include "formats/image/codec.h"

#ifdef RP_HAVE_TIFF
#include "formats/image/jpeg.h"
#include "formats/image/tiff/short_data.h"

#include <stdlib.h>

/* libtiff passes on libjpeg's warnings without their codes, and some are harmless, so libjpeg is asked again.
 */
static bool is_jpeg_short(TIFF *tiff, uint32_t block, uint64_t file_size) {
    uint32_t tables_size = 0;
    void *tables = NULL;
    TIFFGetField(tiff, TIFFTAG_JPEGTABLES, &tables_size, &tables);
    uint64_t stated = TIFFGetStrileByteCount(tiff, block);
    tmsize_t size = (tmsize_t)(stated < file_size ? stated : file_size);
    uint8_t *bytes = malloc(size);
    if (bytes)
        size = (TIFFIsTiled(tiff) ? TIFFReadRawTile : TIFFReadRawStrip)(tiff, block, bytes, size);
    bool is_short = !bytes || size <= 0 || rp_jpeg_is_short(tables, tables_size, bytes, size);
    free(bytes);
    return is_short;
}

bool rp_tiff_block_is_short(rp_tiff_file *file, int compression, uint32_t block) {
    int warnings = file->warnings;
    file->warnings = 0;
    switch (compression) {
    case COMPRESSION_JPEG:
        return warnings && is_jpeg_short(file->tiff, block, TIFFGetSizeProc(file->tiff)(file));
    case COMPRESSION_OJPEG: /* the first block always gets a warning that this scheme is obsolete */
        return warnings > (block == 0);
    case COMPRESSION_CCITTRLE:
    case COMPRESSION_CCITTRLEW:
    case COMPRESSION_CCITTFAX3:
    case COMPRESSION_CCITTFAX4: /* these warn only of rows of the wrong length */
        return warnings;
    default:
        return false;
    }
}

#endif
