/* Which sets a job takes, and what it keeps of them: --resume, --shard and teams, wired to the ring. */
#include "checkpoint/resume.h"
#include "checkpoint/shard.h"
#include "checkpoint/team.h"

#include <inttypes.h>
#include <stdlib.h>

/* A run that stops sooner is cheap to check by computing it again, so it leaves no state behind. */
enum { BRIEF_SECONDS = 10 };

bool rp_job_streams(const rp_job *job) {
    const rp_leg *legs[] = {&job->main, &job->sequel};
    bool streams = false;
    for (int i = 0; i < RP_COUNT(legs); i++) {
        streams |= legs[i]->sinks.has_output && legs[i]->sinks.destinations->kind == RP_TO_STREAM;
        for (int file = 0; file < legs[i]->listings.file_count; file++)
            streams |= !legs[i]->listings.files[file].resolved;
    }
    return streams;
}

static bool resumes(const rp_job *job) {
    return job->options->resume && job->purpose != RP_FOR_STACKS;
}

/* What divides the job among processes; NULL if nothing does. */
static const char *divider(const rp_job *job) {
    if (job->member.ranks)
        return "rigpipe-mpi";
    return job->options->shard.count && job->purpose != RP_FOR_STACKS ? "--shard" : NULL;
}

int rp_job_allow_streaming(const rp_job *job, rp_error *error) {
    if (resumes(job) || job->member.ranks)
        return rp_fail(error, RP_ERROR_INVALID, "%s cannot write to standard output (-); give files",
                       resumes(job) ? "--resume" : "rigpipe-mpi");
    return RP_OK;
}

int rp_job_choose_sets(rp_job *job, rp_error *error) {
    const rp_options *options = job->options;
    if (job->source->ops->live && (resumes(job) || divider(job)))
        return rp_fail(error, RP_ERROR_INVALID,
                       "%s needs files, and live cameras' frames come only once; keep them with `rigpipe run "
                       "--record DIR`, and run on that",
                       resumes(job) ? "--resume" : divider(job));
    if (divider(job) && job->main.stages.count < job->pipeline->count)
        return rp_fail(
            error, RP_ERROR_INVALID,
            "integrate needs all sets in one process, and %s divides them; use plain `rigpipe run`",
            divider(job));
    if (job->member.ranks && options->preview)
        return rp_fail(error, RP_ERROR_INVALID,
                       "--preview shows one process's sets; use plain `rigpipe run`");
    if (resumes(job) && job->purpose == RP_FOR_CALLER)
        return rp_fail(error, RP_ERROR_INVALID,
                       "resume cannot know which sets a caller has seen; leave it out, or run a job");
    if (resumes(job) || divider(job))
        rp_find_reach(job->pipeline, &job->reach);
    rp_run all = {0, job->source->ops->live ? RP_ENDLESS : job->source->set_count};
    job->scope = (rp_scope){.sets = divider(job) ? rp_shard_sets(options, all.end) : all,
                            .allows_existing = resumes(job)};
    if (options->report && !(job->report = rp_shard_path(options, options->report, false)))
        return rp_fail_memory(error);
    if (divider(job) && options->shard.count)
        rp_log_write(&job->context->log, RP_NOTE,
                     "shard %" PRId64 "/%" PRId64 ": %" PRId64 " set%s, after the first %" PRId64,
                     options->shard.index, options->shard.count, job->scope.sets.end - job->scope.sets.first,
                     rp_plural(job->scope.sets.end - job->scope.sets.first), job->scope.sets.first);
    return RP_OK;
}

static int take_own_run(void *user, rp_run *run) {
    rp_job *job = user;
    return job->team ? rp_team_deal(job->team, run) : rp_ledger_deal(job->ledger, 1, 1, run);
}

static int hand_in_own(void *user, const rp_receipt *receipt, rp_error *error) {
    return rp_ledger_enter(((rp_job *)user)->ledger, receipt, error);
}

static int open_lead_in(rp_job *job, rp_error *error) {
    return rp_lead_in_open(&job->reach, job->main.engine.plan, job->source, job->pool, &job->course.lead_in,
                           error);
}

static int take_trial_run(void *user, rp_run *run) {
    rp_run *left = user;
    *run = *left;
    left->first = left->end;
    return run->first < run->end ? RP_OK : RP_END;
}

static int run_trial(rp_job *trial, int64_t set, rp_error *error) {
    trial->scope.sets = (rp_run){set, set + 1};
    trial->course =
        (rp_course){take_trial_run, .user = &trial->scope.sets, .defers_rows = true, .is_trial = true};
    RP_TRY(open_lead_in(trial, error));
    RP_TRY(rp_ring_steer(trial->main.ring, &trial->course, 1, error));
    int status;
    while ((status = rp_ring_wait(trial->main.ring, 1, error)) == RP_AGAIN)
        continue;
    return status == RP_END ? RP_OK : status;
}

/* Outputs without a state may be anyone's. They are never replaced, only compared with what this job makes;
 * one set of them now, in a job of its own, so that other settings are refused before any output. */
static int try_existing_outputs(const rp_job *job, const char *const *inputs, int input_count,
                                rp_error *error) {
    rp_options options = *job->options;
    options.preview = options.report = NULL;
    rp_context *silent = rp_context_new();
    if (!silent)
        return rp_fail_memory(error);
    rp_job *trial;
    int status = rp_job_open_with(silent, &options, inputs, input_count, RP_FOR_TRIAL, &trial);
    if (status == RP_OK)
        status = run_trial(trial, job->scope.first_taken, &silent->error);
    if (status != RP_OK)
        rp_error_set(error,
                     "cannot resume, as the outputs have no state and these settings do not give them: %s",
                     silent->error.message);
    rp_job_close(trial);
    rp_context_free(silent);
    return status;
}

