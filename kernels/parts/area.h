/* Resampling in which each result is the mean of a box, over pixels that are squares. A box that is one pixel
 * wide interpolates linearly, so the same sum shrinks without aliasing and enlarges. */
#ifndef RP_KERNELS_PARTS_AREA_H
#define RP_KERNELS_PARTS_AREA_H

#include "kernels/parts/area_values.h"
#include "kernels/parts/placement.h"

RP_MATHS rp_vf rp_area(const rp_area_values *values, int mode, rp_picture in, rp_vi x, int y, int channel) {
    const float *columns = rp_table_of(values);
    const float *row = columns + (values->width * (1 + values->column_taps) + y * (1 + values->row_taps));
    rp_vi entry = rp_unbias(rp_min(rp_to_float(x), rp_splat((float)(values->width - 1))) + RP_BIAS) *
                  (1 + values->column_taps);
    rp_vi left = rp_unbias(rp_look_up(columns, entry) + RP_BIAS);
    rp_vf sum = rp_splat(0.0f);
    for (int j = 0; j < values->row_taps && row[1 + j] > 0; j++) {
        rp_vf line = rp_splat(0.0f);
        for (int i = 0; i < values->column_taps; i++) {
            rp_vf weight = rp_look_up(columns + 1 + i, entry);
            rp_vf v = rp_fetch(in, left + i * mode, (int)row[0] + j * mode, channel);
            line = rp_select(weight > 0.0f, rp_fma(v, weight, line), line);
        }
        sum = rp_fma(line, row[1 + j], sum);
    }
    return sum / values->divisor;
}

#ifdef RP_HOST_HALF
/* One side of the result: `count` pixels cover `covered` of the source's, both counted in one colour site. */
typedef struct rp_area_side {
    int count, covered;
} rp_area_side;

static int taps_for(rp_area_side side) {
    return side.covered % side.count ? side.covered / side.count + 2 : side.covered / side.count;
}

static int divisor_for(rp_area_side side) {
    return side.covered % side.count ? 1 : side.covered / side.count;
}

/* In integers, of which a source pixel spans 2 * count, so that no sliver of a neighbour gets a weight. */
static float *weigh_side(rp_area_side side, int spacing, float *entry) {
    int64_t pixel = 2 * (int64_t)side.count, half = side.covered > side.count ? side.covered : side.count;
    for (int position = 0; position < side.count * spacing; position++) {
        int64_t centre = (2 * (int64_t)(position / spacing) + 1) * side.covered;
        int64_t from = centre > half ? centre - half : 0, end = pixel * side.covered;
        int64_t to = centre + half < end ? centre + half : end, first = from / pixel;
        *entry++ = (float)(first * spacing + position % spacing);
        for (int64_t i = first; i < first + taps_for(side); i++) {
            int64_t overlap =
                ((i + 1) * pixel < to ? (i + 1) * pixel : to) - (i * pixel > from ? i * pixel : from);
            *entry++ = overlap > 0 ? (float)((double)overlap * divisor_for(side) / (double)(to - from)) : 0;
        }
    }
    return entry;
}

static int rp_set_up_area(rp_phase *phase, rp_area_side across, rp_area_side down, rp_error *error) {
    rp_layout *layout = &phase->layout;
    /* In a binned mosaic this holds for the centres of the 2x2 cells. */
    double wide = (double)across.covered / across.count, high = (double)down.covered / down.count;
    rp_place(phase, (const double[2][3]){{wide, 0, (wide - 1) / 2}, {0, high, (high - 1) / 2}});
    phase->mode = rp_site_spacing(layout);
    layout->width = across.count * phase->mode;
    layout->height = down.count * phase->mode;
    rp_area_values values = {layout->width, taps_for(across), taps_for(down),
                             (float)divisor_for(across) * (float)divisor_for(down)};
    float *table;
    RP_TRY(rp_make_table(phase,
                         (size_t)layout->width * (1 + values.column_taps) +
                             (size_t)layout->height * (1 + values.row_taps),
                         &table, error));
    weigh_side(down, phase->mode, weigh_side(across, phase->mode, table));
    *(rp_area_values *)phase->values = values;
    phase->values_size = sizeof values;
    phase->operation = RP_OP_area;
    return RP_OK;
}
#endif

#endif
