/* Merging cameras of unequal depth: the shallower ones are scaled to the deepest. */
#ifndef RP_KERNELS_DEPTHS_H
#define RP_KERNELS_DEPTHS_H

#include "kernels/engine/stage.h"

/* In a merge's mode: its table has a factor for each member. */
enum { RP_UNEQUAL_DEPTHS = 64 };

RP_MATHS void rp_even_depths(const void *values, int mode, rp_vf *v, int count) {
    if (!(mode & RP_UNEQUAL_DEPTHS))
        return;
    RP_UNROLL_CAMERAS
    for (int i = 0; i < count; i++)
        v[i] = v[i] * rp_table_of(values)[i];
}

#ifdef RP_HOST_HALF
#define RP_ABOUT_DEPTHS "Cameras of unequal depth are first scaled to the deepest."

/* Whites that differ by less than a bit are one depth. A container's white counts only against 8 bits, as its
 * samples may have any depth. */
static inline double rp_depth_factor(const rp_setup *setup, int index) {
    const rp_layout *own = &setup->members[index];
    double deepest = 0;
    for (const rp_layout *other = setup->members; other < setup->members + setup->member_count; other++)
        if (other->white_source || (own->eight_bit && !rp_is_float_source(other)))
            deepest = fmax(deepest, other->full_scale);
    return own->white_source && deepest > 1.9 * own->full_scale ? deepest / own->full_scale : 1;
}

/* For rp_even_depths. White becomes the largest of the members' scaled whites. */
static inline int rp_set_up_depths(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    float *factors = NULL;
    for (int i = 0; !factors && i < setup->member_count; i++)
        if (rp_depth_factor(setup, i) != 1)
            RP_TRY(rp_make_table(phase, setup->member_count, &factors, error));
    phase->mode |= factors ? RP_UNEQUAL_DEPTHS : 0;
    for (int i = 0; factors && i < setup->member_count; i++) {
        double factor = rp_depth_factor(setup, i);
        factors[i] = (float)factor;
        phase->layout.white = fmax(phase->layout.white, factor * setup->members[i].white);
    }
    return RP_OK;
}
#endif

#endif
