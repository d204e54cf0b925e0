#include "exec/open.h"

#include "core/system.h"
#include "cpu/backend.h"
#include "cuda/backend.h"
#include "exec/dry_run.h"
#include "plan/planner.h"
#include "plan/white.h"

int rp_open_backend(const rp_options *options, rp_pool *pool, const rp_log *log, rp_backend **backend,
                    rp_error *error) {
    if (options->backend != RP_BACKEND_CPU) {
        int status = rp_cuda_open((int)options->device, log, backend, error);
        if (status != RP_ERROR_DEVICE)
            return status;
        if (options->backend == RP_BACKEND_CUDA) {
            rp_error_prepend(error, "--backend cuda has no GPU to use: ");
            rp_error_append(error, "; --backend cpu gives the same samples");
            return status;
        }
        rp_log_write(log, RP_NOTE, "using the CPU, as there is no GPU to use: %s", error->message);
    }
    return rp_cpu_open(pool, backend, error);
}

static int open_own_backend(void *user, rp_error *error) {
    rp_engine *engine = user;
    const rp_plan_request *request = &engine->request;
    return rp_open_backend(request->options, request->pool, request->log, &engine->backend, error);
}

static void warn_of_dark_pictures(const rp_plan_request *request) {
    rp_sample_range survey = {.enough_share = 0.25f};
    request->survey(request->survey_user, &survey);
    if (survey.greatest_share > 0 && survey.greatest_share < survey.enough_share)
        rp_log_write(request->log, RP_WARNING,
                     "nobody stated white, and the first frames reach only %.2g %% of their container, so "
                     "the pictures will be dark; give --bits, as in --bits 12",
                     100 * survey.greatest_share);
}

/* Frames are surveyed only for a plan that depends on a white which nobody stated. */
static int plan_with_survey(rp_engine *engine, rp_plan_request *request, rp_error *error) {
    bool lacks_white = false;
    request->lacks_white = &lacks_white;
    int status = rp_plan_make(request, &engine->plan, error);
    request->lacks_white = NULL;
    if (lacks_white && request->survey) {
        rp_sample_range survey = {.enough_share = RP_TOP_QUARTER};
        request->survey(request->survey_user, &survey);
        engine->request.shown_whites = request->shown_whites = rp_shown_whites(&survey);
        engine->request.shown_share = request->shown_share = rp_shown_share(&survey);
        status = rp_plan_make(request, &engine->plan, error);
    }
    if (status == RP_OK && engine->plan->trusts_container && request->survey &&
        (request->writes_result || rp_plan_batch(engine->plan)))
        warn_of_dark_pictures(request);
    return status;
}

static bool depends_on_backend(const rp_script *script) {
    for (int i = 0; i < script->count; i++)
        if (rp_stage_of(&script->stages[i])->depends_on_backend)
            return true;
    return false;
}

/* Beside packets, the other cameras' pixels cost a pass that copies them. */
static bool are_mostly_packets(const rp_plan_request *request) {
    double lead = 0;
    for (const rp_layout *layout = request->layouts; layout < request->layouts + request->camera_count;
         layout++)
        lead += layout->coding ? rp_layout_samples(layout) : -rp_layout_samples(layout);
    return lead >= 0 && rp_has_packets(request);
}

/* The CPU decodes faster as it reads, so there the source's offer of packets is declined. */
static int make_plan(void *user, rp_error *error) {
    rp_engine *engine = user;
    if (depends_on_backend(engine->request.pipeline))
        engine->request.is_for_gpu = engine->backend->gpu >= 0;
    rp_plan_request request = engine->request;
    engine->takes_packets = are_mostly_packets(&request) && engine->backend->gpu >= 0;
    rp_layout *layouts = calloc((unsigned)request.camera_count, sizeof *layouts);
    for (int camera = 0; layouts && camera < request.camera_count; camera++) {
        layouts[camera] = request.layouts[camera];
        layouts[camera].coding = engine->takes_packets ? layouts[camera].coding : RP_PIXELS;
    }
    request.layouts = layouts;
    int status = layouts ? plan_with_survey(engine, &request, error) : rp_fail_memory(error);
    free(layouts);
    return status;
}

static bool reads_samples_often(const rp_chain *chain) {
    for (const rp_step *step = chain->steps; step < chain->steps + rp_count_warps(chain); step++)
        if (!step->is_exact)
            return true;
    return rp_find_step(chain, RP_WINDOWED | RP_SHAPE(GATHER) | RP_SHAPE(USER)) >= 0;
}

