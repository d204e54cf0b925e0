/* Exact medians and clipped means of many frames, for several samples side by side. */
#ifndef RP_SINKS_INTEGRATE_STACK_SELECT_H
#define RP_SINKS_INTEGRATE_STACK_SELECT_H

#include "sinks/integrate/stack.h"

enum { RP_STACK_LANES = 32 };

/* Neighbouring samples of one frame. */
typedef struct rp_lanes {
    float at[RP_STACK_LANES];
} rp_lanes;

/* The median or sigma of each lane, ignoring NaN. Uses `frames` up. */
rp_lanes rp_stack_select(rp_lanes *frames, int64_t count, const rp_stack_settings *settings);

#endif
