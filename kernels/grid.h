#ifndef RP_KERNELS_GRID_H
#define RP_KERNELS_GRID_H

#include "kernels/engine/stage.h"

/* The table holds each member's factor to the common white. */
typedef struct rp_grid_values {
    int cell_width, cell_height, columns, count;
    unsigned long long per_column, per_row; /* 2^40 over the cell's side, rounded up, to divide by */
} rp_grid_values;

/* The member whose cell holds the pixel, or -1. The position becomes that within the cell. */
RP_MATHS int rp_grid_member(const rp_grid_values *values, int *x, int *y) {
    int column = (int)((unsigned)*x * values->per_column >> 40),
        row = (int)((unsigned)*y * values->per_row >> 40);
    *x -= column * values->cell_width;
    *y -= row * values->cell_height;
    int member = row * values->columns + column;
    return column < values->columns && member < values->count ? member : -1;
}

RP_MATHS float rp_grid_sample(const rp_grid_values *values, const rp_pass_arguments *pass, int x, int y,
                              int channel) {
    int member = rp_grid_member(values, &x, &y);
    if (member < 0)
        return RP_FIRST_LANE(rp_invalid());
    rp_picture in = rp_picture_of(&pass->in, pass->members[member].camera);
    if (x >= in.width || y >= in.height)
        return RP_FIRST_LANE(rp_invalid());
    return rp_read_one(rp_pixel_address(in, x, y), in.type, in.channels == 1 ? 0 : channel) *
           rp_table_of(values)[member];
}

RP_MATHS rp_vf rp_grid(const rp_grid_values *values, int mode, const rp_pass_arguments *pass, rp_vi x, int y,
                       int channel) {
#ifndef __CUDACC__
    /* Most vectors lie within one member's frame. */
    int first = x[0], row = y, member = rp_grid_member(values, &first, &row);
    if (member >= 0) {
        const rp_picture in = rp_picture_of(&pass->in, pass->members[member].camera);
        if (first + RP_LANES <= in.width && row < in.height)
            return rp_fetch_run(in, x + (first - x[0]), row, in.channels == 1 ? 0 : channel) *
                   rp_table_of(values)[member];
    }
#endif
    rp_vf v = rp_splat(0.0f);
    RP_EACH_LANE RP_LANE(v) = rp_grid_sample(values, pass, RP_LANE(x), y, channel);
    return v;
}

#ifdef RP_HOST_HALF
static int set_up_grid(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    rp_layout *layout = &phase->layout;
    int count = setup->member_count;
    float *factors;
    RP_TRY(rp_make_table(phase, count, &factors, error));
    for (int i = 0; i < count; i++) {
        const rp_layout *member = &setup->members[i];
        if (member->channels != layout->channels && member->channels > 1 && layout->channels > 1)
            return rp_fail(error, RP_ERROR_INVALID, "camera %s is %s, which cannot stand beside %d channels",
                           setup->member_names[i], rp_layout_describe(member).text, layout->channels);
        layout->width = member->width > layout->width ? member->width : layout->width;
        layout->height = member->height > layout->height ? member->height : layout->height;
        layout->channels = member->channels > 1 ? member->channels : layout->channels;
        layout->bayer = member->bayer == layout->bayer ? layout->bayer : RP_BAYER_NONE;
        factors[i] = (float)(layout->white / member->white);
    }
    if (layout->width % 2 || layout->height % 2)
        layout->bayer = RP_BAYER_NONE;
    int columns = (int)(rp_option(setup, "columns")->text ? rp_number(setup, "columns") : ceil(sqrt(count)));
    *(rp_grid_values *)phase->values = (rp_grid_values){layout->width,
                                                        layout->height,
                                                        columns,
                                                        count,
                                                        rp_divide_up(INT64_C(1) << 40, layout->width),
                                                        rp_divide_up(INT64_C(1) << 40, layout->height)};
    layout->width *= columns;
    layout->height *= (count + columns - 1) / columns;
    return RP_OK;
}

static const rp_stage rp_grid_stage = {
    .group = RP_GROUP_ACROSS,
    .summary = "Lays the cameras side by side, row by row, in cells as large as the largest. Each is scaled "
               "to the largest white; empty space is invalid.",
    .details = "Mono joins RGB. Mosaics stay one only with one pattern and even cells.",
    .options = {{"columns", "N", "cells in a row; the square root of the cameras, rounded up, unless given",
                 .optional = true, RP_NUMBER(1, RP_MAX_CAMERAS), .whole = true}},
    .values_size = sizeof(rp_grid_values),
    .effect = RP_MOVES_PIXELS,
    .set_up = set_up_grid,
};
#endif

#endif
