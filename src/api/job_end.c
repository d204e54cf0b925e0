/* The public calls that run a job to its end, and its summing up. */
#include "api/report.h"
#include "api/sized.h"
#include "checkpoint/ledger.h"
#include "checkpoint/team.h"
#include "core/file.h"
#include "core/system.h"
#include "exec/clip_meter.h"
#include "exec/revise.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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
    if (counts->frames_failed && !counts->live)
        return rp_fail(error, RP_ERROR_INCOMPLETE, "%" PRId64 " frame%s failed", counts->frames_failed,
                       rp_plural(counts->frames_failed));
    if (counts->records_lost)
        return rp_fail(error, RP_ERROR_INCOMPLETE,
                       "%" PRId64 " record%s did not fit in the lists; raise capacity=", counts->records_lost,
                       rp_plural(counts->records_lost));
    return job->options->strict ? judge_strictly(counts, error) : RP_END;
}

static int write_report(const rp_job *job, const char *path, const char *failure, rp_error *error) {
    rp_run_report report = {&job->main.engine,
                            job->final_counts,
                            rp_ring_slot_count(job->main.ring),
                            job->main.engine.backend->allocations - job->early_allocations,
                            failure,
                            rp_ring_tally(job->main.ring),
                            job->member.ranks,
                            job->team ? rp_team_sets(job->team) : NULL,
                            job->team ? rp_team_launches(job->team) : 0};
    const rp_shard *shard = &job->options->shard;
    bool is_streamed = strcmp(path, "-") == 0;
    if (shard->count && !is_streamed && rp_is_report_of_other_shard(path, shard))
        rp_log_write(&job->context->log, RP_WARNING,
                     "%s was another shard's report; put {shard} in its name to keep them all", path);
    rp_text json = {0};
    rp_report_json(&report, &json);
    int status = json.failed   ? rp_fail_memory(error)
                 : is_streamed ? rp_write_all(STDOUT_FILENO, "standard output", json.data, json.length, error)
                               : rp_write_file(path, json.data, json.length, true, error);
    free(json.data);
    return status;
}

/* The first failure is the job's; a later one is still told. */
static int keep_first(rp_job *job, int first, int later, const rp_error *later_error) {
    if (later == RP_OK)
        return first;
    if (first < 0) {
        rp_log_write(&job->context->log, RP_FAILURE, "%s", later_error->message);
        return first;
    }
    job->error = *later_error;
    return later;
}

/* Makes the integrated images, takes them through the rest of the pipeline, and adds that to the counts. */
static int run_sequel(rp_job *job, rp_error *error) {
    rp_counts *counts = &job->final_counts;
    RP_TRY(rp_stacking_finish(job->stacking, job->pool, error));
    if (job->purpose == RP_FOR_STACKS)
        return RP_OK;
    int status;
    while ((status = rp_ring_wait(job->sequel.ring, 1, error)) == RP_AGAIN)
        continue;
    rp_counts own = rp_ring_counts(job->sequel.ring);
    rp_counts_add(counts, &(rp_counts){.frames_written = own.frames_written,
                                       .frames_failed = own.frames_failed,
                                       .records_lost = own.records_lost,
                                       .seconds_transfer = own.seconds_transfer,
                                       .seconds_compute = own.seconds_compute,
                                       .seconds_writing = own.seconds_writing});
    if (status == RP_END)
        RP_TRY(rp_listings_finish(&job->sequel.listings, error));
    if (status == RP_ERROR_INCOMPLETE || (status == RP_END && own.frames_skipped))
        return rp_fail(error, RP_ERROR_INCOMPLETE, "integrate: too few frames arrived to give a result");
    return status < 0 ? status : rp_add_clipped(&job->sequel.engine, &counts->samples_clipped, error);
}

static int conclude(rp_job *job, int ending) {
    rp_counts *counts = &job->final_counts;
    rp_error later;
    *counts = rp_ring_counts(job->main.ring);
    if (job->member.rank) {
        rp_team_leave(job->team, ending, &job->error);
        return RP_END;
    }
    int outcome = RP_OK;
    if (job->stacking && (ending == RP_END || ending == RP_ERROR_INCOMPLETE))
        outcome = run_sequel(job, &later);
    bool is_finished = ending == RP_END && (outcome == RP_OK || outcome == RP_ERROR_INCOMPLETE);
    outcome = keep_first(job, judge(job, ending, &job->error), outcome, &later);
    /* Files can be measured again, but what live cameras saw cannot. */
    if (ending == RP_END || ending == RP_ERROR_INCOMPLETE || (counts->live && counts->sets)) {
        int status = rp_job_finish_lists(job, ending == RP_END, &later);
        is_finished &= status == RP_OK;
        outcome = keep_first(job, outcome, status, &later);
    }
    rp_job_settle_state(job, is_finished);
    outcome = keep_first(job, outcome, rp_recorder_finish(job->recorder, &later), &later);
    /* On a course, each set has brought its own count. */
    if (ending != RP_ERROR_DEVICE && !job->course.take_run)
        outcome = keep_first(job, outcome,
                             rp_add_clipped(&job->main.engine, &counts->samples_clipped, &later), &later);
    if (counts->samples_clipped && (job->outlet || job->main.sinks.count + job->sequel.sinks.count))
        rp_log_write(&job->context->log, RP_WARNING,
                     "%" PRId64 " sample%s clipped to the output's range; a depth of f32 keeps them",
                     counts->samples_clipped, counts->samples_clipped == 1 ? " was" : "s were");
    if (counts->live)
        rp_report_live(rp_ring_tally(job->main.ring), job->source, &job->context->log);
    const char *report = job->report;
    if (report)
        outcome = keep_first(
            job, outcome, write_report(job, report, outcome < 0 ? job->error.message : NULL, &later), &later);
    return outcome;
}

static int await_end(rp_job *job, int milliseconds) {
    int64_t deadline = rp_now_ns() + milliseconds * RP_MILLISECOND;
    int ending = rp_ring_wait(job->main.ring, milliseconds / 1000.0, &job->error);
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
        rp_viewer_update(job->viewer, rp_ring_tally(job->main.ring), ending != RP_AGAIN);
        rp_context_deliver(job->context, RP_OK);
        if (last)
            break;
    }
    if (job->outcome < 0)
        job->context->error = job->error;
    return job->outcome;
}

static int adopt_script(void *ring, const rp_script *script, rp_error *error) {
    return rp_ring_switch_script(ring, script, error);
}

int rp_job_change(rp_job *job, const char *stage, const char *settings) {
    rp_error *error = &job->context->error;
    RP_TRY(rp_job_allow_change(job, error));
    int status =
        rp_revise(&job->revised, &job->main.stages, stage, settings, adopt_script, job->main.ring, error);
    /* No command could go on from here. */
    if (status == RP_OK && job->ledger)
        rp_ledger_discard(job->ledger);
    return rp_context_deliver(job->context, status);
}

void rp_job_stop(rp_job *job) {
    rp_ring_stop(job->main.ring);
}

int rp_job_counts(rp_job *job, rp_counts *counts) {
    rp_counts ours = job->outcome == RP_AGAIN ? rp_ring_counts(job->main.ring) : job->final_counts;
    return rp_sized_give(counts, &ours, sizeof ours, &job->context->error);
}
