/* What a job is made of, for the files that open and end one, and for the tools. */
#ifndef RP_API_JOB_H
#define RP_API_JOB_H

#include "api/context.h"
#include "ring/ring.h"
#include "sinks/preflight.h"

typedef struct rp_ledger rp_ledger;
typedef struct rp_team rp_team;

/* A stretch of the pipeline, from a source to its sinks. */
typedef struct rp_leg {
    rp_options options; /* these, and the stages, borrow from the job's */
    rp_script stages;
    rp_sinks sinks;
    rp_listings listings;
    rp_engine engine;
    rp_ring *ring;
} rp_leg;

typedef enum rp_purpose {
    RP_FOR_FILES,
    RP_FOR_STACKS, /* it ends with `integrate`, whose images are for a tool; the output only says what to pass
                      over */
    RP_FOR_CALLER, /* its results go to the outlet too */
    RP_FOR_TRIAL,  /* to compare one set's outputs with those that exist, for a job that has checked all */
} rp_purpose;

struct rp_job {
    rp_context *context;
    const rp_options *options;
    rp_purpose purpose;
    rp_pool *pool;
    rp_script *pipeline;
    rp_script *revised; /* the main leg's stages after rp_job_change; or NULL */
    rp_capture *source;
    rp_recorder *recorder;
    rp_viewer *viewer;
    rp_outlet *outlet;
    rp_leg main;
    rp_stacking *stacking; /* NULL without `integrate` */
    rp_leg sequel;         /* what follows `integrate` */

    rp_safeguard guard;
    rp_scope scope;
    rp_reach reach;    /* of a job that may jump over sets */
    rp_course course;  /* of the main leg; zeroed if that takes all sets and keeps no state */
    rp_ledger *ledger; /* NULL for live input, for tools and for a team's helpers */
    rp_member member;  /* zeroed outside a team */
    rp_team *team;
    char *report; /* its path, or NULL */

    int64_t passed_over; /* files and folders taken for our own output */
    rp_error first_passed_over;
    int64_t early_allocations;
    rp_counts final_counts;
    int outcome; /* RP_AGAIN until the job has ended */
    rp_error error;
};

/* As rp_job_open, with options that outlive the job. */
int rp_job_open_with(rp_context *context, const rp_options *options, const char *const *inputs,
                     int input_count, rp_purpose purpose, rp_job **job);

/* job_checks.c. Once all of the job's legs are planned. */
int rp_job_check_outputs(rp_job *job, rp_error *error);

/* job_course.c, in the order of a job's life. */
int rp_job_allow_streaming(const rp_job *job, rp_error *error);
int rp_job_choose_sets(rp_job *job, rp_error *error); /* once the source is open */
bool rp_job_streams(const rp_job *job);               /* to standard output */
int rp_job_set_course(rp_job *job, const char *const *inputs, int input_count, rp_error *error);
void rp_job_allow_replacing(rp_job *job, bool allowed);
void rp_job_begin(rp_job *job); /* may be repeated; a failure is the ring's */
int rp_job_allow_change(rp_job *job, rp_error *error);
int rp_job_finish_lists(rp_job *job, bool is_whole, rp_error *error);
void rp_job_settle_state(rp_job *job, bool is_finished);
void rp_job_close_course(rp_job *job);

#endif
