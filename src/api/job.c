/* Builds a run's jobs from sources, engines, sinks and rings, and takes them apart again. */
#include "api/job.h"

#include "api/sets/caller_sink.h"
#include "api/survey.h"
#include "core/file.h"
#include "cuda/driver.h"
#include "exec/open.h"
#include "sinks/make.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Adds a job at the end of the run, for the sink's feed. */
static int add_second_job(rp_job *parent, const rp_sink *feeder, rp_error *error) {
    rp_job *last = parent;
    while (last->next)
        last = last->next;
    rp_job *job = last->next = calloc(1, sizeof *job);
    if (!job)
        return rp_fail_memory(error);
    job->context = parent->context;
    /* The caller gets nothing of a branch's second job. */
    job->purpose =
        parent->purpose == RP_FOR_CALLER && !feeder->feed->gets_result ? RP_FOR_FILES : parent->purpose;
    job->options = feeder->feed->options;
    job->script = feeder->feed->script;
    job->source = &feeder->feed->source;
    job->parent = parent;
    job->feeder = feeder;
    return RP_OK;
}

static int make_sinks(rp_job *first, rp_error *error) {
    rp_job *with_result = first;
    for (rp_job *job = first; job; job = job->next) {
        job->env = (rp_sink_env){&job->options,
                                 &job->script,
                                 &job->context->log,
                                 &first->mode,
                                 .is_second = job != first,
                                 .has_caller = job->purpose == RP_FOR_CALLER};
        rp_sink_request request = {&job->env, &job->sinks, &job->options, .script = &job->script};
        RP_TRY(rp_make_sinks(&request, error));
        job->result_type = request.result_type;
        job->result_format = request.result_format;
        for (int i = 0; i < job->sinks.count; i++)
            if (job->sinks.all[i]->feed)
                RP_TRY(add_second_job(job, job->sinks.all[i], error));
        if (job->parent == with_result && job->feeder->feed->gets_result)
            with_result = job;
    }
    if (first->purpose == RP_FOR_CALLER)
        return rp_add_caller_sink(first->context, &with_result->sinks, &with_result->env, &first->caller,
                                  error);
    return RP_OK;
}

typedef struct input_scan {
    const rp_job *first;
    int64_t passed_over; /* files and folders taken for the run's own output */
    rp_error first_passed_over;
} input_scan;

static bool is_own_output(void *user, const char *path, bool is_folder) {
    input_scan *scan = user;
    bool owned = false;
    for (const rp_job *job = scan->first; job && !owned; job = job->next)
        owned = rp_sinks_own(&job->sinks, path, is_folder);
    if (owned && !scan->passed_over++)
        rp_error_set(&scan->first_passed_over, "%s", path);
    return owned;
}

static int open_source(rp_job *job, const char *const *inputs, int input_count, rp_error *error) {
    input_scan scan = {.first = job};
    rp_capture_request request = {inputs,        input_count, job->run_options, &job->context->log,
                                  is_own_output, &scan};
    int status = rp_capture_open(&request, &job->source, error);
    if (scan.passed_over && status != RP_OK)
        rp_error_append(error,
                        " (%s lies where the output goes, and an input is never replaced: write elsewhere)",
                        scan.first_passed_over.message);
    else if (scan.passed_over)
        rp_log_write(request.log, RP_NOTE, "%s%s passed over, as this run's own output",
                     scan.first_passed_over.message, scan.passed_over > 1 ? " and the like are" : " is");
    return status;
}

static void introduce_cameras(const rp_capture *source, const rp_log *log) {
    enum { LISTED = 16 };
    if (source->ops->live)
        rp_log_write(log, RP_NOTE, "%d live camera%s", source->camera_count, rp_plural(source->camera_count));
    else if (source->stream)
        rp_log_write(log, RP_NOTE, "%d camera%s, from a pipe", source->camera_count,
                     rp_plural(source->camera_count));
    else
        rp_log_write(log, RP_NOTE, "%d camera%s, %" PRId64 " set%s", source->camera_count,
                     rp_plural(source->camera_count), source->set_count, rp_plural(source->set_count));
    for (int i = 0; i < source->camera_count && i < LISTED; i++) {
        const rp_camera *camera = &source->cameras[i];
        if (camera->layout.width)
            rp_log_write(log, RP_NOTE, "  %s: %s, white %g%s%s", camera->name,
                         rp_layout_describe(&camera->layout).text, camera->layout.white,
                         *camera->origin ? "; " : "", camera->origin);
        else
            rp_log_write(log, RP_NOTE, "  %s: no readable frame", camera->name);
    }
    if (source->camera_count > LISTED)
        rp_log_write(log, RP_NOTE, "  and %d more, up to %s", source->camera_count - LISTED,
                     source->names[source->camera_count - 1]);
}

