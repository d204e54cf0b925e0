#ifndef RP_KERNELS_LUT_H
#define RP_KERNELS_LUT_H

#include "kernels/parts/curve.h"

enum { RP_LUT_EVENLY_SPACED, RP_LUT_AT_POINTS };

/* The table is in counts, and laid out as an rp_lut_table's values. */
typedef struct rp_lut_values {
    float low[RP_SITES], scale[RP_SITES], column[RP_SITES];
    int size, columns;
} rp_lut_values, rp_lut_cube_values;

RP_MATHS rp_vf rp_lut_points(const float *points, int count, rp_vf v) {
    rp_vi before = rp_splat_index(0);
    for (int left = count - 1; left > 1; left -= left / 2)
        before += left / 2 * rp_one_where(rp_look_up(points, 2 * (before + left / 2)) <= v);
    rp_vf from = rp_look_up(points, 2 * before), to = rp_look_up(points + 2, 2 * before);
    return rp_between_entries(points + 1, 2 * before, 2, rp_clamp_unit((v - from) / (to - from)));
}

RP_MATHS rp_vf rp_lut_curves(const rp_lut_values *values, rp_vf v, rp_sample at) {
    rp_vf share, position = (v - rp_by_site(values->low, at)) * rp_by_site(values->scale, at);
    rp_vi entry = rp_find_entry(position, values->size, &share) * values->columns +
                  rp_unbias(rp_by_site(values->column, at) + RP_BIAS);
    return rp_between_entries(rp_table_of(values), entry, values->columns, share);
}

RP_MATHS rp_vf rp_lut(const rp_lut_values *values, int mode, rp_vf v, rp_sample at) {
    rp_vf result = mode == RP_LUT_AT_POINTS ? rp_lut_points(rp_table_of(values), values->size, v)
                                            : rp_lut_curves(values, v, at);
    return rp_select(rp_is_valid(v), result, v);
}

/* Trilinear. */
RP_MATHS void rp_lut_cube(const rp_lut_cube_values *values, int mode, const rp_vf *in, rp_vf *out) {
    const int steps[3] = {3, 3 * values->size, 3 * values->size * values->size};
    rp_vf shares[3];
    rp_vi corner = rp_splat_index(0);
    RP_UNROLL
    for (int axis = 0; axis < 3; axis++)
        corner += steps[axis] * rp_find_entry((in[axis] - values->low[axis]) * values->scale[axis],
                                              values->size, &shares[axis]);
    rp_vm valid = rp_is_valid(in[0]) & rp_is_valid(in[1]) & rp_is_valid(in[2]);
    RP_UNROLL
    for (int channel = 0; channel < 3; channel++) {
        rp_vf edges[4];
        RP_UNROLL
        for (int i = 0; i < 4; i++)
            edges[i] =
                rp_between_entries(rp_table_of(values) + (channel + i % 2 * steps[1] + i / 2 * steps[2]),
                                   corner, steps[0], shares[0]);
        rp_vf mixed = rp_between(rp_between(edges[0], edges[1], shares[1]),
                                 rp_between(edges[2], edges[3], shares[1]), shares[2]);
        out[channel] = rp_select(valid, mixed, rp_invalid());
    }
}

#ifdef RP_HOST_HALF
#include "formats/calibration/lut.h"
#include "kernels/parts/map_units.h"

/* Leaves no doubt in the table's units, or refuses. */
static int settle_lut_units(const rp_setup *setup, const rp_layout *frame, rp_lut_table *lut,
                            rp_error *error) {
    const char *path = rp_option(setup, "value")->text;
    const rp_argument *given = rp_option(setup, "units");
    if (given->text) {
        /* The choices are in rp_lut_units' order. */
        lut->input_units =
            lut->input_units == RP_LUT_OF_WHITE ? RP_LUT_OF_WHITE : (rp_lut_units)given->choice;
        lut->output_units = (rp_lut_units)given->choice;
        return RP_OK;
    }
    if (lut->input_units == RP_LUT_IN_DOUBT || lut->output_units == RP_LUT_IN_DOUBT)
        return rp_fail(
            error, RP_ERROR_INVALID,
            "%s goes well beyond 0..1, but not as far as counts do; add units=white or units=counts", path);
    int depth = lut->input_units == RP_LUT_IN_COUNTS ? rp_depth_ending_at(lut->high[0]) : 0;
    int frames_depth = rp_states_white(frame) ? rp_depth_ending_at(frame->white) : 0;
    if (depth && frames_depth && depth != frames_depth)
        return rp_fail(error, RP_ERROR_INVALID,
                       "%s has inputs of %d bits, but the frames have %d; divide its inputs by %g, or add "
                       "units=counts to apply it as it is",
                       path, depth, frames_depth, lut->high[0]);
    return RP_OK;
}

