/* The public call that finds a rig's lenses and poses from views of a board. */
#include "capture/files/replay.h"
#include "core/path.h"
#include "formats/text/data_file.h"
#include "sinks/preflight.h"
#include "tools/rig/collect.h"
#include "tools/rig/pick.h"
#include "tools/rig/report.h"
#include "tools/rig/rig_files.h"
#include "tools/rig/solve.h"
#include "tools/stacked.h"

#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REPORT_FILE, RIG_FILE, FIRST_ROS_FILE }; /* among the places */

typedef struct calibration {
    rp_context *context;
    rp_target target;
    rp_capture *source;
    rp_pool *pool;
    rp_safeguard guard;
    rp_places places;
    rp_search_counts counts;
    rp_bundle_camera cameras[RP_MAX_RIG_CAMERAS];
    rp_bundle bundle;
    rp_verdict verdict;
} calibration;

/* Without a unit, 25 could as well be metres as millimetres. */
static int parse_length(const char *option, const char *text, double *metres, rp_error *error) {
    static const double units[] = {1e-6, 1e-3, 1e-2, 1, 0.0254};
    size_t digits = strspn(text, "0123456789.");
    int unit = rp_choice_index("um|mm|cm|m|in", text + digits + (text[digits] == ' '));
    char number[32];
    if (unit < 0 || snprintf(number, sizeof number, "%.*s", (int)digits, text) >= (int)sizeof number ||
        !rp_parse_number(number, metres) || *metres * units[unit] < 1e-6 || *metres * units[unit] > 100)
        return rp_fail(
            error, RP_ERROR_INVALID,
            "--%s takes a length from 1um to 100m, in um, mm, cm, m or in, such as 24.5mm; not '%s'", option,
            text);
    *metres *= units[unit];
    return RP_OK;
}

static int read_options(const rp_options *options, const char *input, rp_target *target, rp_error *error) {
    bool has_masters = options->darks.count || options->flats.count || options->flat_darks.count;
    if (has_masters && options->board)
        return rp_fail(error, RP_ERROR_INVALID,
                       "--board and --darks or --flats are two calibrations; run one at a time");
    if (has_masters && input)
        return rp_fail(error, RP_ERROR_INVALID,
                       "'%s' belongs to no option; give --darks and --flats a folder, or a pattern in quotes",
                       input);
    if (!options->board || !options->square)
        return rp_fail(error, RP_ERROR_INVALID,
                       "describe the board, as in --board 9x6 --square 25mm, or --board charuco:4x5 --square "
                       "54mm --dictionary 4x4_1000");
    double square, marker = 0;
    RP_TRY(parse_length("square", options->square, &square, error));
    if (options->marker)
        RP_TRY(parse_length("marker", options->marker, &marker, error));
    RP_TRY(rp_target_parse(options->board, square, marker, options->dictionary, target, error));
    return rp_need_output_folder(options, error);
}

static int take_cameras(calibration *self, rp_error *error) {
    const rp_capture *source = self->source;
    if (source->ops->live)
        return rp_fail(error, RP_ERROR_INVALID,
                       "a calibration needs files, and this input is live; keep its frames with `rigpipe run "
                       "--record DIR`, and calibrate from that");
    if (source->camera_count > RP_MAX_RIG_CAMERAS)
        return rp_fail(error, RP_ERROR_INVALID,
                       "there are %d cameras, and a calibration takes up to %d; name fewer",
                       source->camera_count, RP_MAX_RIG_CAMERAS);
    for (int i = 0; i < source->camera_count; i++) {
        const rp_layout *layout = &source->cameras[i].layout;
        self->cameras[i] = (rp_bundle_camera){source->names[i], layout->width, .height = layout->height};
    }
    self->bundle = (rp_bundle){&self->target, self->cameras, .camera_count = source->camera_count};
    return RP_OK;
}

static int add_place(calibration *self, const char *folder, const char *name, const char *ending,
                     rp_error *error) {
    rp_text path = {0};
    rp_text_print(&path, "%s/%s%s%s", self->context->options.output, folder, name, ending);
    return rp_places_add(&self->places, RP_PLACE_FILE, "result", rp_text_finish(&path), error);
}

static int claim_files(calibration *self, const char *first_input, rp_error *error) {
    static const rp_script no_stages;
    self->guard = (rp_safeguard){self->source, &no_stages, &self->context->options,
                                 .recording = rp_is_recording(first_input) ? first_input : NULL};
    RP_TRY(rp_check_camera_names(self->source, error));
    RP_TRY(add_place(self, "", "report", ".html", error));
    RP_TRY(add_place(self, "", "rig", ".yaml", error));
    for (int i = 0; i < self->source->camera_count; i++)
        RP_TRY(add_place(self, "ros/", self->source->names[i], ".yaml", error));
    return rp_check_tool_files(&self->places, &self->guard, true, error);
}

static int write_place(const calibration *self, int place, rp_error *error) {
    rp_text text = {0};
    if (place == REPORT_FILE)
        rp_print_rig_report(&self->bundle, &self->verdict, &text);
    else if (place == RIG_FILE)
        rp_print_rig_yaml(&self->bundle, &text);
    else
        rp_print_ros_yaml(&self->bundle, place - FIRST_ROS_FILE, &text);
    return rp_write_text_file(self->places.all[place].text, &text, self->context->options.overwrite, error);
}

