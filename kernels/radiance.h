#ifndef RP_KERNELS_RADIANCE_H
#define RP_KERNELS_RADIANCE_H

#include "kernels/engine/elementary.h"
#include "kernels/engine/stage.h"

enum { RP_RADIANCE_POWERS = 7 };

/* Positions are taken from the origin, and scaled to about 1. */
typedef struct rp_radiance_values {
    float black, gain, per_row;
    float origin_x, origin_y, scale_x, scale_y;
    int is_radial; /* no mode, as only the first frame tells */
    float vignetting[RP_RADIANCE_POWERS][RP_RADIANCE_POWERS];
} rp_radiance_values;

RP_MATHS rp_vf rp_vignetting_terms(const float *terms, int count, rp_vf x) {
    rp_vf sum = rp_splat(terms[count - 1]);
    RP_UNROLL
    for (int i = count - 2; i >= 0; i--)
        sum = rp_fma(sum, x, terms[i]);
    return sum;
}

RP_MATHS rp_vf rp_radiance(const rp_radiance_values *values, int mode, rp_vf v, rp_sample at) {
    rp_vf x = (at.x - values->origin_x) * values->scale_x, light = rp_splat(0.0f);
    float y = (at.y - values->origin_y) * values->scale_y;
    if (values->is_radial) {
        light = rp_vignetting_terms(values->vignetting[0], RP_RADIANCE_POWERS, rp_sqrt(rp_fma(x, x, y * y)));
    } else {
        RP_UNROLL
        for (int j = RP_RADIANCE_POWERS - 1; j >= 0; j--)
            light = rp_fma(light, y, rp_vignetting_terms(values->vignetting[j], RP_RADIANCE_POWERS - j, x));
    }
    return rp_at_least(v - values->black, 0.0f) * values->gain / (light * (1.0f + values->per_row * at.y));
}

#ifdef RP_HOST_HALF
_Static_assert(RP_RADIANCE_POWERS == RP_VIGNETTING_DEGREE + 1, "device code cannot include core/");

static int rp_take_radiometry(const rp_tags *tags, const rp_layout *frame, rp_radiance_values *values,
                              rp_error *error) {
    const rp_radiometry *model = &tags->radiometry;
    if (!model->is_whole)
        return rp_fail(error, RP_ERROR_INVALID,
                       "the frame has no usable tag %s; give the camera's own files, and leave out other "
                       "cameras with only=",
                       model->lacks ? model->lacks : "RadiometricCalibration");
    const double *factors = model->factors, radius = 1024;
    *values = (rp_radiance_values){
        .black = (float)model->black,
        .gain = (float)(factors[0] / (tags->iso / 100 * model->exposure * model->full_count)),
        .per_row = (float)(factors[1] / model->exposure - factors[2]),
        .origin_x = (float)model->centre[0],
        .origin_y = (float)model->centre[1],
        .scale_x = (float)(1 / (model->is_radial ? radius : frame->width)),
        .scale_y = (float)(1 / (model->is_radial ? radius : frame->height)),
        .is_radial = model->is_radial};
    for (int j = 0; j < RP_RADIANCE_POWERS; j++)
        for (int i = 0; i < RP_RADIANCE_POWERS; i++)
            values->vignetting[j][i] =
                (float)(model->vignetting[j][i] * (model->is_radial ? pow(radius, i) : 1));
    return RP_OK;
}

/* White stays at 1 whatever the exposure, so that later stages treat all frames alike. */
static void rp_take_physical_unit(rp_layout *layout) {
    layout->white = layout->full_scale = 1;
    layout->white_source = RP_WHITE_OF_SOURCE;
    layout->floats = RP_FLOATS_NEEDED;
}

static int set_up_radiance(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    if (phase->layout.changes)
        return rp_fail(error, RP_ERROR_INVALID,
                       "its tags hold only for the camera's own counts and pixels; put it before the stages "
                       "that change them, and give no --shift");
    /* A dry run's frames have no tags, and must stay valid. */
    *(rp_radiance_values *)phase->values = (rp_radiance_values){.gain = (float)(1 / phase->layout.white),
                                                                .scale_x = 1,
                                                                .scale_y = 1,
                                                                .is_radial = true,
                                                                .vignetting = {{1}}};
    phase->reads_tags = true;
    rp_take_physical_unit(&phase->layout);
    return setup->tags ? rp_take_radiometry(setup->tags, &phase->layout, phase->values, error) : RP_OK;
}

static const rp_stage rp_radiance_stage = {
    .group = RP_GROUP_SAMPLES,
    .summary =
        "Turns a multispectral camera's counts into W/m^2/sr/nm, by each frame's own tags. White becomes 1.",
    .details =
        "It follows MicaSense's model: `max(v - black, 0) * a1 / (g * e * 2^bits) / V(x, y) / (1 + a2 * y "
        "/ e - a3 * y)`. Here e is the exposure in seconds, g is ISO / 100, a1 to a3 are "
        "`RadiometricCalibration`, and V is `VignettingPolynomial` or `VignettingPolynomial2D`. A frame "
        "that lacks a tag is named and left out. It must come before any stage that changes the frames.",
    .values_size = sizeof(rp_radiance_values),
    .approximate = true,
    .moves_saturation = true,
    .set_up = set_up_radiance,
};
#endif

#endif
