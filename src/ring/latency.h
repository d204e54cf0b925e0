/* Percentiles of any number of delays, in fixed memory. */
#ifndef RP_RING_LATENCY_H
#define RP_RING_LATENCY_H

#include <stdint.h>

/* Steps of 0.5 %, from a microsecond to over an hour. */
enum { RP_LATENCY_STEPS_PER_DOUBLING = 128, RP_LATENCY_STEPS = 32 * RP_LATENCY_STEPS_PER_DOUBLING };

/* Starts zeroed. */
typedef struct rp_latency {
    int64_t count, longest;
    int64_t histogram[RP_LATENCY_STEPS];
} rp_latency;

void rp_latency_add(rp_latency *latency, int64_t nanoseconds);
/* In milliseconds, the delay that `percent` of all did not exceed; rounded up, never down. */
double rp_latency_percentile(const rp_latency *latency, double percent);

#endif
