/* The public calls that run a caller's sets through an engine, on the caller's stream. */
#include "api/sets/set.h"
#include "api/survey.h"
#include "exec/adapt.h"
#include "exec/clip_meter.h"
#include "exec/open.h"
#include "plan/change.h"
#include "sinks/make.h"

#include <stdlib.h>
#include <string.h>

struct rp_pipeline {
    rp_context *context;
    rp_script *parsed, *changed; /* the second has the changes that no engine has; it may be NULL */
    rp_type result_type;
    rp_pool *pool;
    rp_counts counts; /* its clipped samples are those of earlier engines */

    /* For the present cameras; all zero before the first submission. */
    rp_engine engine;
    rp_set_pool *results;
    rp_event *idle; /* the passes share their scratch, so submissions follow one another */
    char *names[RP_MAX_CAMERAS];
    rp_layout layouts[RP_MAX_CAMERAS];
};

static int refuse_files(const rp_options *options, const rp_script *script, rp_error *error) {
    if (options->output || options->report || options->record || options->preview)
        return rp_fail(error, RP_ERROR_INVALID,
                       "output, report, record and preview are for jobs and sources; leave them out");
    for (const rp_invocation *stage = script->stages; stage < script->stages + script->count; stage++) {
        const rp_stage_entry *entry = &rp_stage_entries[stage->stage];
        if (rp_has_shape(stage->stage, RP_SHAPE(OUTPUT) | RP_SHAPE(END)))
            return rp_fail(error, RP_ERROR_INVALID,
                           "%s is for jobs and sources, not for a pipeline over your own frames",
                           entry->name);
        for (int i = 0; i < stage->setting_count; i++)
            for (const rp_list_kind *kind = entry->stage->lists; kind < entry->stage->lists + RP_MAX_LISTS;
                 kind++)
                if (kind->name &&
                    strcmp(kind->file_option, entry->stage->options[stage->settings[i].option].name) == 0)
                    return rp_fail(error, RP_ERROR_INVALID,
                                   "%s: a pipeline over your own frames writes no files; drop %.200s, and "
                                   "take the list from the result",
                                   entry->name, stage->settings[i].argument.text);
    }
    return RP_OK;
}

static int prepare(rp_pipeline *pipeline, const char *text, rp_error *error) {
    const rp_options *options = &pipeline->context->options;
    RP_TRY(rp_script_parse(text ? text : options->pipeline, &pipeline->parsed, error));
    RP_TRY(refuse_files(options, pipeline->parsed, error));
    RP_TRY(rp_parse_depth(options, &pipeline->result_type, error));
    return rp_pool_open((int)options->threads, &pipeline->pool, error);
}

int rp_pipeline_open(rp_context *context, const char *text, rp_pipeline **pipeline) {
    if (!(*pipeline = calloc(1, sizeof **pipeline)))
        return rp_fail_memory(&context->error);
    (*pipeline)->context = context;
    (*pipeline)->counts = (rp_counts){.size = sizeof(rp_counts), .sets_expected = -1};
    context->open_jobs++;
    int status = prepare(*pipeline, text, &context->error);
    if (status != RP_OK) {
        rp_pipeline_close(*pipeline);
        *pipeline = NULL;
    }
    return status;
}

static int await_idle(rp_pipeline *pipeline, rp_error *error) {
    rp_backend *backend = pipeline->engine.backend;
    return pipeline->idle ? backend->ops->host_wait(backend, pipeline->idle, error) : RP_OK;
}

static int add_clipped(rp_pipeline *pipeline, int64_t *sum, rp_error *error) {
    RP_TRY(await_idle(pipeline, error));
    return pipeline->results ? rp_add_clipped(&pipeline->engine, sum, error) : RP_OK;
}

static void stop_engine(rp_pipeline *pipeline) {
    rp_error ignored;
    add_clipped(pipeline, &pipeline->counts.samples_clipped, &ignored);
    if (pipeline->idle)
        pipeline->engine.backend->ops->free_event(pipeline->engine.backend, pipeline->idle);
    rp_set_pool_close(pipeline->results);
    if (pipeline->engine.changed) {
        rp_script_free(pipeline->changed);
        pipeline->changed = pipeline->engine.changed;
        pipeline->engine.changed = NULL;
    }
    rp_engine_close(&pipeline->engine);
    for (int i = 0; i < RP_MAX_CAMERAS && pipeline->names[i]; i++) {
        free(pipeline->names[i]);
        pipeline->names[i] = NULL;
    }
    pipeline->idle = NULL;
    pipeline->results = NULL;
}

