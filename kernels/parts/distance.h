/* The exact Euclidean distance from each pixel to the nearest invalid one, on the host. */
#ifndef RP_KERNELS_PARTS_DISTANCE_H
#define RP_KERNELS_PARTS_DISTANCE_H

#ifdef RP_HOST_HALF
#include "core/image.h"

#include <math.h>
#include <stdlib.h>

static void measure_columns(const rp_image *image, const rp_image *distances, float most) {
    int width = image->layout.width, height = image->layout.height, channels = image->layout.channels;
    for (int y = 0; y < height; y++) {
        const float *samples = rp_image_row(image, y), *above = rp_image_row(distances, y ? y - 1 : 0);
        float *row = rp_image_row(distances, y);
        for (int x = 0; x < width; x++) {
            bool invalid = false;
            for (int channel = 0; channel < channels; channel++)
                invalid |= isnan(*samples++);
            row[x] = invalid ? 0 : y ? fminf(above[x] + 1, most) : most;
        }
    }
    for (int y = height - 2; y >= 0; y--) {
        float *row = rp_image_row(distances, y), *below = rp_image_row(distances, y + 1);
        for (int x = 0; x < width; x++)
            row[x] = fminf(row[x], below[x] + 1);
    }
}

/* Each column's distance is a parabola over the row; the result is their lower envelope. */
typedef struct parabola {
    double x, height, from;
} parabola;

/* The row goes on for `margin` pixels past each end, with those of the other. */
static void measure_row(float *row, int width, int margin, parabola *envelope) {
    int count = 0;
    for (int x = -margin; x < width + margin; x++) {
        double distance = row[x < 0 ? x + width : x < width ? x : x - width];
        parabola next = {x, distance * distance, 0};
        for (; count; count--) {
            const parabola *last = &envelope[count - 1];
            next.from = (next.height - last->height) / (2 * (next.x - last->x)) + (next.x + last->x) / 2;
            if (next.from > last->from)
                break;
        }
        next.from = count ? next.from : -INFINITY;
        envelope[count++] = next;
    }
    for (int x = 0, lowest = 0; x < width; x++) {
        while (lowest + 1 < count && envelope[lowest + 1].from <= x)
            lowest++;
        row[x] = (float)sqrt((x - envelope[lowest].x) * (x - envelope[lowest].x) + envelope[lowest].height);
    }
}

static bool rp_wraps_around(const rp_layout *layout) {
    return layout->placement.full_turn == layout->width;
}

/* Both are floats, and `distances` has one channel; they may be one image. Where nothing is invalid, the
 * distance is width + height. */
static int rp_measure_distances(const rp_image *image, const rp_image *distances, rp_error *error) {
    int margin = rp_wraps_around(&image->layout) ? image->layout.width / 2 : 0;
    parabola *envelope = calloc(image->layout.width + 2 * margin, sizeof *envelope);
    if (!envelope)
        return rp_fail_memory(error);
    measure_columns(image, distances, (float)(image->layout.width + image->layout.height));
    for (int y = 0; y < image->layout.height; y++)
        measure_row(rp_image_row(distances, y), image->layout.width, margin, envelope);
    free(envelope);
    return RP_OK;
}
#endif

#endif
