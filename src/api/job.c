/* Opens and closes a job: wires source, engine, sinks and ring together, and checks all that can be checked.
 */
#include "api/job.h"

#include "api/report.h"
#include "api/sized.h"
#include "cuda/driver.h"
#include "plan/lists.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool owns(const rp_sinks *sinks, const char *path, bool is_folder) {
    for (int i = 0; i < sinks->destination_count; i++)
        if (rp_destination_owns(&sinks->destinations[i], path, is_folder))
            return true;
    return false;
}

static bool is_own_output(void *user, const char *path, bool is_folder) {
    rp_job *job = user;
    bool owned = owns(&job->main.sinks, path, is_folder) || owns(&job->sequel.sinks, path, is_folder);
    if (owned && !job->passed_over++)
        rp_error_set(&job->first_passed_over, "%s", path);
    return owned;
}

static int open_source(rp_job *job, const char *const *inputs, int input_count, rp_error *error) {
    rp_capture_request request = {inputs, input_count, job->options, &job->context->log, is_own_output, job};
    int status = rp_capture_open(&request, &job->source, error);
    if (job->passed_over && status != RP_OK)
        rp_error_append(error,
                        " (%s lies where the output goes, and an input is never replaced: write elsewhere)",
                        job->first_passed_over.message);
    else if (job->passed_over)
        rp_log_write(request.log, RP_NOTE, "%s%s passed over, as this run's own output",
                     job->first_passed_over.message, job->passed_over > 1 ? " and the like are" : " is");
    return status;
}