/* Outputs that end at the top of a depth state the result's white. */
static void follow_lut_depth(const rp_lut_table *lut, rp_layout *layout) {
    size_t step = lut->kind == RP_LUT_POINTS ? 2 : 1;
    float most = 0;
    for (size_t i = step - 1; i < lut->count; i += step)
        most = fmaxf(most, lut->values[i]);
    if (lut->output_units != RP_LUT_IN_COUNTS || !rp_depth_ending_at(most))
        return;
    layout->white = most;
    layout->white_source = RP_WHITE_OF_USER;
    layout->eight_bit &= most <= UINT8_MAX;
}

static int take_lut(rp_phase *phase, const rp_lut_table *lut, rp_error *error) {
    rp_lut_values *values = phase->values;
    double white = phase->layout.white;
    phase->white_need = lut->input_units == RP_LUT_IN_COUNTS && lut->output_units == RP_LUT_IN_COUNTS
                            ? RP_TAKES_ANY_WHITE
                            : RP_NEEDS_WHITE_OF_FLOATS;
    if (lut->kind == RP_LUT_CUBE) {
        RP_TRY(rp_need_rgb(phase, error));
        phase->operation = RP_OP_lut_cube;
        phase->layout.is_picture = true;
        phase->layout.is_srgb = false;
    }
    /* Three equal columns, as a grey .cube file has, serve mono too. */
    bool coloured = false;
    for (size_t i = 0; lut->channels == 3 && i < lut->count; i++)
        coloured |= lut->values[i] != lut->values[i - i % 3];
    if (lut->channels == 3 &&
        !rp_spread_colours(&phase->layout, (const double[4]){0, 1, 1, 2}, values->column))
        phase->passes_through |= coloured;
    for (int site = 0; site < RP_SITES; site++) {
        int column = (int)values->column[site];
        values->low[site] = (float)(lut->low[column] * white);
        values->scale[site] =
            (float)((lut->size - 1) / (((double)lut->high[column] - lut->low[column]) * white));
    }
    values->size = lut->size;
    values->columns = lut->channels;
    phase->mode = lut->kind == RP_LUT_POINTS ? RP_LUT_AT_POINTS : RP_LUT_EVENLY_SPACED;

    float *table;
    RP_TRY(rp_make_table(phase, lut->count, &table, error));
    for (size_t i = 0; i < lut->count; i++) {
        rp_lut_units units = lut->kind == RP_LUT_POINTS && i % 2 == 0 ? lut->input_units : lut->output_units;
        table[i] = (float)(lut->values[i] * (units == RP_LUT_IN_COUNTS ? 1 : white));
    }
    follow_lut_depth(lut, &phase->layout);
    return RP_OK;
}

static int set_up_lut(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    rp_lut_table lut;
    RP_TRY(rp_lut_read(rp_option(setup, "value")->text, &lut, error));
    int status = settle_lut_units(setup, &phase->layout, &lut, error);
    if (status == RP_OK)
        status = take_lut(phase, &lut, error);
    rp_lut_free(&lut);
    return status;
}

static const rp_stage rp_lut_stage = {
    .group = RP_GROUP_SAMPLES,
    .summary = "Looks samples up in a curve or a colour cube, interpolated linearly and held at its ends.",
    .details = "Coloured curves apply to a mosaic's sites. For the files, see "
               "calibration-files.md#curves-and-cubes.",
    .fits = "RGB for a table of colours",
    .options = {{"value", "FILE", "a .cube file, or a curve as text, CSV or .npy", .text = RP_TEXT_PATH},
                {"units", "white|counts",
                 "of the outputs, and of inputs beyond 0..1, where the numbers do not show it",
                 .choices = "white|counts", .optional = true}},
    .values_size = sizeof(rp_lut_values),
    .moves_saturation = true,
    .set_up = set_up_lut,
};
#endif

#endif
