#ifndef RP_KERNELS_BIN_H
#define RP_KERNELS_BIN_H

#include "kernels/parts/area_rows.h"

#ifdef RP_HOST_HALF
static int set_up_bin(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    int factor = (int)rp_number(setup, "value"), block = factor * rp_site_spacing(&phase->layout);
    int across = phase->layout.width / block, down = phase->layout.height / block;
    if (!across || !down)
        return rp_fail(error, RP_ERROR_INVALID, "nothing would be left of %s; bin by less",
                       rp_layout_describe(&phase->layout).text);
    return rp_set_up_area(phase, (rp_area_side){across, across * factor}, (rp_area_side){down, down * factor},
                          error);
}

static const rp_stage rp_bin_stage = {
    .group = RP_GROUP_GEOMETRY,
    .summary = "Averages blocks of N x N pixels, dropping what is left over at the right and bottom. A "
               "mosaic is binned by colour site, and stays one.",
    .options = {{"value", "N", "the blocks' side", RP_NUMBER(1, 4096), .whole = true}},
    .effect = RP_MOVES_PIXELS,
    .set_up = set_up_bin,
};
#endif

#endif
