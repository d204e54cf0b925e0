#include "api/job_open.h"

#include "api/report.h"
#include "capture/files/replay.h"
#include "checkpoint/resume.h"
#include "sinks/sinks.h"

#include <inttypes.h>
#include <stdlib.h>

/* What divides the run among processes; NULL if nothing does. */
static const char *divider(const rp_job *job) {
    if (job->member.ranks)
        return "rigpipe-mpi";
    return job->options.shard.count && job->purpose != RP_FOR_FEED ? "--shard" : NULL;
}

static int refuse_conflicts(const rp_job *job, rp_error *error) {
    bool resumes = rp_job_resumes(job);
    if (job->source->ops->live && (resumes || divider(job)))
        return rp_fail(error, RP_ERROR_INVALID,
                       "%s needs files, and live cameras' frames come only once; keep them with `rigpipe run "
                       "--record DIR`, and run on that",
                       resumes ? "--resume" : divider(job));
    if (job->source->stream && (resumes || divider(job)))
        return rp_fail(
            error, RP_ERROR_INVALID,
            "%s needs files, and a pipe's frames come only once; save them to a file, and run on that",
            resumes ? "--resume" : divider(job));
    const rp_sink *undivided = rp_sink_needing_every_set(&job->sinks);
    if (divider(job) && undivided)
        return rp_fail(error, RP_ERROR_INVALID,
                       "%s needs all sets in one process, and %s divides them; use plain `rigpipe run`",
                       undivided->ops->name, divider(job));
    if (job->member.ranks && job->options.preview)
        return rp_fail(error, RP_ERROR_INVALID,
                       "--preview shows one process's sets; use plain `rigpipe run`");
    if (resumes && job->purpose == RP_FOR_CALLER)
        return rp_fail(error, RP_ERROR_INVALID,
                       "resume cannot know which sets a caller has seen; leave it out, or run a job");
    return RP_OK;
}

static int choose_sets(rp_job *job, rp_error *error) {
    const rp_options *options = job->run_options;
    if (rp_job_resumes(job) || divider(job))
        rp_find_history(job->pipeline, &job->history);
    rp_range all = {0, rp_lists_sets(job->source) ? job->source->set_count : RP_ENDLESS};
    rp_range own = divider(job) ? rp_shard_sets(options, all.end) : all;
    job->scope = (rp_scope){own, .allows_existing = rp_job_resumes(job)};
    if (options->report && !(job->report = rp_shard_path(options, options->report, false)))
        return rp_fail_memory(error);
    if (divider(job) && options->shard.count)
        rp_log_write(&job->context->log, RP_NOTE,
                     "shard %" PRId64 "/%" PRId64 ": %" PRId64 " set%s, after the first %" PRId64,
                     options->shard.index, options->shard.count, own.end - own.first,
                     rp_plural(own.end - own.first), own.first);
    return RP_OK;
}

static int open_warm_up(rp_job *job, rp_error *error) {
    return rp_warm_up_open(&job->history, job->engine.plan, job->source, job->pool, &job->schedule.warm_up,
                           error);
}

static int take_listed_set(void *sets, rp_range *range) {
    if (!((rp_bytes *)sets)->size)
        return RP_END;
    range->first = rp_unpack_number(sets);
    range->end = range->first + 1;
    return RP_OK;
}

static int run_trial(rp_job *trial, rp_bytes *sets, const rp_hashes *paths, rp_error *error) {
    trial->mode = (rp_write_mode){.is_trial = true, .on_trial = paths};
    trial->schedule = (rp_schedule){take_listed_set, .user = sets, .defers = true};
    rp_find_history(trial->pipeline, &trial->history);
    RP_TRY(rp_job_plan(trial, error));
    RP_TRY(rp_job_start(trial, error));
    RP_TRY(open_warm_up(trial, error));
    RP_TRY(rp_ring_set_schedule(trial->ring, &trial->schedule, 1, error));
    int status;
    while ((status = rp_ring_wait(trial->ring, 1, error)) == RP_AGAIN)
        continue;
    return status == RP_END ? RP_OK : status;
}