static void sum_up(const calibration *self, rp_text *summary) {
    for (int i = 0; i < self->bundle.camera_count; i++) {
        const rp_bundle_camera *camera = &self->cameras[i];
        rp_fit_summary fit = rp_sum_up(&self->bundle, i);
        rp_text_print(summary, "%s: board in %d of %d frames", camera->name, camera->boards, camera->frames);
        if (!self->verdict.failures)
            rp_text_print(summary, ", %d used; %s, focal length %.1f, RMS %.3f", fit.views,
                          rp_models[camera->model.kind].name, rp_focal_length(&camera->model), fit.rms);
        if (!self->verdict.failures && i)
            rp_text_print(summary, ", %.2f mm from %s", 1000 * rp_vector_length(camera->pose.translation),
                          self->cameras->name);
        rp_text_print(summary, "\n");
    }
    rp_fit_summary fit = rp_sum_up(&self->bundle, RP_ALL_CAMERAS);
    if (!self->verdict.failures)
        rp_text_print(summary, "RMS %.3f pixels over %d corners; %d left out as outliers\n", fit.rms,
                      fit.corners, fit.corners_left_out);
}

/* A calibration that has failed gets only its report, so that nothing can use it. */
static int write_results(const calibration *self, rp_text *summary, rp_error *error) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return rp_fail_memory(error);
    locale_t previous = uselocale(plain);
    int status = write_place(self, REPORT_FILE, error);
    if (status == RP_OK)
        sum_up(self, summary);
    for (size_t i = RIG_FILE; status == RP_OK && !self->verdict.failures && i < self->places.count; i++)
        status = write_place(self, (int)i, error);
    uselocale(previous);
    freelocale(plain);
    return status;
}

static void tell_findings(const calibration *self) {
    const rp_log *log = &self->context->log;
    if (self->counts.sets_searched < self->counts.sets)
        rp_log_write(log, RP_NOTE, "searched %" PRId64 " of %" PRId64 " sets, evenly spread",
                     self->counts.sets_searched, self->counts.sets);
    for (int i = 0; !self->context->options.lens && !self->verdict.failures && i < self->bundle.camera_count;
         i++) {
        const rp_bundle_camera *camera = &self->cameras[i];
        rp_log_write(log, RP_NOTE,
                     "camera %s: chose --lens %s (errors: pinhole %.3f, rational %.3f, fisheye %.3f)",
                     camera->name, rp_models[camera->model.kind].name, camera->model_errors[RP_PINHOLE],
                     camera->model_errors[RP_RATIONAL], camera->model_errors[RP_FISHEYE]);
    }
    for (const char *finding = NULL; (finding = rp_next_finding(&self->verdict, finding));)
        rp_log_write(log, (rp_level)*finding, "%s", finding + 1);
}

static int conclude(const calibration *self, rp_error *error) {
    int64_t failed = self->counts.frames_failed, incomplete = self->counts.incomplete_sets;
    if (self->verdict.failures)
        return rp_fail(error, RP_ERROR_INCOMPLETE, "the calibration cannot be trusted, so only %s is written",
                       self->places.all[REPORT_FILE].text);
    if (failed)
        return rp_fail(error, RP_ERROR_INCOMPLETE,
                       "%" PRId64 " frame%s failed; the calibration is made of the others", failed,
                       rp_plural(failed));
    if (incomplete && self->context->options.strict)
        return rp_fail(error, RP_ERROR_INCOMPLETE, "%" PRId64 " incomplete set%s, under --strict", incomplete,
                       rp_plural(incomplete));
    return RP_OK;
}

static int calibrate(calibration *self, const char *const *inputs, int input_count, rp_text *summary) {
    rp_context *context = self->context;
    const rp_options *options = &context->options;
    rp_error *error = &context->error;
    RP_TRY(read_options(options, input_count ? inputs[0] : NULL, &self->target, error));
    RP_TRY(rp_capture_open(&(rp_capture_request){inputs, input_count, options, .log = &context->log},
                           &self->source, error));
    RP_TRY(take_cameras(self, error));
    RP_TRY(claim_files(self, input_count ? inputs[0] : options->inputs.items[0], error));
    RP_TRY(rp_pool_open((int)options->threads, &self->pool, error));
    RP_TRY(rp_collect_views(context, self->source, self->pool, &self->bundle, &self->counts));
    RP_TRY(rp_pick_shots(&self->bundle, error));
    RP_TRY(rp_solve_rig(&self->bundle, options->lens - 1, self->pool, &self->verdict, error));
    tell_findings(self);
    /* A report of nothing would only stand in the way of the command with the right board. */
    if (!self->bundle.view_count)
        return rp_fail(error, RP_ERROR_DATA, "no frame shows the board %s, so nothing is written",
                       options->board);
    RP_TRY(write_results(self, summary, error));
    return conclude(self, error);
}

int rp_calibrate_rig(rp_context *context, const char *const *inputs, int input_count, const char **text) {
    rp_text summary = {0};
    calibration self = {.context = context};
    int status = calibrate(&self, inputs, input_count, &summary);
    free(self.verdict.findings.data);
    rp_bundle_free(&self.bundle);
    rp_places_free(&self.places);
    rp_safeguard_close(&self.guard);
    rp_pool_close(self.pool);
    rp_capture_close(self.source);
    return rp_context_answer(context, status, &summary, text);
}
