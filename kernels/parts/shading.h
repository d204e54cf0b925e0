/* Evens out shading by a coarse grid, which is interpolated bilinearly. */
#ifndef RP_KERNELS_PARTS_SHADING_H
#define RP_KERNELS_PARTS_SHADING_H

#include "kernels/parts/placement.h"

/* The mode's bits. */
enum {
    RP_GRID_OF_GAINS = 0, /* they hold beyond the grid's edges, and a clipped sample stays at white */
    RP_GRID_OF_FLAT = 1,  /* levels to divide by, whose slopes go on beyond the edges */
    RP_GRID_IS_FINE = 2,  /* a run of 8 pixels may lie in more than two cells */
};

typedef struct rp_grid_axis {
    float scale, offset; /* from a pixel to the grid */
    float last_cell;
} rp_grid_axis;

/* The table has the grid's points row by row, each with a number for every site. */
typedef struct rp_shading_values {
    rp_grid_axis across, down;
    int point_floats, row_floats;
    float white;
} rp_shading_values;

/* It is biased; see rp_floor_biased. */
RP_MATHS rp_vf rp_find_cell(rp_grid_axis axis, rp_vf place) {
    return rp_floor_biased(rp_clamp(place, 0.0f, axis.last_cell));
}

RP_MATHS rp_vf rp_share_of_cell(int mode, rp_vf place, rp_vf cell) {
    return mode & RP_GRID_OF_FLAT ? place - cell : rp_clamp_unit(place - cell);
}

/* The level between two rows of the grid, at each pixel's `index` from `upper` on. */
RP_MATHS rp_vf rp_level_at_point(const rp_shading_values *values, const float *upper, rp_vi index,
                                 rp_vf down) {
    const float *lower = upper + values->row_floats;
#ifdef __CUDACC__
    /* Unlike __ldg, these may be shared among a run's pixels. */
    float above, below;
    asm("ld.global.nc.f32 %0, [%1];" : "=f"(above) : "l"(upper + index));
    asm("ld.global.nc.f32 %0, [%1];" : "=f"(below) : "l"(lower + index));
    return rp_between(above, below, down);
#else
    /* A vector's pixels seldom lie in more cells than a shuffle can reach. */
    if (index[RP_LANES - 1] < 16)
        return rp_between(rp_lookup16(upper, index), rp_lookup16(lower, index), down);
    return rp_between(rp_look_up(upper, index), rp_look_up(lower, index), down);
#endif
}

RP_MATHS rp_vf rp_level_in_row(const rp_shading_values *values, int mode, const float *row, rp_vf down,
                               rp_sample at) {
    const rp_grid_axis axis = values->across;
    const int step = values->point_floats;
    const rp_vf place = rp_fma(at.x, axis.scale, axis.offset);
#ifdef __CUDACC__
    /* A thread reads three points for its whole run. Each pixel then picks its two, and so gets the CPU's
     * result. */
    const float biased =
        rp_find_cell(axis, mode & RP_GRID_IS_FINE ? place : rp_fma(at.run_x, axis.scale, axis.offset));
    const float cell = biased - RP_BIAS, *first = row + rp_unbias(biased) * step;
    const float left = rp_level_at_point(values, first, at.site, down),
                middle = rp_level_at_point(values, first + step, at.site, down);
    if (mode & RP_GRID_IS_FINE)
        return rp_between(left, middle, rp_share_of_cell(mode, place, cell));
    const float right = rp_level_at_point(values, first + 2 * step, at.site, down);
    const float next = cell < axis.last_cell ? cell + 1 : rp_infinity();
    const float in_first = rp_between(left, middle, rp_share_of_cell(mode, place, cell)),
                in_next = rp_between(middle, right, rp_share_of_cell(mode, place, next));
    return place < next ? in_first : in_next;
#else
    const rp_vf biased = rp_find_cell(axis, place);
    const rp_vi point = rp_unbias(biased) * step;
    const rp_vi index = point - point[0] + at.site + (rp_odd_lanes() & (at.odd_site - at.site));
    return rp_between(rp_level_at_point(values, row + point[0], index, down),
                      rp_level_at_point(values, row + point[0] + step, index, down),
                      rp_share_of_cell(mode, place, biased - RP_BIAS));
#endif
}

