/* Runs the frame kernels of kernels/engine/frame_kernel.h; part of rows_body.h. */
#include "all_stages.h"
#include "plan/pass.h"

#define FRAME_KERNEL_CASE(name, file)                                                                        \
    case RP_OP_##name:                                                                                       \
        rp_##name(values, &at);                                                                              \
        break;

static void run_frame_kernel(const rp_pass *pass, const rp_pass_arguments *arguments, const rp_tile *tile) {
    const rp_step *step = rp_only_step(pass);
    const void *values = arguments->values + tile->values + step->offset;
    rp_frame_tile at = rp_begin_frame_tile(arguments, *tile, values);
    switch (step->operation) { RP_FRAME_KERNELS(FRAME_KERNEL_CASE) }
}
