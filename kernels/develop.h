/* It has no maths of its own: each phase is one of an ordinary stage, with the frame's tags for its numbers.
 */
#ifndef RP_KERNELS_DEVELOP_H
#define RP_KERNELS_DEVELOP_H

#include "kernels/black.h"
#include "kernels/ccm.h"
#include "kernels/demosaic.h"
#include "kernels/gain.h"
#include "kernels/gamma.h"
#include "kernels/parts/move.h"
#include "kernels/parts/shading.h"
#include "kernels/wb.h"

#ifdef RP_HOST_HALF
/* Sets up a phase of a stage whose only option is its value. */
static int stand_for(const rp_stage *stage, int operation, rp_argument value, const rp_setup *setup,
                     rp_phase *phase, rp_error *error) {
    rp_setup own = *setup;
    own.options = stage->options;
    own.arguments = &value;
    phase->operation = operation;
    phase->values_size = stage->values_size;
    return stage->set_up(&own, phase, error);
}
#define STAND_FOR(name, ...) stand_for(&rp_##name##_stage, RP_OP_##name, __VA_ARGS__)

static bool frame_states(const rp_setup *setup, unsigned step) {
    return setup->tags && setup->tags->colour.stated & step;
}

/* The mosaic is turned, as it is a third of the picture. */
static int develop_turn(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    const int width = phase->layout.width, height = phase->layout.height,
              orientation = setup->source->orientation;
    const bool swaps = orientation >= 5, from_right = strchr("2378", '0' + orientation),
               from_below = strchr("3467", '0' + orientation);
    int rows[2][3] = {{0, 0, from_right ? width - 1 : 0}, {0, 0, from_below ? height - 1 : 0}};
    rows[0][swaps] = from_right ? -1 : 1;
    rows[1][!swaps] = from_below ? -1 : 1;
    rp_set_up_move(phase, rows, swaps ? height : width, swaps ? width : height);
    phase->layout.changes |= RP_CHANGED_PLACES | RP_CHANGED_ORIENTATION;
    return RP_OK;
}

static int develop_black(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    return STAND_FOR(black, (rp_argument){.choice = 0}, setup, phase, error);
}

static int develop_shading(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    static const rp_shading_map until_a_frame_comes = {{2, 2}, .step = {RP_MAX_SIDE, RP_MAX_SIDE}};
    return rp_set_up_own_shading(
        frame_states(setup, RP_SHADING) ? setup->tags->colour.shading : &until_a_frame_comes, phase, error);
}

/* No gain is below 1, so whatever the sensor clipped ends at white in all colours. */
static int develop_gains(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    rp_argument gains = {.choice = -1, .numbers = {1, 1, 1}};
    for (int i = 0; frame_states(setup, RP_GAINS) && i < 3; i++) {
        const double *own = setup->tags->colour.gains;
        gains.numbers[i] = own[i] / fmin(own[0], fmin(own[1], own[2]));
    }
    return STAND_FOR(wb, gains, setup, phase, error);
}

static int develop_gray_world(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    RP_TRY(STAND_FOR(wb, (rp_argument){.choice = 0}, setup, phase, error));
    phase->mode = phase->operation == RP_OP_wb_auto ? RP_WB_KEEPS_WHITE : 0;
    return RP_OK;
}

static int develop_demosaic(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    return STAND_FOR(demosaic, *rp_option(setup, "demosaic"), setup, phase, error);
}

/* It also gives back the range that the black level took, so that white is the same in every frame. */
static int develop_matrix(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    const double white = setup->stage_input->white;
    const double scale = exp2(rp_number(setup, "ev")) * white / phase->layout.white;
    phase->layout.white = white;
    rp_argument value = {.numbers = {scale}};
    if (phase->layout.channels != 3)
        return STAND_FOR(gain, value, setup, phase, error);
    const bool has_matrix = frame_states(setup, RP_MATRIX) && !(phase->layout.corrected & RP_MATRIX);
    for (int i = 0; i < 9; i++)
        value.numbers[i] = scale * (has_matrix ? setup->tags->colour.matrix[i] : i % 4 == 0);
    return STAND_FOR(ccm, value, setup, phase, error);
}

static int develop_curve(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    return STAND_FOR(gamma, (rp_argument){.choice = 0}, setup, phase, error);
}

static int develop_nothing(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    return STAND_FOR(gain, (rp_argument){.numbers = {1}}, setup, phase, error);
}

/* Whether a stage has turned or mirrored the image. Its Orientation tag then follows, as without this stage.
 */
static bool was_turned(const rp_placement *place) {
    return place->turn[0][1] || place->turn[0][0] < 0 || place->turn[1][1] < 0;
}

static int set_up_develop(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    enum { WB_AUTO_PHASES = 3, BEST = 2, BEST_PHASES = 3 };
    const rp_layout *input = setup->stage_input, *source = setup->source;
    const bool is_finished = input->is_picture || (source->eight_bit && source->channels == 3);
    const unsigned left = is_finished ? 0 : ~input->corrected, stated = left & source->stated;
    const bool balances = left & RP_GAINS && (input->bayer || input->channels == 3);
    const int demosaic_phases = rp_option(setup, "demosaic")->choice == BEST ? BEST_PHASES : 1;
    const struct {
        rp_set_up *set_up;
        int phases;
    } steps[] = {
        {develop_turn, source->orientation > 1 && !was_turned(&input->placement)},
        {develop_black, (stated & RP_BLACK) != 0},
        {develop_shading, (stated & RP_SHADING) != 0},
        {develop_gains, balances && stated & RP_GAINS},
        {develop_gray_world, balances && !(stated & RP_GAINS) ? WB_AUTO_PHASES : 0},
        {develop_demosaic, input->bayer ? demosaic_phases : 0},
        {is_finished ? develop_nothing : develop_matrix, 1},
        {develop_curve, !is_finished && rp_option(setup, "curve")->choice == 0},
    };
    rp_setup own = *setup;
    int step = 0, later = -setup->phase_number - 1;
    for (int i = 0; i < RP_COUNT(steps); i++)
        later += steps[i].phases;
    while (step + 1 < RP_COUNT(steps) && own.phase_number >= steps[step].phases)
        own.phase_number -= steps[step++].phases;
    RP_TRY(steps[step].set_up(&own, phase, error));
    phase->more = later > 0;
    phase->reads_tags = true;
    return RP_OK;
}

static const rp_stage rp_develop_stage = {
    .group = RP_GROUP_SAMPLES,
    .summary = "Makes an upright sRGB picture, from what each frame says of its orientation, black level, "
               "shading, gains and matrix.",
    .details =
        "It stands for a turn, `black tags`, the shading map, `wb`, `demosaic`, `ccm` and `gamma srgb`, and "
        "fuses as they do. Without gains it takes `wb auto`'s. What the sensor clipped stays white, and the "
        "level of white does not change.\n"
        "A step is left out if an earlier stage has done it: `black` or `dark`, `flat`, `wb`, `demosaic`, "
        "`ccm`, `flip` or `rotate`. A picture is only turned, and so is 8-bit RGB. See raw.md.",
    .options = {{"ev", "STOPS", "brightens by 2^STOPS", .fallback = "0", RP_NUMBER(-20, 20)},
                {"demosaic", "malvar|bilinear|best", "the method", .fallback = "malvar",
                 .choices = "malvar|bilinear|best"},
                {"curve", "srgb|none", "none gives linear counts with sRGB's primaries", .fallback = "srgb",
                 .choices = "srgb|none"}},
    .approximate = true,
    .moves_saturation = true,
    .set_up = set_up_develop,
};
#endif

#endif
