#include "tools/board/markers.h"

#include "tools/board/dictionary.h"

enum { MAX_CELLS = RP_MAX_MARKER_SIDE + 2 }; /* along a side, with the border */

static void add_square(const rp_lattice *lattice, rp_grid_place place, const rp_node *by,
                       rp_squares *squares) {
    int corners = 0;
    for (int i = 0; i < 4; i++) {
        const rp_node *node = rp_lattice_node(lattice, place.x + i % 2, place.y + i / 2);
        if (node && node < by)
            return; /* that node has listed it */
        corners += node != NULL;
    }
    rp_square square = {.place = place, .is_enclosed = corners == 4, .contrast = by->contrast};
    if (corners >= 2 && squares->count < RP_MAX_SQUARES_READ &&
        rp_lattice_patch(lattice, place.x + 0.5, place.y + 0.5, &square.patch))
        squares->at[squares->count++] = square;
}

void rp_squares_list(const rp_lattice *lattice, rp_squares *squares) {
    squares->scales = lattice->scales;
    squares->count = 0;
    for (const rp_node *node = lattice->nodes; node < lattice->nodes + lattice->count; node++)
        for (int i = 0; i < 4; i++)
            add_square(lattice, (rp_grid_place){node->place.x - i % 2, node->place.y - i / 2}, node, squares);
}

typedef struct cells {
    int side; /* with the border */
    float at[MAX_CELLS][MAX_CELLS];
} cells;

/* The border is low in either polarity. False if the marker leaves the image. */
static bool sample_cells(const rp_scales *scales, const rp_square *square, double size, cells *c) {
    double cell = size / c->side, middle = (c->side - 1) / 2.0;
    const rp_scale *scale = rp_scales_pick(scales, cell * rp_patch_width(&square->patch) / 3);
    for (int y = 0; y < c->side; y++) {
        for (int x = 0; x < c->side; x++) {
            rp_vector at = rp_patch_apply(&square->patch, (x - middle) * cell, (y - middle) * cell);
            c->at[y][x] = (float)rp_lattice_polarity(square->place) * rp_scale_sample(scale, at);
            if (isnan(c->at[y][x]))
                return false;
        }
    }
    return true;
}

/* Takes back some of what blur has mixed into a bit from its neighbours. */
static float sharpened(const cells *c, int x, int y) {
    return 3 * c->at[y][x] - (c->at[y][x - 1] + c->at[y][x + 1] + c->at[y - 1][x] + c->at[y + 1][x]) / 2;
}

static bool is_border(const cells *c, int x, int y) {
    return x == 0 || y == 0 || x == c->side - 1 || y == c->side - 1;
}

/* False unless the cells have two clear levels, and the border has the lower one. */
static bool read_marker(const cells *c, rp_marker *marker) {
    int bits = c->side - 2, faults = 0;
    float low = 0, high = -INFINITY;
    for (int y = 0; y < c->side; y++) {
        for (int x = 0; x < c->side; x++) {
            if (is_border(c, x, y))
                low += c->at[y][x] / (float)(4 * (c->side - 1));
            else if (c->at[y][x] > high)
                high = c->at[y][x];
        }
    }
    if (high - low < 0.3 * marker->square->contrast)
        return false;
    float threshold = low + 0.44F * (high - low); /* blur dims a lone white bit */
    for (int y = 0; y < c->side; y++) {
        for (int x = 0; x < c->side; x++) {
            if (is_border(c, x, y)) {
                faults += c->at[y][x] > threshold;
            } else if (sharpened(c, x, y) > threshold) {
                for (int symmetry = 0; symmetry < RP_SYMMETRIES; symmetry++) {
                    rp_grid_place bit = rp_symmetry_apply(symmetry, (rp_grid_place){x - 1, y - 1},
                                                          (rp_grid_place){bits - 1, bits - 1});
                    marker->codes[symmetry] |= UINT64_C(1) << (bit.y * bits + bit.x);
                }
            }
        }
    }
    return faults <= c->side;
}

void rp_markers_read(const rp_squares *squares, int side, double size, rp_markers *markers) {
    markers->count = 0;
    for (int i = 0; i < squares->count; i++) {
        rp_marker marker = {.square = &squares->at[i]};
        cells c = {.side = side + 2};
        if (sample_cells(squares->scales, marker.square, size, &c) && read_marker(&c, &marker))
            markers->at[markers->count++] = marker;
    }
}
