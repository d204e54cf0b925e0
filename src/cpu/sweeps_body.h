/* Runs the sweeps of kernels/engine/sweep.h; part of rows_body.h. */
#include "all_stages.h"
#include "plan/pass.h"

#define SWEEP_CASE(name, file)                                                                               \
    case RP_OP_##name:                                                                                       \
        rp_##name(values, &at);                                                                              \
        break;

static void sweep_tile(const rp_pass *pass, const rp_pass_arguments *arguments, const rp_tile *tile) {
    const rp_step *step = rp_sweep_step(pass);
    const void *values = arguments->values + tile->values + step->offset;
    rp_sweep at = rp_begin_sweep(arguments, *tile, values);
    switch (step->operation) { RP_SWEEPS(SWEEP_CASE) }
}
