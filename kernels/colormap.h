#ifndef RP_KERNELS_COLORMAP_H
#define RP_KERNELS_COLORMAP_H

#include "kernels/parts/curve.h"

#ifndef __CUDACC__
#include "kernels/engine/quads_cpu.h"
#endif

/* An entry of the table is red, green, blue and a spare float, so that it is one load. */
typedef struct rp_colormap_values {
    float low, scale;
    int size;
} rp_colormap_values;

RP_MATHS void rp_colormap(const rp_colormap_values *values, int mode, const rp_vf *in, rp_vf *out) {
    rp_vf share;
    rp_vi entry = rp_find_entry((in[0] - values->low) * values->scale, values->size, &share), ends[2][4];
    RP_UNROLL
    for (int end = 0; end < 2; end++) {
#ifdef __CUDACC__
        int4 colour = __ldg((const int4 *)rp_table_of(values) + end + entry);
        ends[end][0] = colour.x, ends[end][1] = colour.y, ends[end][2] = colour.z;
#else
        rp_vi offsets = (entry + end) * RP_QUAD_BYTES;
        rp_gather_quads((const char *)rp_table_of(values), (rp_offset *)&offsets, ends[end]);
#endif
    }
    RP_UNROLL
    for (int c = 0; c < 3; c++)
        out[c] = rp_select(rp_is_valid(in[0]),
                           rp_between(rp_from_bits(ends[0][c]), rp_from_bits(ends[1][c]), share), in[0]);
}

#ifdef RP_HOST_HALF
#include "formats/calibration/colour_maps.h"

static int set_up_colormap(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    rp_layout *layout = &phase->layout;
    RP_TRY(rp_refuse_mosaic(layout, error));
    phase->passes_through = layout->channels != 1;
    layout->channels = 3;
    layout->is_picture = true;
    const rp_argument *range = rp_option(setup, "range");
    phase->white_need = range->text ? RP_TAKES_ANY_WHITE : RP_NEEDS_WHITE_OF_FLOATS;
    layout->is_srgb = false;
    rp_bound_by_white(layout);
    double low = range->text ? range->numbers[0] : 0, high = range->text ? range->numbers[1] : layout->white;
    double scale = (RP_COLOUR_MAP_SIZE - 1) / (high - low);
    if (!(fabs(scale) < 1e30))
        return rp_fail(error, RP_ERROR_INVALID, "both ends of the range are %g; set them apart", low);
    *(rp_colormap_values *)phase->values = (rp_colormap_values){(float)low, (float)scale, RP_COLOUR_MAP_SIZE};

    float colours[3 * RP_COLOUR_MAP_SIZE], *table;
    RP_TRY(rp_colour_map(rp_option(setup, "value")->text, colours, error));
    RP_TRY(rp_make_table(phase, (size_t)4 * RP_COLOUR_MAP_SIZE, &table, error));
    for (int i = 0; i < RP_COUNT(colours); i++)
        table[i + i / 3] = colours[i] * (float)layout->white;
    return RP_OK;
}

static const rp_stage rp_colormap_stage = {
    .group = RP_GROUP_SAMPLES,
    .summary = "Turns mono into false colour: white * a map of 256 entries, interpolated linearly.",
    .details = "For the maps, see calibration-files.md#colour-maps.",
    .fits = "mono",
    .options = {{"value", "NAME", RP_COLOUR_MAP_NAMES, .choices = RP_COLOUR_MAP_NAMES},
                {"range", "LO,HI", "the values at the map's ends; 0 and white unless given", .optional = true,
                 RP_ANY_NUMBERS(RP_LIST_OF(2))}},
    .values_size = sizeof(rp_colormap_values),
    .set_up = set_up_colormap,
};
#endif

#endif
