/* The device surveys each frame, and the host fits the surveys. By that fit the device cuts patches, on which
 * the host refines it; then the device warps the frame. */
#ifndef RP_KERNELS_REGISTER_H
#define RP_KERNELS_REGISTER_H

#include "kernels/parts/cubic.h"
#include "kernels/parts/survey.h"

enum { RP_REGISTER_PATCHES = 48, RP_REGISTER_SIDE = 64 };

typedef struct rp_register_values {
    rp_survey_values survey;
    float white;
    int model;
    int reference; /* the camera; -1 for the camera's own first frame */
} rp_register_values, rp_register_cut_values;

/* What the host tells the device. Zeroed, it leaves the frame as it is. */
typedef struct rp_register_guide {
    float to_frame[8]; /* a homography from the reference, less the identity */
    int corners[RP_REGISTER_PATCHES][2];
} rp_register_guide;

typedef struct rp_register_work {
    rp_survey survey;
    rp_register_guide guide;
    float patches[RP_REGISTER_PATCHES][RP_REGISTER_SIDE][RP_REGISTER_SIDE];
} rp_register_work;

/* Of the patch's pixels that lie in the frame, each takes four of the brightness. A tile is a patch. */
RP_MATHS void rp_register_cut(const rp_register_cut_values *values, const rp_frame_tile *at) {
    rp_register_work *work = (rp_register_work *)at->work;
    const float *m = work->guide.to_frame;
    const int width = values->survey.width, height = values->survey.height;
    RP_BLOCK_FOR(i, RP_REGISTER_SIDE * RP_REGISTER_SIDE) {
        int column = (int)i % RP_REGISTER_SIDE, row = (int)i / RP_REGISTER_SIDE;
        float x = (float)(work->guide.corners[at->tile][0] + column),
              y = (float)(work->guide.corners[at->tile][1] + row);
        float w = 1 + (m[6] * x + m[7] * y), v = rp_float_of(0x7fc00000u);
        float from_x = (x + (m[0] * x + m[1] * y + m[2])) / w,
              from_y = (y + (m[3] * x + m[4] * y + m[5])) / w;
        if (from_x >= 0 && from_y >= 0 && from_x < (float)(width - 1) && from_y < (float)(height - 1)) {
            const float *upper = rp_brightness_at(&values->survey, at, (int)from_x, (int)from_y),
                        *lower = upper + width;
            float right = from_x - (float)(int)from_x, down = from_y - (float)(int)from_y;
            float above = upper[0] + right * (upper[1] - upper[0]),
                  below = lower[0] + right * (lower[1] - lower[0]);
            v = above + down * (below - above);
        }
        work->patches[at->tile][row][column] = v;
    }
}

/* The mode is the spacing of a colour's samples. */
RP_MATHS rp_vf rp_register(const rp_register_values *values, int mode, rp_picture in, rp_vi x, int y,
                           int channel) {
    const float *m = ((const rp_register_work *)rp_table_of(values))->guide.to_frame;
    rp_vf u = rp_to_float(x), w = 1.0f + (m[6] * u + m[7] * (float)y);
    rp_vf from_x = (u + (m[0] * u + m[1] * (float)y + m[2])) / w;
    rp_vf from_y = ((float)y + (m[3] * u + m[4] * (float)y + m[5])) / w;
    rp_bounds last = {(float)(in.width - 1), (float)(in.height - 1)};
    rp_vm inside = rp_keep_inside(last, &from_x, &from_y) & (w > 0.0f);
    int odd = mode == 2;
    rp_vf v = rp_sample_cubic(in, from_x, from_y, x & odd, rp_splat_index(y & odd), 1 + odd, channel,
                              values->white);
    return rp_select(inside, v, rp_invalid());
}

#ifdef RP_HOST_HALF
_Static_assert((int)RP_REGISTER_PATCHES == RP_ALIGN_PATCHES && (int)RP_REGISTER_SIDE == RP_ALIGN_PATCH_SIDE,
               "device code cannot include geometry/");

typedef struct rp_register_memory {
    rp_register_work work, first;
    bool has_first;
    rp_frame_pair pair;
    rp_frame_fit fit;
    int third; /* the camera through which it was fitted, if it was */
} rp_register_memory;

/* A frame that does not fit comes out invalid, so that it leaves no trace in later stages over time. */
static int rp_guide_by_fit(const rp_register_values *values, rp_register_memory *own, int status,
                           rp_error *error) {
    rp_transform to_frame = rp_transform_inverse(own->fit.to_reference);
    for (int i = 0; i < 8; i++)
        own->work.guide.to_frame[i] = status == RP_OK ? (float)(to_frame.at[i] - (i % 4 == 0)) : NAN;
    if (status == RP_ERROR_DATA)
        rp_error_prepend(error, "it does not fit %s, as ",
                         values->reference < 0 ? "the camera's first frame" : "the reference camera");
    return status;
}

