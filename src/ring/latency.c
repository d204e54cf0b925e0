#include "ring/latency.h"

#include <math.h>

void rp_latency_add(rp_latency *latency, int64_t nanoseconds) {
    double step = ceil(RP_LATENCY_STEPS_PER_DOUBLING * log2(fmax(1e-3 * (double)nanoseconds, 1)));
    latency->histogram[(int)fmin(step, RP_LATENCY_STEPS - 1)]++;
    latency->count++;
    if (nanoseconds > latency->longest)
        latency->longest = nanoseconds;
}

double rp_latency_percentile(const rp_latency *latency, double percent) {
    double longest = 1e-6 * (double)latency->longest;
    int64_t within = 0;
    for (int step = 0; step < RP_LATENCY_STEPS - 1; step++) {
        within += latency->histogram[step];
        if (100 * (double)within >= percent * (double)latency->count)
            return fmin(1e-3 * exp2((double)step / RP_LATENCY_STEPS_PER_DOUBLING), longest);
    }
    return longest;
}
