#include "sinks/integrate/stack_select.h"

#include <math.h>
#include <stdbool.h>

static const double SIGMAS_PER_MAD = 1.4826;

/* Turns NaN into infinity, which sorts behind each lane's `valid` samples. */
static void set_invalid_aside(rp_lanes *restrict frames, int64_t count, uint32_t *restrict valid) {
    for (int64_t i = 0; i < count; i++) {
        for (int lane = 0; lane < RP_STACK_LANES; lane++) {
            float v = frames[i].at[lane];
            valid[lane] += !isnan(v);
            frames[i].at[lane] = isnan(v) ? INFINITY : v;
        }
    }
}

static void order_pairs(float *restrict low, float *restrict high, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        float a = low[i], b = high[i];
        float least = a < b ? a : b, greatest = b < a ? a : b;
        low[i] = least;
        high[i] = greatest;
    }
}

/* Batcher's odd-even merge sort: the comparisons are the same in every lane, so they vectorise. */
static void sort_lanes(rp_lanes *frames, int64_t count) {
    for (int64_t run = 1; run < count; run *= 2) {
        for (int64_t start = 0; start + run < count; start += 2 * run) {
            int64_t end = start + 2 * run < count ? start + 2 * run : count;
            for (int64_t gap = run; gap > 0; gap /= 2) {
                for (int64_t i = gap == run ? start : start + gap; i + gap < end; i += 2 * gap) {
                    for (int64_t j = i; j < i + gap && j + gap < end; j++)
                        order_pairs(frames[j].at, frames[j + gap].at, RP_STACK_LANES);
                }
            }
        }
    }
}

/* One lane's valid samples, in rising order. */
typedef struct column {
    const rp_lanes *frames;
    int lane;
    int64_t count;
} column;

static double sample(const column *sorted, int64_t rank) {
    return sorted->frames[rank].at[sorted->lane];
}

static double median_of(const column *sorted) {
    if (sorted->count == 0)
        return NAN;
    return (sample(sorted, (sorted->count - 1) / 2) + sample(sorted, sorted->count / 2)) / 2;
}

/* The rank + 1 samples nearest to the median lie in a row, so bisection finds where that row starts. */
static double deviation_of_rank(const column *sorted, double median, int64_t rank) {
    int64_t first = 0, last = sorted->count - 1 - rank;
    while (first < last) {
        int64_t middle = (first + last) / 2;
        bool further_up = median - sample(sorted, middle) > sample(sorted, middle + rank + 1) - median;
        first = further_up ? middle + 1 : first;
        last = further_up ? last : middle;
    }
    double below = median - sample(sorted, first), above = sample(sorted, first + rank) - median;
    return below > above ? below : above;
}

static double clipped_mean(const column *sorted, double kappa) {
    double median = median_of(sorted);
    if (!isfinite(median))
        return median;
    double mad = (deviation_of_rank(sorted, median, (sorted->count - 1) / 2) +
                  deviation_of_rank(sorted, median, sorted->count / 2)) /
                 2;
    double limit = kappa * SIGMAS_PER_MAD * mad;
    int64_t first = 0, end = sorted->count;
    while (first < end && !(fabs(sample(sorted, first) - median) <= limit))
        first++;
    while (first < end && !(fabs(sample(sorted, end - 1) - median) <= limit))
        end--;
    double sum = 0;
    for (int64_t rank = first; rank < end; rank++)
        sum += sample(sorted, rank);
    return first < end ? sum / (double)(end - first) : median;
}

rp_lanes rp_stack_select(rp_lanes *frames, int64_t count, const rp_stack_settings *settings) {
    uint32_t valid[RP_STACK_LANES] = {0};
    set_invalid_aside(frames, count, valid);
    sort_lanes(frames, count);
    rp_lanes result;
    for (int lane = 0; lane < RP_STACK_LANES; lane++) {
        column sorted = {frames, lane, valid[lane]};
        result.at[lane] = (float)(settings->method == RP_STACK_SIGMA ? clipped_mean(&sorted, settings->kappa)
                                                                     : median_of(&sorted));
    }
    return result;
}
