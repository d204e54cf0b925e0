#include "geometry/align/frames.h"

#include "geometry/align/fit.h"

#include <string.h>

static rp_transform overview_to_frame(const rp_surveyed_frame *frame) {
    return rp_transform_scale_shift(frame->reduction, (frame->reduction - 1) / 2.0,
                                    (frame->reduction - 1) / 2.0);
}

static int fit_overviews(const rp_frame_pair *pair, rp_align_effort effort, rp_frame_fit *fit,
                         rp_error *error) {
    rp_alignment found;
    RP_TRY(rp_align_fit(&pair->reference.overview, &pair->moving.overview, pair->model, effort, pair->pool,
                        &found, error));
    if (!found.good)
        return rp_fail(error, RP_ERROR_DATA, "%s", found.doubt);
    rp_transform between;
    memcpy(between.at, found.homography, sizeof between.at);
    between = rp_transform_chain(rp_transform_inverse(overview_to_frame(&pair->moving)), between);
    *fit =
        (rp_frame_fit){rp_transform_chain(between, overview_to_frame(&pair->reference)), RP_FIT_BY_OVERVIEWS};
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
        if (!stars.matched || (status == RP_OK ? has_moved(pair, fit) : status != RP_ERROR_DATA))
            return status;
    }
    *fit = (rp_frame_fit){stars.to_reference, rp_has_many_stars(&stars) ? RP_FIT_FINAL : RP_FIT_BY_FEW_STARS};
    return RP_OK;
}

int rp_finish_frame_fit(const rp_frame_pair *pair, const rp_patch_pairs *patches, rp_frame_fit *fit,
                        rp_error *error) {
    /* Patches do better than a few stars only where there is texture all over. */
    bool has_stars = fit->state == RP_FIT_BY_FEW_STARS;
    if (rp_refine_on_patches(patches, has_stars ? RP_ALIGN_PATCHES * 5 / 6 : 6, pair->model,
                             &fit->to_reference) ||
        has_stars)
        return RP_OK;
    /* A soft or noisy scene shows little in a patch; or else the quick fit was wrong. */
    return fit_overviews(pair, RP_ALIGN_THOROUGH, fit, error);
}
