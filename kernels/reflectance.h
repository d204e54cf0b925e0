#ifndef RP_KERNELS_REFLECTANCE_H
#define RP_KERNELS_REFLECTANCE_H

#include "kernels/radiance.h"

typedef struct rp_reflectance_values {
    float gain;
} rp_reflectance_values;

RP_MATHS rp_vf rp_reflectance(const rp_reflectance_values *values, int mode, rp_vf v, rp_sample at) {
    return v * values->gain;
}

#ifdef RP_HOST_HALF
#include "core/hash.h"
#include "formats/image/format.h"

/* `model` is NULL if the panel's frame holds radiance already. */
static int rp_measure_panel(const rp_image *panel, const rp_radiance_values *model, rp_rect box, double *mean,
                            rp_error *error) {
    const double most_saturated = 0.01, most_uneven = 0.07;
    double sum = 0, squares = 0, saturated = 0, count = (double)box.width * box.height;
    for (int y = box.y; y < box.y + box.height; y++) {
        for (int x = box.x; x < box.x + box.width; x++) {
            float v = rp_row_sample(rp_image_row(panel, y), panel->layout.type, x);
            /* 12 bits in the top of 16 end a little below white. */
            saturated += model && v >= 0.999 * panel->layout.white;
            if (model)
                v = RP_FIRST_LANE(
                    rp_radiance(model, 0, rp_splat(v), (rp_sample){.x = rp_splat((float)x), .y = (float)y}));
            sum += v;
            squares += (double)v * v;
        }
    }
    *mean = sum / count;
    if (saturated > most_saturated * count)
        return rp_fail(error, RP_ERROR_INVALID,
                       "the panel is saturated in %.0f %% of the box; use a capture with a shorter exposure",
                       100 * saturated / count);
    if (!(*mean > 0 && isfinite(*mean)))
        return rp_fail(error, RP_ERROR_INVALID, "the box is black or invalid; put it on the panel");
    double unevenness = sqrt(fmax(squares / count - *mean * *mean, 0)) / *mean;
    if (unevenness > most_uneven)
        return rp_fail(error, RP_ERROR_INVALID,
                       "the box is uneven: its radiance varies by %.0f %%, and %.0f %% is the limit; keep it "
                       "inside the panel and out of shadows, with box@CAM= where the bands differ",
                       100 * unevenness, 100 * most_uneven);
    return RP_OK;
}

static int rp_check_panel(rp_reader *reader, const double box[4], rp_error *error) {
    const rp_layout *layout = &rp_reader_info(reader)->layout;
    if (layout->channels != 1 || rp_reader_page_count(reader) > 1)
        return rp_fail(error, RP_ERROR_INVALID, "it holds several bands or frames; give one band's frame");
    if (!box[2] || !box[3] || box[0] + box[2] > layout->width || box[1] + box[3] > layout->height)
        return rp_fail(error, RP_ERROR_INVALID, "box=%g,%g,%g,%g is empty or reaches beyond its %dx%d pixels",
                       box[0], box[1], box[2], box[3], layout->width, layout->height);
    return RP_OK;
}

static int rp_read_panel(rp_reader *reader, const char *path, const double box[4], rp_image *panel,
                         double *mean, rp_error *error) {
    RP_TRY(rp_image_allocate_unset(panel, &rp_reader_info(reader)->layout, error));
    RP_TRY(rp_reader_read(reader, panel, error));
    rp_tags tags = rp_reader_tags(reader);
    rp_radiance_values model;
    bool has_counts = !rp_is_float_source(&panel->layout) || tags.radiometry.is_whole;
    int status = has_counts ? rp_take_radiometry(&tags, &panel->layout, &model, error) : RP_OK;
    if (status == RP_OK)
        status = rp_check_panel(reader, box, error);
    if (status == RP_OK)
        status = rp_measure_panel(panel, has_counts ? &model : NULL,
                                  (rp_rect){(int)box[0], (int)box[1], (int)box[2], (int)box[3]}, mean, error);
    if (status != RP_OK)
        rp_error_prepend(error, "%s: ", path);
    return status;
}

static int set_up_reflectance(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    const char *path = rp_option(setup, "value")->text;
    const rp_argument *albedos = rp_option(setup, "albedo");
    if (phase->layout.floats != RP_FLOATS_NEEDED && !rp_is_float_source(&phase->layout))
        return rp_fail(error, RP_ERROR_INVALID,
                       "it takes radiance, and these are counts; put radiance before it");
    if (phase->layout.channels != 1)
        return rp_fail(error, RP_ERROR_INVALID, "it takes one band from each camera; put it before bands");
    /* only= may leave out the last cameras, such as a thermal one. */
    bool fits_selection = albedos->count == setup->selected_count && setup->camera_index < albedos->count;
    if (albedos->count > 1 && albedos->count != setup->camera_count && !fits_selection)
        return rp_fail(error, RP_ERROR_INVALID,
                       "albedo has %d numbers for %d cameras; give one, or one for each", albedos->count,
                       setup->camera_count);
    rp_reader *reader;
    rp_image panel = {0};
    double mean = 0;
    RP_TRY(rp_reader_open(path, NULL, &reader, error));
    int status = rp_read_panel(reader, path, rp_option(setup, "box")->numbers, &panel, &mean, error);
    rp_image_free(&panel);
    rp_reader_close(reader);
    RP_TRY(status);
    double albedo = albedos->numbers[albedos->count > 1 ? setup->camera_index : 0];
    ((rp_reflectance_values *)phase->values)->gain = (float)(albedo / mean);
    phase->claim = (rp_claim){.item = rp_hash(RP_HASH_START, path, strlen(path))};
    rp_take_physical_unit(&phase->layout);
    return RP_OK;
}

static int check_panels(const rp_claim *a, const rp_claim *b, const char *file, rp_error *error) {
    if (a->item == b->item)
        return rp_fail(error, RP_ERROR_INVALID,
                       "both take %s, but each band needs its own frame of the panel; put {cam} in the path",
                       file);
    return RP_OK;
}

static const rp_stage rp_reflectance_stage = {
    .group = RP_GROUP_SAMPLES,
    .summary = "Turns radiance into reflectance: v * A / (the mean radiance of a panel). White becomes 1.",
    .details =
        "The panel's frame is the camera's own file, whose tags give its radiance, or a result of "
        "`radiance`. It is refused if over 1 % of the box is saturated, or if the standard deviation there "
        "is over 7 % of the mean.",
    .options = {{"value", "PANEL", "the camera's frame of the panel", .text = RP_TEXT_PATH},
                {"box", "X,Y,W,H", "where the panel is in it", .counts = RP_LIST_OF(4), .max = RP_MAX_SIDE,
                 .whole = true},
                {"albedo", "A|A,A,...", "the panel's reflectance, such as 0.5; or one for each camera",
                 .counts = RP_LIST_UP_TO(RP_MAX_NUMBERS), .min = 0.001, .max = 1}},
    .values_size = sizeof(rp_reflectance_values),
    .approximate = true,
    .moves_saturation = true,
    .set_up = set_up_reflectance,
    .check_claims = check_panels,
};
#endif

#endif
