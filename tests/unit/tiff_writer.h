/* Compressed TIFF files of seeded content, which libtiff writes, for the device's decoders. */
#ifndef RP_TESTS_TIFF_WRITER_H
#define RP_TESTS_TIFF_WRITER_H

#include <stdbool.h>
#include <stdlib.h>
#include <tiffio.h>

typedef enum tiff_content { FLAT, SMOOTH, NOISY, PATCHY, CONTENT_COUNT } tiff_content;

typedef struct tiff_recipe {
    int compression;
    unsigned width, height, channels, bits;
    unsigned rows;       /* of a strip or tile */
    unsigned tile_width; /* 0 for strips */
    bool has_predictor, is_big_endian, is_planar, is_inverted;
    tiff_content content;
    uint32_t seed;
} tiff_recipe;

/* Patches of noise among flat ones also make an LZW writer clear its table early. */
static inline void fill_tiff_block(tiff_recipe *recipe, uint8_t *bytes, size_t size) {
    unsigned level = recipe->seed >> 24;
    for (size_t i = 0; i < size; i++) {
        recipe->seed = recipe->seed * 1664525 + 1013904223;
        bool is_noise =
            recipe->content == NOISY || (recipe->content == PATCHY && i % 31000 < i / 31000 % 7 * 3000);
        bytes[i] = is_noise                    ? recipe->seed >> 24
                   : recipe->content == SMOOTH ? i / 97 + (recipe->seed >> 30)
                                               : level;
    }
}

static inline void set_tiff_tags(TIFF *tiff, const tiff_recipe *recipe) {
    static const uint16_t extra[16] = {EXTRASAMPLE_UNSPECIFIED};
    bool is_rgb = recipe->channels == 3 && !recipe->is_inverted;
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, recipe->width);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, recipe->height);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, recipe->bits);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, recipe->channels);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC,
                 is_rgb                ? PHOTOMETRIC_RGB
                 : recipe->is_inverted ? PHOTOMETRIC_MINISWHITE
                                       : PHOTOMETRIC_MINISBLACK);
    if (!is_rgb && recipe->channels > 1)
        TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, recipe->channels - 1, extra);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, recipe->is_planar ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, recipe->compression);
    if (recipe->has_predictor)
        TIFFSetField(tiff, TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
    if (recipe->tile_width)
        TIFFSetField(tiff, TIFFTAG_TILEWIDTH, recipe->tile_width);
    TIFFSetField(tiff, recipe->tile_width ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, recipe->rows);
}

/* More tags may be set before `finish_tiff`. */
static inline TIFF *start_tiff(const char *path, const tiff_recipe *recipe) {
    TIFF *tiff = TIFFOpen(path, recipe->is_big_endian ? "wb" : "wl");
    if (!tiff)
        abort();
    set_tiff_tags(tiff, recipe);
    return tiff;
}

static inline void write_tiff_blocks(TIFF *tiff, tiff_recipe recipe) {
    bool is_tiled = recipe.tile_width;
    unsigned down = (recipe.height + recipe.rows - 1) / recipe.rows;
    for (unsigned i = 0; i < (is_tiled ? TIFFNumberOfTiles : TIFFNumberOfStrips)(tiff); i++) {
        unsigned left = recipe.height - i % down * recipe.rows;
        tmsize_t size =
            is_tiled ? TIFFTileSize(tiff) : TIFFVStripSize(tiff, left < recipe.rows ? left : recipe.rows);
        uint8_t *bytes = malloc(size);
        fill_tiff_block(&recipe, bytes, size);
        if ((is_tiled ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip)(tiff, i, bytes, size) != size)
            abort();
        free(bytes);
    }
}

static inline void finish_tiff(TIFF *tiff, const tiff_recipe *recipe) {
    write_tiff_blocks(tiff, *recipe);
    TIFFClose(tiff);
}

static inline void write_tiff(const char *path, const tiff_recipe *recipe) {
    finish_tiff(start_tiff(path, recipe), recipe);
}

#endif
