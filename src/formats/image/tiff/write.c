#include "formats/image/codec.h"

#ifdef RP_HAVE_TIFF
#include "formats/image/isal_deflate.h"
#include "formats/image/tags/description.h"
#include "formats/image/tiff/mask.h"
#include "formats/image/tiff/tags.h"
#include "formats/image/tiff/write.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct method {
    uint16_t scheme;
    int level;
} methods[] = {
    [RP_COMPRESSION_AUTO] = {COMPRESSION_NONE, 0},
    [RP_COMPRESSION_NONE] = {COMPRESSION_NONE, 0},
    [RP_COMPRESSION_FAST] = {COMPRESSION_ADOBE_DEFLATE, 1},
    [RP_COMPRESSION_DEFLATE] = {COMPRESSION_ADOBE_DEFLATE, 6},
    [RP_COMPRESSION_BEST] = {COMPRESSION_ADOBE_DEFLATE, 9},
    [RP_COMPRESSION_ZSTD] = {COMPRESSION_ZSTD, 3},
};

typedef struct writer {
    TIFF *tiff;
    const rp_image *image;
    const rp_image *mask; /* NULL unless it is written as a page */
    rp_compression compression;
    int strip_rows;
    rp_bytes encoded;          /* see write_encoded_strip */
    uint8_t *strip;            /* NULL if rows go to the file from where they are */
    struct deflater *deflater; /* NULL unless ISA-L compresses */
} writer;

int rp_tiff_check_compression(rp_compression compression, rp_error *error) {
    if (TIFFIsCODECConfigured(methods[compression].scheme))
        return RP_OK;
    return rp_fail(error, RP_ERROR_UNSUPPORTED, "this libtiff lacks %s; choose another --compression",
                   compression == RP_COMPRESSION_ZSTD ? "zstd" : "deflate");
}

/* Fewer programs read the predictor for floats, so it comes only where size matters most. */
static int predictor_for(const writer *job) {
    if (job->image->layout.type != RP_F32)
        return PREDICTOR_HORIZONTAL;
    bool smallest = job->compression == RP_COMPRESSION_BEST || job->compression == RP_COMPRESSION_ZSTD;
    return smallest ? PREDICTOR_FLOATINGPOINT : PREDICTOR_NONE;
}

static bool set_tags(const writer *job) {
    static const uint16_t bands[RP_MAX_CHANNELS] = {EXTRASAMPLE_UNSPECIFIED};
    TIFF *tiff = job->tiff;
    const rp_layout *layout = &job->image->layout;
    const struct method *method = &methods[job->compression];
    bool rgb = layout->channels == 3;
    rp_description description = rp_describe_samples(layout);
    return (!*description.text || TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, description.text)) &&
           TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, layout->width) &&
           TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, layout->height) &&
           TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, layout->channels) &&
           TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8 * RP_TYPE_SIZE(layout->type)) &&
           TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT,
                        layout->type == RP_F32 ? SAMPLEFORMAT_IEEEFP : SAMPLEFORMAT_UINT) &&
           TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, rgb ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK) &&
           TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG) &&
           TIFFSetField(tiff, TIFFTAG_COMPRESSION, method->scheme) &&
           TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, job->strip_rows) &&
           (rgb || layout->channels == 1 ||
            TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, layout->channels - 1, bands)) &&
           (method->scheme == COMPRESSION_NONE ||
            (TIFFSetField(tiff, TIFFTAG_PREDICTOR, predictor_for(job)) &&
             TIFFSetField(tiff, method->scheme == COMPRESSION_ZSTD ? TIFFTAG_ZSTD_LEVEL : TIFFTAG_ZIPQUALITY,
                          method->level)));
}

#ifdef RP_HAVE_ISAL

struct deflater {
    rp_deflater state;
    size_t room;
    uint8_t deflated[];
};

static bool make_deflater(writer *job, size_t strip_bytes) {
    if (job->compression != RP_COMPRESSION_FAST)
        return true;
    size_t room = 2 * strip_bytes + 1024; /* no byte's code has over 15 bits */
    job->deflater = calloc(1, sizeof *job->deflater + room);
    if (job->deflater)
        job->deflater->room = room;
    return job->deflater;
}

static bool write_deflated(const writer *job, int number, size_t size) {
    struct deflater *deflater = job->deflater;
    rp_deflation strip = {job->strip, size, deflater->deflated, deflater->room, .in_zlib_wrapper = true};
    tmsize_t made = (tmsize_t)rp_isal_deflate(&deflater->state, strip);
    return made && TIFFWriteRawStrip(job->tiff, number, deflater->deflated, made) == made;
}

#else

static bool make_deflater(writer *job, size_t strip_bytes) {
    (void)job, (void)strip_bytes;
    return true;
}

static bool write_deflated(const writer *job, int number, size_t size) {
    (void)job, (void)number, (void)size;
    return false;
}

#endif

