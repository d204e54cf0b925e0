/* For options that take one number for all channels, or one for each. */
#ifndef RP_KERNELS_PARTS_BY_CHANNEL_H
#define RP_KERNELS_PARTS_BY_CHANNEL_H

#include "kernels/engine/stage.h"

#ifdef RP_HOST_HALF
static int rp_take_by_channel(const rp_setup *setup, const char *option, const rp_layout *layout,
                              float *values, rp_error *error) {
    const rp_argument *given = rp_option(setup, option);
    if (given->count != 1 && given->count != layout->channels)
        return rp_fail(error, RP_ERROR_INVALID,
                       "%s has %d numbers, but the frame is %s; give one, or one for each channel%s", option,
                       given->count, rp_layout_describe(layout).text,
                       layout->bayer ? ", or put demosaic first" : "");
    for (int channel = 0; channel < layout->channels; channel++)
        values[channel] = (float)given->numbers[given->count > 1 ? channel : 0];
    return RP_OK;
}
#endif

#endif
