#ifndef RP_KERNELS_DARK_H
#define RP_KERNELS_DARK_H

#include "kernels/engine/stage.h"

enum { RP_DARK_AS_STORED, RP_DARK_SCALED };

typedef struct rp_dark_values {
    float scale;
} rp_dark_values;

RP_MATHS rp_vf rp_dark(const rp_dark_values *values, int mode, rp_vf v, rp_sample at) {
    return mode == RP_DARK_SCALED ? v - at.map * values->scale : v - at.map;
}

#ifdef RP_HOST_HALF
#include "kernels/parts/map_units.h"

static int set_up_dark(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    double scale = rp_number(setup, "scale");
    bool is_given = rp_option(setup, "scale")->text;
    if (!is_given)
        RP_TRY(rp_find_map_scale(setup, &phase->layout, &scale, error));
    /* Float frames must then show that they lie in 0..1 too. */
    if (!is_given && rp_is_float_source(setup->source) && rp_looks_like_fractions(setup->map))
        phase->white_need = RP_NEEDS_WHITE_OF_FLOATS;
    double level = setup->map->mean * scale;
    if (level >= phase->layout.white)
        return rp_fail(error, RP_ERROR_INVALID,
                       "%s has a mean of %g, but the frames' white is %g; check --bits, --white and --shift, "
                       "or bring it to the frames' units with scale=",
                       rp_option(setup, "value")->text, level, phase->layout.white);
    phase->layout.white -= level;
    phase->layout.corrected |= RP_BLACK;
    phase->mode = is_given || scale != 1 ? RP_DARK_SCALED : RP_DARK_AS_STORED;
    *(rp_dark_values *)phase->values = (rp_dark_values){(float)scale};
    phase->values_size = phase->mode == RP_DARK_SCALED ? sizeof(rp_dark_values) : 0;
    return RP_OK;
}

static const rp_stage rp_dark_stage = {
    .group = RP_GROUP_SAMPLES,
    .summary =
        "Subtracts a dark frame in the frames' units: v - S * D(x,y). White falls by the mean of S * D.",
    .details = RP_ABOUT_MAPS,
    .options = {{"value", "FILE", "the dark frame", .text = RP_TEXT_MAP},
                {"scale", "S", "the frames' counts for each of the file's, where that is not plain",
                 .optional = true, RP_NUMBER(0, 1e12)}},
    .values_size = sizeof(rp_dark_values),
    .set_up = set_up_dark,
};
#endif

#endif