static void introduce_cameras(const rp_capture *source, const rp_log *log) {
    enum { LISTED = 16 };
    if (source->ops->live)
        rp_log_write(log, RP_NOTE, "%d live camera%s", source->camera_count, rp_plural(source->camera_count));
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

/* The stage at which the main leg ends, or NULL. */
static const rp_invocation *cut(const rp_job *job) {
    return job->main.stages.count < job->pipeline->count ? &job->pipeline->stages[job->main.stages.count]
                                                         : NULL;
}

static int divide_pipeline(rp_job *job, rp_error *error) {
    const rp_script *whole = job->pipeline;
    rp_leg *main = &job->main, *sequel = &job->sequel;
    main->options = sequel->options = *job->options;
    main->stages = sequel->stages = *whole;
    main->stages.count = 0;
    while (cut(job) && !rp_has_shape(cut(job)->stage, RP_SHAPE(END)))
        main->stages.count++;
    if (!cut(job))
        return rp_sinks_parse(&main->sinks, job->options, &main->stages, error);

    sequel->stages.count = whole->count - main->stages.count - 1;
    memcpy(sequel->stages.stages, cut(job) + 1, sequel->stages.count * sizeof(rp_invocation));
    main->options.output = main->options.format = NULL;
    main->options.depth = "f32";
    RP_TRY(rp_sinks_parse(&main->sinks, &main->options, &main->stages, error));
    return rp_sinks_parse(&sequel->sinks, job->options, &sequel->stages, error);
}

/* `origin` is as in rp_plan_request. */
static int plan_leg(rp_job *job, rp_leg *leg, rp_capture *source, rp_type origin, bool keeps_result,
                    rp_error *error) {
    rp_layout *layouts = calloc(source->camera_count, sizeof *layouts);
    if (!layouts)
        return rp_fail_memory(error);
    for (int i = 0; i < source->camera_count; i++)
        layouts[i] = source->cameras[i].layout;
    keeps_result |= leg->sinks.has_output;
    rp_plan_request request = {.pipeline = &leg->stages,
                               .options = &leg->options,
                               .names = source->names,
                               .layouts = layouts,
                               .camera_count = source->camera_count,
                               .origin = origin,
                               .result_type = leg->sinks.result_type,
                               .drops_result = !keeps_result && job->purpose != RP_FOR_CALLER,
                               .lends_result = keeps_result && job->purpose != RP_FOR_CALLER,
                               .is_live = source->ops->live,
                               .pool = job->pool,
                               .log = &job->context->log};
    int status = rp_engine_open(&leg->engine, &request, keeps_result, error);
    free(layouts);
    RP_TRY(status);
    RP_TRY(rp_listings_connect(&leg->listings, &request, leg->engine.plan, job->purpose != RP_FOR_CALLER,
                               error));
    leg->sinks.write_options.pool = job->pool;
    return rp_sinks_connect(&leg->sinks, leg->engine.plan, source, error);
}

static int plan_sequel(rp_job *job, rp_error *error) {
    const rp_plan *plan = job->main.engine.plan;
    int status = rp_stacking_open(cut(job), &job->main.engine, job->source, &job->stacking, error);
    if (status != RP_OK)
        rp_error_prepend(error, "integrate: ");
    if (status != RP_OK || job->purpose == RP_FOR_STACKS)
        return status;
    rp_capture *stacks = rp_stacking_source(job->stacking);
    job->sequel.options.backend =
        strcmp(job->main.engine.backend->name, "cpu") == 0 ? RP_BACKEND_CPU : RP_BACKEND_CUDA;
    return plan_leg(job, &job->sequel, stacks, plan->origin, false, error);
}

static int open_ring(rp_leg *leg, rp_capture *source, rp_error *error) {
    return rp_ring_open(source, &leg->engine, &leg->sinks, &leg->listings, &leg->ring, error);
}

static void choose_gpu(rp_options *options, int local_rank) {
    const rp_driver *driver;
    rp_error unused; /* opening the back end will say it */
    if (local_rank && !options->device_given && options->backend != RP_BACKEND_CPU &&
        rp_driver_load(&driver, &unused) == RP_OK)
        options->device = local_rank % driver->device_count;
}

static int prepare(rp_job *job, const char *const *inputs, int input_count, rp_error *error) {
    const rp_options *options = job->options;
    const rp_log *log = &job->context->log;
    rp_leg *main = &job->main;
    rp_engine *engine = &main->engine;
    if (options->report)
        RP_TRY(rp_need_json("--report", error));
    if (options->output && strcmp(options->output, "-") == 0)
        RP_TRY(rp_job_allow_streaming(job, error));
    RP_TRY(rp_script_parse(options->pipeline, &job->pipeline, error));
    RP_TRY(divide_pipeline(job, error));
    RP_TRY(open_source(job, inputs, input_count, error));
    introduce_cameras(job->source, log);
    RP_TRY(rp_job_choose_sets(job, error));
    choose_gpu(&main->options, job->member.local_rank);
    rp_context_deliver(job->context, RP_OK);

    RP_TRY(rp_pool_open((int)options->threads, &job->pool, error));
    /* A live set's latency ends with its result in host memory, so that is where the images go, unless lists
     * or the caller's own kernels are the point. */
    bool is_timed =
        job->source->ops->live && job->purpose != RP_FOR_CALLER && !rp_script_has_lists(job->pipeline);
    RP_TRY(plan_leg(job, main, job->source, 0, cut(job) || options->preview || is_timed, error));
    if (cut(job))
        RP_TRY(plan_sequel(job, error));
    job->guard = (rp_safeguard){job->source, job->pipeline, .options = options};
    bool is_checked = job->member.rank || job->purpose == RP_FOR_TRIAL; /* by the job that it serves */
    if (!is_checked)
        RP_TRY(rp_job_check_outputs(job, error));
    if (job->sequel.engine.plan)
        RP_TRY(open_ring(&job->sequel, rp_stacking_source(job->stacking), error));
    if (job->purpose == RP_FOR_CALLER)
        RP_TRY(rp_outlet_open(job->context, cut(job) ? &job->sequel.engine : engine, &job->outlet, error));
    if (job->sequel.ring)
        rp_ring_attach(job->sequel.ring, NULL, NULL, NULL, job->outlet);
    if (options->record)
        RP_TRY(rp_recorder_open(options, job->source, &job->recorder, error));
    if (options->preview)
        RP_TRY(rp_viewer_open(options->preview, job->source, engine->plan, log, &job->viewer, error));
    RP_TRY(open_ring(main, job->source, error));
    rp_ring_attach(main->ring, job->recorder, job->viewer, job->stacking, cut(job) ? NULL : job->outlet);
    RP_TRY(rp_job_set_course(job, inputs, input_count, error));
    job->early_allocations = engine->backend->allocations;
    rp_log_write(log, RP_NOTE, "back end %s (%s), %d pass%s a set", engine->backend->name,
                 engine->backend->device, engine->plan->pass_count,
                 engine->plan->pass_count == 1 ? "" : "es");
    if (!options->output && job->purpose != RP_FOR_CALLER)
        rp_log_write(log, RP_NOTE, "without -o the images are not written");
    return RP_OK;
}

static int open_job(rp_context *context, const rp_options *options, const char *const *inputs,
                    int input_count, rp_purpose purpose, rp_member member, rp_job **job) {
    *job = calloc(1, sizeof **job);
    if (!*job)
        return rp_fail_memory(&context->error);
    (*job)->context = context;
    (*job)->options = options;
    (*job)->purpose = purpose;
    (*job)->member = member;
    (*job)->outcome = RP_AGAIN;
    context->open_jobs++;
    int status = prepare(*job, inputs, input_count, &context->error);
    if (status != RP_OK) {
        rp_job_close(*job);
        *job = NULL;
    }
    return rp_context_deliver(context, status);
}

int rp_job_open_with(rp_context *context, const rp_options *options, const char *const *inputs,
                     int input_count, rp_purpose purpose, rp_job **job) {
    return open_job(context, options, inputs, input_count, purpose, (rp_member){0}, job);
}

int rp_team_join(rp_context *context, const char *const *inputs, int input_count, const rp_member *member,
                 rp_job **job) {
    *job = NULL;
    rp_member ours;
    RP_TRY(rp_sized_take(&ours, sizeof ours, member, offsetof(rp_member, local_rank), &context->error));
    if (ours.rank < 0 || ours.rank >= ours.ranks || ours.local_rank < 0)
        return rp_fail(&context->error, RP_ERROR_INVALID,
                       "a member needs a rank from 0 to ranks - 1, and a local_rank from 0");
    return open_job(context, &context->options, inputs, input_count, RP_FOR_FILES, ours, job);
}

int rp_job_open(rp_context *context, const char *const *inputs, int input_count, rp_job **job) {
    return rp_job_open_with(context, &context->options, inputs, input_count, RP_FOR_FILES, job);
}

static void close_leg(rp_leg *leg) {
    rp_listings_free(&leg->listings);
    rp_engine_close(&leg->engine);
    rp_sinks_free(&leg->sinks);
}

void rp_job_close(rp_job *job) {
    if (!job)
        return;
    rp_outlet_shut(job->outlet);
    rp_ring_close(job->main.ring);
    rp_ring_close(job->sequel.ring);
    rp_job_close_course(job);
    rp_outlet_close(job->outlet);
    rp_viewer_close(job->viewer);
    rp_recorder_close(job->recorder);
    close_leg(&job->main);
    close_leg(&job->sequel);
    rp_stacking_close(job->stacking);
    rp_pool_close(job->pool);
    rp_capture_close(job->source);
    free(job->guard.inputs.data);
    rp_script_free(job->revised);
    rp_script_free(job->pipeline);
    job->context->open_jobs--;
    rp_context_deliver(job->context, RP_OK);
    free(job);
}
