#include "core/image.h"

#include "core/system.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int rp_check_size(int64_t width, int64_t height, int64_t channels, rp_error *error) {
    if (width < 1 || height < 1 || channels < 1)
        return rp_fail(error, RP_ERROR_DATA, "a frame of %" PRId64 "x%" PRId64 " holds no samples", width,
                       height);
    if (width > RP_MAX_SIDE || height > RP_MAX_SIDE || width * height > RP_MAX_PIXELS)
        return rp_fail(error, RP_ERROR_UNSUPPORTED,
                       "%" PRId64 "x%" PRId64 " is beyond the limit of %d pixels a side and 2^30 in all",
                       width, height, RP_MAX_SIDE);
    if (channels > RP_MAX_CHANNELS)
        return rp_fail(error, RP_ERROR_UNSUPPORTED, "%" PRId64 " channels are beyond the limit of %d",
                       channels, RP_MAX_CHANNELS);
    return RP_OK;
}

static bool are_rectified_alike(const rp_rectified *a, const rp_rectified *b) {
    for (int i = 0; i < RP_COUNT(a->matrix); i++)
        if (a->matrix[i] != b->matrix[i])
            return false;
    return a->holds == b->holds && a->centre[0] == b->centre[0] && a->centre[1] == b->centre[1] &&
           a->focal_baseline == b->focal_baseline && a->at_infinity == b->at_infinity;
}

rp_placement rp_warped_placement(const rp_placement *before) {
    rp_placement after = {.is_warped = true};
    memcpy(after.turn, before->turn, sizeof after.turn);
    return after;
}

bool rp_placement_equal(const rp_placement *a, const rp_placement *b) {
    for (int i = 0; i < 6; i++)
        if (a->to_camera[i / 3][i % 3] != b->to_camera[i / 3][i % 3])
            return false;
    return a->is_moved == b->is_moved && a->is_warped == b->is_warped && a->camera_width == b->camera_width &&
           a->camera_height == b->camera_height && a->full_turn == b->full_turn &&
           are_rectified_alike(&a->rectified, &b->rectified);
}

rp_row_order rp_lasting_row_order(const rp_layout *layout) {
    const rp_placement *place = &layout->placement;
    return place->is_moved || place->is_warped ? RP_ROWS_FROM_TOP : rp_row_order_of(layout);
}

const char *rp_row_order_name(rp_row_order order) {
    return order == RP_ROWS_TURNED ? "turned" : order == RP_ROWS_AS_STORED ? "stored" : "top";
}

rp_row_order rp_row_order_named(const char *name) {
    for (rp_row_order order = RP_ROWS_AS_STORED; order <= RP_ROWS_TURNED; order++)
        if (strcmp(name, rp_row_order_name(order)) == 0)
            return order;
    return RP_ROWS_FROM_TOP;
}

void rp_recall_row_order(rp_layout *layout, const char *name) {
    layout->bottom_up = rp_row_order_named(name) == RP_ROWS_AS_STORED;
    layout->was_turned = rp_row_order_named(name) == RP_ROWS_TURNED;
}

int rp_check_reversal(const char *path, const rp_layout *frame, rp_error *error) {
    const rp_placement *place = &frame->placement;
    if (place->is_warped || (place->is_moved && place->to_camera[1][1] <= 0))
        return rp_fail(error, RP_ERROR_INVALID,
                       "%s and the frames differ in ROWORDER, and a stage has turned the frames since; put "
                       "this stage before that one, or give both files the same ROWORDER",
                       path);
    return RP_OK;
}

bool rp_layout_same_shape(const rp_layout *a, const rp_layout *b) {
    return a->width == b->width && a->height == b->height && a->channels == b->channels &&
           a->type == b->type && a->bayer == b->bayer && a->eight_bit == b->eight_bit &&
           a->has_holes == b->has_holes && a->bottom_up == b->bottom_up && a->is_turned == b->is_turned &&
           a->was_turned == b->was_turned && a->coding == b->coding && a->changes == b->changes;
}

bool rp_layout_equal(const rp_layout *a, const rp_layout *b) {
    return rp_layout_same_shape(a, b) && a->white == b->white && a->white_source == b->white_source &&
           a->floats == b->floats && a->is_picture == b->is_picture && a->is_srgb == b->is_srgb &&
           rp_placement_equal(&a->placement, &b->placement);
}

