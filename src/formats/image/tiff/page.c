#include "formats/image/codec.h"

#ifdef RP_HAVE_TIFF
#include "formats/image/tiff/page.h"

static uint16_t short_field(TIFF *tiff, uint32_t tag, uint16_t otherwise) {
    TIFFGetField(tiff, tag, &otherwise);
    return otherwise;
}

static int check_samples(const rp_tiff_page *page, rp_error *error) {
    bool whole_word = page->bits == 16 || page->bits == 32 || page->bits == 64;
    bool whole_bytes = whole_word || page->bits == 8 || page->bits == 24;
    if ((page->sample_format == SAMPLEFORMAT_UINT && (whole_bytes || (page->bits > 0 && page->bits < 16))) ||
        (page->sample_format == SAMPLEFORMAT_INT && whole_bytes) ||
        (page->sample_format == SAMPLEFORMAT_IEEEFP && whole_word))
        return RP_OK;
    return rp_fail(error, RP_ERROR_UNSUPPORTED,
                   "TIFF with %d-bit %s samples cannot be read; convert it to 16 bits or float32", page->bits,
                   page->sample_format > SAMPLEFORMAT_VOID      ? "complex"
                   : page->sample_format == SAMPLEFORMAT_IEEEFP ? "float"
                                                                : "integer");
}

static int find_kept_samples(TIFF *tiff, rp_tiff_page *page, rp_error *error) {
    uint16_t extra_count = 0, *extra = NULL;
    TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &extra_count, &extra);
    for (int sample = 0; sample < page->samples; sample++) {
        int index = sample - (page->samples - extra_count);
        if (index >= 0 && extra[index] != EXTRASAMPLE_UNSPECIFIED)
            continue;
        if (page->kept_count < RP_MAX_CHANNELS)
            page->kept[page->kept_count] = sample;
        page->kept_count++;
    }
    if (page->samples - page->kept_count > RP_MAX_CHANNELS)
        return rp_check_size(page->width, page->height, page->samples, error);
    return RP_OK;
}

static int find_palette(TIFF *tiff, rp_tiff_page *page, rp_error *error) {
    uint16_t **palette = page->palette;
    if (rp_tiff_page_type(page) != RP_U16 || page->kept_count != 1 ||
        !TIFFGetField(tiff, TIFFTAG_COLORMAP, &palette[0], &palette[1], &palette[2]))
        return rp_fail(error, RP_ERROR_DATA, "damaged TIFF: its palette is missing or does not fit");
    /* Entries should have 16 bits, but some writers store 8. */
    for (int i = 0; i < 1 << page->bits; i++)
        if ((palette[0][i] | palette[1][i] | palette[2][i]) > UINT8_MAX)
            page->palette_shift = 8;
    return RP_OK;
}

static int prepare_colours(TIFF *tiff, rp_tiff_page *page, rp_error *error) {
    switch (page->photometric) {
    case PHOTOMETRIC_MINISBLACK:
    case PHOTOMETRIC_MINISWHITE:
    case PHOTOMETRIC_RGB:
    case PHOTOMETRIC_SENSOR_MOSAIC:
        return RP_OK;
    case PHOTOMETRIC_PALETTE:
        return find_palette(tiff, page, error);
    case PHOTOMETRIC_YCBCR:
        if (page->compression == COMPRESSION_JPEG && !page->planar &&
            TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB))
            return RP_OK;
        break;
    default:
        break;
    }
    return rp_fail(error, RP_ERROR_UNSUPPORTED, "TIFF in %s cannot be read; convert it to RGB or grey",
                   page->photometric == PHOTOMETRIC_SEPARATED ? "CMYK"
                   : page->photometric == PHOTOMETRIC_YCBCR   ? "YCbCr, unless JPEG-compressed,"
                                                              : "Lab or another special colour space");
}

/* A tile may overhang a small image, but must not make us allocate out of all proportion. */
static bool blocks_suit(const rp_tiff_page *page) {
    enum { USUAL_LARGEST_SIDE = 4096, USUAL_LARGEST_BYTES = 256 << 20 };
    if (page->block_width == 0 || page->block_width > 2 * page->width + USUAL_LARGEST_SIDE ||
        page->block_height == 0 || page->block_height > 2 * page->height + USUAL_LARGEST_SIDE)
        return false;
    uint64_t pixels = (uint64_t)page->block_width * page->block_height;
    return pixels / 4 <= (uint64_t)page->width * page->height ||
           pixels * (page->planar ? 1 : page->samples) * page->bits / 8 <= USUAL_LARGEST_BYTES;
}

static int find_block_size(TIFF *tiff, rp_tiff_page *page, rp_error *error) {
    if (TIFFIsTiled(tiff)) {
        TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &page->block_width);
        TIFFGetField(tiff, TIFFTAG_TILELENGTH, &page->block_height);
    } else {
        page->block_width = page->width;
        TIFFGetFieldDefaulted(tiff, TIFFTAG_ROWSPERSTRIP, &page->block_height);
        if (page->block_height > page->height)
            page->block_height = page->height;
    }
    if (!blocks_suit(page))
        return rp_fail(error, RP_ERROR_DATA, "damaged TIFF: blocks of %ux%u do not suit an image of %ux%u",
                       page->block_width, page->block_height, page->width, page->height);
    return RP_OK;
}

int rp_tiff_read_page(TIFF *tiff, bool is_mask, rp_tiff_page *page, rp_error *error) {
    *page = (rp_tiff_page){
        .bits = short_field(tiff, TIFFTAG_BITSPERSAMPLE, 1),
        .sample_format = short_field(tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT),
        .samples = short_field(tiff, TIFFTAG_SAMPLESPERPIXEL, 1),
        .photometric = short_field(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK),
        .compression = short_field(tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE),
    };
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &page->width);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &page->height);
    page->planar = page->samples > 1 && short_field(tiff, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE;
    if (page->sample_format == SAMPLEFORMAT_VOID)
        page->sample_format = SAMPLEFORMAT_UINT;
    if (page->compression == COMPRESSION_JPEG && page->bits > 8)
        return rp_fail(error, RP_ERROR_UNSUPPORTED,
                       "TIFF with %d-bit JPEG cannot be read; save it uncompressed or with LZW", page->bits);
    if (!TIFFIsCODECConfigured(page->compression))
        return rp_fail(error, RP_ERROR_UNSUPPORTED,
                       "this libtiff lacks compression %d; save the file uncompressed or with LZW",
                       page->compression);
    uint32_t depth = 1;
    if (TIFFGetField(tiff, TIFFTAG_IMAGEDEPTH, &depth) && depth > 1)
        return rp_fail(error, RP_ERROR_UNSUPPORTED,
                       "a TIFF page that is a volume of %u planes cannot be read; save a page for each",
                       depth);
    RP_TRY(check_samples(page, error));
    RP_TRY(find_kept_samples(tiff, page, error));
    if (!is_mask)
        RP_TRY(prepare_colours(tiff, page, error));
    RP_TRY(rp_check_size(page->width, page->height, page->kept_count, error));
    return find_block_size(tiff, page, error);
}

#endif
