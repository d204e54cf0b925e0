/* The public calls that run a job to its end, and its summing up. */
#include "api/job.h"
#include "api/report.h"
#include "core/file.h"
#include "core/printable.h"
#include "core/system.h"
#include "exec/clip_meter.h"
#include "sinks/sinks.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A run that stops sooner is cheap to check by computing it again, so it leaves no state behind. */
enum { BRIEF_SECONDS = 10 };

/* Live cameras lose a frame now and then, which fails a run only where it is told to. */
static int judge_strictly(const rp_counts *counts, rp_error *error) {
    const struct {
        int64_t count;
        const char *label;
    } troubles[] = {{counts->incomplete_sets, "incomplete set"},
                    {counts->sets_dropped, "dropped set"},
                    {counts->frames_dropped, "dropped frame"},
                    {counts->frames_failed, "corrupt frame"},
                    {counts->camera_faults, "camera fault"}};
    *error->message = '\0';
    for (int i = 0; i < RP_COUNT(troubles); i++)
        if (troubles[i].count)
            rp_error_append(error, "%" PRId64 " %s%s, ", troubles[i].count, troubles[i].label,
                            rp_plural(troubles[i].count));
    if (!*error->message)
        return RP_END;
    rp_error_append(error, "under --strict");
    return RP_ERROR_INCOMPLETE;
}

/* Whether the pipeline's results go anywhere but to a preview or a caller. */
static bool stores_results(const rp_job *job) {
    for (int i = 0; i < job->all_sinks.count; i++)
        if (job->all_sinks.all[i]->destination_count)
            return true;
    return false;
}

static int fail_for_drops(const rp_job *job, rp_error *error) {
    int64_t sets = job->final_counts.sets_dropped;
    rp_error_set(error,
                 "the outputs lack %" PRId64 " dropped set%s, as processing or writing did not keep up; ",
                 sets, rp_plural(sets));
    if (job->options.record)
        rp_error_append(error, "run the pipeline on the recording, %s", job->options.record);
    else
        rp_error_append(error,
                        "lower --fps, write less, or keep the frames with --record DIR and run on that");
    return RP_ERROR_INCOMPLETE;
}

/* Turns the ring's ending into the job's, with a message that says what was left undone. */
static int judge(const rp_job *job, int ending, rp_error *error) {
    const rp_counts *counts = &job->final_counts;
    if (ending != RP_END) {
        if (ending == RP_ERROR_INCOMPLETE)
            rp_error_set(error, "interrupted");
        rp_error_append(error, "; stopped after %" PRId64, counts->sets);
        if (counts->sets_expected >= 0)
            rp_error_append(error, " of %" PRId64, counts->sets_expected);
        rp_error_append(error, " sets");
        return ending;
    }
    if (counts->frames_failed && (!counts->live || job->source->can_wait))
        return rp_fail(error, RP_ERROR_INCOMPLETE, "%" PRId64 " frame%s failed", counts->frames_failed,
                       rp_plural(counts->frames_failed));
    for (int i = 0; counts->live && i < job->source->camera_count; i++)
        if (rp_statistics_camera(rp_ring_statistics(job->ring), i).account.is_cut_short)
            return rp_fail(error, RP_ERROR_INCOMPLETE, "camera %s failed before the end of its stream",
                           job->source->names[i]);
    if (counts->records_lost)
        return rp_fail(error, RP_ERROR_INCOMPLETE,
                       "%" PRId64 " record%s did not fit in the lists; raise capacity=", counts->records_lost,
                       rp_plural(counts->records_lost));
    if (job->options.strict)
        return judge_strictly(counts, error);
    return counts->sets_dropped && stores_results(job) ? fail_for_drops(job, error) : RP_END;
}

static int write_report(const rp_job *job, const char *path, const char *failure, rp_error *error) {
    rp_run_report report = {&job->engine,
                            job->final_counts,
                            rp_ring_slot_count(job->ring),
                            job->engine.backend->allocations - job->early_allocations,
                            failure,
                            rp_ring_statistics(job->ring),
                            job->member.ranks,
                            job->team ? rp_team_sets(job->team) : NULL,
                            job->team ? rp_team_launches(job->team) : 0};
    const rp_shard *shard = &job->options.shard;
    bool is_streamed = strcmp(path, "-") == 0;
    if (shard->count && !is_streamed && rp_is_report_of_other_shard(path, shard))
        rp_log_write(&job->context->log, RP_WARNING,
                     "%s was another shard's report; put {shard} in its name to keep them all", path);
    rp_text json = {0};
    rp_report_json(&report, &json);
    int status = json.failed ? rp_fail_memory(error)
                 : is_streamed
                     ? rp_write_text(STDOUT_FILENO, "standard output", json.data, json.length, error)
                     : rp_write_file(path, json.data, json.length, true, error);
    free(json.data);
    return status;
}