static int start_engine(rp_pipeline *pipeline, rp_set *set, rp_error *error) {
    rp_context *context = pipeline->context;
    const rp_frameset *frames = rp_set_images(set);
    for (int i = 0; i < frames->count; i++) {
        for (int earlier = 0; earlier < i; earlier++)
            if (strcmp(pipeline->names[earlier], rp_set_image_name(set, i)) == 0)
                return rp_fail(error, RP_ERROR_INVALID, "two cameras are called '%s'; give each its own name",
                               pipeline->names[earlier]);
        if (!(pipeline->names[i] = strdup(rp_set_image_name(set, i))))
            return rp_fail_memory(error);
        pipeline->layouts[i] = frames->frames[i].present ? frames->frames[i].layout : (rp_layout){0};
    }
    rp_plan_request request = {.pipeline = pipeline->changed ? pipeline->changed : pipeline->parsed,
                               .options = &context->options,
                               .memory_files = context->memory_files,
                               .names = (const char *const *)pipeline->names,
                               .layouts = pipeline->layouts,
                               .camera_count = frames->count,
                               .result_type = pipeline->result_type,
                               .pool = pipeline->pool,
                               .log = &context->log,
                               .survey = rp_survey_set,
                               .survey_user = set};
    rp_engine *engine = &pipeline->engine;
    RP_TRY(rp_engine_open(engine, &request, false, error));
    RP_TRY(rp_engine_start(engine, error));
    RP_TRY(engine->backend->ops->new_event(engine->backend, false, &pipeline->idle, error));
    engine->last_use = pipeline->idle;
    return rp_set_pool_open(context, engine->backend, engine->plan, &pipeline->results, error);
}

static bool has_same_cameras(const rp_pipeline *pipeline, const rp_set *set) {
    bool same = pipeline->results && pipeline->engine.request.camera_count == rp_set_camera_count(set);
    for (int i = 0; same && i < rp_set_camera_count(set); i++)
        same = strcmp(pipeline->names[i], rp_set_image_name(set, i)) == 0;
    return same;
}

/* An engine that has failed between two plans cannot go on. */
static int end_adapting(rp_pipeline *pipeline, int status) {
    if (status != RP_OK && !pipeline->engine.is_ready)
        stop_engine(pipeline);
    return status;
}

static int fit_engine(rp_pipeline *pipeline, rp_set *set, rp_error *error) {
    if (!has_same_cameras(pipeline, set)) {
        stop_engine(pipeline);
        RP_TRY(end_adapting(pipeline, start_engine(pipeline, set, error)));
    }
    return end_adapting(pipeline,
                        rp_engine_follow(&pipeline->engine, rp_set_images(set), RP_ALL_CAMERAS, error));
}

static int check_set(const rp_pipeline *pipeline, const rp_set *set, rp_error *error) {
    const rp_frameset *frames = rp_set_images(set);
    if (rp_set_device(set) != pipeline->engine.backend->gpu)
        return rp_fail(
            error, RP_ERROR_INVALID,
            "the set is on another device than the pipeline; give both the same backend and device");
    const rp_plan *plan = pipeline->engine.plan;
    bool room[RP_MAX_CAMERAS];
    if (rp_plan_fills(plan, plan->port_count - 1, rp_presence(plan, frames, room)))
        return RP_OK;
    int lacking = 0;
    while (frames->frames[lacking].present || !plan->needed[lacking])
        lacking++;
    return rp_fail(error, RP_ERROR_INVALID, "the set lacks camera %s, and %s of its cameras",
                   pipeline->names[lacking],
                   rp_graph_joins_pairs(&plan->graph) ? "a pair needs both" : "the merge needs all");
}

/* The passes read counts or floats. */
static int check_types(const rp_set *set, rp_error *error) {
    const rp_frameset *frames = rp_set_images(set);
    for (int i = 0; i < frames->count; i++)
        if (frames->frames[i].present && frames->frames[i].layout.type == RP_U8)
            return rp_fail(error, RP_ERROR_INVALID,
                           "camera %s is an 8-bit result; make it with a depth of 16, or wrap its view",
                           rp_set_image_name(set, i));
    return RP_OK;
}

/* On the back end's own queue, so that the copy overlaps the passes that are still on the caller's stream.
 * RP_AGAIN if the result's slot has the values already. */
static int upload_values(rp_engine *engine, rp_slot *slot, rp_error *error) {
    if (!slot->ports)
        RP_TRY(rp_slot_init_for_results(slot, engine, error));
    RP_TRY(rp_slot_upload_values(slot, engine, error));
    return engine->backend->ops->record(engine->backend, RP_QUEUE_UPLOAD, slot->events[RP_UPLOADED], error);
}

