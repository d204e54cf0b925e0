/* The statistics that the page shows under a camera's picture. */
#ifndef RP_PREVIEW_FIGURES_H
#define RP_PREVIEW_FIGURES_H

#include <stdint.h>

typedef enum rp_preview_state {
    RP_PREVIEW_WAITING, /* no frame yet */
    RP_PREVIEW_LIVE,
    RP_PREVIEW_STALLED,
    RP_PREVIEW_LOST, /* failing or unplugged */
} rp_preview_state;

typedef struct rp_preview_figures {
    rp_preview_state state;
    int64_t frames, drops;
    double rate; /* frames a second; NaN if unknown */
    double skew; /* seconds from its set's time; NaN where frames have no times */
} rp_preview_figures;

#endif
