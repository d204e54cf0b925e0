#include "geometry/align/frames.h"

#include "geometry/align/fit.h"

#include <string.h>

enum { LEAST_PATCHES = 6, FEW_PATCHES = 16 };

static rp_transform overview_to_frame(const rp_surveyed_frame *frame) {
    return rp_transform_scale_shift(frame->reduction, (frame->reduction - 1) / 2.0,
                                    (frame->reduction - 1) / 2.0);
}

/* Small frames are their own overviews. */
static bool are_whole(const rp_frame_pair *pair) {
    return pair->reference.reduction == 1 && pair->moving.reduction == 1;
}

static rp_grey_plane plane_of(const rp_surveyed_frame *frame) {
    return (rp_grey_plane){frame->overview.layout.width, frame->overview.layout.height, frame->overview.data};
}

/* The search takes all of `widest`; the patches then take what they need of the pair's model. `patches` is
 * how many matched, or -1 if the frames' own patches are to do that. */
static int search_overviews(const rp_frame_pair *pair, rp_align_model widest, rp_align_effort effort,
                            rp_transform *between, int *patches, rp_error *error) {
    rp_alignment found;
    RP_TRY(rp_align_fit(&pair->reference.overview, &pair->moving.overview, widest, effort, pair->pool, &found,
                        error));
    if (!found.good)
        return rp_fail(error, RP_ERROR_DATA, "%s", found.doubt);
    memcpy(between->at, found.homography, sizeof between->at);
    const rp_grey_plane ours = plane_of(&pair->reference), theirs = plane_of(&pair->moving);
    *patches = are_whole(pair) || effort == RP_ALIGN_THOROUGH
                   ? rp_refine_on_images(&ours, &theirs, !pair->same_sensor, pair->model, between)
                   : -1;
    return RP_OK;
}

static int fit_overviews(const rp_frame_pair *pair, rp_align_effort effort, rp_frame_fit *fit,
                         rp_error *error) {
    rp_transform between;
    int patches;
    RP_TRY(search_overviews(pair, pair->model, effort, &between, &patches, error));
    /* Where the detail is a few stars, a wide model bends to fit any. */
    if (patches >= 0 && patches < FEW_PATCHES && pair->reference.stars.count && pair->moving.stars.count) {
        int status = search_overviews(pair, RP_ALIGN_SHIFT, effort, &between, &patches, error);
        if (status != RP_OK || !patches)
            return status == RP_OK || status == RP_ERROR_DATA
                       ? rp_fail(error, RP_ERROR_DATA, "too few of its stars match")
                       : status;
    }
    between = rp_transform_chain(rp_transform_inverse(overview_to_frame(&pair->moving)), between);
    fit->to_reference = rp_transform_chain(between, overview_to_frame(&pair->reference));
    fit->state = are_whole(pair) && patches ? RP_FIT_FINAL
                 : effort == RP_ALIGN_QUICK ? RP_FIT_QUICKLY
                                            : RP_FIT_THOROUGHLY;
    return RP_OK;
}

/* Whether the frame's centre moves by more than the overviews may err. */
static bool has_moved(const rp_frame_pair *pair, const rp_frame_fit *fit) {
    double x = pair->moving.stars.width / 2.0, y = pair->moving.stars.height / 2.0;
    rp_position at = rp_transform_apply(&fit->to_reference, x, y);
    return hypot(at.x - x, at.y - y) > 0.5 * pair->moving.reduction;
}

int rp_fit_frames(const rp_frame_pair *pair, rp_frame_fit *fit, rp_error *error) {
    rp_star_fit stars =
        rp_match_stars(&pair->reference.stars, &pair->moving.stars, pair->model, pair->same_sensor);
    if (stars.exceeds_model)
        return rp_fail(error, RP_ERROR_DATA, "its stars match only under a wider model");
    /* Stars that stand still may be defects in a scene that moves. */
    if (!stars.matched || (stars.is_still && pair->same_sensor)) {
        int status = fit_overviews(pair, RP_ALIGN_QUICK, fit, error);
        if (status == RP_ERROR_DATA)
            status = fit_overviews(pair, RP_ALIGN_THOROUGH, fit, error);
        if (stars.hides_motion && status == RP_OK && !has_moved(pair, fit))
            return rp_fail(error, RP_ERROR_DATA, "only its defects match, and too few of its stars");
        if (!stars.matched || (status == RP_OK ? has_moved(pair, fit) : status != RP_ERROR_DATA))
            return status;
    }
    /* Defects would pull patches towards rest. */
    bool is_final = rp_has_many_stars(&stars) || stars.has_defects;
    *fit = (rp_frame_fit){stars.to_reference, is_final ? RP_FIT_FINAL : RP_FIT_BY_FEW_STARS};
    return RP_OK;
}

int rp_fit_frames_through(const rp_frame_pair *pair, const rp_surveyed_frame *third, rp_frame_fit *fit,
                          rp_error *error) {
    rp_frame_pair half = *pair;
    rp_frame_fit first, second;
    half.reference = *third;
    RP_TRY(fit_overviews(&half, RP_ALIGN_THOROUGH, &first, error));
    half.reference = pair->reference;
    half.moving = *third;
    RP_TRY(fit_overviews(&half, RP_ALIGN_THOROUGH, &second, error));
    *fit = (rp_frame_fit){rp_transform_chain(first.to_reference, second.to_reference), RP_FIT_THROUGH_THIRD};
    return RP_OK;
}

int rp_finish_frame_fit(const rp_frame_pair *pair, const rp_patch_pairs *patches, rp_frame_fit *fit,
                        rp_error *error) {
    /* Patches do better than a few stars only where there is texture all over. */
    bool has_stars = fit->state == RP_FIT_BY_FEW_STARS;
    if (rp_refine_on_patches(patches, has_stars ? RP_ALIGN_PATCHES * 5 / 6 : LEAST_PATCHES, pair->model,
                             &fit->to_reference) ||
        fit->state != RP_FIT_QUICKLY)
        return RP_OK;
    /* A soft or noisy scene shows little in a patch; or else the quick fit was wrong. */
    return fit_overviews(pair, RP_ALIGN_THOROUGH, fit, error);
}

void rp_finish_fit_through(const rp_frame_pair *pair, const rp_patch_pairs *patches, const float *third,
                           rp_frame_fit *fit) {
    /* All patches were cut to lie on the reference, so the third's need only a correction. */
    const rp_patch_pairs first = {patches->corners, third, patches->moving, true},
                         second = {patches->corners, patches->reference, third, true};
    rp_transform to_third = fit->to_reference, correction = {RP_MATRIX_IDENTITY};
    if (rp_refine_on_patches(&first, LEAST_PATCHES, pair->model, &to_third) &&
        rp_refine_on_patches(&second, LEAST_PATCHES, pair->model, &correction))
        fit->to_reference = rp_transform_chain(to_third, correction);
}