static void rp_place_patches_in(const rp_surveyed_frame *reference, rp_register_guide *guide) {
    rp_place_patches(&reference->overview, reference->reduction, reference->stars.width,
                     reference->stars.height, guide->corners);
}

/* Tries a few other cameras in turn. The error stays that of the direct fit. */
static int rp_fit_through_others(const rp_host_call *call, rp_register_memory *own, rp_error *error) {
    enum { MOST_TRIED = 4 };
    const int reference = ((const rp_register_values *)call->values)->reference;
    for (int camera = RP_MAX_CAMERAS - 1, tried = 0; camera >= 0 && tried < MOST_TRIED; camera--) {
        const rp_register_memory *other = call->memories[camera];
        if (!other || other == own || camera == reference)
            continue;
        const rp_register_values *its = call->all_values[camera];
        rp_surveyed_frame third;
        rp_error ignored;
        rp_read_survey(&its->survey, &other->work.survey, &third);
        int status = rp_fit_frames_through(&own->pair, &third, &own->fit, &ignored);
        own->third = camera;
        if (status != RP_ERROR_DATA)
            return status == RP_OK ? RP_OK : rp_fail_memory(error);
        tried++;
    }
    return RP_ERROR_DATA;
}

static int rp_fit_surveys(const rp_host_call *call, rp_register_memory *own, rp_error *error) {
    const rp_register_values *values = call->values;
    rp_frame_pair *pair = &own->pair;
    own->fit = (rp_frame_fit){{RP_MATRIX_IDENTITY}, RP_FIT_FINAL};
    if (values->reference >= 0) {
        const rp_register_memory *other = call->memories[values->reference];
        const rp_register_values *its = call->all_values[values->reference];
        if (!other)
            return rp_fail(error, RP_ERROR_DATA, "the set lacks that camera");
        rp_read_survey(&its->survey, &other->work.survey, &pair->reference);
        rp_place_patches_in(&pair->reference, &own->work.guide);
        if (other == own)
            return RP_OK;
    } else if (!own->has_first) {
        own->first.survey = own->work.survey;
        rp_read_survey(&values->survey, &own->first.survey, &pair->reference);
        rp_place_patches_in(&pair->reference, &own->work.guide);
        return RP_OK;
    } else if (pair->reference.stars.width != values->survey.width ||
               pair->reference.stars.height != values->survey.height) {
        return rp_fail(error, RP_ERROR_DATA, "that was %dx%d", pair->reference.stars.width,
                       pair->reference.stars.height);
    }
    rp_read_survey(&values->survey, &own->work.survey, &pair->moving);
    pair->model = (rp_align_model)values->model;
    pair->same_sensor = values->reference < 0;
    pair->pool = call->pool;
    int status = rp_fit_frames(pair, &own->fit, error);
    return status == RP_ERROR_DATA && values->reference >= 0 ? rp_fit_through_others(call, own, error)
                                                             : status;
}

static int rp_register_coarsely(const rp_host_call *call, rp_error *error) {
    rp_register_memory *own = call->memories[call->camera];
    return rp_guide_by_fit(call->values, own, rp_fit_surveys(call, own, error), error);
}

static int rp_register_finely(const rp_host_call *call, rp_error *error) {
    const rp_register_values *values = call->values;
    rp_register_memory *own = call->memories[call->camera];
    if (values->reference < 0 && !own->has_first)
        memcpy(own->first.patches, own->work.patches, sizeof own->first.patches);
    own->has_first = true;
    if (own->fit.state == RP_FIT_FINAL)
        return RP_OK;
    const rp_register_work *reference =
        values->reference < 0 ? &own->first
                              : &((const rp_register_memory *)call->memories[values->reference])->work;
    rp_patch_pairs patches = {(const int(*)[2])own->work.guide.corners, (const float *)reference->patches,
                              (const float *)own->work.patches, .by_edges = values->reference >= 0};
    if (own->fit.state != RP_FIT_THROUGH_THIRD)
        return rp_guide_by_fit(values, own, rp_finish_frame_fit(&own->pair, &patches, &own->fit, error),
                               error);
    const rp_register_memory *third = call->memories[own->third];
    if (third)
        rp_finish_fit_through(&own->pair, &patches, (const float *)third->work.patches, &own->fit);
    return rp_guide_by_fit(values, own, RP_OK, error);
}

