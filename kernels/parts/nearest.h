/* Resampling in which each result is one source pixel, or a constant around the picture. */
#ifndef RP_KERNELS_PARTS_NEAREST_H
#define RP_KERNELS_PARTS_NEAREST_H

#include "kernels/parts/placement.h"

/* The table has the source position of each column and then each row of the result; -1 in the border. */
typedef struct rp_nearest_values {
    int width, height;
    float fill[RP_SITES];
} rp_nearest_values;

RP_MATHS rp_vf rp_nearest(const rp_nearest_values *values, int mode, rp_picture in, rp_vi x, int y,
                          int channel) {
    const float *table = rp_table_of(values);
    float row = y < values->height ? table[values->width + y] : -1.0f;
    if (row < 0)
        return rp_splat(values->fill[channel]);
    rp_vf column =
        rp_look_up(table, rp_unbias(rp_min(rp_to_float(x), rp_splat((float)(values->width - 1))) + RP_BIAS));
    rp_vi inside = rp_unbias(rp_max(column, rp_splat(0.0f)) + RP_BIAS);
    rp_vf v = rp_read(in, rp_locate(in, inside, rp_splat_index((int)row)), 0, channel);
    return rp_select(column < 0.0f, values->fill[channel], v);
}

#ifdef RP_HOST_HALF
/* The pixel under each centre; of two, the later. */
static float *pick_side(int source, int first, int count, int whole, float *entry) {
    for (int64_t i = -first; i < whole - first; i++) {
        int64_t position = i < 0 || i >= count ? -1 : (2 * i + 1) * source / (2 * (int64_t)count);
        *entry++ = (float)position;
    }
    return entry;
}

/* The input fills `picture` in a result of the given size. The values' fill is left as it is. */
static int rp_set_up_nearest(rp_phase *phase, rp_rect picture, int width, int height, rp_error *error) {
    rp_layout *layout = &phase->layout;
    float *table;
    RP_TRY(rp_make_table(phase, (size_t)width + height, &table, error));
    pick_side(layout->height, picture.y, picture.height, height,
              pick_side(layout->width, picture.x, picture.width, width, table));
    double wide = (double)layout->width / picture.width, high = (double)layout->height / picture.height;
    rp_place(phase, (const double[2][3]){{wide, 0, (wide - 1) / 2 - wide * picture.x},
                                         {0, high, (high - 1) / 2 - high * picture.y}});
    rp_nearest_values *values = phase->values;
    layout->width = values->width = width;
    layout->height = values->height = height;
    phase->values_size = sizeof *values;
    phase->operation = RP_OP_nearest;
    phase->is_exact = true;
    return RP_OK;
}
#endif

#endif
