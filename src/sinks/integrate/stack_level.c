#include "sinks/integrate/stack_level.h"

#include <math.h>
#include <stdlib.h>

enum { GRID = 96 }; /* samples along each side, at most */

static int compare_floats(const void *first, const void *second) {
    float a = *(const float *)first, b = *(const float *)second;
    return (a > b) - (a < b);
}

/* The mean of the middle half, which is finer than a median of whole numbers. */
static float measure_site(const rp_image *frame, const rp_image *dark, int left, int top, int channel) {
    const rp_layout *layout = &dark->layout;
    int cell = layout->bayer ? 2 : 1, count = 0;
    int across = cell * (int)rp_divide_up(layout->width, (int64_t)cell * GRID);
    int down = cell * (int)rp_divide_up(layout->height, (int64_t)cell * GRID);
    float light[GRID * GRID];
    for (int y = top; y < layout->height; y += down) {
        for (int x = left; x < layout->width; x += across) {
            size_t i = (size_t)x * layout->channels + channel;
            light[count] = rp_row_sample(rp_image_row(frame, y), frame->layout.type, i) -
                           rp_row_sample(rp_image_row(dark, y), RP_F32, i);
            count += isfinite(light[count]) != 0;
        }
    }
    qsort(light, count, sizeof *light, compare_floats);
    int quarter = count / 4;
    double sum = 0;
    for (int i = quarter; i < count - quarter; i++)
        sum += light[i];
    return count ? (float)(sum / (count - 2 * quarter)) : 0;
}

rp_levels rp_measure_levels(const rp_image *frame, const rp_image *dark) {
    rp_levels levels = {{0}};
    bool is_mosaic = dark->layout.bayer;
    for (int site = 0; site < (is_mosaic ? 4 : dark->layout.channels); site++)
        levels.at[site] = is_mosaic ? measure_site(frame, dark, site % 2, site / 2, 0)
                                    : measure_site(frame, dark, 0, 0, site);
    return levels;
}
