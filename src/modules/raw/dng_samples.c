#include "modules/raw/dng_samples.h"

#include "formats/image/tiff/decode.h"
#include "modules/raw/dng_predictor.h"
#include "modules/raw/lossless.h"
#include "modules/raw/unpack.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* The strips or tiles. */
typedef struct blocks {
    const rp_tiff_directory *tags;
    uint16_t offsets, sizes; /* those tags */
    int64_t width, height, across, count;
} blocks;

static int find_blocks(const rp_tiff_directory *raw, const rp_reader *reader, blocks *found,
                       rp_error *error) {
    const int64_t width = (uint32_t)rp_tiff_number(raw, TIFFTAG_IMAGEWIDTH, 0),
                  height = (uint32_t)rp_tiff_number(raw, TIFFTAG_IMAGELENGTH, 0);
    const bool is_tiled = rp_dng_count(raw, TIFFTAG_TILEOFFSETS);
    const uint32_t rows = rp_tiff_number(raw, is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, 0);
    *found = (blocks){raw, is_tiled ? TIFFTAG_TILEOFFSETS : TIFFTAG_STRIPOFFSETS,
                      is_tiled ? TIFFTAG_TILEBYTECOUNTS : TIFFTAG_STRIPBYTECOUNTS,
                      .width = is_tiled ? (uint32_t)rp_tiff_number(raw, TIFFTAG_TILEWIDTH, 0) : width,
                      .height = rows ? rows : height};
    found->across = found->width ? rp_divide_up(width, found->width) : 0;
    found->count = found->across * rp_divide_up(height, found->height);
    if (!found->count || reader->info.layout.type != RP_U16 ||
        rp_dng_count(raw, found->offsets) != (uint64_t)found->count)
        return rp_fail_dng("its strips or tiles do not fit the image", error);
    for (int64_t i = 0; i < found->count; i++) {
        uint64_t offset = rp_tiff_number(raw, found->offsets, i), length = reader->file.st_size;
        if (offset > length || rp_tiff_number(raw, found->sizes, i) > length - offset)
            return rp_fail_read(0, error);
    }
    return RP_OK;
}

/* A JPEG's own rows and components need not be the block's; only the order of its samples counts. */
static int place_block(const blocks *all, int64_t index, const uint16_t *samples, size_t count, rp_rect area,
                       const rp_image *into, rp_error *error) {
    const int64_t x = index % all->across * all->width, top = index / all->across * all->height;
    const int64_t left = MAX(x, area.x), right = MIN(x + all->width, area.x + area.width),
                  bottom = MIN(top + all->height, area.y + area.height), channels = into->layout.channels;
    if ((bottom - top) * all->width * channels > (int64_t)count || count % (all->width * channels))
        return rp_fail_dng("its JPEG data does not fit its strips or tiles", error);
    for (int64_t y = MAX(top, area.y); left < right && y < bottom; y++)
        memcpy((uint16_t *)rp_image_row(into, (int)(y - area.y)) + (left - area.x) * channels,
               samples + ((y - top) * all->width + left - x) * channels,
               (right - left) * channels * sizeof *samples);
    return RP_OK;
}

/* RP_AGAIN if it is a JPEG, but not a lossless one. */
static int read_block(const blocks *all, int64_t index, const rp_reader *reader, rp_rect area,
                      const rp_image *into, rp_error *error) {
    size_t size = rp_tiff_number(all->tags, all->sizes, index), count = 0;
    uint8_t *bytes = malloc(size + 1);
    uint16_t *samples = NULL;
    int status =
        bytes ? rp_read_exactly(fileno(reader->stream),
                                (int64_t)rp_tiff_number(all->tags, all->offsets, index), bytes, size, error)
              : rp_fail_memory(error);
    if (status == RP_OK)
        status = rp_decode_lossless_jpeg(bytes, size, &samples, &count, error);
    if (status == RP_OK)
        status = place_block(all, index, samples, count, area, into, error);
    free(samples);
    free(bytes);
    return status;
}

/* RP_AGAIN if it is LibRaw's to read. Each block is looked at even then, as LibRaw passes over one that is no
 * JPEG. */
