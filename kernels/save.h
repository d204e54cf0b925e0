/* It has no maths: the engine stores whatever reaches a stage of this shape. */
#ifndef RP_KERNELS_SAVE_H
#define RP_KERNELS_SAVE_H

#include "kernels/engine/stage.h"

#ifdef RP_HOST_HALF
static int set_up_save(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    static const rp_type types[] = {RP_U8, RP_U16, RP_F32};
    const rp_argument *depth = rp_option(setup, "depth");
    phase->destination = rp_option(setup, "value")->text;
    if (depth->text)
        phase->stored_type = types[depth->choice];
    return RP_OK;
}

static const rp_stage rp_save_stage = {
    .group = RP_GROUP_OTHER,
    .summary = "Writes the images at this point, and carries on.",
    .details = "`--format` and `--depth` do not apply to it. For patterns and default depths, see output.md.",
    .options = {{"value", "PATTERN",
                 "a folder, a file, or a pattern with {cam}, {frame}, {name} or {set}, as for -o"},
                {"depth", "8|16|f32", "of the samples written", .optional = true, .choices = "8|16|f32"}},
    .effect = RP_ONLY_READS,
    .set_up = set_up_save,
};
#endif

#endif
