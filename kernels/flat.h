#ifndef RP_KERNELS_FLAT_H
#define RP_KERNELS_FLAT_H

#include "kernels/parts/shading.h"

enum { RP_FLAT_OF_COUNTS, RP_FLAT_OF_FLOATS };

typedef struct rp_flat_values {
    float mean[RP_SITES];
} rp_flat_values;

RP_MATHS rp_vf rp_flat(const rp_flat_values *values, int mode, rp_vf v, rp_sample at) {
    rp_vf mean = rp_by_site(values->mean, at);
    rp_vf gain = mode == RP_FLAT_OF_COUNTS ? mean * rp_reciprocal(at.map) : mean / at.map;
    return rp_if_at_most(at.map, 0.0f, v, v * gain);
}

#ifdef RP_HOST_HALF
#include "kernels/parts/map_units.h"

static int refuse_mean(double mean, rp_error *error) {
    return rp_fail(error, RP_ERROR_INVALID, "the flat's mean is %g; take it of an evenly lit field", mean);
}

/* A site's number at a point of the grid. */
static float grid_sample(const rp_image *grid, const rp_layout *frame, int x, int y, int site) {
    const rp_layout *own = &grid->layout;
    const int colour = frame->bayer ? site ^ (int)(frame->bayer - RP_BAYER_RGGB) : site;
    if (own->bayer) {
        const int place = colour ^ (int)(own->bayer - RP_BAYER_RGGB);
        return rp_row_sample(rp_image_row(grid, 2 * y + place / 2), own->type, 2 * x + place % 2);
    }
    const int channel = own->channels == 1                   ? 0
                        : frame->bayer && own->channels == 3 ? (colour + 1) / 2
                                                             : colour;
    return rp_row_sample(rp_image_row(grid, y), own->type, (size_t)x * own->channels + channel);
}

static rp_grid_axis lay_grid(int points, int pixels, bool at_corners) {
    const double cell = (double)pixels / points;
    return at_corners ? rp_lay_axis(points, 0, (pixels - 1.0) / (points - 1))
                      : rp_lay_axis(points, cell / 2 - 0.5, cell);
}

/* The mean over the frame. A point on its edge stands for half a cell. */
static double grid_mean(const float *first, int columns, int rows, int sites, bool at_corners) {
    double sum = 0, total = 0;
    for (int i = 0; i < columns * rows; i++) {
        const int x = i % columns, y = i / columns;
        const double level = first[(size_t)i * sites],
                     weight = at_corners ? (x % (columns - 1) ? 2 : 1) * (y % (rows - 1) ? 2 : 1) : 1;
        sum += isfinite(level) ? weight * level : 0;
        total += isfinite(level) ? weight : 0;
    }
    return sum / total;
}

static int set_up_coarse_flat(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    const rp_image *grid = setup->coarse_map;
    const rp_layout *frame = &phase->layout, *own = &grid->layout;
    const int sites = rp_site_count(frame), spacing = rp_site_spacing(own);
    const int columns = own->width / spacing, rows = own->height / spacing;
    const bool fits =
        own->bayer ? frame->bayer
                   : own->channels == 1 || own->channels == sites || (frame->bayer && own->channels == 3);
    if (!fits)
        return rp_fail(error, RP_ERROR_INVALID,
                       "the grid %s is %s, but the frame is %s; give one channel, or one for each colour",
                       rp_option(setup, "value")->text, rp_layout_describe(own).text,
                       rp_layout_describe(frame).text);
    enum { AUTO, CORNERS };
    const int choice = rp_option(setup, "grid")->choice;
    const bool is_binned = own->bayer || (frame->width % columns == 0 && frame->height % rows == 0);
    const bool at_corners = choice == AUTO ? columns % 2 && rows % 2 && !is_binned : choice == CORNERS;
    float *table;
    RP_TRY(rp_set_up_shading(phase, RP_GRID_OF_FLAT, lay_grid(columns, frame->width, at_corners),
                             lay_grid(rows, frame->height, at_corners), &table, error));
    for (int site = 0; site < sites; site++) {
        for (int i = 0; i < columns * rows; i++)
            table[(size_t)i * sites + site] = grid_sample(grid, frame, i % columns, i / columns, site);
        const double mean = grid_mean(table + site, columns, rows, sites, at_corners);
        if (!(mean > 0))
            return refuse_mean(mean, error);
        for (int i = 0; i < columns * rows; i++)
            table[(size_t)i * sites + site] /= (float)mean;
    }
    return RP_OK;
}

static int set_up_flat(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    rp_flat_values *values = phase->values;
    RP_TRY(rp_refuse_picture_map(setup, &phase->layout, error));
    if (setup->coarse_map)
        return set_up_coarse_flat(setup, phase, error);
    phase->layout.corrected |= RP_SHADING;
    bool mosaic = phase->layout.bayer != RP_BAYER_NONE;
    const double *means = mosaic ? setup->map->cell_means : setup->map->channel_means;
    for (int site = 0; site < (mosaic ? 4 : phase->layout.channels); site++) {
        if (means[site] < 0)
            return refuse_mean(means[site], error);
        values->mean[site] = (float)means[site];
    }
    phase->mode = setup->map->layout.type == RP_F32 ? RP_FLAT_OF_FLOATS : RP_FLAT_OF_COUNTS;
    return RP_OK;
}

static const rp_stage rp_flat_stage = {
    .group = RP_GROUP_SAMPLES,
    .summary =
        "Evens out sensitivity: v * mean(F) / F(x,y), with a mean per Bayer site or channel; v where F <= 0.",
    .details = RP_ABOUT_MAPS
    "\n"
    "It may also be a coarse grid, of 2 points or more each way and at most a quarter of the frame's sides, "
    "from "
    "which F is interpolated bilinearly. A grid has one channel, or one for each of the frame's; for a "
    "mosaic "
    "it may be RGB, four channels R, Gr, Gb and B, or a mosaic. With `grid=auto`, its points run from corner "
    "to "
    "corner if both sides are odd, as in 17x13, unless they divide the frame's or it is a mosaic.",
    .options = {{"value", "FILE", "the flat field, already dark-subtracted", .text = RP_TEXT_MAP},
                {"grid", "auto|corners|cells",
                 "a coarse grid's points reach the corner pixels, or are the centres of equal cells",
                 .fallback = "auto", .choices = "auto|corners|cells"}},
    .takes_coarse_map = true,
    .values_size = sizeof(rp_flat_values),
    .set_up = set_up_flat,
};
#endif

#endif
