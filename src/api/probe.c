/* The public call that reads all of the input, and says what is there. */
#include "api/context.h"
#include "api/report.h"
#include "capture/canvas.h"
#include "core/system.h"
#include "exec/admit.h"
#include "formats/calibration/own_lens.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { BATCH = 2 * RP_MAX_CAMERAS, LISTED_SETS = 20, LIVE_SETS = 10, LIVE_PATIENCE_SECONDS = 10 };

typedef struct reading {
    int camera;
    rp_frame_ref ref;
    bool failed, changed;
    float min, max;
} reading;

typedef struct prober {
    rp_context *context;
    rp_capture *source;
    rp_pool *pool;
    rp_canvas *canvases; /* by worker */
    rp_survey survey;
    rp_text incomplete; /* a line for each of the first incomplete sets */
    rp_frame_ref refs[RP_MAX_CAMERAS];
    reading batch[BATCH];
    int batch_count;
} prober;

static void widen_range(const rp_image *image, int y, reading *found) {
    size_t samples = (size_t)image->layout.width * image->layout.channels;
    if (image->layout.type == RP_F32) {
        const float *row = rp_image_row(image, y);
        for (size_t i = 0; i < samples; i++) {
            found->min = isfinite(row[i]) && row[i] < found->min ? row[i] : found->min;
            found->max = isfinite(row[i]) && row[i] > found->max ? row[i] : found->max;
        }
        return;
    }
    const uint16_t *row = rp_image_row(image, y);
    uint16_t min = UINT16_MAX, max = 0;
    for (size_t i = 0; i < samples; i++) {
        min = row[i] < min ? row[i] : min;
        max = row[i] > max ? row[i] : max;
    }
    found->min = fminf(found->min, min);
    found->max = fmaxf(found->max, max);
}

static void read_frame(void *user, int64_t index, int worker) {
    prober *state = user;
    reading *found = &state->batch[index];
    const rp_camera *camera = &state->source->cameras[found->camera];
    rp_canvas *own = &state->canvases[worker];
    rp_error error;
    found->failed =
        state->source->ops->load(state->source, found->camera, &found->ref,
                                 &(rp_frame_target){rp_lend_canvas, .owner = own}, &error) != RP_OK;
    if (state->source->ops->live)
        state->source->ops->live->release(state->source, found->camera, &found->ref);
    if (found->failed)
        rp_log_write(&state->context->log, RP_FAILURE, "camera %s: %s", camera->name, error.message);
    for (int y = 0; !found->failed && y < own->image.layout.height; y++)
        widen_range(&own->image, y, found);
    found->changed = !found->failed && !rp_layout_equal(&own->image.layout, &camera->layout);
}

static void read_batch(prober *state) {
    rp_pool_loop(state->pool, state->batch_count, read_frame, state);
    for (const reading *found = state->batch; found < state->batch + state->batch_count; found++) {
        rp_camera_survey *camera = &state->survey.cameras[found->camera];
        camera->frames += !found->ref.repeat;
        camera->changes |= found->changed;
        camera->min = fminf(camera->min, found->min);
        camera->max = fmaxf(camera->max, found->max);
        state->survey.frames_failed += found->failed;
    }
    state->batch_count = 0;
    rp_context_deliver(state->context, RP_OK);
}

static void note_set(prober *state) {
    int cameras = state->source->camera_count, before = state->batch_count;
    for (int i = 0; i < cameras; i++)
        if (state->refs[i].present)
            state->batch[state->batch_count++] =
                (reading){i, state->refs[i], .min = INFINITY, .max = -INFINITY};
    state->survey.sets++;
    if (state->batch_count - before == cameras)
        return;
    state->survey.frames_unmatched += state->batch_count - before;
    if (++state->survey.incomplete_sets > LISTED_SETS)
        return;
    rp_text_print(&state->incomplete, "  set %s lacks", rp_set_key(state->refs, cameras));
    for (int i = 0, named = 0; i < cameras; i++)
        if (!state->refs[i].present)
            rp_text_print(&state->incomplete, "%s %s", named++ ? "," : "", state->source->names[i]);
    rp_text_print(&state->incomplete, "\n");
}

static int take_live_survey(prober *state, rp_error *error) {
    rp_capture *source = state->source;
    RP_TRY(source->ops->live->start(source, NULL, error));
    int64_t wanted = source->set_count < 0 ? LIVE_SETS : source->set_count;
    for (double last_set_at = rp_now(); state->survey.sets < wanted;) {
        int status = source->ops->next(source, state->refs, error);
        if (status == RP_END)
            break;
        if (status == RP_OK) {
            note_set(state);
            last_set_at = rp_now();
        } else if (rp_now() - last_set_at > LIVE_PATIENCE_SECONDS) {
            return rp_fail(error, RP_ERROR_IO,
                           "no camera has sent a frame for %d s; check cables and triggers",
                           LIVE_PATIENCE_SECONDS);
        }
        read_batch(state);
    }
    return RP_OK;
}

