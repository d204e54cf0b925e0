#ifndef RP_KERNELS_LEVELS_H
#define RP_KERNELS_LEVELS_H

#include "kernels/engine/stage.h"

typedef struct rp_levels_values {
    float black, scale;
    float rest; /* what `black` lost as a float, scaled: a narrow range magnifies it */
} rp_levels_values;

RP_MATHS rp_vf rp_levels(const rp_levels_values *values, int mode, rp_vf v, rp_sample at) {
    return rp_fma(v - values->black, values->scale, values->rest);
}

#ifdef RP_HOST_HALF
static int rp_set_up_stretch(rp_phase *phase, double black, double white, double to, rp_error *error) {
    double scale = to / (white - black);
    if (!(fabs(scale) < 1e30))
        return rp_fail(error, RP_ERROR_INVALID, "both ends of the range are %g; set them apart", black);
    *(rp_levels_values *)phase->values =
        (rp_levels_values){(float)black, (float)scale, (float)(((float)black - black) * scale)};
    phase->values_size = sizeof(rp_levels_values);
    phase->layout.white = phase->layout.full_scale = to;
    return RP_OK;
}

static int set_up_levels(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    double white = rp_option(setup, "white")->text ? rp_number(setup, "white") : phase->layout.white;
    if (rp_option(setup, "white")->text)
        rp_bound_by_white(&phase->layout);
    /* Fewer levels than 8 bits have are meant as fractions. */
    if (rp_number(setup, "to") < 255 && !phase->layout.floats)
        phase->layout.floats = RP_FLOATS_PREFERRED;
    return rp_set_up_stretch(phase, rp_number(setup, "black"), white, rp_number(setup, "to"), error);
}

static const rp_stage rp_levels_stage = {
    .group = RP_GROUP_SAMPLES,
    .summary = "Stretches a range: (v - B) * T / (W - B), unclipped. White becomes T.",
    .options = {{"black", "B", "the level that becomes 0", .fallback = "0", RP_ANY_NUMBER},
                {"white", "W", "the level that becomes T; the image's white unless given", .optional = true,
                 RP_ANY_NUMBER},
                {"to", "T", "the new white", .fallback = "65535", RP_NUMBER(1e-12, 1e12)}},
    .set_up = set_up_levels,
};
#endif

#endif
