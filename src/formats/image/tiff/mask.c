#include "formats/image/codec.h"

#ifdef RP_HAVE_TIFF
#include "formats/image/tiff/mask.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

bool rp_has_valid_zero(const rp_image *image, const rp_image *mask) {
    size_t count = rp_layout_row_bytes(&mask->layout);
    unsigned found = 0;
    for (int y = 0; y < image->layout.height && !found; y++) {
        const uint8_t *valid = rp_image_row(mask, y), *bytes = rp_image_row(image, y);
        const uint16_t *words = rp_image_row(image, y);
        if (image->layout.type == RP_U8)
            for (size_t i = 0; i < count; i++)
                found |= bytes[i] ? 0 : valid[i];
        else
            for (size_t i = 0; i < count; i++)
                found |= words[i] ? 0 : valid[i];
    }
    return found;
}

static bool bands_differ(const rp_image *mask) {
    size_t channels = mask->layout.channels, count = rp_layout_row_bytes(&mask->layout);
    for (int y = 0; channels > 1 && y < mask->layout.height; y++) {
        const uint8_t *valid = rp_image_row(mask, y);
        for (size_t i = 0; i < count; i += channels)
            for (size_t channel = 1; channel < channels; channel++)
                if (!valid[i] != !valid[i + channel])
                    return true;
    }
    return false;
}

static bool set_tags(TIFF *tiff, const rp_layout *layout, int bands, uint16_t compression, int strip_rows) {
    static const uint16_t extra[RP_MAX_CHANNELS] = {EXTRASAMPLE_UNSPECIFIED};
    return TIFFSetField(tiff, TIFFTAG_SUBFILETYPE, FILETYPE_MASK) &&
           TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, layout->width) &&
           TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, layout->height) &&
           TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, bands) &&
           TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 1) &&
           TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MASK) &&
           TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG) &&
           TIFFSetField(tiff, TIFFTAG_COMPRESSION, compression) &&
           TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, strip_rows) &&
           (bands == 1 || TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, bands - 1, extra));
}

bool rp_tiff_write_mask(rp_tiff_file *file, const rp_image *mask, uint16_t compression) {
    const rp_layout *layout = &mask->layout;
    int bands = bands_differ(mask) ? layout->channels : 1;
    size_t count = (size_t)layout->width * bands, step = layout->channels / bands, size = (count + 7) / 8;
    uint8_t *bits = malloc(size);
    if (!bits)
        file->system_error = ENOMEM;
    bool written = bits && TIFFWriteDirectory(file->tiff) &&
                   set_tags(file->tiff, layout, bands, compression, rp_rows_per_block(size, layout->height));
    for (int y = 0; written && y < layout->height; y++) {
        const uint8_t *valid = rp_image_row(mask, y);
        memset(bits, 0, size);
        for (size_t i = 0; i < count; i++)
            bits[i / 8] |= (valid[i * step] != 0) << (7 - i % 8);
        written = TIFFWriteScanline(file->tiff, bits, y, 0) == 1;
    }
    free(bits);
    return written;
}

#endif