static int take_survey(prober *state, rp_error *error) {
    rp_capture *source = state->source;
    state->survey = (rp_survey){source, .cameras = calloc(source->camera_count, sizeof(rp_camera_survey))};
    state->canvases = calloc(rp_pool_threads(state->pool), sizeof(rp_canvas));
    if (!state->survey.cameras || !state->canvases)
        return rp_fail_memory(error);
    for (int i = 0; i < source->camera_count; i++)
        state->survey.cameras[i] = (rp_camera_survey){.min = INFINITY, .max = -INFINITY};
    if (source->ops->live)
        return take_live_survey(state, error);
    int status;
    while ((status = source->ops->next(source, state->refs, error)) == RP_OK || status == RP_AGAIN) {
        if (status == RP_OK)
            note_set(state);
        /* A pipe's frames are in memory until they are read. */
        if (state->batch_count + source->camera_count > BATCH ||
            (source->stream && state->batch_count >= rp_pool_threads(state->pool)))
            read_batch(state);
    }
    read_batch(state);
    for (int i = 0; source->ops->account && i < source->camera_count; i++)
        state->survey.frames_failed += source->ops->account(source, i).corrupt;
    return status == RP_END ? RP_OK : status;
}

static void describe(const prober *state, rp_text *text) {
    const rp_survey *survey = &state->survey;
    for (int i = 0; i < state->source->camera_count; i++) {
        const rp_camera *camera = &state->source->cameras[i];
        const rp_camera_survey *found = &survey->cameras[i];
        rp_text_print(text, "%s: %" PRId64 " frame%s", camera->name, found->frames, rp_plural(found->frames));
        if (camera->layout.width)
            rp_text_print(text, ", %s%s, %d-bit, white %g", rp_layout_describe(&camera->layout).text,
                          found->changes ? " at first" : "", camera->stored_bits, camera->layout.white);
        if (found->min <= found->max)
            rp_text_print(text, ", values %g..%g", found->min, found->max);
        const rp_own_lens *lens = camera->layout.lens;
        if (lens)
            rp_text_print(text, ", lens from %s%s%s", lens->origin, *lens->problem ? " unusable: " : "",
                          lens->problem);
        rp_text_print(text, "\n");
    }
    rp_text_print(text,
                  "%" PRId64 " set%s, %" PRId64 " incomplete; %" PRId64 " unmatched frame%s, %" PRId64
                  " failed\n",
                  survey->sets, rp_plural(survey->sets), survey->incomplete_sets, survey->frames_unmatched,
                  rp_plural(survey->frames_unmatched), survey->frames_failed);
    if (state->incomplete.length)
        rp_text_print(text, "%s", state->incomplete.data);
    if (survey->incomplete_sets > LISTED_SETS)
        rp_text_print(text, "  and %" PRId64 " more\n", survey->incomplete_sets - LISTED_SETS);
}

static int probe(prober *state, const rp_capture_request *request, bool json, rp_text *text,
                 rp_error *error) {
    if (json)
        RP_TRY(rp_need_json("--json", error));
    RP_TRY(rp_capture_open(request, &state->source, error));
    RP_TRY(rp_pool_open((int)request->options->threads, &state->pool, error));
    RP_TRY(take_survey(state, error));
    if (json)
        rp_survey_json(&state->survey, text);
    else
        describe(state, text);
    int64_t failed = state->survey.frames_failed;
    if (failed)
        return rp_fail(error, RP_ERROR_INCOMPLETE, "%" PRId64 " frame%s failed", failed, rp_plural(failed));
    int64_t incomplete = state->survey.incomplete_sets;
    if (incomplete && request->options->strict)
        return rp_fail(error, RP_ERROR_INCOMPLETE, "%" PRId64 " incomplete set%s, under --strict", incomplete,
                       rp_plural(incomplete));
    return RP_OK;
}

int rp_probe(rp_context *context, const char *const *inputs, int input_count, int flags, const char **text) {
    rp_text answer = {0};
    prober *state = calloc(1, sizeof *state);
    if (!state)
        return rp_context_answer(context, rp_fail_memory(&context->error), &answer, text);
    state->context = context;
    rp_capture_request request = {inputs, input_count, &context->options, .log = &context->log};
    int status = probe(state, &request, flags & RP_PROBE_JSON, &answer, &context->error);
    for (int i = 0; state->canvases && i < rp_pool_threads(state->pool); i++)
        rp_image_free(&state->canvases[i].image);
    free(state->canvases);
    rp_pool_close(state->pool);
    rp_capture_close(state->source);
    free(state->survey.cameras);
    free(state->incomplete.data);
    free(state);
    return rp_context_answer(context, status, &answer, text);
}
