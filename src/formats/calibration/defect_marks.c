#include "formats/calibration/defect_marks.h"

#include "formats/calibration/defect_list.h"
#include "formats/image/npy.h"
#include "formats/text/data_file.h"

#include <math.h>
#include <stdlib.h>

static int mark_positions(const float *values, size_t count, const rp_image *marks, rp_error *error) {
    const rp_layout *frame = &marks->layout;
    for (size_t i = 0; i < count; i++) {
        double x = values[2 * i], y = values[2 * i + 1];
        if (!(x >= 0 && y >= 0 && x < frame->width && y < frame->height) || x != floor(x) || y != floor(y))
            return rp_fail(error, RP_ERROR_INVALID,
                           "%g,%g is no pixel of the %dx%d frame; use this camera's list, with x first and "
                           "counting from 0",
                           x, y, frame->width, frame->height);
        ((uint16_t *)rp_image_row(marks, (int)y))[(int)x] = 1;
    }
    return RP_OK;
}

static int mark_array(const float *values, const rp_npy_shape *shape, const rp_image *marks,
                      rp_error *error) {
    size_t width = marks->layout.width, height = marks->layout.height;
    if (shape->rank == 2 && shape->sides[0] == height && shape->sides[1] == width) {
        for (size_t i = 0; i < shape->count; i++)
            ((uint16_t *)rp_image_row(marks, (int)(i / width)))[i % width] = values[i] != 0;
        return RP_OK;
    }
    if (shape->count && !(shape->rank == 2 && shape->sides[1] == 2))
        return rp_fail(error, RP_ERROR_INVALID,
                       "its shape is %s; give N x 2 positions with x first, or a mask of %zu x %zu",
                       rp_npy_describe(shape).text, height, width);
    return mark_positions(values, shape->count / 2, marks, error);
}

static int mark_listed(const char *path, const rp_layout *frame, const rp_image *marks, rp_error *error) {
    rp_defect *defects;
    size_t count;
    RP_TRY(rp_defect_list_read(path, marks->layout.width, marks->layout.height, &defects, &count, error));
    bool reverses = false;
    for (const rp_defect *own = defects; count && own < defects + count; own++) {
        bool is_reversed = rp_rows_disagree(own->order, rp_row_order_of(frame));
        ((uint16_t *)rp_image_row(marks, is_reversed ? frame->height - 1 - own->y : own->y))[own->x] = 1;
        reverses |= is_reversed;
    }
    free(defects);
    return reverses ? rp_check_reversal(path, frame, error) : RP_OK;
}

int rp_mark_defects(const char *path, const rp_layout *frame, const rp_image *marks, rp_error *error) {
    if (!rp_is_npy_file(path))
        return mark_listed(path, frame, marks, error);
    rp_npy_shape shape;
    float *values;
    RP_TRY(rp_npy_read_floats(path, (size_t)2 * marks->layout.width * marks->layout.height, &shape, &values,
                              error));
    int status = mark_array(values, &shape, marks, error);
    free(values);
    return rp_name_file(path, status, error);
}
