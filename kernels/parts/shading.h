/* Evens out shading by a coarse grid, which is interpolated bilinearly. */
#ifndef RP_KERNELS_PARTS_SHADING_H
#define RP_KERNELS_PARTS_SHADING_H

#include "kernels/parts/placement.h"

enum {
    RP_GRID_OF_GAINS, /* they hold beyond the grid's edges, and a clipped sample stays at white */
    RP_GRID_OF_FLAT,  /* levels to divide by, whose slopes go on beyond the edges */
};

typedef struct rp_grid_axis {
    float scale, offset; /* from a pixel to the grid */
    float last, last_cell;
} rp_grid_axis;

/* The table has the grid's points row by row, each with a number for every site. */
typedef struct rp_shading_values {
    rp_grid_axis across, down;
    int point_floats, row_floats;
    float white;
} rp_shading_values;

/* Gives the cell, and how far into it the pixel lies. */
RP_MATHS rp_vi rp_find_cell(rp_grid_axis axis, int mode, rp_vf pixel, rp_vf *share) {
    rp_vf place = rp_fma(pixel, axis.scale, axis.offset);
    rp_vf cell = rp_floor_biased(rp_clamp(place, 0.0f, axis.last_cell));
    *share = (mode == RP_GRID_OF_GAINS ? rp_clamp(place, 0.0f, axis.last) : place) - (cell - RP_BIAS);
    return rp_unbias(cell);
}

/* The four corners' numbers. `point` is where each pixel's cell begins in the row. */
RP_MATHS void rp_read_corners(const rp_shading_values *values, const float *row, rp_vi point, rp_sample at,
                              rp_vf corners[4]) {
    const int offsets[4] = {0, values->point_floats, values->row_floats,
                            values->row_floats + values->point_floats};
#ifdef __CUDACC__
    RP_UNROLL
    for (int i = 0; i < 4; i++)
        corners[i] = __ldg(row + offsets[i] + at.site + point);
#else
    /* A vector's pixels seldom lie in more cells than a shuffle can reach. */
    const rp_vi index = point - point[0] + at.site + (rp_odd_lanes() & (at.odd_site - at.site));
    const bool are_near = index[RP_LANES - 1] < 16;
    RP_UNROLL
    for (int i = 0; i < 4; i++) {
        const float *first = row + offsets[i] + point[0];
        corners[i] = are_near ? rp_lookup16(first, index) : rp_look_up(first, index);
    }
#endif
}

RP_MATHS rp_vf rp_shading(const rp_shading_values *values, int mode, rp_vf v, rp_sample at) {
    rp_vf right, down, corners[4];
    const rp_vi column = rp_find_cell(values->across, mode, at.x, &right),
                row = rp_find_cell(values->down, mode, rp_splat(at.y), &down);
    rp_read_corners(values, rp_table_of(values) + RP_FIRST_LANE(row) * (long)values->row_floats,
                    column * values->point_floats, at, corners);
    const rp_vf level = rp_between(rp_between(corners[0], corners[1], right),
                                   rp_between(corners[2], corners[3], right), down);
    if (mode == RP_GRID_OF_FLAT)
        return rp_if_at_most(level, 0.0f, v, v / level);
    return rp_select(v >= values->white, v, v * level);
}

#ifdef RP_HOST_HALF
/* The grid's first point lies at the pixel `origin`, and the others follow `step` apart, which is positive.
 */
static rp_grid_axis rp_lay_axis(int points, double origin, double step) {
    return (rp_grid_axis){(float)(1 / step), (float)(-origin / step), (float)(points - 1),
                          (float)(points - 2)};
}

static int rp_site_count(const rp_layout *layout) {
    return layout->bayer ? 4 : layout->channels;
}

/* Gives the table to fill. */
static int rp_set_up_shading(rp_phase *phase, int mode, rp_grid_axis across, rp_grid_axis down, float **table,
                             rp_error *error) {
    enum { SHUFFLE_FLOATS = 16 };
    const int sites = rp_site_count(&phase->layout), row_floats = ((int)across.last + 1) * sites;
    const bool is_clipped = phase->layout.white_source != RP_WHITE_OF_CONTAINER;
    *(rp_shading_values *)phase->values = (rp_shading_values){
        across, down, sites, row_floats, is_clipped ? (float)phase->layout.white : INFINITY};
    phase->operation = RP_OP_shading;
    phase->mode = mode;
    phase->values_size = sizeof(rp_shading_values);
    phase->layout.corrected |= RP_SHADING;
    return rp_make_table(phase, (size_t)row_floats * ((int)down.last + 1) + SHUFFLE_FLOATS, table, error);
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
