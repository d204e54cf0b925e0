/* The public call that makes each camera's master dark, master flat and list of defects. */
#include "plan/map_facts.h"
#include "tools/defect_search.h"
#include "tools/stacked.h"

#include <math.h>
#include <stdlib.h>

enum { DARKS, FLAT_DARKS, FLATS, KINDS }; /* in the order in which they are merged */
static const char *const option_names[KINDS] = {"--darks", "--flat-darks", "--flats"};
#define DARK_ENDING "-dark.tif"
#define FLAT_ENDING "-flat.tif"
#define DEFECTS_ENDING "-defects.csv"

typedef struct calibration {
    const rp_options *options;
    rp_stacked kinds[KINDS]; /* zeroed where they are not given */
    rp_text *summary;
} calibration;

static int stored_bits(const calibration *state, int kind, int camera) {
    return state->kinds[kind].job->source->cameras[camera].stored_bits;
}

/* The index of the camera of the same name among another kind of frames. */
static int find_same_camera(const calibration *state, int kind, int camera, rp_error *error) {
    const rp_capture *darks = state->kinds[DARKS].cameras, *others = state->kinds[kind].cameras;
    int same = rp_find_camera(darks->names[camera], others->names, others->camera_count, error);
    if (same < 0) {
        rp_error_prepend(error, "%s: ", option_names[kind]);
        rp_error_append(error, "; name the cameras alike, as with NAME=PATH");
        return same;
    }
    const rp_layout *a = &darks->cameras[camera].layout, *b = &others->cameras[same].layout;
    if (!a->width || !b->width) /* its frames will fail by name */
        return same;
    if (a->eight_bit != b->eight_bit)
        return rp_fail(error, RP_ERROR_INVALID,
                       "camera %s: its darks have %d bits, but its %s have %d; take them in one mode",
                       darks->names[camera], stored_bits(state, DARKS, camera), option_names[kind],
                       stored_bits(state, kind, same));
    if (a->width != b->width || a->height != b->height || a->channels != b->channels)
        return rp_fail(
            error, RP_ERROR_INVALID, "camera %s: its darks are %s, but its %s are %s; take them in one mode",
            darks->names[camera], rp_layout_describe(a).text, option_names[kind], rp_layout_describe(b).text);
    if (rp_rows_disagree(rp_row_order_of(a), rp_row_order_of(b)))
        return rp_fail(
            error, RP_ERROR_INVALID,
            "camera %s: of its darks and its %s, only one kind states ROWORDER; give both the same card",
            darks->names[camera], option_names[kind]);
    return same;
}

static int check_kind(const calibration *state, int kind, rp_error *error) {
    const rp_capture *darks = state->kinds[DARKS].cameras, *own = state->kinds[kind].cameras;
    for (int camera = 0; camera < own->camera_count; camera++) {
        if (rp_find_camera(own->names[camera], darks->names, darks->camera_count, error) < 0) {
            rp_error_prepend(error, "%s has a camera that --darks lacks: ", option_names[kind]);
            return RP_ERROR_INVALID;
        }
    }
    for (int camera = 0; camera < darks->camera_count; camera++) {
        int same = find_same_camera(state, kind, camera, error);
        if (same < 0)
            return same;
    }
    const char *const endings[] = {DARK_ENDING, DEFECTS_ENDING,
                                   state->options->flats.count ? FLAT_ENDING : NULL, NULL};
    return rp_check_camera_files(&state->kinds[kind], endings, kind == DARKS, error);
}

