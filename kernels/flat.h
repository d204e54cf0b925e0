#ifndef RP_KERNELS_FLAT_H
#define RP_KERNELS_FLAT_H

#include "kernels/engine/stage.h"

enum { RP_FLAT_OF_COUNTS, RP_FLAT_OF_FLOATS };

typedef struct rp_flat_values {
    float mean[RP_SITES];
} rp_flat_values;

RP_MATHS rp_vf rp_flat(const rp_flat_values *values, int mode, rp_vf v, rp_sample at) {
    rp_vf mean = rp_by_site(values->mean, at);
    rp_vf gain = mode == RP_FLAT_OF_COUNTS ? mean * rp_count_reciprocal(at.map) : mean / at.map;
    return rp_if_at_most(at.map, 0.0f, v, v * gain);
}

#ifdef RP_HOST_HALF
#include "kernels/parts/map_units.h"

static int set_up_flat(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    rp_flat_values *values = phase->values;
    RP_TRY(rp_refuse_picture_map(setup, &phase->layout, error));
    bool mosaic = phase->layout.bayer != RP_BAYER_NONE;
    const double *means = mosaic ? setup->map->cell_means : setup->map->channel_means;
    for (int site = 0; site < (mosaic ? 4 : phase->layout.channels); site++) {
        if (means[site] < 0)
            return rp_fail(error, RP_ERROR_INVALID, "the flat's mean is %g; take it of an evenly lit field",
                           means[site]);
        values->mean[site] = (float)means[site];
    }
    phase->mode = setup->map->layout.type == RP_F32 ? RP_FLAT_OF_FLOATS : RP_FLAT_OF_COUNTS;
    return RP_OK;
}

static const rp_stage rp_flat_stage = {
    .group = RP_GROUP_SAMPLES,
    .summary =
        "Evens out sensitivity: v * mean(F) / F(x,y), with a mean per Bayer site or channel; v where F <= 0.",
    .details = RP_ABOUT_MAPS,
    .options = {{"value", "FILE", "the flat field, already dark-subtracted", .text = RP_TEXT_MAP}},
    .values_size = sizeof(rp_flat_values),
    .set_up = set_up_flat,
};
#endif

#endif