int rp_job_make(rp_context *context, const rp_options *options, const char *const *inputs, int input_count,
                rp_purpose purpose, rp_job **job, rp_error *error) {
    rp_job *first = *job = calloc(1, sizeof *first);
    if (!first)
        return rp_fail_memory(error);
    context->open_jobs++;
    first->context = context;
    first->purpose = purpose;
    first->run_options = options;
    first->options = *options;
    first->mode.replaces = options->overwrite;
    first->outcome = RP_AGAIN;
    RP_TRY(rp_script_parse(options->pipeline, &first->pipeline, error));
    first->script = *first->pipeline;
    RP_TRY(make_sinks(first, error));
    RP_TRY(open_source(first, inputs, input_count, error));
    introduce_cameras(first->source, &context->log);
    first->guard = (rp_safeguard){first->source, first->pipeline, .options = options};
    return RP_OK;
}

static void choose_gpu(rp_options *options, int local_rank) {
    const rp_driver *driver;
    rp_error unused; /* opening the back end will say it */
    if (local_rank && !options->device_given && options->backend != RP_BACKEND_CPU &&
        rp_driver_load(&driver, &unused) == RP_OK)
        options->device = local_rank % driver->device_count;
}

/* A caller expects its results on the GPU, ranks have one each, and a user's kernel needs one. */
static bool may_spare_gpu(const rp_job *first, const rp_job *job) {
    for (int i = 0; i < first->pipeline->count; i++)
        if (rp_has_shape(first->pipeline->stages[i].stage, RP_SHAPE(USER)))
            return false;
    return first->purpose != RP_FOR_CALLER && !first->member.ranks && !job->options.device_given &&
           rp_lists_sets(job->source);
}

static int open_engine(rp_job *first, rp_job *job, bool keeps_result, rp_error *error) {
    const rp_capture *source = job->source;
    rp_layout *layouts = calloc(source->camera_count, sizeof *layouts);
    if (!layouts)
        return rp_fail_memory(error);
    /* Without stages there may be no pass, and a sink that reads the input needs pixels. */
    bool offers_packets = job->script.count && !(rp_sinks_read(&job->sinks) & RP_READS_INPUT);
    double reading_seconds = 0;
    for (int i = 0; i < source->camera_count; i++) {
        reading_seconds += source->cameras[i].columns ? 0 : source->cameras[i].reading_seconds;
        layouts[i] = source->cameras[i].layout;
        job->input_formats[i] = source->cameras[i].format;
        layouts[i].coding = offers_packets ? source->cameras[i].packet : RP_PIXELS;
    }
    if (job->parent)
        job->options.backend = job->parent->engine.backend->gpu < 0 ? RP_BACKEND_CPU : RP_BACKEND_CUDA;
    /* Its one set would gain little, and its files' bytes would follow the first job's choice of back end. */
    if (job->parent && job->options.codecs == RP_CODECS_AUTO)
        job->options.codecs = RP_CODECS_CPU;
    const rp_range sets = rp_shard_sets(&job->options, source->set_count);
    rp_plan_request request = {
        .pipeline = &job->script,
        .options = &job->options,
        .memory_files = job->context->memory_files,
        .names = source->names,
        .layouts = layouts,
        .camera_count = source->camera_count,
        .origin = job->parent ? job->feeder->feed->origin : 0,
        .result_type = job->result_type,
        .writes_result = job->options.output,
        .result_format = job->result_format,
        .input_formats = job->input_formats,
        .drops_result = !keeps_result && job->purpose != RP_FOR_CALLER,
        .lends_result = keeps_result && job->purpose != RP_FOR_CALLER,
        .is_live = source->ops->live,
        .may_decode = !job->parent && !(rp_sinks_read(&job->sinks) & RP_READS_INPUT),
        .reading_seconds = reading_seconds,
        .set_count = may_spare_gpu(first, job) ? sets.end - sets.first : 0,
        .pool = job->pool,
        .log = &job->context->log,
        .survey = first->source->ops->rewind && !first->source->ops->live ? rp_survey_source : NULL,
        .survey_user = first->source};
    int status = rp_engine_open(&job->engine, &request, keeps_result, error);
    free(layouts);
    return status;
}

