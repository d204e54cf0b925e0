#include "plan/map_facts.h"

#include <math.h>

typedef struct partial_sum {
    double sum, count;
} partial_sum;

/* Of every `step`th sample from `first`. */
static partial_sum sum_row(const rp_image *image, int y, size_t first, size_t step) {
    size_t end = (size_t)image->layout.width * image->layout.channels;
    if (image->layout.type == RP_U16) {
        const uint16_t *row = rp_image_row(image, y);
        uint64_t sum = 0, count = 0;
        for (size_t i = first; i < end; i += step, count++)
            sum += row[i];
        return (partial_sum){(double)sum, (double)count};
    }
    const float *row = rp_image_row(image, y);
    partial_sum finite = {0};
    for (size_t i = first; i < end; i += step)
        if (isfinite(row[i]))
            finite = (partial_sum){finite.sum + row[i], finite.count + 1};
    return finite;
}

static void add(partial_sum *total, partial_sum part) {
    *total = (partial_sum){total->sum + part.sum, total->count + part.count};
}

static double mean(partial_sum total) {
    return total.count ? total.sum / total.count : 0;
}

rp_map_facts rp_measure_map(const rp_image *image) {
    int channels = image->layout.channels, period = channels == 1 ? 2 : channels;
    partial_sum all = {0}, cells[4] = {{0}}, by_channel[RP_MAX_CHANNELS] = {{0}};
    for (int y = 0; y < image->layout.height; y++) {
        for (int first = 0; first < period; first++) {
            partial_sum part = sum_row(image, y, first, period);
            add(&all, part);
            add(&cells[y % 2 * 2 + first % 2], part);
            add(&by_channel[first % channels], part);
        }
    }
    rp_map_facts facts = {.type = image->layout.type, .mean = mean(all)};
    for (int i = 0; i < 4; i++)
        facts.cell_means[i] = mean(cells[i]);
    for (int i = 0; i < channels; i++)
        facts.channel_means[i] = mean(by_channel[i]);
    return facts;
}
