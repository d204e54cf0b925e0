/* Headerless frames, one after another, as the options describe them. */
#include "formats/image/codec.h"
#include "formats/image/headerless.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct raw_state {
    rp_headerless frame;
    int64_t offset; /* of the current one */
} raw_state;

static int64_t frame_bytes(const rp_reader *reader) {
    return (int64_t)((const raw_state *)reader->state)->frame.frame_bytes;
}

/* Whether the file's start could be words that hold so many bits, at either end. */
static bool looks_like_words(const rp_reader *reader, int bits) {
    uint16_t words[2048], in_any = 0;
    ssize_t size = pread(fileno(reader->stream), words, sizeof words, 0);
    for (ssize_t i = 0; i < size / 2; i++)
        in_any |= words[i];
    return !(in_any >> bits) || !(in_any & 0xffff >> bits);
}

/* Such an extension states the depth, but not whether the samples are packed. */
static int check_not_packed(const rp_reader *reader, const rp_camera_options *camera, rp_error *error) {
    static const char *const names[] = {"raw10p", "raw12p", "raw14p"};
    int depth = rp_choice_index("raw10|raw12|raw14", reader->extension);
    if (depth < 0)
        return RP_OK;
    const rp_pixel_format *packed;
    RP_TRY(rp_pixel_format_find(names[depth], &packed, error));
    size_t stride =
        camera->stride ? (size_t)camera->stride : rp_pixel_format_row_bytes(packed, camera->width);
    if (reader->file.st_size % (stride * camera->height) || looks_like_words(reader, packed->bits))
        return RP_OK;
    return rp_fail(
        error, RP_ERROR_INVALID,
        "its samples do not look like %d bits in 16; give --pixel-format %s if they are packed as in "
        "MIPI CSI-2, or else u16le",
        packed->bits, names[depth]);
}

static const char *format_of_extension(const char *extension) {
    return rp_choice_index("raw8|y8|u8|gray8|grey8|mono8", extension) >= 0 ? "u8"
           : rp_choice_index("rgb|rgb8|rgb24", extension) >= 0             ? "RGB3"
           : rp_choice_index("bgr|bgr8|bgr24", extension) >= 0             ? "BGR3"
           : rp_choice_index("f32", extension) >= 0                        ? "f32le"
           : rp_yuv_find(extension)                                        ? extension
                                                                           : "u16le";
}

static int open_raw(rp_reader *reader, const rp_camera_options *camera, rp_error *error) {
    if (!camera->width)
        return rp_fail(error, RP_ERROR_INVALID,
                       "a headerless file needs --size WxH, and --pixel-format unless it is u16le");
    const char *name = camera->pixel_format ? camera->pixel_format : format_of_extension(reader->extension);
    if (!camera->pixel_format)
        RP_TRY(check_not_packed(reader, camera, error));
    rp_headerless *frame = &((raw_state *)reader->state)->frame;
    RP_TRY(rp_describe_headerless(camera, name, frame, error));
    reader->info.layout = frame->layout;
    reader->info.stored_bits = frame->stored_bits;
    reader->info.packet = frame->packet;

    int64_t size = reader->file.st_size;
    if (size % frame_bytes(reader) == 0)
        return RP_OK;
    rp_error_set(error,
                 "its %" PRId64 " bytes are not a whole number of %dx%d %s frames of %" PRId64
                 " bytes; it is truncated, or --size, --pixel-format or --stride is wrong",
                 size, camera->width, camera->height, frame->name, frame_bytes(reader));
    int64_t stride = size / camera->height;
    bool is_one_plane = !frame->yuv || frame->yuv->packing == RP_YUV_PACKED;
    if (is_one_plane && size % camera->height == 0 && stride >= (int64_t)frame->row_bytes &&
        stride < 2 * (int64_t)frame->row_bytes)
        rp_error_append(error, " (--stride %" PRId64 " would fit)", stride);
    return RP_ERROR_DATA;
}

static void list_frames(rp_reader *reader, rp_contents *contents) {
    rp_add_pages(contents, 0, reader->file.st_size / frame_bytes(reader), 0);
}

static int seek_frame(rp_reader *reader, rp_error *error) {
    (void)error;
    raw_state *state = reader->state;
    state->offset = reader->place.index * frame_bytes(reader);
    return RP_OK;
}

static int read_yuv_packet(const rp_reader *reader, const rp_image *into, rp_error *error) {
    const raw_state *state = reader->state;
    const rp_headerless *frame = &state->frame;
    rp_stored_rows rows = {state->offset, frame->row_bytes, .stride = frame->stride};
    RP_TRY(rp_read_stored_rows(fileno(reader->stream), &rows, into, error));
    if (!rp_has_chroma_rows(into->layout.coding))
        return RP_OK;
    rp_image chroma = rp_chroma_of(into);
    rows = (rp_stored_rows){state->offset + (int64_t)frame->stride * into->layout.height, chroma.layout.width,
                            .stride = rp_yuv_chroma_stride(frame->yuv, into->layout.width, frame->stride)};
    return rp_read_stored_rows(fileno(reader->stream), &rows, &chroma, error);
}

static int read_raw(rp_reader *reader, const rp_image *into, rp_error *error) {
    const raw_state *state = reader->state;
    const rp_headerless *frame = &state->frame;
    if (frame->yuv && into->layout.coding)
        return read_yuv_packet(reader, into, error);
    if (frame->format && !frame->runs_on) {
        rp_stored_rows rows = {state->offset, frame->row_bytes, frame->stride,
                               frame->format->packing->unpack};
        return rp_read_stored_rows(fileno(reader->stream), &rows, into, error);
    }
    uint8_t *bytes = malloc(frame->frame_bytes);
    if (!bytes)
        return rp_fail_memory(error);
    int status = rp_read_exactly(fileno(reader->stream), state->offset, bytes, frame->frame_bytes, error);
    if (status == RP_OK)
        rp_unpack_headerless(frame, bytes, into);
    free(bytes);
    return status;
}

static int write_raw(const rp_new_file *file, const rp_image *image, const rp_write_options *options,
                     rp_error *error) {
    (void)options;
    return rp_write_rows(file->descriptor, file->path, image, error);
}

static const rp_codec codec = {
    .state_size = sizeof(raw_state),
    .open = open_raw,
    .read = read_raw,
    .list = list_frames,
    .seek = seek_frame,
    .write = write_raw,
};

const rp_format rp_format_raw = {"raw", "raw|bin|gray|bayer|y8|y16|raw8|raw10|raw12|raw14|raw16", false,
                                 &codec};
