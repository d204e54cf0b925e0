#include "plan/map_facts.h"

#include <math.h>

enum { MOST_FRAMES = 250 }; /* of a mean; below 255, by which 8-bit samples are scaled to 0..1 */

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

/* Apart from the floats', so that it is vectorised. */
static void find_range_of_counts(const rp_image *image, rp_map_facts *facts) {
    size_t count = (size_t)image->layout.width * image->layout.channels;
    uint16_t least = UINT16_MAX, most = 0, bits = 0;
    for (int y = 0; y < image->layout.height; y++) {
        const uint16_t *row = rp_image_row(image, y);
        for (size_t i = 0; i < count; i++) {
            least = row[i] < least ? row[i] : least;
            most = row[i] > most ? row[i] : most;
            bits |= row[i];
        }
    }
    facts->least = least;
    facts->most = most;
    facts->is_whole = true;
    facts->bits = bits;
}

static void find_range_of_floats(const rp_image *image, rp_map_facts *facts) {
    size_t count = (size_t)image->layout.width * image->layout.channels;
    float least = INFINITY, most = -INFINITY;
    bool is_whole = true;
    unsigned bits = 0;
    for (int y = 0; y < image->layout.height; y++) {
        const void *row = rp_image_row(image, y);
        for (size_t i = 0; i < count; i++) {
            float value = rp_row_sample(row, image->layout.type, i);
            if (!isfinite(value)) {
                facts->has_invalid = true;
                continue;
            }
            least = value < least ? value : least;
            most = value > most ? value : most;
            unsigned whole = value >= 0 && value <= UINT16_MAX ? (unsigned)value : 0;
            is_whole &= (float)whole == value;
            bits |= whole;
        }
    }
    facts->least = least <= most ? least : 0;
    facts->most = least <= most ? most : 0;
    facts->is_whole = is_whole;
    facts->bits = bits;
}

/* Whether the value, from 0 to 1, is a fraction with a small denominator. Each step of its continued fraction
 * gives the next better one. */
static bool is_mean_of_few(float value) {
    double rest = value, before = 0, frames = 1;
    while (frames <= MOST_FRAMES) {
        if ((float)(round(value * frames) / frames) == value)
            return frames != 51 && frames != 85; /* which divide 255 */
        rest = 1 / (rest - floor(rest));
        double next = floor(rest) * frames + before;
        before = frames;
        frames = next;
    }
    return false;
}

static bool holds_means_of_few(const rp_image *image) {
    size_t count = (size_t)image->layout.width * image->layout.channels;
    for (int y = 0; y < image->layout.height; y++) {
        for (size_t i = 0; i < count; i++) {
            float value = rp_row_sample(rp_image_row(image, y), image->layout.type, i);
            if (value > 0 && value < 1 && !is_mean_of_few(value))
                return false;
        }
    }
    return true;
}

/* Whether most of the values give whole numbers. Not all, as a sigma merge drops some pixels' frames. */
static bool fit_factor(const float *values, int count, double factor) {
    int fitting = 0;
    for (int i = 0; i < count; i++) {
        double product = values[i] * factor;
        fitting += fabs(product - rint(product)) <= 2e-7 * fabs(product);
    }
    return 3 * fitting > 2 * count;
}

/* Only from samples that differ from the one before, as a level that many share would fit by chance. */
static bool has_even_numerators(const rp_image *image) {
    enum { FEWEST = 32, MOST = 2048 };
    float values[MOST], last = NAN;
    int count = 0;
    size_t length = (size_t)image->layout.width * image->layout.channels;
    for (int y = image->layout.height / 2, rows = 0; rows < image->layout.height && count < MOST; rows++) {
        const void *row = rp_image_row(image, (y + rows) % image->layout.height);
        for (size_t i = 0; i < length && count < MOST; i++) {
            float value = rp_row_sample(row, image->layout.type, i);
            if (isfinite(value) && value != 0 && value != last)
                values[count++] = last = value;
        }
    }
    for (int frames = 1; count >= FEWEST && frames <= MOST_FRAMES; frames++)
        if (fit_factor(values, count, frames))
            return fit_factor(values, count, frames / 2.0);
    return false;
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
    rp_map_facts facts = {.layout = image->layout, .mean = mean(all)};
    (image->layout.type == RP_U16 ? find_range_of_counts : find_range_of_floats)(image, &facts);
    /* Among many pixels whose counts are 0 or 1, some are 1 often. A round 0.01 or 0.02 is no such mean. */
    facts.is_mean_of_counts =
        facts.least >= 0 && facts.most >= 0.1 && facts.most <= 1 && holds_means_of_few(image);
    facts.has_even_numerators = has_even_numerators(image);
    for (int i = 0; i < 4; i++)
        facts.cell_means[i] = mean(cells[i]);
    for (int i = 0; i < channels; i++)
        facts.channel_means[i] = mean(by_channel[i]);
    return facts;
}