void rp_job_allow_replacing(rp_job *job, bool allowed) {
    job->main.sinks.write_options.overwrite = job->sequel.sinks.write_options.overwrite = allowed;
    job->main.listings.overwrite = job->sequel.listings.overwrite = allowed;
}

static int take_up_earlier_work(rp_job *job, const char *const *inputs, int input_count, rp_error *error) {
    rp_ledger *ledger = job->ledger;
    if (!rp_ledger_keeps_state(ledger))
        return rp_fail(error, RP_ERROR_INVALID, "--resume has no output to go on with; add -o");
    RP_TRY(rp_resume(ledger, rp_ring_tally(job->main.ring), error));
    if (!ledger->has_past)
        ledger->may_replace = !job->scope.has_existing;
    ledger->may_replace |= job->options->overwrite;
    rp_job_allow_replacing(job, ledger->may_replace);
    if (ledger->may_replace || ledger->has_past)
        return RP_OK;
    rp_log_write(&job->context->log, RP_NOTE,
                 "there are outputs but no state, so all sets are computed, and compared with what is there");
    return job->scope.has_taken_set ? try_existing_outputs(job, inputs, input_count, error) : RP_OK;
}

static int open_ledger(rp_job *job, const char *const *inputs, int input_count, rp_error *error) {
    bool is_needed = resumes(job) || job->team;
    RP_TRY(rp_ledger_open(job, is_needed, &job->ledger, error));
    job->course = (rp_course){take_own_run, rp_ledger_keeps_state(job->ledger) ? hand_in_own : NULL, job,
                              .defers_rows = is_needed, .tidies = resumes(job) || job->ledger->journal.size};
    return resumes(job) ? take_up_earlier_work(job, inputs, input_count, error) : RP_OK;
}

int rp_job_set_course(rp_job *job, const char *const *inputs, int input_count, rp_error *error) {
    if (job->source->ops->live || job->purpose == RP_FOR_STACKS || job->purpose == RP_FOR_TRIAL)
        return RP_OK;
    if (rp_job_streams(job))
        RP_TRY(rp_job_allow_streaming(job, error));
    if (job->member.ranks)
        RP_TRY(rp_team_open(job, &job->team, error));
    if (job->member.rank)
        job->course = rp_team_course(job->team);
    else
        RP_TRY(open_ledger(job, inputs, input_count, error));
    if (!job->course.hand_in && !divider(job)) {
        job->course = (rp_course){0};
        return RP_OK;
    }
    bool jumps = job->member.ranks > 1 || job->scope.sets.first || job->ledger->has_past;
    if (jumps && job->reach.endless_stage)
        rp_log_write(&job->context->log, RP_NOTE,
                     "%s depends on all earlier sets, so %s reads and computes those too",
                     job->reach.endless_stage, job->team ? "each rank" : "this run");
    if (jumps)
        RP_TRY(open_lead_in(job, error));
    return rp_ring_steer(job->main.ring, &job->course, job->scope.sets.end - job->scope.sets.first, error);
}

void rp_job_begin(rp_job *job) {
    if (!job->ledger || job->ledger->has_begun)
        return;
    rp_error error;
    int status = rp_ledger_begin(job->ledger, &error);
    if (status != RP_OK) {
        rp_ring_fail(job->main.ring, status, &error);
    } else if (job->course.tidies) {
        rp_listings_tidy(&job->main.listings);
        rp_listings_tidy(&job->sequel.listings);
        if (job->report)
            rp_remove_fragments(job->report);
    }
}

int rp_job_finish_lists(rp_job *job, bool is_whole, rp_error *error) {
    if (job->course.defers_rows) {
        /* A part of a list cannot be compared with the file that is there. */
        if (!is_whole && !job->ledger->may_replace)
            return RP_OK;
        RP_TRY(rp_ledger_write_rows(job->ledger, &job->main.listings, error));
    }
    return rp_listings_finish(&job->main.listings, error);
}

void rp_job_settle_state(rp_job *job, bool is_finished) {
    if (!job->ledger || !rp_ledger_keeps_state(job->ledger))
        return;
    /* These leave files that differ from the finished job's, which only a state can explain. */
    bool leaves_other_files = job->options->overwrite || job->stacking || job->team;
    bool is_brief = job->final_counts.seconds < BRIEF_SECONDS && !leaves_other_files;
    if (!resumes(job) && (is_finished || is_brief))
        rp_ledger_discard(job->ledger);
    if (!is_finished)
        rp_log_write(&job->context->log, RP_NOTE, "the same command with --resume goes on from here");
}

int rp_job_allow_change(rp_job *job, rp_error *error) {
    if (resumes(job) || job->team)
        return rp_fail(error, RP_ERROR_INVALID, "the stages cannot change in a job %s",
                       job->team ? "of several ranks" : "that is to be resumed; leave out resume");
    return RP_OK;
}

void rp_job_close_course(rp_job *job) {
    /* Closed while it ran. */
    if (job->ledger && job->ledger->has_begun && !job->ledger->is_needed && job->outcome == RP_AGAIN)
        rp_ledger_discard(job->ledger);
    rp_ledger_close(job->ledger);
    rp_team_close(job->team);
    rp_lead_in_close(job->course.lead_in);
    free(job->report);
}
