#ifndef RP_KERNELS_DEMOSAIC_H
#define RP_KERNELS_DEMOSAIC_H

#include "kernels/parts/gbtf.h"

enum { RP_DEMOSAIC_BILINEAR = 4 }; /* in the mode, above the pattern's bits */

typedef void rp_demosaic_values;

/* The filters are those of Malvar, He and Cutler (2004): the bilinear ones, plus a share of the curvature
 * of the centre's own colour. */
RP_MATHS void rp_demosaic(const rp_demosaic_values *values, int mode, rp_window window, rp_vf *rgb) {
    rp_vf centre = rp_tap(window, 0, 0);
    rp_vf beside = rp_tap(window, -1, 0) + rp_tap(window, 1, 0);
    rp_vf upright = rp_tap(window, 0, -1) + rp_tap(window, 0, 1);
    rp_vf corners =
        (rp_tap(window, -1, -1) + rp_tap(window, -1, 1)) + (rp_tap(window, 1, -1) + rp_tap(window, 1, 1));

    /* At a green site the first two are needed, elsewhere the last two. */
    rp_vf from_row, from_column, green, from_corners;
    if (mode & RP_DEMOSAIC_BILINEAR) {
        from_row = 0.5f * beside;
        from_column = 0.5f * upright;
        green = 0.25f * (beside + upright);
        from_corners = 0.25f * corners;
    } else {
        rp_vf far_beside = rp_tap(window, -2, 0) + rp_tap(window, 2, 0);
        rp_vf far_upright = rp_tap(window, 0, -2) + rp_tap(window, 0, 2);
        rp_vf base = rp_fma(corners, -0.125f, 0.625f * centre);
        from_row = rp_fma(beside, 0.5f, rp_fma(far_beside, -0.125f, rp_fma(far_upright, 0.0625f, base)));
        from_column = rp_fma(upright, 0.5f, rp_fma(far_upright, -0.125f, rp_fma(far_beside, 0.0625f, base)));
        rp_vf curvature = rp_fma(far_beside + far_upright, -0.25f, centre);
        green = rp_fma(beside + upright, 0.25f, 0.5f * curvature);
        from_corners = rp_fma(corners, 0.25f, 0.75f * curvature);
    }

    rp_vm at_green = rp_is_green(mode, window);
    rp_arrange_colours(mode, window, rp_select(at_green, from_row, centre),
                       rp_select(at_green, centre, green), rp_select(at_green, from_column, from_corners),
                       rgb);
}

#ifdef RP_HOST_HALF
static int set_up_demosaic(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    rp_layout *layout = &phase->layout;
    phase->passes_through = layout->bayer == RP_BAYER_NONE;
    if (phase->passes_through)
        return RP_OK;
    if (layout->width < 2 || layout->height < 2)
        return rp_fail(error, RP_ERROR_INVALID, "a %dx%d mosaic lacks a colour; it takes at least 2x2",
                       layout->width, layout->height);
    enum { MALVAR, BILINEAR, BEST };
    int method = rp_option(setup, "value")->choice;
    phase->mode = (int)(layout->bayer - RP_BAYER_RGGB) | (method == BILINEAR ? RP_DEMOSAIC_BILINEAR : 0);
    phase->radius = 2;
    phase->operations = 4;
    if (method == BEST)
        rp_set_up_gbtf(setup, phase);
    if (phase->more)
        return RP_OK;
    layout->bayer = RP_BAYER_NONE;
    layout->channels = 3;
    return RP_OK;
}

static const rp_stage rp_demosaic_stage = {
    .group = RP_GROUP_SAMPLES,
    .summary = "Turns a Bayer mosaic into RGB, unclipped.",
    .details = "`malvar` is Malvar, He and Cutler's 5x5 filters (2004), and `bilinear` the mean of the "
               "nearest samples of each colour. `best` is Pekkucuksen and Altunbasak's gradient-based "
               "threshold-free method (2010). With d for green minus red or blue:\n"
               "1. At every pixel, d is estimated along the row and along the column, with the filter (-1, "
               "2, -2, 2, -1) / 4 for the line's other colour minus the centre.\n"
               "2. At red and blue sites, each of four directions offers the mean of five estimates from the "
               "centre outwards. Its weight is 1 / (S / white + 0.001)^2, where S sums abs(d before - d "
               "after) over the 5x5 window that starts at the centre.\n"
               "3. There, the opposite colour's d is 10/32 of the four diagonal neighbours' less 1/32 of the "
               "eight at (+-1, +-3) and (+-3, +-1).\n"
               "4. At green sites, each d is the mean of the four neighbours'.\n"
               "Where the gradients nearly vanish, those weights magnify float32's rounding, so 16-bit "
               "results can be 2 counts from float64's.",
    .fits = "a mosaic (give its pattern with --bayer)",
    .options = {{"value", "malvar|bilinear|best", "the method", .fallback = "malvar",
                 .choices = "malvar|bilinear|best"}},
    .set_up = set_up_demosaic,
};
#endif

#endif