/* Computes the packed sets in a job of its own, and only compares their files with those that are there. So
 * what may be someone else's is refused before any output. `paths` is as in rp_write_mode. */
static int try_existing_outputs(const rp_job *job, const char *const *inputs, int input_count, rp_bytes sets,
                                const rp_hashes *paths, rp_error *error) {
    rp_options options = *job->run_options;
    options.preview = NULL;
    rp_context *silent = sets.failed ? NULL : rp_context_new();
    if (!silent)
        return rp_fail_memory(error);
    rp_job *trial;
    int status = rp_job_make(silent, &options, inputs, input_count, RP_FOR_FILES, &trial, error);
    if (status == RP_OK)
        status = run_trial(trial, &sets, paths, error);
    if (status != RP_OK)
        rp_error_prepend(error, "cannot resume, as %s: ",
                         paths ? "something else has written to the outputs since"
                               : "the outputs have no state and these settings do not give them");
    rp_job_close(trial);
    rp_context_free(silent);
    return status;
}

static int take_up_earlier_work(rp_job *job, const char *const *inputs, int input_count, rp_error *error) {
    rp_checkpoint *checkpoint = job->checkpoint;
    if (!checkpoint->keeps_state)
        return rp_fail(error, RP_ERROR_INVALID, "--resume has no output to go on with; add -o");
    RP_TRY(rp_resume(checkpoint, job->history.total, job->history.needs_first, job->engine.plan->needed,
                     rp_ring_statistics(job->ring), error));
    if (!checkpoint->has_past)
        checkpoint->may_replace = !job->scope.has_existing;
    checkpoint->may_replace |= job->options.overwrite;
    job->mode.replaces = checkpoint->may_replace;
    if (checkpoint->may_replace && !job->options.overwrite && checkpoint->doubted_sets.length) {
        rp_log_write(&job->context->log, RP_NOTE, "some outputs have changed since, and are compared first");
        return try_existing_outputs(job, inputs, input_count, rp_bytes_of(&checkpoint->doubted_sets),
                                    &checkpoint->findings.doubted, error);
    }
    if (checkpoint->may_replace || checkpoint->has_past)
        return RP_OK;
    rp_log_write(&job->context->log, RP_NOTE,
                 "there are outputs but no state, so all sets are computed, and compared with what is there");
    if (job->scope.first_taken < 0)
        return RP_OK;
    rp_text first = {0};
    rp_pack_number(&first, job->scope.first_taken);
    int status = try_existing_outputs(job, inputs, input_count, rp_bytes_of(&first), NULL, error);
    free(first.data);
    return status;
}

static rp_settings settings_of(const rp_job *job) {
    return (rp_settings){job->run_options, job->pipeline, job->source, job->engine.plan->leaves_input_depth};
}

static int open_checkpoint(rp_job *job, const char *const *inputs, int input_count, rp_error *error) {
    rp_checkpoint_request request = {.settings = settings_of(job),
                                     .sets = job->scope.sets,
                                     .sinks = &job->sinks,
                                     .all_sinks = &job->all_sinks,
                                     .is_needed = rp_job_resumes(job) || job->member.ranks,
                                     .has_caller = job->caller,
                                     .log = &job->context->log};
    RP_TRY(rp_checkpoint_open(&request, &job->checkpoint, error));
    job->mode.tidies = rp_job_resumes(job) || job->checkpoint->journal.size;
    return rp_job_resumes(job) ? take_up_earlier_work(job, inputs, input_count, error) : RP_OK;
}

static int open_team(rp_job *job, rp_error *error) {
    rp_team_request request = {.member = job->member,
                               .version = rp_version(),
                               .settings = settings_of(job),
                               .sets = job->scope.sets.end - job->scope.sets.first,
                               .history = job->history.total,
                               .ring = job->ring,
                               .engine = &job->engine,
                               .sinks = &job->all_sinks,
                               .mode = &job->mode,
                               .checkpoint = job->checkpoint};
    return rp_team_open(&request, &job->team, error);
}

