/* It has no maths here: a sink stacks its images on the host, and feeds a second job the result. */
#ifndef RP_KERNELS_INTEGRATE_H
#define RP_KERNELS_INTEGRATE_H

#include "kernels/engine/stage.h"

#ifdef RP_HOST_HALF
static const rp_stage rp_integrate_stage = {
    .group = RP_GROUP_TIME,
    .summary = "Merges all of each camera's frames into one image, as combine would, when the run ends or is "
               "stopped. For sum, white is multiplied by their number.",
    .details = "Later stages run on that image. It is named `integrated`, and is float32 by default. The "
               "stage can stand once in a chain. Cameras that `only=` leaves out end here, "
               "with a note.\n"
               "It works on the host. For `median` and `sigma` it keeps the frames in a nameless file in "
               "`TMPDIR`, or else in `/var/tmp`, at 2 or 4 bytes a sample.",
    .options = {{"value", "mean|median|sum|sigma|min|max", "the method",
                 .choices = "mean|median|sum|sigma|min|max"},
                {"kappa", "K", "for sigma", .fallback = "3", RP_NUMBER(0, 1e6)}},
    .history = rp_endless_history,
};
#endif

#endif
