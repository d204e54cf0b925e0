/* Headerless frames, one after another, as the options describe them. */
#include "formats/image/codec.h"

#include <inttypes.h>

static int64_t frame_bytes(const rp_reader *reader) {
    const rp_stored_rows *rows = reader->state;
    return (int64_t)rows->stride * reader->info.layout.height;
}

static int open_raw(rp_reader *reader, const rp_camera_options *camera, rp_error *error) {
    if (!camera->width)
        return rp_fail(error, RP_ERROR_INVALID,
                       "a headerless file needs --size WxH, and --pixel-format unless it is u16le");
    if (camera->pixel_format && rp_live_format_code(camera->pixel_format))
        return rp_fail(
            error, RP_ERROR_INVALID,
            "--pixel-format %s is for live cameras alone; convert the file to images first, as ffmpeg can",
            camera->pixel_format);
    const rp_pixel_format *format;
    RP_TRY(rp_pixel_format_find(camera->pixel_format ? camera->pixel_format : "u16le", &format, error));
    RP_TRY(rp_reader_describe(reader, camera->width, camera->height, format->channels, format->packing->type,
                              format->bits, error));
    reader->info.layout.bayer = format->bayer;
    reader->info.packet = format->packing->coding;

    rp_stored_rows *rows = reader->state;
    rows->unpack = format->packing->unpack;
    rows->row_bytes = rp_pixel_format_row_bytes(format, camera->width);
    rows->stride = camera->stride ? (size_t)camera->stride : rows->row_bytes;
    if (rows->stride < rows->row_bytes)
        return rp_fail(error, RP_ERROR_INVALID, "--stride %zu is less than the %zu bytes of %d %s pixels",
                       rows->stride, rows->row_bytes, camera->width, format->name);

    int64_t size = reader->file.st_size;
    if (size % frame_bytes(reader) == 0)
        return RP_OK;
    rp_error_set(error,
                 "its %" PRId64 " bytes are not a whole number of %dx%d %s frames of %" PRId64
                 " bytes; it is truncated, or --size, --pixel-format or --stride is wrong",
                 size, camera->width, camera->height, format->name, frame_bytes(reader));
    int64_t stride = size / camera->height;
    if (size % camera->height == 0 && stride >= (int64_t)rows->row_bytes &&
        stride < 2 * (int64_t)rows->row_bytes)
        rp_error_append(error, " (--stride %" PRId64 " would fit)", stride);
    return RP_ERROR_DATA;
}

static int64_t count_frames(rp_reader *reader) {
    return reader->file.st_size / frame_bytes(reader);
}

static int seek_frame(rp_reader *reader, int64_t page, rp_error *error) {
    (void)error;
    rp_stored_rows *rows = reader->state;
    rows->offset = page * frame_bytes(reader);
    return RP_OK;
}

static int read_raw(rp_reader *reader, const rp_image *into, rp_error *error) {
    return rp_read_stored_rows(fileno(reader->stream), reader->state, into, error);
}

static int write_raw(const rp_new_file *file, const rp_image *image, const rp_write_options *options,
                     rp_error *error) {
    (void)options;
    return rp_write_rows(file->descriptor, file->path, image, error);
}

static const rp_codec codec = {
    .state_size = sizeof(rp_stored_rows),
    .open = open_raw,
    .read = read_raw,
    .page_count = count_frames,
    .seek = seek_frame,
    .write = write_raw,
};

const rp_format rp_format_raw = {"raw", "raw|bin|gray|bayer|y8|y16|raw8|raw10|raw12|raw14|raw16", false,
                                 &codec};
