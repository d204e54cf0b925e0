#include "formats/calibration/remap.h"

#include "formats/image/format.h"
#include "formats/image/npy.h"
#include "formats/text/data_file.h"

#include <math.h>
#include <stdlib.h>

/* Where the positions lie in an array of floats. */
typedef struct positions {
    const float *values;
    size_t width, height;
    size_t row_step, pixel_step, y_offset;
} positions;

static int gather(const positions *from, rp_image *map, rp_error *error) {
    RP_TRY(rp_check_size(from->width, from->height, 2, error));
    rp_layout layout = {
        .width = from->width, .height = from->height, .channels = 2, .type = RP_F32, .white = UINT16_MAX};
    RP_TRY(rp_image_allocate(map, &layout, error));
    for (size_t y = 0; y < from->height; y++) {
        float *row = rp_image_row(map, y);
        for (size_t x = 0; x < from->width; x++) {
            const float *position = from->values + y * from->row_step + x * from->pixel_step;
            bool valid = isfinite(position[0]) && isfinite(position[from->y_offset]);
            row[2 * x] = valid ? position[0] : NAN;
            row[2 * x + 1] = valid ? position[from->y_offset] : NAN;
        }
    }
    return RP_OK;
}

static int gather_array(const float *values, const rp_npy_shape *shape, rp_image *map, rp_error *error) {
    const size_t *sides = shape->sides;
    if (shape->rank == 3 && sides[2] == 2)
        return gather(&(positions){values, sides[1], sides[0], 2 * sides[1], 2, 1}, map, error);
    if (shape->rank == 3 && sides[0] == 2)
        return gather(&(positions){values, sides[2], sides[1], sides[2], 1, shape->count / 2}, map, error);
    return rp_fail(error, RP_ERROR_INVALID,
                   "its shape is %s, not H x W x 2 or 2 x H x W; save numpy.dstack([map_x, map_y])",
                   rp_npy_describe(shape).text);
}

static int read_array(const char *path, rp_image *map, rp_error *error) {
    rp_npy_shape shape;
    float *values;
    RP_TRY(rp_npy_read_floats(path, (size_t)2 * RP_MAX_PIXELS, &shape, &values, error));
    int status = gather_array(values, &shape, map, error);
    free(values);
    return rp_name_file(path, status, error);
}

static int read_image(const char *path, rp_reader *reader, rp_image *map, rp_error *error) {
    const rp_layout *layout = &rp_reader_info(reader)->layout;
    if (layout->type != RP_F32 || layout->channels < 2 || layout->channels > 3)
        return rp_fail(
            error, RP_ERROR_INVALID,
            "%s: a map needs float channels for x and y, but this is %s, in %s; save a float TIFF of "
            "2 or 3 channels, or numpy.dstack([map_x, map_y]) as .npy",
            path, rp_layout_describe(layout).text, layout->type == RP_F32 ? "floats" : "integers");
    if (rp_reader_page_count(reader) > 1)
        return rp_fail(error, RP_ERROR_INVALID, "%s holds several frames; give one map", path);
    if (layout->is_turned)
        return rp_fail(error, RP_ERROR_INVALID,
                       "%s is stored BOTTOM-UP, so its y may count from either end; save it as .npy, with "
                       "row 0 at the top",
                       path);
    rp_image image;
    RP_TRY(rp_name_file(path, rp_image_allocate(&image, layout, error), error));
    int status = rp_reader_read(reader, &image, error);
    positions from = {
        image.data, layout->width, layout->height, image.pitch / sizeof(float), layout->channels, 1};
    if (status == RP_OK)
        status = rp_name_file(path, gather(&from, map, error), error);
    rp_image_free(&image);
    return status;
}

int rp_remap_read(const char *path, rp_image *map, rp_error *error) {
    *map = (rp_image){0};
    if (rp_is_npy_file(path) || !rp_is_image_path(path))
        return read_array(path, map, error);
    rp_reader *reader;
    RP_TRY(rp_reader_open(path, NULL, &reader, error));
    int status = read_image(path, reader, map, error);
    rp_reader_close(reader);
    return status;
}

int rp_remap_check_units(const char *path, const rp_image *map, const rp_layout *frame, rp_error *error) {
    enum { LEAST_SIDE = 8 }; /* in a smaller frame, such positions may well be pixels */
    if (frame->width < LEAST_SIDE || frame->height < LEAST_SIDE || map->layout.width < LEAST_SIDE)
        return RP_OK;
    float least = INFINITY, most = -INFINITY;
    for (int y = 0; y < map->layout.height; y++) {
        const float *row = rp_image_row(map, y);
        for (int i = 0; i < 2 * map->layout.width; i++) {
            if (fabsf(row[i]) > 2)
                return RP_OK;
            least = fminf(least, row[i]);
            most = fmaxf(most, row[i]);
        }
    }
    if (!(least < most))
        return RP_OK;
    return rp_fail(error, RP_ERROR_INVALID,
                   "%s has positions from %g to %g, which look like fractions of the %dx%d frame or like "
                   "offsets; give each source position in pixels",
                   path, least, most, frame->width, frame->height);
}