static size_t bytes_of(const rp_layout *layout, int64_t pixels) {
    /* The bits of a pixel in one channel, and the power of two that a row's pixels are rounded up to. */
    static const struct {
        int bits, group;
    } kinds[RP_CODING_KINDS] = {
        [RP_PLAIN_BYTES] = {8, 1}, [RP_BGR_BYTES] = {8, 1},    [RP_BIG_ENDIAN_WORDS] = {16, 1},
        [RP_MIPI10] = {10, 4},     [RP_MIPI12] = {12, 2},      [RP_MIPI14] = {14, 4},
        [RP_STREAM10] = {10, 1},   [RP_STREAM12] = {12, 1},    [RP_STREAM14] = {14, 1},
        [RP_GIGE10] = {12, 1},     [RP_GIGE12] = {12, 1},      [RP_YUYV] = {16, 2},
        [RP_UYVY] = {16, 2},       [RP_CHROMA_PAIRS] = {8, 1}, [RP_CHROMA_PLANES] = {8, 1}};
    if (layout->coding == RP_PIXELS)
        return (size_t)pixels * layout->channels * RP_TYPE_SIZE(layout->type);
    int kind = rp_coding_kind(layout->coding), channels = kind >= RP_YUYV ? 1 : layout->channels;
    int64_t whole = (pixels + kinds[kind].group - 1) & -kinds[kind].group;
    return rp_divide_up(whole * channels * kinds[kind].bits, 8);
}

/* Of one plane. */
static int chroma_rows(const rp_layout *layout) {
    if (!rp_has_chroma_rows(layout->coding))
        return 0;
    return layout->coding & RP_HALF_HEIGHT ? (layout->height + 1) / 2 : layout->height;
}

size_t rp_layout_row_bytes(const rp_layout *layout) {
    return bytes_of(layout, layout->width);
}

size_t rp_layout_pitch(const rp_layout *layout) {
    return bytes_of(layout, rp_divide_up(layout->width, RP_ROW_PIXELS) * RP_ROW_PIXELS);
}

size_t rp_layout_bytes(const rp_layout *layout) {
    return rp_layout_pitch(layout) * (layout->height + chroma_rows(layout));
}

rp_image rp_chroma_of(const rp_image *packet) {
    const rp_layout *whole = &packet->layout;
    int planes = rp_coding_kind(whole->coding) == RP_CHROMA_PLANES ? 2 : 1;
    rp_layout layout = {(whole->width + 1) / 2 * 2 / planes, planes * chroma_rows(whole), 1, RP_U16,
                        .coding = RP_PLAIN_BYTES};
    return (rp_image){layout, packet->pitch / planes, rp_image_row(packet, whole->height)};
}

void rp_copy_rows(const void *from, size_t stride, const rp_image *into) {
    size_t bytes = rp_layout_row_bytes(&into->layout);
    for (int y = 0; y < into->layout.height; y++)
        memcpy(rp_image_row(into, y), (const char *)from + y * stride, bytes);
}

void rp_copy_planes(const uint8_t *const planes[2], const size_t strides[2], const rp_image *packet) {
    rp_copy_rows(planes[0], strides[0], packet);
    if (rp_has_chroma_rows(packet->layout.coding)) {
        rp_image chroma = rp_chroma_of(packet);
        rp_copy_rows(planes[1], strides[1], &chroma);
    }
}

const char *rp_bayer_name(rp_bayer bayer) {
    static const char *const names[] = {"none", "rggb", "grbg", "gbrg", "bggr"};
    return names[bayer];
}

rp_layout_name rp_layout_describe(const rp_layout *layout) {
    rp_layout_name name;
    int used = snprintf(name.text, sizeof name.text, "%dx%d ", layout->width, layout->height);
    char *kind = name.text + used;
    size_t room = sizeof name.text - used;
    if (layout->bayer != RP_BAYER_NONE)
        snprintf(kind, room, "Bayer %s", rp_bayer_name(layout->bayer));
    else if (layout->channels == 1 || layout->channels == 3)
        snprintf(kind, room, "%s", layout->channels == 1 ? "mono" : "RGB");
    else
        snprintf(kind, room, "with %d channels", layout->channels);
    return name;
}

static int make_image(rp_image *image, const rp_layout *layout, void *data, rp_error *error) {
    *image = (rp_image){*layout, rp_layout_pitch(layout), data};
    if (!image->data)
        return rp_fail(error, RP_ERROR_MEMORY, "out of memory for a %s image",
                       rp_layout_describe(layout).text);
    return RP_OK;
}

int rp_image_allocate(rp_image *image, const rp_layout *layout, rp_error *error) {
    return make_image(image, layout, calloc(1, rp_layout_bytes(layout)), error);
}

int rp_image_allocate_unset(rp_image *image, const rp_layout *layout, rp_error *error) {
    RP_TRY(make_image(image, layout, rp_allocate_samples(rp_layout_bytes(layout)), error));
    size_t filled = rp_layout_row_bytes(layout);
    for (int y = 0; y < layout->height; y++)
        memset((char *)rp_image_row(image, y) + filled, 0, image->pitch - filled);
    return RP_OK;
}

int rp_image_reuse(rp_image *image, size_t *capacity, const rp_layout *layout, rp_error *error) {
    if (rp_layout_bytes(layout) > *capacity) {
        rp_image larger;
        RP_TRY(rp_image_allocate_unset(&larger, layout, error));
        free(image->data);
        image->data = larger.data;
        *capacity = rp_layout_bytes(layout);
    }
    *image = (rp_image){*layout, rp_layout_pitch(layout), image->data};
    return RP_OK;
}

void rp_image_free(rp_image *image) {
    free(image->data);
    image->data = NULL;
}