#define RP_REGISTER_PART(name)                                                                               \
    { offsetof(rp_register_work, name), sizeof((rp_register_work *)0)->name }

/* -1 for the first frame. */
static int rp_find_reference(const rp_setup *setup, int *reference, rp_error *error) {
    const char *name = rp_option(setup, "reference")->text;
    *reference = name ? rp_find_camera(name, setup->camera_names, setup->camera_count, error) : -1;
    if (!name || *reference < 0)
        return name ? *reference : RP_OK;
    const rp_layout *layout = rp_layout_of(setup, *reference);
    if (!layout->width)
        return rp_fail(error, RP_ERROR_INVALID,
                       "the reference camera %s has no readable frame; choose another", name);
    /* The first phase has marked the cameras that the stage is for. */
    if (setup->phase_number && !layout->view.is_registered)
        return rp_fail(error, RP_ERROR_INVALID,
                       "only= leaves out the reference; add %s, whose frames stay as they are", name);
    return RP_OK;
}

/* The pixels come to lie where the reference's do. */
static void rp_take_view(const rp_setup *setup, int reference, rp_layout *layout) {
    if (reference < 0) {
        layout->view.is_first = true;
        return;
    }
    const rp_layout *other = rp_layout_of(setup, reference);
    layout->width = other->width;
    layout->height = other->height;
    layout->bottom_up = other->bottom_up;
    layout->is_turned = other->is_turned;
    layout->was_turned = other->was_turned;
    layout->placement = other->placement;
    layout->lens = other->lens;
    layout->view = other->view;
    /* After a merge the one camera is no longer one of the rig's. */
    if (!other->view.camera && setup->camera_count > 1)
        layout->view.camera = 1 + reference;
}

static int set_up_register(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    static const int kernels[] = {RP_OP_survey_smooth, RP_OP_survey_reduce, RP_OP_survey_search,
                                  RP_OP_survey_centre, RP_OP_register_cut,  RP_OP_register};
    static const rp_host_step coarse = {rp_register_coarsely, sizeof(rp_register_memory),
                                        RP_REGISTER_PART(survey), RP_REGISTER_PART(guide)},
                              fine = {rp_register_finely, sizeof(rp_register_memory),
                                      RP_REGISTER_PART(patches), RP_REGISTER_PART(guide)};
    rp_register_values *values = phase->values;
    rp_layout *layout = &phase->layout;
    *values = (rp_register_values){rp_plan_survey(layout, sizeof(rp_register_work)), (float)layout->white,
                                   .model = rp_option(setup, "model")->choice};
    RP_TRY(rp_find_reference(setup, &values->reference, error));
    if (layout->bayer && (layout->width < 2 || layout->height < 2))
        return rp_fail(error, RP_ERROR_INVALID, "a mosaic must have at least 2x2 pixels");
    phase->operation = kernels[setup->phase_number];
    phase->more = phase->operation != RP_OP_register;
    phase->work_bytes = rp_survey_work_bytes(&values->survey);
    phase->is_placed = layout->view.is_registered = true;
    if (phase->more) {
        phase->tiles = setup->phase_number < RP_SURVEY_KERNELS
                           ? rp_count_survey_tiles(&values->survey, setup->phase_number)
                           : RP_REGISTER_PATCHES;
        phase->host_step = phase->operation == RP_OP_survey_centre  ? &coarse
                           : phase->operation == RP_OP_register_cut ? &fine
                                                                    : NULL;
    } else {
        phase->mode = rp_site_spacing(layout);
        phase->operations = 100; /* the survey's too */
        rp_take_view(setup, values->reference, layout);
    }
    return RP_OK;
}

static int64_t register_history(const rp_setup *setup) {
    return rp_option(setup, "reference")->text ? 0 : RP_FIRST_FRAME;
}

static const rp_stage rp_register_stage = {
    .group = RP_GROUP_GEOMETRY,
    .summary =
        "Fits each frame to its camera's first, or to the same set's frame of another camera, and warps it "
        "onto that.",
    .details =
        "It matches stars, or else texture. A frame that does not fit is named and left out. What a frame "
        "does not cover is invalid. For its reach and accuracy, see registering.md.",
    .options = {{"reference", "CAM", "the camera to fit to; each camera's own first frame unless given",
                 .optional = true, .for_all = true, .is_fixed = true},
                {"model", "homography|affine|shift",
                 "the widest transform; a simpler one is taken where it fits as well",
                 .fallback = "homography", .choices = "homography|affine|shift"}},
    .history = register_history,
    .values_size = sizeof(rp_register_values),
    .effect = RP_MOVES_PIXELS,
    .approximate = true,
    .set_up = set_up_register,
};
#endif

#endif
