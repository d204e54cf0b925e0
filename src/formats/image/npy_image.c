/* NumPy arrays as frames: H x W, H x W x C, and stacks of those. */
#include "formats/image/codec.h"
#include "formats/image/npy.h"
#include "formats/image/npy_head.h"

#include <stdlib.h>
#include <string.h>

typedef enum axis { FRAME, ROW, COLUMN, CHANNEL, AXIS_COUNT } axis;

typedef struct npy_reader {
    rp_number_type type;
    int64_t start; /* of the first frame */
    /* By axis; one that the array lacks has a side of 1. Steps are in bytes. */
    size_t sides[AXIS_COUNT], steps[AXIS_COUNT];
} npy_reader;

/* A side is taken for channels if a frame could have that many. */
static const axis *name_axes(const rp_npy_shape *shape) {
    static const axis channels_last[] = {FRAME, ROW, COLUMN, CHANNEL},
                      channels_first[] = {FRAME, CHANNEL, ROW, COLUMN};
    if (shape->rank == 2 || (shape->rank == 3 && shape->sides[2] <= RP_MAX_CHANNELS))
        return channels_last + 1;
    if (shape->rank == 4 && shape->sides[3] > RP_MAX_CHANNELS && shape->sides[1] <= RP_MAX_CHANNELS)
        return channels_first;
    return shape->rank == 3 || shape->rank == 4 ? channels_last : NULL;
}

static int64_t clamp_side(size_t side) {
    return side < INT64_MAX ? (int64_t)side : INT64_MAX;
}

static bool has_whole_rows(const npy_reader *npy) {
    size_t pixel = npy->sides[CHANNEL] * npy->type.bytes;
    return npy->steps[COLUMN] == pixel && npy->steps[ROW] == npy->sides[COLUMN] * pixel;
}

static int open_npy(rp_reader *reader, const rp_camera_options *camera, rp_error *error) {
    (void)camera;
    npy_reader *npy = reader->state;
    rp_npy_header header;
    RP_TRY(rp_npy_read_header(reader->stream, &header, error));
    const rp_npy_shape *shape = &header.shape;
    const axis *axes = name_axes(shape);
    if (!axes || shape->count == 0)
        return rp_fail(error, RP_ERROR_UNSUPPORTED,
                       "its shape is %s; frames are H x W, H x W x C, or a stack of those",
                       rp_npy_describe(shape).text);
    *npy = (npy_reader){header.type, ftello(reader->stream), .sides = {1, 1, 1, 1}};
    size_t step = header.type.bytes;
    for (int i = 0; i < shape->rank; i++) {
        int index = header.fortran_order ? i : shape->rank - 1 - i;
        npy->sides[axes[index]] = shape->sides[index];
        npy->steps[axes[index]] = step;
        step *= shape->sides[index];
    }
    RP_TRY(rp_reader_describe(reader, clamp_side(npy->sides[COLUMN]), clamp_side(npy->sides[ROW]),
                              clamp_side(npy->sides[CHANNEL]), rp_number_sample_type(npy->type),
                              8 * (int)npy->type.bytes, error));
    if (npy->type.kind == 'i')
        rp_set_signed_white(&reader->info.layout, 8 * (int)npy->type.bytes);
    reader->info.packet =
        has_whole_rows(npy) && rp_number_unpacker(npy->type) == rp_unpack_u8 ? RP_PLAIN_BYTES : RP_PIXELS;
    reader->is_single =
        reader->page == 0 && npy->sides[FRAME] == 1 && npy->start + step == (size_t)reader->file.st_size;
    /* The whole frames of a C-order stack that was cut short are still worth having. */
    size_t needed = header.fortran_order ? shape->count : shape->count / npy->sides[FRAME];
    return needed <= (reader->file.st_size - npy->start) / npy->type.bytes ? RP_OK : rp_fail_read(0, error);
}

static int seek_frame(rp_reader *reader, rp_error *error) {
    RP_TRY(rp_move_to_place(reader, error));
    return open_npy(reader, NULL, error);
}

