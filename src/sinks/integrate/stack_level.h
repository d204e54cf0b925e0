/* How much light a flat field holds. */
#ifndef RP_SINKS_INTEGRATE_STACK_LEVEL_H
#define RP_SINKS_INTEGRATE_STACK_LEVEL_H

#include "core/image.h"

/* For each Bayer site or channel, as twilight changes colour. */
typedef struct rp_levels {
    float at[RP_MAX_CHANNELS];
} rp_levels;

/* The site of the sample with this index in row `y`. */
static inline int rp_level_site(const rp_layout *layout, size_t index, size_t y) {
    return (int)(layout->bayer ? y % 2 * 2 + index % 2 : index % layout->channels);
}

/* Above `dark`, which is RP_F32 and of the frame's size. Stars and dark corners hardly count. A site without
 * valid samples has 0. */
rp_levels rp_measure_levels(const rp_image *frame, const rp_image *dark);

#endif