static int queue_passes(rp_pipeline *pipeline, rp_set *set, rp_set *result, bool has_new_values,
                        rp_error *error) {
    rp_engine *engine = &pipeline->engine;
    rp_backend *backend = engine->backend;
    const rp_frameset *frames = rp_set_images(set);
    RP_TRY(rp_set_begin_labels(result, frames->count, error));
    for (int i = 0; i < frames->count; i++)
        rp_set_label(result, i, pipeline->names[i], rp_set_image_key(set, i));
    RP_TRY(rp_set_end_labels(
        result, rp_set_image_key(set, engine->plan->ports[engine->plan->port_count - 1].first_member),
        error));

    RP_TRY(backend->ops->queue_wait(backend, RP_QUEUE_COMPUTE, set->slot.events[RP_COMPLETE], error));
    RP_TRY(backend->ops->queue_wait(backend, RP_QUEUE_COMPUTE, pipeline->idle, error));
    if (has_new_values)
        RP_TRY(backend->ops->queue_wait(backend, RP_QUEUE_COMPUTE, result->slot.events[RP_UPLOADED], error));
    RP_TRY(rp_slot_publish_outputs(&result->slot, engine, frames, error));
    int status = rp_slot_launch(&result->slot, engine, frames, error);
    /* Also after a failure, as earlier passes may be under way. */
    rp_event *const events[] = {result->slot.events[RP_COMPLETE], set->slot.events[RP_COMPLETE],
                                pipeline->idle};
    rp_error later;
    for (int i = 0; i < RP_COUNT(events); i++) {
        int recorded =
            backend->ops->record(backend, RP_QUEUE_COMPUTE, events[i], status == RP_OK ? error : &later);
        status = status == RP_OK ? recorded : status;
    }
    return status;
}

static void count_frame(rp_pipeline *pipeline, const rp_set *set, const rp_slot *result, int camera) {
    pipeline->counts.frames_read += rp_set_images(set)->frames[camera].present;
    if (!result->failures[camera].node)
        return;
    pipeline->counts.frames_failed++;
    rp_log_write(&pipeline->context->log, RP_WARNING, "camera %s: %s; it is left out",
                 pipeline->names[camera], result->failures[camera].message);
}

static int submit(rp_pipeline *pipeline, rp_set *set, void *stream, rp_set **result, rp_error *error) {
    RP_TRY(check_types(set, error));
    RP_TRY(fit_engine(pipeline, set, error));
    RP_TRY(check_set(pipeline, set, error));
    RP_TRY(rp_set_pool_take(pipeline->results, result, error));
    rp_backend *backend = pipeline->engine.backend;
    int status = upload_values(&pipeline->engine, &(*result)->slot, error);
    if (status < 0)
        return status;
    backend->ops->divert(backend, &stream);
    status = queue_passes(pipeline, set, *result, status == RP_OK, error);
    backend->ops->divert(backend, NULL);
    pipeline->counts.sets += status == RP_OK;
    for (int i = 0; status == RP_OK && i < rp_set_camera_count(set); i++)
        count_frame(pipeline, set, &(*result)->slot, i);
    return status;
}

int rp_pipeline_submit(rp_pipeline *pipeline, rp_set *set, void *stream, rp_set **result) {
    *result = NULL;
    int status = submit(pipeline, set, stream, result, &pipeline->context->error);
    if (status != RP_OK) {
        rp_set_discard(*result);
        *result = NULL;
    }
    return rp_context_deliver(pipeline->context, status);
}

static int change_script(rp_pipeline *pipeline, const char *stage, const char *settings, rp_error *error) {
    rp_change change;
    RP_TRY(rp_script_change(pipeline->changed ? pipeline->changed : pipeline->parsed, stage, settings,
                            &change, error));
    rp_script_free(pipeline->changed);
    pipeline->changed = change.script;
    return RP_OK;
}

int rp_pipeline_change(rp_pipeline *pipeline, const char *stage, const char *settings) {
    rp_error *error = &pipeline->context->error;
    int status = pipeline->engine.is_ready
                     ? end_adapting(pipeline, rp_engine_change(&pipeline->engine, stage, settings, error))
                     : change_script(pipeline, stage, settings, error);
    return rp_context_deliver(pipeline->context, status);
}

int rp_pipeline_counts(rp_pipeline *pipeline, rp_counts *counts) {
    RP_TRY(RP_CHECK_STRUCT(rp_counts, counts, &pipeline->context->error));
    *counts = pipeline->counts;
    return add_clipped(pipeline, &counts->samples_clipped, &pipeline->context->error);
}

void rp_pipeline_close(rp_pipeline *pipeline) {
    if (!pipeline)
        return;
    stop_engine(pipeline);
    rp_pool_close(pipeline->pool);
    rp_script_free(pipeline->changed);
    rp_script_free(pipeline->parsed);
    pipeline->context->open_jobs--;
    free(pipeline);
}