/* Gives where the array ends, or 0 if it does not. One that is no image is a page that fails by name. */
static int64_t list_array(const rp_reader *reader, int64_t offset, rp_contents *contents) {
    rp_npy_header header;
    rp_error ignored;
    if (fseeko(reader->stream, offset, SEEK_SET) != 0 ||
        rp_npy_read_header(reader->stream, &header, &ignored) != RP_OK) {
        rp_add_pages(contents, offset, 1, 0);
        return 0;
    }
    const rp_npy_shape *shape = &header.shape;
    const axis *axes = name_axes(shape);
    size_t frames = axes && *axes == FRAME && shape->count ? shape->sides[0] : 1;
    int64_t start = ftello(reader->stream);
    size_t room = (reader->file.st_size - start) / header.type.bytes;
    if (shape->count <= room) {
        rp_add_pages(contents, offset, (int64_t)frames, 0);
        return start + (int64_t)(shape->count * header.type.bytes);
    }
    rp_add_pages(contents, offset, header.fortran_order ? 0 : (int64_t)(room / (shape->count / frames)), 0);
    rp_add_lost_page(contents);
    return 0;
}

/* numpy.save appends an array each time that it is given an open file. */
static void list_frames(rp_reader *reader, rp_contents *contents) {
    int64_t offset = 0;
    do
        offset = list_array(reader, offset, contents);
    while (offset && rp_npy_starts_at(reader->stream, offset));
}

/* Spreads one channel's rows, or in Fortran order its columns, over the image. */
static int read_plane(const rp_reader *reader, int64_t offset, char *to, size_t pitch, rp_error *error) {
    const npy_reader *npy = reader->state;
    const rp_layout *layout = &reader->info.layout;
    bool by_rows = npy->steps[COLUMN] < npy->steps[ROW];
    axis along = by_rows ? COLUMN : ROW, across = by_rows ? ROW : COLUMN;
    size_t pixel = (size_t)layout->channels * RP_TYPE_SIZE(layout->type), length = npy->sides[along];
    size_t span = (length - 1) * npy->steps[along] + npy->type.bytes;
    uint8_t *stored = malloc(span), *line = malloc(length * RP_TYPE_SIZE(layout->type));
    int status = stored && line ? RP_OK : rp_fail_memory(error);
    for (size_t i = 0; i < npy->sides[across] && status == RP_OK; i++, to += by_rows ? pitch : pixel) {
        status = rp_read_exactly(fileno(reader->stream), offset + (int64_t)(i * npy->steps[across]), stored,
                                 span, error);
        if (status != RP_OK)
            break;
        for (size_t k = 1; k < length && npy->steps[along] > npy->type.bytes; k++)
            memcpy(stored + k * npy->type.bytes, stored + k * npy->steps[along], npy->type.bytes);
        rp_number_unpacker(npy->type)(stored, line, length);
        rp_copy_spaced(line, RP_TYPE_SIZE(layout->type), to, by_rows ? pixel : pitch, length, layout->type);
    }
    free(stored);
    free(line);
    return status;
}

static int read_npy(rp_reader *reader, const rp_image *into, rp_error *error) {
    const npy_reader *npy = reader->state;
    int64_t offset = npy->start + reader->place.index * (int64_t)npy->steps[FRAME];
    size_t row = npy->steps[ROW];
    if (has_whole_rows(npy))
        return rp_read_stored_rows(fileno(reader->stream),
                                   &(rp_stored_rows){offset, row, row, rp_number_unpacker(npy->type)}, into,
                                   error);
    for (size_t channel = 0; channel < npy->sides[CHANNEL]; channel++)
        RP_TRY(read_plane(reader, offset + (int64_t)(channel * npy->steps[CHANNEL]),
                          (char *)into->data + channel * RP_TYPE_SIZE(into->layout.type), into->pitch,
                          error));
    return RP_OK;
}

static int write_npy(const rp_new_file *file, const rp_image *image, const rp_write_options *options,
                     rp_error *error) {
    (void)options;
    const rp_layout *layout = &image->layout;
    const char *type = layout->type == RP_U8 ? "|u1" : layout->type == RP_U16 ? "<u2" : "<f4";
    rp_npy_head head = rp_npy_make_head(type, layout->channels > 1 ? 3 : 2,
                                        (size_t[]){layout->height, layout->width, layout->channels});
    RP_TRY(rp_write_all(file->descriptor, file->path, head.bytes, head.size, error));
    return rp_write_rows(file->descriptor, file->path, image, error);
}

static const rp_codec codec = {
    .state_size = sizeof(npy_reader),
    .open = open_npy,
    .read = read_npy,
    .list = list_frames,
    .seek = seek_frame,
    .write = write_npy,
};

const rp_format rp_format_npy = {"npy", "npy", true, &codec};
