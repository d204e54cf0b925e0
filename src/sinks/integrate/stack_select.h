/* Exact medians and clipped means of many frames, for several samples side by side. */
#ifndef RP_SINKS_INTEGRATE_STACK_SELECT_H
#define RP_SINKS_INTEGRATE_STACK_SELECT_H

#include <stdint.h>

/* In the order of the stage's choices. The median of an even count is the mean of the middle two. Sigma
 * averages what lies within kappa x 1.4826 MAD of the median, and gives the median if nothing does. */
typedef enum rp_stack_method {
    RP_STACK_MEAN,
    RP_STACK_MEDIAN,
    RP_STACK_SUM,
    RP_STACK_SIGMA,
    RP_STACK_MIN,
    RP_STACK_MAX
} rp_stack_method;

typedef struct rp_stack_settings {
    rp_stack_method method;
    double kappa; /* sigma's */
    /* Where median and sigma keep their frames, in a file without a name. Copied, and made if need be. NULL
     * means TMPDIR, or else /var/tmp. */
    const char *folder;
} rp_stack_settings;

enum { RP_STACK_LANES = 32 };

/* Neighbouring samples of one frame. */
typedef struct rp_lanes {
    float at[RP_STACK_LANES];
} rp_lanes;

/* The median or sigma of each lane, ignoring NaN. Uses `frames` up. */
rp_lanes rp_stack_select(rp_lanes *frames, int64_t count, const rp_stack_settings *settings);

#endif
