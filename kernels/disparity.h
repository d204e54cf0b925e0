#ifndef RP_KERNELS_DISPARITY_H
#define RP_KERNELS_DISPARITY_H

#include "kernels/parts/census.h"
#include "kernels/parts/matches.h"
#include "kernels/parts/paths.h"
#include "kernels/parts/speckles.h"

#ifdef RP_HOST_HALF
#include "geometry/rectified.h"

static int check_stereo_frames(const rp_layout *left, const rp_layout *right, rp_error *error) {
    for (const rp_layout *own = left; own; own = own == left ? right : NULL) {
        RP_TRY(rp_refuse_mosaic(own, error));
        if (own->channels != 1 && own->channels != 3)
            return rp_fail(error, RP_ERROR_INVALID, "it needs mono or RGB, not %s",
                           rp_layout_describe(own).text);
    }
    if (left->width != right->width || left->height != right->height)
        return rp_fail(error, RP_ERROR_INVALID,
                       "it needs one size, not %s and %s; match them with crop or resize",
                       rp_layout_describe(left).text, rp_layout_describe(right).text);
    return RP_OK;
}

/* Zeroed if the frames come without their geometry. */
static int take_parallax(const rp_setup *setup, const rp_layout *left, const rp_layout *right,
                         rp_parallax *parallax, rp_error *error) {
    const rp_rectified *first = &left->placement.rectified, *second = &right->placement.rectified;
    *parallax = (rp_parallax){0};
    if (first->holds && second->holds)
        return rp_find_parallax(first, second, parallax, error);
    if (first->holds || second->holds)
        return rp_fail(error, RP_ERROR_INVALID,
                       "only one of them is rectified; rectify both, and warp neither after that");
    if (!setup->pairing.is_named && !setup->is_limited && setup->camera_count > 2)
        return rp_fail(error, RP_ERROR_INVALID,
                       "nothing says that they are a pair; name the pairs, as in pairs=%s:%s", setup->camera,
                       setup->camera_names[setup->pairing.partner]);
    return RP_OK;
}

static void describe_disparities(rp_layout *layout, const rp_matcher *matcher, const rp_parallax *parallax) {
    rp_rectified *rectified = &layout->placement.rectified;
    rectified->holds = rectified->holds ? RP_HOLDS_DISPARITY : RP_NOT_RECTIFIED;
    rectified->focal_baseline = parallax->focal_baseline;
    rectified->at_infinity = parallax->at_infinity;
    layout->channels = 1;
    layout->white = layout->full_scale =
        fmax(abs(matcher->largest + 1), abs(matcher->largest + 1 - matcher->count));
    layout->white_source = RP_WHITE_OF_SOURCE;
    layout->floats = RP_FLOATS_NEEDED;
    layout->is_picture = layout->is_srgb = false;
}

static int set_up_disparity(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    const rp_layout *left = &phase->layout, *right = rp_layout_of(setup, setup->pairing.partner);
    const double *range = rp_option(setup, "range")->numbers;
    if (!(range[1] > range[0] && range[1] - range[0] <= RP_MOST_SLOTS))
        return rp_fail(error, RP_ERROR_INVALID,
                       "range=%.0f,%.0f must rise by 1 to %d; for larger disparities, put resize first",
                       range[0], range[1], RP_MOST_SLOTS);
    rp_parallax parallax;
    int status = check_stereo_frames(left, right, error);
    if (status == RP_OK)
        status = take_parallax(setup, left, right, &parallax, error);
    if (status != RP_OK) {
        rp_error_prepend(error, "with %s: ", setup->camera_names[setup->pairing.partner]);
        return status;
    }

    rp_matcher *matcher = phase->values;
    *matcher = (rp_matcher){.second = setup->pairing.partner,
                            .is_vertical = parallax.is_vertical,
                            .is_backwards = parallax.is_backwards,
                            .length = parallax.is_vertical ? left->height : left->width,
                            .lines = parallax.is_vertical ? left->width : left->height,
                            .largest = (int)range[1] - 1,
                            .count = (int)(range[1] - range[0])};
    matcher->width = (int)rp_divide_up(matcher->length, RP_SEGMENT) * RP_SEGMENT;
    const rp_paths_form paths = rp_form_paths(matcher, setup->is_for_gpu);
    matcher->slots = paths.slots;
    matcher->pitch = RP_SEGMENT + matcher->width + paths.slots + RP_SEGMENT;
    matcher->plane_words = (rp_u64)matcher->pitch * matcher->lines;
    phase->work_bytes = RP_MATCHER_PLANES * matcher->plane_words * sizeof(unsigned) + paths.bytes;

    const int64_t census_tiles =
        2 * rp_divide_up(matcher->pitch, RP_CENSUS_WIDTH) * rp_divide_up(matcher->lines, RP_CENSUS_HEIGHT);
    const int region_tiles =
        (int)rp_divide_up((int64_t)matcher->width / RP_SEGMENT * matcher->lines, RP_TILE_SEGMENTS);
    const struct {
        int operation, tiles;
    } launches[] = {
        {RP_OP_census, (int)census_tiles},          {RP_OP_paths_walk, paths.walking_tiles},
        {RP_OP_paths_choose, paths.choosing_tiles}, {RP_OP_matches_refine, matcher->lines},
        {RP_OP_matches_smooth, matcher->lines},     {RP_OP_speckles_mark, region_tiles},
        {RP_OP_speckles_link, region_tiles},        {RP_OP_speckles_size, region_tiles},
        {RP_OP_speckles_drop, region_tiles},
    };
    phase->operation = launches[setup->phase_number].operation;
    phase->tiles = launches[setup->phase_number].tiles;
    phase->mode =
        phase->operation == RP_OP_paths_walk || phase->operation == RP_OP_paths_choose ? paths.slots / 32 : 0;
    phase->more = setup->phase_number + 1 < RP_COUNT(launches);
    if (!phase->more) {
        phase->writes = true;
        phase->written_type = RP_F32;
        phase->operations = 12.0 * matcher->count; /* its cost, and four paths on two slots at once */
        describe_disparities(&phase->layout, matcher, &parallax);
    }
    return RP_OK;
}

static const rp_stage rp_disparity_stage = {
    .group = RP_GROUP_ACROSS,
    .summary =
        "Matches a rectified pair semi-globally: how many pixels each point of the left frame lies further "
        "left in the right one, invalid where that is unsure. White is the range's further end from 0.",
    .details =
        "The result has the left camera's name, and the right camera goes no further. It takes mono and RGB "
        "of any depth, and the cameras' exposures need not agree. See stereo.md.",
    .options = {{"range", "LO,HI", "the disparities that are tried: from LO to HI - 1, and 1024 at most",
                 .fallback = "0,128", .counts = RP_LIST_OF(2), .min = -32768, .max = 32768, .whole = true,
                 .for_all = true},
                RP_PAIRS_OPTION_ROW("the left and right camera of each pair; unless given, rectify's, or two "
                                    "cameras in their order")},
    .pairs = RP_JOINS_PAIRS,
    .depends_on_backend = true,
    .values_size = sizeof(rp_matcher),
    .set_up = set_up_disparity,
};
#endif

#endif
