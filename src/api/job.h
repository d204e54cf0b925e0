/* A job takes one source through one pipeline to its sinks. A sink may feed a second job, which the first
 * owns and runs at its end; together they are a run. */
#ifndef RP_API_JOB_H
#define RP_API_JOB_H

#include "api/context.h"
#include "checkpoint/team.h"
#include "sinks/preflight.h"

typedef enum rp_purpose {
    RP_FOR_FILES,
    RP_FOR_FEED,   /* a tool reads a sink's feed, in place of a second job; -o only says what to pass over */
    RP_FOR_CALLER, /* its results go to the caller too */
} rp_purpose;

struct rp_job {
    rp_context *context;
    rp_purpose purpose;
    rp_options options; /* these and the script are the job's share of the run's, and borrow from those */
    rp_script script;
    rp_capture *source;
    rp_pool *pool; /* the first job's */
    rp_sink_env env;
    rp_sinks sinks;
    rp_type result_type;
    const rp_format *result_format, *input_formats[RP_MAX_CAMERAS]; /* as in rp_plan_request */
    rp_engine engine;
    rp_ring *ring;

    rp_job *next;          /* the run's next job */
    const rp_job *parent;  /* NULL for the first; */
    const rp_sink *feeder; /* else this sink of that job feeds it */

    /* The rest is for the whole run, and only the first job has it. */
    const rp_options *run_options;
    rp_script *pipeline;
    rp_sinks all_sinks; /* of the jobs that are planned, which own them */
    rp_sink *caller;    /* NULL unless it is RP_FOR_CALLER */
    rp_write_mode mode;
    rp_safeguard guard;
    rp_scope scope;
    rp_history history;        /* of a run that may jump over sets */
    rp_schedule schedule;      /* zeroed if the run takes all sets and keeps no state */
    rp_checkpoint *checkpoint; /* NULL for live input, for tools and for a team's helpers */
    rp_member member;          /* zeroed outside a team */
    rp_team *team;
    char *report; /* its path, or NULL */

    int64_t early_allocations;
    rp_counts final_counts;
    int outcome; /* RP_AGAIN until the run has ended */
    rp_error error;
};

/* The steps that build a run, in order. Each takes its first job; close that also after a failure. */

/* Parses the pipeline, makes the sinks and second jobs, and opens the source. The options outlive the run. */
int rp_job_make(rp_context *context, const rp_options *options, const char *const *inputs, int input_count,
                rp_purpose purpose, rp_job **job, rp_error *error);
/* Plans each job, and opens its sinks. */
int rp_job_plan(rp_job *job, rp_error *error);
/* Starts the sinks, and opens the rings. */
int rp_job_start(rp_job *job, rp_error *error);
/* Just before the first set: writes the state file, and tidies. May be repeated; a failure is the ring's. */
void rp_job_begin(rp_job *job);

static inline bool rp_job_resumes(const rp_job *job) {
    return job->run_options->resume && job->purpose != RP_FOR_FEED;
}

#endif