static int open_kinds(calibration *state, rp_context *context) {
    static const char *const methods[] = {"mean", "median", "sigma"};
    rp_error *error = &context->error;
    rp_options options = *state->options;
    const rp_strings inputs[KINDS] = {options.darks, options.flat_darks, options.flats};
    if (!inputs[DARKS].count || (inputs[FLAT_DARKS].count && !inputs[FLATS].count))
        return rp_fail(
            error, RP_ERROR_INVALID,
            "give INPUT and --board, or --darks INPUT, and --flats INPUT if there are --flat-darks");
    RP_TRY(rp_need_output_folder(&options, error));
    RP_TRY(rp_format_check(&rp_format_tiff, &(rp_layout){1, 1, 1, RP_F32, .white = 1}, error));
    /* The frames only pass through. */
    options.pipeline = NULL;
    if (options.backend == RP_BACKEND_AUTO)
        options.backend = RP_BACKEND_CPU;
    options.sets = RP_SETS_UNRELATED;
    for (int kind = 0; kind < KINDS; kind++) {
        if (!inputs[kind].count)
            continue;
        rp_log_write(&context->log, RP_NOTE, "%s:", option_names[kind] + 2);
        int status =
            rp_stacked_open(&state->kinds[kind], context, &options, inputs[kind], methods[options.method]);
        if (status != RP_OK) {
            rp_error_prepend(error, "%s: ", option_names[kind]);
            return status;
        }
        RP_TRY(check_kind(state, kind, error));
    }
    return RP_OK;
}

/* Fills in the kinds that are given. False if the camera gave no frame of one. */
static bool find_masters(const calibration *state, int camera, const rp_image *masters[KINDS],
                         rp_error *error) {
    for (int kind = 0; kind < KINDS; kind++) {
        const rp_stacked *stacked = &state->kinds[kind];
        if (kind != DARKS && !stacked->cameras)
            continue;
        int same = find_same_camera(state, kind, camera, error); /* check_kind has found it before */
        if (rp_stacked_lacks(stacked, same))
            return false;
        masters[kind] = rp_stacked_image(stacked, same);
    }
    return true;
}

static void subtract(const rp_image *flat, const rp_image *dark) {
    for (int y = 0; y < dark->layout.height; y++) {
        float *row = rp_image_row(flat, y);
        const float *level = rp_image_row(dark, y);
        for (size_t i = 0; i < (size_t)dark->layout.width * dark->layout.channels; i++)
            row[i] -= level[i];
    }
}

static const char *name_of(const calibration *state, int camera) {
    return state->kinds[DARKS].cameras->names[camera];
}

static bool holds_integers(const calibration *state, int camera) {
    return !rp_is_float_source(&state->kinds[DARKS].job->source->cameras[camera].layout);
}

static int write_master(const calibration *state, int camera, const char *ending, const rp_image *master,
                        rp_error *error) {
    char *path = rp_camera_file(state->options, name_of(state, camera), ending);
    /* So that `dark` can tell a master of unshifted frames from one of shifted frames. */
    rp_image marked = *master;
    if (holds_integers(state, camera) && !marked.layout.shift &&
        marked.layout.white_source == RP_WHITE_OF_CONTAINER)
        marked.layout.white_source = RP_WHITE_OF_SOURCE;
    rp_write_options options = {.overwrite = state->options->overwrite};
    int status =
        path ? rp_write_image(path, &rp_format_tiff, &marked, &options, error) : rp_fail_memory(error);
    free(path);
    return status;
}

/* The lowest white that the masters allow. The container's may be 64 times the sensor's. */
static double least_white(const calibration *state, int camera, const rp_image *dark, const rp_image *flat) {
    double most = fmax(rp_measure_map(dark).most, flat ? rp_measure_map(flat).most : 0);
    return !holds_integers(state, camera) && most <= 2 ? 1 : fmax(most, UINT8_MAX);
}

static int write_defects(const calibration *state, int camera, const rp_image *dark, const rp_image *flat,
                         rp_error *error) {
    rp_image searched = *dark;
    if (dark->layout.white_source == RP_WHITE_OF_CONTAINER)
        searched.layout.white = least_white(state, camera, dark, flat);
    rp_defect_list found;
    RP_TRY(rp_find_defects(&searched, flat, state->kinds[DARKS].job->pool, &found, error));
    char *path = rp_camera_file(state->options, name_of(state, camera), DEFECTS_ENDING);
    int status = path ? rp_defect_list_write(path, found.pixels, found.count, rp_row_order_of(&dark->layout),
                                             state->options->overwrite, error)
                      : rp_fail_memory(error);
    rp_text_print(state->summary, ", %zu defect%s", found.count, rp_plural(found.count));
    free(path);
    free(found.pixels);
    return status;
}