/* The horizontal predictor: each sample less the one a pixel before. */
static void store_differences(const rp_layout *layout, const void *restrict from, void *restrict to) {
    size_t channels = layout->channels, count = channels * layout->width;
    memcpy(to, from, channels * RP_TYPE_SIZE(layout->type));
    if (layout->type == RP_U8)
        for (size_t i = channels; i < count; i++)
            ((uint8_t *)to)[i] = ((const uint8_t *)from)[i] - ((const uint8_t *)from)[i - channels];
    else
        for (size_t i = channels; i < count; i++)
            ((uint16_t *)to)[i] = ((const uint16_t *)from)[i] - ((const uint16_t *)from)[i - channels];
}

/* The device gives a word for each strip, with the offset of its end, and then the strips. */
static bool write_encoded_strip(const writer *job, int number) {
    const uint32_t *ends = (const uint32_t *)job->encoded.at;
    const char *strips = (const char *)(ends + rp_divide_up(job->image->layout.height, job->strip_rows));
    tmsize_t start = number ? ends[number - 1] : 0, size = ends[number] - start;
    return TIFFWriteRawStrip(job->tiff, number, (void *)(strips + start), size) == size;
}

static bool write_strip(const writer *job, int y) {
    const rp_layout *layout = &job->image->layout;
    size_t row_bytes = rp_layout_row_bytes(layout);
    int number = y / job->strip_rows,
        rows = layout->height - y < job->strip_rows ? layout->height - y : job->strip_rows;
    for (int row = 0; job->strip && row < rows; row++) {
        if (job->deflater && predictor_for(job) == PREDICTOR_HORIZONTAL)
            store_differences(layout, rp_image_row(job->image, y + row), job->strip + row * row_bytes);
        else
            memcpy(job->strip + row * row_bytes, rp_image_row(job->image, y + row), row_bytes);
    }
    tmsize_t size = (tmsize_t)(rows * row_bytes);
    if (job->deflater)
        return write_deflated(job, number, size);
    if (methods[job->compression].scheme != COMPRESSION_NONE)
        return TIFFWriteEncodedStrip(job->tiff, number, job->strip, size) == size;
    return TIFFWriteRawStrip(job->tiff, number, job->strip ? job->strip : rp_image_row(job->image, y),
                             size) == size;
}

/* libtiff puts strips at the file's end. Right behind the header, samples would land 8 bytes further into a
 * page than they lie in memory, and the kernel's copy then takes 1.6 times as long on AMD cores. */
static bool align_samples(rp_tiff_file *file) {
    enum { CACHE_LINE = 64 };
    if (ftruncate(file->descriptor, CACHE_LINE) != 0)
        file->system_error = errno;
    return !file->system_error;
}

static int write_page(writer *job, const rp_new_file *output, rp_error *error) {
    const rp_layout *layout = &job->image->layout;
    uint64_t size = (uint64_t)rp_layout_row_bytes(layout) * layout->height;
    if (job->mask)
        size += size / 8;
    bool big =
        size + size / 64 > UINT32_MAX; /* with room for tags, and for noise that compression enlarges */
    rp_tiff_file file;
    bool written = rp_tiff_open(&file, output->descriptor, big ? "w8" : "w");
    job->tiff = file.tiff;
    written = written && align_samples(&file) && set_tags(job);
    for (int y = 0; written && y < layout->height; y += job->strip_rows)
        written = job->encoded.size ? write_encoded_strip(job, y / job->strip_rows) : write_strip(job, y);
    if (written && job->mask)
        written = rp_tiff_write_mask(&file, job->mask, methods[job->compression].scheme);
    written = written && TIFFFlush(file.tiff); /* closing reports nothing */
    rp_tiff_close(&file);
    if (file.system_error)
        return rp_fail_write(output->path, file.system_error, error);
    return written ? RP_OK : rp_fail(error, RP_ERROR_IO, "%s: cannot write: %s", output->path, file.problem);
}

int rp_tiff_write(const rp_new_file *output, const rp_image *image, const rp_write_options *options,
                  rp_error *error) {
    size_t row_bytes = rp_layout_row_bytes(&image->layout);
    writer job = {.image = image,
                  .mask = options->mask && rp_has_valid_zero(image, options->mask) ? options->mask : NULL,
                  .compression = options->compression,
                  .strip_rows = rp_rows_per_block(row_bytes, image->layout.height),
                  .encoded = options->encoded};
    bool gathers = !job.encoded.size &&
                   (image->pitch != row_bytes || methods[job.compression].scheme != COMPRESSION_NONE);
    job.strip = gathers ? malloc(job.strip_rows * row_bytes) : NULL;
    int status =
        (job.strip || !gathers) && (job.encoded.size || make_deflater(&job, job.strip_rows * row_bytes))
            ? write_page(&job, output, error)
            : rp_fail_write_memory(output, error);
    free(job.strip);
    free(job.deflater);
    RP_TRY(status);
    const char *no_data = image->layout.type == RP_F32 ? "nan" : options->mask && !job.mask ? "0" : "";
    return rp_tiff_add_tags(output, &image->layout, &options->origin, no_data, error);
}

#endif