static int plan_one(rp_job *first, rp_job *job, rp_error *error) {
    /* A live set's latency ends with its result in host memory, so that is where the images go, unless lists
     * or the caller's own kernels are the point. */
    bool is_timed =
        job->source->ops->live && job->purpose != RP_FOR_CALLER && !rp_script_has_lists(first->pipeline);
    job->pool = job->env.pool = first->pool;
    job->env.source = job->source;
    job->env.engine = &job->engine;
    RP_TRY(open_engine(first, job, is_timed || rp_sinks_read(&job->sinks) & RP_READS_RESULT, error));
    for (int i = 0; i < job->sinks.count; i++) {
        rp_sink *sink = job->sinks.all[i];
        if (sink->ops->open)
            RP_TRY(sink->ops->open(sink, error));
        if (!rp_sinks_append(&first->all_sinks, sink))
            return rp_fail_memory(error);
    }
    return RP_OK;
}

/* Such a stack's frames run through the planes and the times in turn. A user's kernel may well know that. */
static int refuse_mixing_planes(const rp_job *job, rp_error *error) {
    const rp_capture *source = job->source;
    const rp_camera *camera = source->cameras, *end = camera + source->camera_count;
    while (camera < end && !camera->parts.has_planes_and_times)
        camera++;
    for (int i = 0; camera < end && i < job->pipeline->count; i++) {
        const rp_invocation *stage = &job->pipeline->stages[i];
        const char *name = rp_stage_entries[stage->stage].name;
        if (strcmp(name, "kernel") != 0 && rp_stage_history(stage))
            return rp_fail(error, RP_ERROR_INVALID,
                           "%s works over time, and camera %s is a stack of both planes (Z) and times (T), "
                           "which it would mix; save one plane or one time as a stack of its own",
                           name, camera->name);
    }
    return RP_OK;
}

int rp_job_plan(rp_job *job, rp_error *error) {
    RP_TRY(refuse_mixing_planes(job, error));
    choose_gpu(&job->options, job->member.local_rank);
    RP_TRY(rp_pool_open((int)job->options.threads, &job->pool, error));
    for (rp_job *each = job; each; each = job->purpose == RP_FOR_FEED ? NULL : each->next)
        RP_TRY(plan_one(job, each, error));
    return RP_OK;
}

int rp_job_start(rp_job *job, rp_error *error) {
    for (int i = 0; i < job->all_sinks.count; i++) {
        rp_sink *sink = job->all_sinks.all[i];
        if (sink->ops->start)
            RP_TRY(sink->ops->start(sink, &job->all_sinks, error));
    }
    for (rp_job *second = job->next; second && second->engine.plan; second = second->next)
        RP_TRY(rp_ring_open(second->source, &second->engine, &second->sinks, &second->ring, error));
    /* Last, as it starts live cameras. */
    return rp_ring_open(job->source, &job->engine, &job->sinks, &job->ring, error);
}

void rp_job_begin(rp_job *job) {
    if (!job->checkpoint || job->checkpoint->has_begun)
        return;
    rp_error error;
    int status = rp_checkpoint_begin(job->checkpoint, &error);
    if (status != RP_OK) {
        rp_ring_fail(job->ring, status, &error);
    } else if (job->mode.tidies) {
        rp_sinks_tidy(&job->all_sinks);
        if (job->report)
            rp_remove_fragments(job->report);
    }
}

/* Later jobs go first, as a job's source belongs to an earlier one's sink. */
static void close_second_jobs(rp_job *job) {
    if (!job)
        return;
    close_second_jobs(job->next);
    rp_ring_close(job->ring);
    rp_sinks_close(&job->sinks);
    rp_engine_close(&job->engine);
    free(job);
}

void rp_job_close(rp_job *job) {
    if (!job)
        return;
    rp_caller_sink_shut(job->caller);
    rp_ring_close(job->ring);
    /* A run that is closed while it runs leaves no state that nobody asked for. */
    rp_checkpoint *checkpoint = job->checkpoint;
    if (checkpoint && checkpoint->has_begun && !checkpoint->request.is_needed && job->outcome == RP_AGAIN)
        rp_checkpoint_discard(checkpoint);
    rp_checkpoint_close(checkpoint);
    rp_team_close(job->team);
    rp_warm_up_close(job->schedule.warm_up);
    close_second_jobs(job->next);
    rp_sinks_close(&job->sinks);
    rp_engine_close(&job->engine);
    rp_pool_close(job->pool);
    rp_capture_close(job->source);
    free(job->all_sinks.all);
    free(job->report);
    rp_safeguard_close(&job->guard);
    rp_script_free(job->pipeline);
    job->context->open_jobs--;
    rp_context_deliver(job->context, RP_OK);
    free(job);
}