static bool rereads_a_port(const rp_plan *plan) {
    for (const rp_pass *pass = plan->passes; pass < plan->passes + plan->pass_count; pass++) {
        if (pass->input >= plan->port_count)
            continue;
        for (const rp_pass *earlier = plan->passes; earlier < pass; earlier++)
            if (earlier->input == pass->input)
                return true;
        for (int i = 0; i < pass->chain_count; i++)
            if (reads_samples_often(&pass->chains[i]))
                return true;
    }
    return false;
}

rp_residence rp_choose_transfer(rp_transfer choice, const rp_backend *backend, const rp_plan *plan) {
    if (choice != RP_TRANSFER_AUTO)
        return choice == RP_TRANSFER_MAPPED ? RP_MAPPED : RP_COPIED;
    /* A Jetson's GPU does not cache pinned memory, so there every read of it goes to DRAM. */
    return backend->integrated && (backend->gpu < 0 || !rereads_a_port(plan)) ? RP_MAPPED : RP_COPIED;
}

static bool plan_depends_on_backend(const rp_plan_request *request) {
    return are_mostly_packets(request) || depends_on_backend(request->pipeline);
}

/* The first plan has given the warnings. */
static int plan_again_silently(rp_engine *engine, rp_error *error) {
    const rp_log *log = engine->request.log;
    rp_plan_free(engine->plan);
    engine->plan = NULL;
    engine->request.log = NULL;
    int status = make_plan(engine, error);
    engine->request.log = log;
    return status;
}

/* Then only the codecs could use a GPU. */
static bool only_converts(const rp_plan_request *request) {
    return request->options->backend == RP_BACKEND_AUTO && request->options->codecs != RP_CODECS_GPU &&
           !request->pipeline->count && (request->lends_result || request->drops_result);
}

static int use_cpu(rp_engine *engine, rp_error *error) {
    rp_backend_close(engine->backend);
    engine->backend = NULL;
    return rp_cpu_open(engine->request.pool, &engine->backend, error);
}

/* Only the plan tells how much work a job is, so the driver is not touched until there is one. */
static int open_by_effort(rp_engine *engine, rp_error *error) {
    rp_plan_request *request = &engine->request;
    const char *reason =
        only_converts(request) ? "there are no stages for a GPU to run" : "this job is too small for a GPU";
    RP_TRY(use_cpu(engine, error));
    RP_TRY(make_plan(engine, error));
    if (!rp_is_small_job(request, engine->plan) &&
        (request->set_count || rp_may_compress_recording(request))) {
        rp_backend_close(engine->backend);
        engine->backend = NULL;
        RP_TRY(open_own_backend(engine, error));
        if (engine->backend->gpu < 0)
            return RP_OK;
        const rp_codec_choice choice = rp_choose_codecs(request, engine->plan, engine->backend);
        if (!only_converts(request) || choice.decodes || choice.encodes || choice.records)
            return plan_depends_on_backend(request) ? plan_again_silently(engine, error) : RP_OK;
        RP_TRY(use_cpu(engine, error));
    }
    rp_log_write(request->log, RP_NOTE, "using the CPU, as %s", reason);
    return RP_OK;
}

static int choose_codecs(rp_engine *engine, rp_error *error) {
    const rp_codec_choice choice = engine->codecs.choice =
        rp_choose_codecs(&engine->request, engine->plan, engine->backend);
    if (!choice.decodes && !choice.encodes)
        return RP_OK;
    /* A result cannot be the input's host memory if either is only on the device. */
    engine->request.lends_result = false;
    return rp_plan_result(engine->plan)->is_input ? plan_again_silently(engine, error) : RP_OK;
}

int rp_engine_open(rp_engine *engine, const rp_plan_request *request, bool keeps_result, rp_error *error) {
    *engine = (rp_engine){.request = *request, .text = request->pipeline->text, .keeps_result = keeps_result};
    engine->request.maps = &engine->maps;
    engine->request.dry_run = rp_dry_run;
    /* The maps are read while the GPU starts. */
    bool at_once = request->options->backend != RP_BACKEND_CPU && !plan_depends_on_backend(request);
    RP_TRY(only_converts(request) || rp_may_be_small_job(request)
               ? open_by_effort(engine, error)
               : rp_do_both(open_own_backend, make_plan, engine, at_once, error));
    RP_TRY(choose_codecs(engine, error));
    engine->transfer = rp_choose_transfer(request->options->transfer, engine->backend, engine->plan);
    return RP_OK;
}
