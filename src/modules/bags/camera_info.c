#include "modules/bags/camera_info.h"

#include "formats/calibration/intrinsics.h"
#include "geometry/matrix.h"
#include "geometry/pose.h"
#include "geometry/rectified.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static void take_doubles(rp_fields *fields, double *numbers, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        numbers[i] = rp_take_double(fields) + 0.0; /* so that zero has one sign */
        fields->failed |= !isfinite(numbers[i]);
    }
}

static bool read_info(const rp_message *message, rp_camera_info *info) {
    rp_fields fields;
    int64_t stamp;
    rp_error unused;
    if (rp_message_begin(message, &fields, &stamp, &unused) != RP_OK)
        return false;
    info->size[1] = rp_take_unsigned(&fields, 4);
    info->size[0] = rp_take_unsigned(&fields, 4);
    rp_span_copy(rp_take_string(&fields), info->model, sizeof info->model);
    info->coefficient_count = rp_take_unsigned(&fields, 4);
    if (info->coefficient_count > RP_MAX_COEFFICIENTS)
        return false;
    take_doubles(&fields, info->coefficients, info->coefficient_count);
    take_doubles(&fields, info->matrix, 9);
    take_doubles(&fields, info->rotation, 9);
    take_doubles(&fields, info->projection, 12);
    uint32_t *const rest[] = {&info->binning[0],      &info->binning[1],     &info->region_start[0],
                              &info->region_start[1], &info->region_size[1], &info->region_size[0]};
    for (int i = 0; i < RP_COUNT(rest); i++)
        *rest[i] = rp_take_unsigned(&fields, 4);
    for (int axis = 0; axis < 2; axis++) { /* ROS lets 0 stand for the whole frame, unbinned */
        info->binning[axis] += !info->binning[axis];
        info->region_size[axis] = info->region_size[axis] ? info->region_size[axis] : info->size[axis];
    }
    return !fields.failed;
}

void rp_add_camera_info(rp_camera_infos *infos, const rp_message *message) {
    rp_camera_info info = {0};
    info.is_damaged = !read_info(message, &info);
    if (!infos->count)
        infos->first = info;
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): equal calibrations have equal bits */
    if (!infos->first_change && memcmp(&info, &infos->first, sizeof info) != 0)
        infos->first_change = infos->count;
    infos->count++;
}

static int take_matrix(const double *values, int columns, double matrix[9], rp_error *error) {
    rp_numbers numbers = {.count = 9};
    for (int i = 0; i < 9; i++)
        numbers.values[i] = values[i / 3 * columns + i % 3];
    return rp_take_camera_matrix(&numbers, matrix, error);
}

static bool are_zero(const double *numbers, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (numbers[i] != 0)
            return false;
    return true;
}

static int take_distortion(const rp_camera_info *info, rp_lens *lens, rp_error *error) {
    lens->model = *info->model ? rp_find_lens_model(info->model) : RP_LENS_PINHOLE;
    if (!lens->model)
        return rp_fail(error, RP_ERROR_INVALID,
                       "its model '%s' is none of plumb_bob, rational_polynomial and equidistant",
                       info->model);
    rp_numbers numbers = {.count = (int)info->coefficient_count};
    memcpy(numbers.values, info->coefficients, sizeof info->coefficients);
    return rp_take_distortion(&numbers, lens, error);
}

/* The calibration is for the whole sensor, of which the frames show a region, perhaps binned. */
static int move_to_frames(const rp_camera_info *info, const rp_layout *frames, rp_lens *lens,
                          rp_error *error) {
    const uint32_t *size = info->region_size, *bin = info->binning, *start = info->region_start;
    lens->width = frames->width;
    lens->height = frames->height;
    if (size[0] / bin[0] != (uint32_t)lens->width || size[1] / bin[1] != (uint32_t)lens->height)
        return rp_fail(error, RP_ERROR_INVALID,
                       "with its region and binning it is for %" PRIu32 "x%" PRIu32
                       ", but the frames are %dx%d",
                       size[0] / bin[0], size[1] / bin[1], lens->width, lens->height);
    rp_lens_move(lens, (const double[2][3]){{bin[0], 0, start[0] + (bin[0] - 1) / 2.0},
                                            {0, bin[1], start[1] + (bin[1] - 1) / 2.0}});
    return RP_OK;
}

static int find_lens(const rp_camera_infos *infos, const rp_layout *frames, bool are_rectified,
                     rp_own_lens *own, rp_error *error) {
    const rp_camera_info *info = &infos->first;
    if (infos->first_change)
        return rp_fail(error, RP_ERROR_INVALID, "it changes at its message %" PRId64 " of %" PRId64,
                       infos->first_change + 1, infos->count);
    if (info->is_damaged)
        return rp_fail(error, RP_ERROR_INVALID, "its messages are damaged");
    rp_lens *lens = &own->lens;
    *lens = (rp_lens){.model = RP_LENS_PINHOLE, .rotation = RP_MATRIX_IDENTITY};
    bool turns = !are_rectified && !are_zero(info->rotation, 9);
    own->is_rectifiable = take_matrix(info->projection, 4, lens->new_matrix, error) == RP_OK &&
                          (!turns || rp_is_rotation(info->rotation));
    if (turns && own->is_rectifiable)
        memcpy(lens->rotation, info->rotation, sizeof lens->rotation);
    rp_centre_of_projection(info->projection, own->centre);
    own->is_of_pair = info->projection[3] != 0 || info->projection[7] != 0 || info->rotation[1] != 0 ||
                      info->rotation[2] != 0 || info->rotation[5] != 0;
    if (are_rectified) {
        RP_TRY(take_matrix(info->projection, 4, lens->matrix, error));
    } else {
        RP_TRY(take_matrix(info->matrix, 3, lens->matrix, error));
        RP_TRY(take_distortion(info, lens, error));
    }
    return move_to_frames(info, frames, lens, error);
}

void rp_lens_of_camera_info(const rp_camera_infos *infos, const char *topic, const rp_layout *frames,
                            bool are_rectified, rp_own_lens *lens) {
    rp_error error;
    *lens = (rp_own_lens){.origin = topic};
    if (find_lens(infos, frames, are_rectified, lens, &error) != RP_OK)
        rp_span_copy(rp_span_of(error.message), lens->problem, sizeof lens->problem);
}