static int set_schedule(rp_job *job, const char *const *inputs, int input_count, rp_error *error) {
    if (!job->member.rank)
        RP_TRY(open_checkpoint(job, inputs, input_count, error));
    if (job->member.ranks)
        RP_TRY(open_team(job, error));
    if (!divider(job) && !job->checkpoint->keeps_state)
        return RP_OK;
    job->schedule = job->team ? rp_team_schedule(job->team) : rp_checkpoint_schedule(job->checkpoint);
    bool jumps = job->member.ranks > 1 || job->scope.sets.first || job->checkpoint->has_past;
    if (jumps && job->history.endless_stage)
        rp_log_write(&job->context->log, RP_NOTE,
                     "%s depends on all earlier sets, so %s reads and computes those too",
                     job->history.endless_stage, job->team ? "each rank" : "this run");
    if (jumps)
        RP_TRY(open_warm_up(job, error));
    return rp_ring_set_schedule(job->ring, &job->schedule, job->scope.sets.end - job->scope.sets.first,
                                error);
}

static int prepare(rp_job *job, const char *const *inputs, int input_count, rp_error *error) {
    RP_TRY(refuse_conflicts(job, error));
    RP_TRY(choose_sets(job, error));
    rp_context_deliver(job->context, RP_OK);
    RP_TRY(rp_job_plan(job, error));
    if ((rp_job_resumes(job) || job->member.ranks) && rp_sinks_stream(&job->all_sinks))
        return rp_fail(error, RP_ERROR_INVALID, "%s cannot write to standard output (-); give files",
                       rp_job_resumes(job) ? "--resume" : "rigpipe-mpi");
    const char *input = input_count ? inputs[0] : job->run_options->inputs.items[0];
    job->guard.recording = rp_is_recording(input) ? input : NULL;
    if (!job->member.rank) /* the leader checks for all */
        RP_TRY(rp_preflight(&job->all_sinks, job->report, &job->guard, &job->scope, error));
    if (!job->member.rank && job->report)
        RP_TRY(rp_check_earlier_report(job->report, error));
    RP_TRY(rp_job_start(job, error));
    if (rp_lists_sets(job->source) && job->purpose != RP_FOR_FEED)
        RP_TRY(set_schedule(job, inputs, input_count, error));

    const rp_engine *engine = &job->engine;
    job->early_allocations = engine->backend->allocations;
    rp_log_write(&job->context->log, RP_NOTE, "back end %s (%s), %d pass%s a set", engine->backend->name,
                 engine->backend->device, engine->plan->pass_count,
                 engine->plan->pass_count == 1 ? "" : "es");
    if (!job->run_options->output && !job->caller)
        rp_log_write(&job->context->log, RP_NOTE, "without -o the images are not written");
    return RP_OK;
}

static int open_job(rp_context *context, const rp_options *options, const char *const *inputs,
                    int input_count, rp_purpose purpose, rp_member member, rp_job **job) {
    rp_error *error = &context->error;
    *job = NULL;
    if (options->report)
        RP_TRY(rp_need_json("--report", error));
    int status = rp_job_make(context, options, inputs, input_count, purpose, job, error);
    if (status == RP_OK) {
        (*job)->member = member;
        status = prepare(*job, inputs, input_count, error);
    }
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

int rp_job_open(rp_context *context, const char *const *inputs, int input_count, rp_job **job) {
    return rp_job_open_with(context, &context->options, inputs, input_count, RP_FOR_FILES, job);
}

int rp_team_join(rp_context *context, const char *const *inputs, int input_count, const rp_member *member,
                 rp_job **job) {
    *job = NULL;
    RP_TRY(RP_CHECK_STRUCT(rp_member, member, &context->error));
    if (member->rank < 0 || member->rank >= member->ranks || member->local_rank < 0)
        return rp_fail(&context->error, RP_ERROR_INVALID,
                       "a member needs a rank from 0 to ranks - 1, and a local_rank from 0");
    return open_job(context, &context->options, inputs, input_count, RP_FOR_FILES, *member, job);
}
