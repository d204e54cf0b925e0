/* Tells formats apart, by name, extension and content, and hands an image to its format's writer. */
#include "formats/image/format.h"

#include "core/text.h"
#include "formats/image/codec.h"

#include <string.h>

enum { DEFAULT_QUALITY = 95 };

static const rp_format *const formats[] = {&rp_format_png, &rp_format_tiff, &rp_format_jpeg, &rp_format_pnm,
                                           &rp_format_npy, &rp_format_raw,  &rp_format_fits};

#define SIGNATURE(bytes) bytes, sizeof(bytes) - 1

static const struct {
    const char *bytes;
    size_t size;
    const rp_format *format;
} signatures[] = {
    {SIGNATURE("\x89PNG"), &rp_format_png},   {SIGNATURE("\xff\xd8\xff"), &rp_format_jpeg},
    {SIGNATURE("II*\0"), &rp_format_tiff},    {SIGNATURE("MM\0*"), &rp_format_tiff},
    {SIGNATURE("II+\0"), &rp_format_tiff},    {SIGNATURE("MM\0+"), &rp_format_tiff},
    {SIGNATURE("P1"), &rp_format_pnm},        {SIGNATURE("P2"), &rp_format_pnm},
    {SIGNATURE("P3"), &rp_format_pnm},        {SIGNATURE("P4"), &rp_format_pnm},
    {SIGNATURE("P5"), &rp_format_pnm},        {SIGNATURE("P6"), &rp_format_pnm},
    {SIGNATURE("\x93NUMPY"), &rp_format_npy}, {SIGNATURE("SIMPLE  ="), &rp_format_fits},
};

const rp_format *rp_format_find(const char *name) {
    for (int i = 0; i < RP_COUNT(formats); i++)
        if (rp_choice_index(formats[i]->extensions, name) >= 0)
            return formats[i];
    return NULL;
}

const char *rp_extension_of(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && !strchr(dot, '/') ? dot + 1 : "";
}

const rp_format *rp_format_of_path(const char *path) {
    return rp_format_find(rp_extension_of(path));
}

const rp_format *rp_format_of_input_path(const char *path) {
    const char *extension = rp_extension_of(path);
    return rp_choice_index("mjpeg|mjpg|mpo", extension) >= 0 ? &rp_format_jpeg
           : rp_choice_index("apng", extension) >= 0         ? &rp_format_png
           : rp_choice_index("stk", extension) >= 0          ? &rp_format_tiff
           : rp_choice_index("fz", extension) >= 0           ? &rp_format_fits
                                                             : rp_format_find(extension);
}

bool rp_is_image_path(const char *path) {
    return rp_format_of_input_path(path) || rp_foreign_kind_of_extension(rp_extension_of(path));
}

bool rp_is_camera_raw_path(const char *path) {
    return rp_foreign_kind_of_extension(rp_extension_of(path)) == &rp_camera_raw;
}

const rp_format *rp_format_of_content(const uint8_t *start, size_t size) {
    for (int i = 0; i < RP_COUNT(signatures); i++)
        if (size >= signatures[i].size && memcmp(start, signatures[i].bytes, signatures[i].size) == 0)
            return signatures[i].format;
    return NULL;
}

const char *rp_format_extension(const rp_format *format, const rp_layout *layout) {
    if (format == &rp_format_pnm)
        return layout->channels == 1 ? "pgm" : "ppm";
    return format->name;
}

int rp_format_check(const rp_format *format, const rp_layout *layout, rp_error *error) {
    RP_TRY(rp_check_size(layout->width, layout->height, layout->channels, error));
    if (format->codec->lacks)
        return rp_fail(error, RP_ERROR_UNSUPPORTED, "%s", format->codec->lacks);
    return format->codec->check ? format->codec->check(layout, error) : RP_OK;
}

bool rp_format_compresses(const rp_format *format) {
    return format == &rp_format_png || format->codec->check_compression;
}

int rp_format_check_compression(const rp_format *format, rp_compression compression, rp_error *error) {
    if (format == &rp_format_png && compression == RP_COMPRESSION_ZSTD)
        return rp_fail(error, RP_ERROR_INVALID,
                       "PNG cannot be compressed with zstd; use --format tif, or --compression fast or best");
    return format->codec->check_compression ? format->codec->check_compression(compression, error) : RP_OK;
}

bool rp_format_carries_tags(const rp_format *format) {
    return format->codec->carries_tags;
}

const rp_format *rp_default_format(const rp_format *input, const rp_layout *layout) {
    rp_error unused;
    if (input && input->lossless_image && rp_format_check(input, layout, &unused) == RP_OK)
        return input;
    return rp_format_check(&rp_format_png, layout, &unused) == RP_OK ? &rp_format_png : &rp_format_tiff;
}

rp_write_options rp_choose_write_options(const rp_write_options *options) {
    rp_write_options chosen = options ? *options : (rp_write_options){0};
    chosen.quality = chosen.quality ? chosen.quality : DEFAULT_QUALITY;
    return chosen;
}

int rp_write_image(const char *path, const rp_format *format, const rp_image *image,
                   const rp_write_options *options, rp_error *error) {
    const rp_write_options chosen = rp_choose_write_options(options);
    int status = rp_format_check(format, &image->layout, error);
    if (status == RP_OK)
        status = rp_format_check_compression(format, chosen.compression, error);
    if (status != RP_OK) {
        rp_error_prepend(error, "%s: ", path);
        return status;
    }

    rp_new_file file;
    RP_TRY(rp_new_file_begin(&file, path, error));
    file.is_equivalent = chosen.is_equivalent;
    status = format->codec->write(&file, image, &chosen, error);
    if (status == RP_OK)
        return rp_new_file_commit(&file, chosen.overwrite, error);
    rp_new_file_abandon(&file);
    return status;
}