static void sum_up_flat(const calibration *state, const char *camera, const rp_image *flat) {
    double mean = rp_measure_map(flat).mean;
    rp_text_print(state->summary, ", flat mean %.6g", mean);
    if (!(mean > 0))
        rp_log_write(&state->kinds[DARKS].job->context->log, RP_WARNING,
                     "camera %s: its flats are no brighter than its darks, so they can correct nothing; are "
                     "--darks and --flats swapped?",
                     camera);
}

static int write_camera(const calibration *state, int camera, const rp_image *const masters[KINDS],
                        rp_error *error) {
    const char *name = name_of(state, camera);
    const rp_image *dark = masters[DARKS], *flat = masters[FLATS];
    if (flat)
        subtract(flat, masters[FLAT_DARKS] ? masters[FLAT_DARKS] : dark);
    RP_TRY(write_master(state, camera, DARK_ENDING, dark, error));
    rp_text_print(state->summary, "%s: dark mean %.6g", name, rp_measure_map(dark).mean);
    int status = flat ? write_master(state, camera, FLAT_ENDING, flat, error) : RP_OK;
    if (flat && status == RP_OK)
        sum_up_flat(state, name, flat);
    if (status == RP_OK)
        status = write_defects(state, camera, dark, flat, error);
    rp_text_print(state->summary, "\n");
    return status;
}

/* Of flats of unequal level, as the sky's are, a median would only pick the middle frame. */
static void equalise_flats(calibration *state, rp_error *error) {
    int kind = state->kinds[FLAT_DARKS].cameras ? FLAT_DARKS : DARKS;
    for (int camera = 0; camera < state->kinds[DARKS].cameras->camera_count; camera++) {
        const rp_image *dark =
            rp_stacked_image(&state->kinds[kind], find_same_camera(state, kind, camera, error));
        if (dark->data)
            rp_stacked_as_flats(&state->kinds[FLATS], find_same_camera(state, FLATS, camera, error), dark);
    }
}

static int calibrate(calibration *state, rp_context *context) {
    rp_error *error = &context->error;
    RP_TRY(open_kinds(state, context));
    int count = state->kinds[DARKS].cameras->camera_count;
    bool lost_frames = false;
    for (int kind = 0; kind < KINDS; kind++) {
        if (kind == FLATS && state->kinds[FLATS].cameras)
            equalise_flats(state, error);
        if (state->kinds[kind].cameras)
            RP_TRY(rp_stacked_run(&state->kinds[kind]));
        lost_frames |= state->kinds[kind].lost_frames;
    }
    for (int camera = 0; camera < count; camera++) {
        const rp_image *masters[KINDS] = {NULL};
        if (find_masters(state, camera, masters, error))
            RP_TRY(write_camera(state, camera, masters, error));
        else
            lost_frames = true;
    }
    if (lost_frames && !state->summary->length)
        return rp_fail(error, RP_ERROR_DATA, "no camera gave the frames for its masters");
    return lost_frames
               ? rp_fail(error, RP_ERROR_INCOMPLETE, "some frames failed; the masters are made of the others")
               : RP_OK;
}

int rp_calibrate(rp_context *context, const char **text) {
    const rp_options *options = &context->options;
    /* A configuration file may hold a board's inputs. */
    if (options->board)
        return rp_calibrate_rig(context, NULL, 0, text);
    rp_text summary = {0};
    calibration state = {.options = &context->options, .summary = &summary};
    int status = calibrate(&state, context);
    for (int kind = 0; kind < KINDS; kind++)
        rp_stacked_close(&state.kinds[kind]);
    return rp_context_answer(context, status, &summary, text);
}
