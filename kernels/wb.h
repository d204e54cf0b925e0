#ifndef RP_KERNELS_WB_H
#define RP_KERNELS_WB_H

#include "kernels/engine/stage.h"

typedef struct rp_wb_values {
    float gain[4];
    float white;
} rp_wb_values;

RP_MATHS rp_vf rp_wb(const rp_wb_values *values, int mode, rp_vf v, rp_sample at) {
    return rp_at_most(v * rp_by_site(values->gain, at), values->white);
}

typedef struct rp_wb_auto_values {
    float green_shares[RP_MEASURED_SITES];
    float white, to_tally;
} rp_wb_auto_values, rp_wb_measure_values;

RP_MATHS rp_vf rp_wb_measure(const rp_wb_measure_values *values, int mode, rp_vf v) {
    return rp_at_most(rp_at_least(v * values->to_tally, 0.0f), 65535.0f);
}

RP_MATHS rp_vf rp_wb_auto(const rp_wb_auto_values *values, int mode, rp_vf v, rp_sample at) {
    float green = 0, gains[RP_MEASURED_SITES];
    RP_UNROLL
    for (int site = 0; site < RP_MEASURED_SITES; site++)
        green += values->green_shares[site] * at.means[site];
    RP_UNROLL
    for (int site = 0; site < RP_MEASURED_SITES; site++)
        gains[site] =
            values->green_shares[site] == 0 && at.means[site] > 0 && green > 0 ? green / at.means[site] : 1;
    return rp_at_most(v * rp_by_site(gains, at), values->white);
}

#ifdef RP_HOST_HALF
static void set_up_auto(rp_setup *setup) {
    rp_wb_auto_values *values = setup->values;
    double share = setup->layout.bayer == RP_BAYER_NONE ? 1 : 0.5;
    const double greens[4] = {0, share, share, 0};
    setup->passes_through = !rp_spread_colours(&setup->layout, greens, values->green_shares);
    values->white = (float)setup->layout.white;
    values->to_tally = (float)(65535 / setup->layout.white);
    setup->values_size = sizeof *values;
    setup->more = setup->phase == 0;
    setup->operation = setup->more ? RP_OP_wb_measure : RP_OP_wb_auto;
}

static int set_up_wb(rp_setup *setup, rp_error *error) {
    if (setup->arguments[0].choice == 0) {
        set_up_auto(setup);
        return RP_OK;
    }
    rp_wb_values *values = setup->values;
    const double *rgb = setup->arguments[0].numbers;
    const double colours[4] = {rgb[0], rgb[1], rgb[1], rgb[2]};
    setup->passes_through = !rp_spread_colours(&setup->layout, colours, values->gain);
    values->white = (float)setup->layout.white;
    return RP_OK;
}

static const rp_stage rp_wb_stage = {
    .group = RP_GROUP_SAMPLES,
    .summary =
        "White balance: min(v * gain, white), with a gain per colour. The clip keeps highlights neutral.",
    .details = "`auto` brings red's and blue's means to green's, which on a mosaic is the mean of its two "
               "sites'. The means are each frame's own, over its valid samples held to 0..white and rounded "
               "to white / 65535.",
    .fits = "a mosaic (see --bayer) or RGB",
    .options = {{"value", "R,G,B|auto", "the gains, or auto for each frame's own", .choices = "auto",
                 .counts = RP_LIST_OF(3), .min = 0, .max = 1e12}},
    .values_size = sizeof(rp_wb_values),
    .set_up = set_up_wb,
};
#endif

#endif