/* The first failure is the run's, and a later one is logged. */
typedef struct first_failure {
    const rp_log *log;
    int status;
    rp_error *error;
} first_failure;

static void note_outcome(first_failure *first, int status, const rp_error *error) {
    if (status != RP_OK && first->status < 0) {
        rp_log_write(first->log, RP_FAILURE, "%s", error->message);
    } else if (status != RP_OK) {
        first->status = status;
        *first->error = *error;
    }
}

static int finish_sink(const rp_job *job, rp_sink *sink, rp_ending ending, rp_error *error) {
    /* A part never takes the place of an earlier run's result, which may be whole. */
    if (ending == RP_ENDED_STOPPED && job->checkpoint && job->checkpoint->has_past &&
        job->scope.has_whole_results)
        ending = RP_ENDED_FAILED;
    if (job->checkpoint && job->schedule.defers && sink->ops->replay && sink->destination_count &&
        ending != RP_ENDED_FAILED) {
        /* A part of an output cannot be compared with the file that is there. */
        if (ending == RP_ENDED_STOPPED && !job->checkpoint->may_replace)
            ending = RP_ENDED_FAILED;
        else
            RP_TRY(rp_checkpoint_replay(job->checkpoint, sink, error));
    }
    return sink->ops->finish ? sink->ops->finish(sink, ending, error) : RP_OK;
}

/* False if one of them failed. */
static bool finish_sinks(const rp_job *job, rp_ending ending, first_failure *failure) {
    bool are_finished = true;
    for (int i = 0; i < job->sinks.count; i++) {
        rp_error error;
        int status = finish_sink(job, job->sinks.all[i], ending, &error);
        note_outcome(failure, status, &error);
        are_finished &= status == RP_OK;
    }
    return are_finished;
}

/* Adds its work to the run's counts. False if it failed in a way that another try might not. */
static bool run_second_job(rp_job *job, rp_counts *counts, first_failure *failure) {
    rp_error error;
    int ending;
    while ((ending = rp_ring_wait(job->ring, 1, &error)) == RP_AGAIN)
        continue;
    rp_counts own = rp_ring_counts(job->ring);
    rp_counts_add(counts, &(rp_counts){.frames_written = own.frames_written,
                                       .frames_failed = own.frames_failed,
                                       .records_lost = own.records_lost,
                                       .seconds_transfer = own.seconds_transfer,
                                       .seconds_compute = own.seconds_compute,
                                       .seconds_writing = own.seconds_writing});
    int status = ending;
    if (ending == RP_ERROR_INCOMPLETE || (ending == RP_END && own.frames_skipped))
        status = rp_fail(&error, RP_ERROR_INCOMPLETE, "%s: too few frames arrived to give a result",
                         job->feeder->ops->name);
    else if (ending == RP_END)
        status = rp_add_clipped(&job->engine, &counts->samples_clipped, &error);
    note_outcome(failure, status, &error);
    return finish_sinks(job, ending == RP_END ? RP_ENDED_WHOLE : RP_ENDED_FAILED, failure) &&
           (status == RP_OK || status == RP_ERROR_INCOMPLETE);
}

static void settle_state(rp_job *job, bool is_finished, first_failure *failure) {
    if (!job->checkpoint || !job->checkpoint->keeps_state)
        return;
    /* These leave files that differ from the finished run's, which only a state can explain. */
    bool leaves_other_files = job->options.overwrite || rp_sink_needing_every_set(&job->sinks) || job->team;
    bool is_brief = job->final_counts.seconds < BRIEF_SECONDS && !leaves_other_files;
    rp_error error;
    /* Shards learn from each other's states whether they had the same input. */
    if (!rp_job_resumes(job) && (is_finished ? !job->options.shard.count : is_brief))
        rp_checkpoint_discard(job->checkpoint);
    else
        note_outcome(failure, rp_checkpoint_end(job->checkpoint, is_finished, &error), &error);
    if (!is_finished)
        rp_log_write(&job->context->log, RP_NOTE, "the same command with --resume goes on from here");
}

/* Finishes the sinks, runs the second jobs, and removes the state if it is no longer needed. */
static void finish_outputs(rp_job *job, int ring_ending, first_failure *failure) {
    rp_ending ending = ring_ending == RP_END                ? RP_ENDED_WHOLE
                       : ring_ending == RP_ERROR_INCOMPLETE ? RP_ENDED_STOPPED
                                                            : RP_ENDED_FAILED;
    bool is_finished = finish_sinks(job, ending, failure) && ending == RP_ENDED_WHOLE;
    for (rp_job *second = job->next; second && second->ring; second = second->next)
        if (second->feeder->feed->is_ready)
            is_finished &= run_second_job(second, &job->final_counts, failure);
    settle_state(job, is_finished, failure);
    if (job->purpose != RP_FOR_FEED) /* a tool has yet to write */
        rp_claims_release(&job->guard.claims);
}