RP_MATHS rp_vf rp_shading(const rp_shading_values *values, int mode, rp_vf v, rp_sample at) {
    const rp_vf place = rp_fma(at.y, values->down.scale, values->down.offset),
                cell = rp_find_cell(values->down, place);
    const float *row = rp_table_of(values) + RP_FIRST_LANE(rp_unbias(cell)) * (long)values->row_floats;
    const rp_vf level = rp_level_in_row(values, mode, row, rp_share_of_cell(mode, place, cell - RP_BIAS), at);
    if (mode & RP_GRID_OF_FLAT)
        return rp_if_at_most(level, 0.0f, v, v / level);
    return rp_select(v >= values->white, v, v * level);
}

#ifdef RP_HOST_HALF
/* The grid's first point lies at the pixel `origin`, and the others follow `step` apart, which is positive.
 */
static rp_grid_axis rp_lay_axis(int points, double origin, double step) {
    return (rp_grid_axis){(float)(1 / step), (float)(-origin / step), (float)(points - 2)};
}

static int rp_site_count(const rp_layout *layout) {
    return layout->bayer ? 4 : layout->channels;
}

/* Gives the table to fill. */
static int rp_set_up_shading(rp_phase *phase, int mode, rp_grid_axis across, rp_grid_axis down, float **table,
                             rp_error *error) {
    enum { SPARE_FLOATS = 16 }; /* that a shuffle, or a third point, reads beyond the last */
    const int sites = rp_site_count(&phase->layout), row_floats = ((int)across.last_cell + 2) * sites;
    const bool is_clipped = phase->layout.white_source != RP_WHITE_OF_CONTAINER;
    *(rp_shading_values *)phase->values = (rp_shading_values){
        across, down, sites, row_floats, is_clipped ? (float)phase->layout.white : INFINITY};
    phase->operation = RP_OP_shading;
    phase->mode = mode | (across.scale > 1.0f / 8 ? RP_GRID_IS_FINE : 0);
    phase->values_size = sizeof(rp_shading_values);
    phase->layout.corrected |= RP_SHADING;
    return rp_make_table(phase, (size_t)row_floats * ((int)down.last_cell + 2) + SPARE_FLOATS, table, error);
}

/* For a frame's own grid, which follows the crops, turns and scalings since the camera. */
static int rp_set_up_own_shading(const rp_shading_map *grid, rp_phase *phase, rp_error *error) {
    const rp_placement *place = &phase->layout.placement;
    if (place->is_warped)
        return rp_fail(error, RP_ERROR_INVALID,
                       "the frame's shading map no longer fits after a warp; put the warp after this stage");
    const double(*to_camera)[3] = place->is_moved ? place->to_camera : (const double[2][3]){{1}, {0, 1}};
    rp_grid_axis axes[2];
    int points[2], strides[2], first = 0;
    for (int axis = 0; axis < 2; axis++) {
        const int own = to_camera[0][axis] == 0; /* the camera's axis along which this one runs */
        const double scale = to_camera[own][axis];
        const int start = scale < 0 ? grid->points[own] - 1 : 0, stride = own ? grid->points[0] : 1;
        points[axis] = grid->points[own];
        strides[axis] = scale < 0 ? -stride : stride;
        first += start * stride;
        axes[axis] = rp_lay_axis(points[axis],
                                 (grid->origin[own] + start * grid->step[own] - to_camera[own][2]) / scale,
                                 grid->step[own] / fabs(scale));
    }
    float *table;
    RP_TRY(rp_set_up_shading(phase, RP_GRID_OF_GAINS, axes[0], axes[1], &table, error));
    const int sites = rp_site_count(&phase->layout);
    for (int y = 0; y < points[1]; y++) {
        for (int x = 0; x < points[0]; x++, table += sites) {
            const float *point = grid->gains[first + x * strides[0] + y * strides[1]];
            double gains[4];
            for (int colour = 0; colour < 4; colour++)
                gains[colour] = point[rp_colour_in_camera(&phase->layout, colour)];
            if (!rp_spread_colours(&phase->layout, gains, table))
                for (int site = 0; site < sites; site++)
                    table[site] = point[1];
        }
    }
    return RP_OK;
}
#endif

#endif