static int read_jpeg(const rp_tiff_directory *raw, const rp_reader *reader, rp_rect area,
                     const rp_image *into, rp_error *error) {
    blocks all;
    RP_TRY(find_blocks(raw, reader, &all, error));
    bool is_other = false;
    for (int64_t i = 0; i < all.count; i++) {
        int status = read_block(&all, i, reader, area, into, error);
        if (status < 0)
            return status;
        is_other |= status == RP_AGAIN;
    }
    if (is_other && all.count > 1 &&
        all.offsets == TIFFTAG_STRIPOFFSETS) /* LibRaw would stop after the first */
        return rp_fail(
            error, RP_ERROR_UNSUPPORTED,
            "a DNG with several strips of lossy JPEG cannot be read; save it in tiles, or without loss");
    return is_other ? RP_AGAIN : RP_OK;
}

/* It applies the linearisation table too. */
static int read_by_libraw(const rp_reader *reader, rp_rect area, const rp_image *into, rp_error *error) {
    rp_unpacking file = {0};
    int status = rp_libraw_open(&file, reader->path, error);
    if (status == RP_OK)
        status = rp_libraw_unpack(&file, error);
    if (status == RP_OK)
        status = rp_libraw_copy(&file, area.x, area.y, into, error);
    rp_libraw_close(&file);
    return status;
}

static int decode_area(const rp_reader *reader, rp_tiff_file *file, rp_rect area, const rp_image *into,
                       rp_error *error) {
    rp_tiff_page page;
    RP_TRY(rp_tiff_read_page(file->tiff, true, &page, error)); /* as for a mask, since we know its colours */
    rp_dng_predictor predictor;
    rp_dng_take_predictor(file->tiff, &page, &predictor);
    rp_layout layout = into->layout;
    if (page.kept_count != layout.channels || rp_tiff_page_type(&page) != layout.type ||
        (uint32_t)(area.x + area.width) > page.width || (uint32_t)(area.y + area.height) > page.height)
        return rp_fail_dng("its tags contradict each other", error);
    if (page.width == (uint32_t)area.width && page.height == (uint32_t)area.height)
        return rp_tiff_decode(reader, file, &page, into, error);
    layout.width = (int)page.width;
    layout.height = (int)page.height;
    rp_image whole;
    RP_TRY(rp_image_allocate_unset(&whole, &layout, error));
    int status = rp_tiff_decode(reader, file, &page, &whole, error);
    size_t skipped = (size_t)area.x * layout.channels * RP_TYPE_SIZE(layout.type);
    for (int y = 0; status == RP_OK && y < area.height; y++)
        memcpy(rp_image_row(into, y), (char *)rp_image_row(&whole, area.y + y) + skipped,
               rp_layout_row_bytes(&into->layout));
    rp_image_free(&whole);
    return status;
}

/* LibRaw reads such files slowly, and neither in tiles nor deflated. */
static int read_as_tiff(uint64_t directory, const rp_reader *reader, rp_rect area, const rp_image *into,
                        rp_error *error) {
    rp_tiff_file file;
    bool is_open = rp_tiff_open(&file, fileno(reader->stream), "rch") &&
                   TIFFSetSubDirectory(file.tiff, directory) && !file.hit_end;
    int status = is_open ? decode_area(reader, &file, area, into, error) : rp_tiff_fail_read(&file, error);
    rp_tiff_close(&file);
    return status;
}

static int linearise(const rp_tiff_directory *raw, const rp_image *image, rp_error *error) {
    const rp_tiff_entry *table = rp_tiff_find_entry(raw, TIFFTAG_LINEARIZATIONTABLE);
    if (!table)
        return RP_OK;
    if (table->type != RP_TAG_SHORT || image->layout.type != RP_U16)
        return rp_fail_dng("its LinearizationTable does not fit its samples", error);
    const uint16_t *levels = (const uint16_t *)table->values;
    for (int y = 0; y < image->layout.height; y++) {
        uint16_t *row = rp_image_row(image, y);
        for (int i = 0; i < image->layout.width * image->layout.channels; i++)
            row[i] = levels[row[i] < table->count ? row[i] : table->count - 1];
    }
    return RP_OK;
}

int rp_dng_read(const rp_dng_tags *tags, const rp_reader *reader, rp_rect area, const rp_image *into,
                rp_error *error) {
    uint64_t compression = rp_tiff_number(&tags->raw, TIFFTAG_COMPRESSION, 0);
    int status = compression == COMPRESSION_JPEG || compression == RP_DNG_LOSSY_JPEG
                     ? read_jpeg(&tags->raw, reader, area, into, error)
                     : read_as_tiff(tags->raw_offset, reader, area, into, error);
    if (status == RP_AGAIN)
        return read_by_libraw(reader, area, into, error);
    return status == RP_OK ? linearise(&tags->raw, into, error) : status;
}
