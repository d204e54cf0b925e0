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

bool rp_layout_same_shape(const rp_layout *a, const rp_layout *b) {
    return a->width == b->width && a->height == b->height && a->channels == b->channels &&
           a->type == b->type && a->bayer == b->bayer && a->eight_bit == b->eight_bit &&
           a->has_holes == b->has_holes && a->bottom_up == b->bottom_up && a->is_turned == b->is_turned &&
           a->coding == b->coding && a->changes == b->changes;
}

bool rp_layout_equal(const rp_layout *a, const rp_layout *b) {
    return rp_layout_same_shape(a, b) && a->white == b->white && a->white_source == b->white_source &&
           a->floats == b->floats && a->is_picture == b->is_picture && a->is_srgb == b->is_srgb &&
           rp_placement_equal(&a->placement, &b->placement);
}

static size_t bytes_of(const rp_layout *layout, int64_t pixels) {
    if (layout->coding == RP_PIXELS)
        return (size_t)pixels * layout->channels * RP_TYPE_SIZE(layout->type);
    /* A packed row ends with a whole group. */
    int bits = rp_packed_bits(layout->coding), group = bits == 12 ? 2 : 4;
    return rp_divide_up(pixels, group) * group * bits / 8;
}

size_t rp_layout_row_bytes(const rp_layout *layout) {
    return bytes_of(layout, layout->width);
}

size_t rp_layout_pitch(const rp_layout *layout) {
    return bytes_of(layout, rp_divide_up(layout->width, RP_ROW_PIXELS) * RP_ROW_PIXELS);
}

size_t rp_layout_bytes(const rp_layout *layout) {
    return rp_layout_pitch(layout) * layout->height;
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
