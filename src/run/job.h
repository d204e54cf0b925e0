/* What a job is made of, for the files that open and end one, and for the tools. */
#ifndef RP_RUN_JOB_H
#define RP_RUN_JOB_H

#include "run/context.h"
#include "run/ring.h"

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
} rp_purpose;

struct rp_job {
    rp_context *context;
    const rp_options *options;
    rp_purpose purpose;
    rp_pool *pool;
    rp_script *pipeline;
    rp_script *changed; /* the main leg's stages after rp_job_change; or NULL */
    rp_capture *source;
    rp_recorder *recorder;
    rp_viewer *viewer;
    rp_outlet *outlet;
    rp_leg main;
    rp_stacking *stacking; /* NULL without `integrate` */
    rp_leg sequel;         /* what follows `integrate` */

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

#endif
