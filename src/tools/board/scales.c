#include "tools/board/scales.h"

#include <stdlib.h>
#include <string.h>

enum { MIN_SIDE = 16 };

/* Sums the channels. An invalid pixel repeats the one before it, which makes no corners. */
static void read_row(const rp_image *image, int y, float *restrict out) {
    const rp_layout *layout = &image->layout;
    const void *row = rp_image_row(image, y);
    for (int x = 0; x < layout->width; x++)
        out[x] = rp_row_sample(row, layout->type, (size_t)x * layout->channels);
    for (int channel = 1; channel < layout->channels; channel++)
        for (int x = 0; x < layout->width; x++)
            out[x] += rp_row_sample(row, layout->type, (size_t)x * layout->channels + channel);
    for (int x = 0; layout->type == RP_F32 && x < layout->width; x++)
        if (!isfinite(out[x]))
            out[x] = x > 0 ? out[x - 1] : 0;
}

static void halve_row(const rp_scale *finer, int y, float *restrict out) {
    const float *upper = rp_scale_row(finer, 2 * y), *lower = upper + finer->width;
    for (size_t x = 0; x < (size_t)finer->width / 2; x++)
        out[x] = (upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1]) / 4;
}

/* By 1 2 1 both ways, which also turns a Bayer mosaic into an even gray. `spare` holds two rows. */
static void smooth(const rp_scale *scale, float *spare) {
    int width = scale->width;
    float *restrict above = spare, *restrict sums = spare + width;
    memcpy(above, rp_scale_row(scale, 1), width * sizeof(float));
    for (int y = 0; y < scale->height; y++) {
        float *row = rp_scale_row(scale, y);
        bool is_last = y == scale->height - 1;
        for (int x = 0; x < width; x++) {
            sums[x] = above[x] + 2 * row[x] + (is_last ? above[x] : row[x + width]);
            above[x] = row[x];
        }
        row[0] = (sums[0] + sums[1]) / 8;
        for (int x = 1; x < width - 1; x++)
            row[x] = (sums[x - 1] + 2 * sums[x] + sums[x + 1]) / 16;
        row[width - 1] = (sums[width - 2] + sums[width - 1]) / 8;
    }
}

bool rp_scales_build(rp_scales *scales, const rp_image *image) {
    *scales = (rp_scales){0};
    float *spare = malloc(2 * sizeof(float) * image->layout.width);
    bool ok = spare != NULL;
    for (int level = 0; ok && level < RP_COUNT(scales->at); level++) {
        int width = image->layout.width >> level, height = image->layout.height >> level;
        if (width < MIN_SIDE || height < MIN_SIDE)
            break;
        rp_scale *scale = &scales->at[scales->count++];
        *scale = (rp_scale){width, height, 1 << level, malloc(sizeof(float) * width * height)};
        ok = scale->data != NULL;
        if (!ok)
            break;
        for (int y = 0; y < height; y++) {
            if (level == 0)
                read_row(image, y, rp_scale_row(scale, y));
            else
                halve_row(scale - 1, y, rp_scale_row(scale, y));
        }
        smooth(scale, spare);
    }
    free(spare);
    return ok;
}

void rp_scales_free(rp_scales *scales) {
    for (int level = 0; level < scales->count; level++)
        free(scales->at[level].data);
}

const rp_scale *rp_scales_pick(const rp_scales *scales, double pixel) {
    int level = 0;
    while (level + 1 < scales->count && scales->at[level + 1].pixel <= pixel)
        level++;
    return &scales->at[level];
}

float rp_scale_sample(const rp_scale *scale, rp_vector at) {
    double x = (creal(at) + 0.5) / scale->pixel - 0.5, y = (cimag(at) + 0.5) / scale->pixel - 0.5;
    if (!(x >= 0 && y >= 0 && x < scale->width - 1 && y < scale->height - 1))
        return NAN;
    const float *upper = rp_scale_row(scale, (int)y) + (int)x, *lower = upper + scale->width;
    float across = (float)(x - (int)x), down = (float)(y - (int)y);
    float top = upper[0] + across * (upper[1] - upper[0]), bottom = lower[0] + across * (lower[1] - lower[0]);
    return top + down * (bottom - top);
}

/* Through three samples, at `t` from halfway between the first two. */
static inline float spline(const float samples[3], float t, float *slope) {
    float rise = samples[1] - samples[0], bend = samples[2] - samples[1] - rise;
    *slope = rise + t * bend;
    return samples[1] - rise / 2 + t * (rise + t * bend / 2);
}

float rp_scale_sample_smooth(const rp_scale *scale, rp_vector at, rp_vector *gradient) {
    double shrink = 1 / scale->pixel, x = (creal(at) + 0.5) * shrink - 1, y = (cimag(at) + 0.5) * shrink - 1;
    *gradient = 0;
    if (!(x >= 0 && y >= 0 && x < scale->width - 2 && y < scale->height - 2))
        return NAN;
    float across = (float)(x - (int)x), down = (float)(y - (int)y), values[3], slopes[3], slope_y, twist;
    for (int row = 0; row < 3; row++)
        values[row] = spline(rp_scale_row(scale, (int)y + row) + (int)x, across, &slopes[row]);
    float value = spline(values, down, &slope_y), slope_x = spline(slopes, down, &twist);
    *gradient = CMPLX(slope_x * shrink, slope_y * shrink);
    return value;
}