/* Clipping matters only where someone gets the images. */
static bool delivers_images(const rp_job *job) {
    for (int i = 0; i < job->all_sinks.count; i++) {
        const rp_sink *sink = job->all_sinks.all[i];
        if (sink->destination_count && sink->destinations->target)
            return true;
    }
    return job->caller;
}

static int conclude(rp_job *job, int ending) {
    const rp_log *log = &job->context->log;
    rp_counts *counts = &job->final_counts;
    *counts = rp_ring_counts(job->ring);
    if (job->member.rank) {
        rp_team_leave(job->team, ending, &job->error);
        return RP_END;
    }
    /* The counts are judged once the second jobs have added theirs, but that verdict comes first. */
    rp_error later;
    first_failure of_outputs = {log, RP_OK, &later};
    finish_outputs(job, ending, &of_outputs);
    first_failure outcome = {log, judge(job, ending, &job->error), &job->error};
    note_outcome(&outcome, of_outputs.status, &later);
    /* With a schedule, each set has brought its own count. */
    if (ending != RP_ERROR_DEVICE && !job->schedule.take_range)
        note_outcome(&outcome, rp_add_clipped(&job->engine, &counts->samples_clipped, &later), &later);
    if (counts->samples_clipped && delivers_images(job))
        rp_log_write(log, RP_WARNING,
                     "%" PRId64 " sample%s clipped to the output's range; a depth of f32 keeps them",
                     counts->samples_clipped, counts->samples_clipped == 1 ? " was" : "s were");
    if (counts->live)
        rp_report_live(rp_ring_statistics(job->ring), job->source, log);
    if (job->report)
        note_outcome(&outcome,
                     write_report(job, job->report, outcome.status < 0 ? job->error.message : NULL, &later),
                     &later);
    return outcome.status;
}

static void poll_sinks(const rp_job *job) {
    for (int i = 0; i < job->sinks.count; i++)
        if (job->sinks.all[i]->ops->poll)
            job->sinks.all[i]->ops->poll(job->sinks.all[i], rp_ring_statistics(job->ring),
                                         job->outcome != RP_AGAIN);
}

static int await_end(rp_job *job, int milliseconds) {
    int64_t deadline = rp_now_ns() + milliseconds * RP_MILLISECOND;
    int ending = rp_ring_wait(job->ring, milliseconds / 1000.0, &job->error);
    if (ending == RP_AGAIN || !job->team || !rp_team_has_helpers(job->team))
        return ending;
    rp_sleep_until(deadline);
    return RP_AGAIN;
}

int rp_job_wait(rp_job *job, int milliseconds) {
    /* In slices, so that messages arrive while it runs. */
    enum { SLICE = 100 };
    rp_job_begin(job);
    for (int left = milliseconds; job->outcome == RP_AGAIN; left -= left < 0 ? 0 : SLICE) {
        bool last = left >= 0 && left <= SLICE;
        int ending = await_end(job, last ? left : SLICE);
        job->outcome = ending == RP_AGAIN ? RP_AGAIN : conclude(job, ending);
        poll_sinks(job);
        rp_context_deliver(job->context, RP_OK);
        if (last)
            break;
    }
    if (job->outcome < 0)
        job->context->error = job->error;
    return job->outcome;
}

int rp_job_change(rp_job *job, const char *stage, const char *settings) {
    rp_error *error = &job->context->error;
    if (rp_job_resumes(job) || job->team)
        return rp_fail(error, RP_ERROR_INVALID, "the stages cannot change in a job %s",
                       job->team ? "of several ranks" : "that is to be resumed; leave out resume");
    int status = rp_ring_change(job->ring, stage, settings, error);
    /* No command line describes the changed job, so none could resume it. */
    if (status == RP_OK && job->checkpoint)
        rp_checkpoint_discard(job->checkpoint);
    return rp_context_deliver(job->context, status);
}

void rp_job_stop(rp_job *job) {
    rp_ring_stop(job->ring);
}

int rp_job_counts(rp_job *job, rp_counts *counts) {
    RP_TRY(RP_CHECK_STRUCT(rp_counts, counts, &job->context->error));
    *counts = job->outcome == RP_AGAIN ? rp_ring_counts(job->ring) : job->final_counts;
    return RP_OK;
}
