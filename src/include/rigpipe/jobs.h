/* A job reads inputs, runs the pipeline and writes the output, as `rigpipe run` does. */
#ifndef RIGPIPE_JOBS_H
#define RIGPIPE_JOBS_H

#include <rigpipe/context.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct rp_job rp_job;

/* A job's counts, named as in the report. */
typedef struct rp_counts {
    size_t size;
    int64_t live; /* 1 for live cameras and paced input */

    int64_t sets_expected;   /* -1 if the input has no end */
    int64_t sets;            /* finished sets, including incomplete and resumed ones */
    int64_t incomplete_sets; /* a camera's frame was absent or failed */
    int64_t sets_resumed;    /* done by an earlier run; all counts include them, but no time does */
    int64_t sets_dropped;    /* the pipeline or output was too slow; their frames are in frames_dropped */

    int64_t frames_read;
    int64_t frames_written; /* images, those of `save` too */
    int64_t frames_failed;
    int64_t frames_skipped; /* read, but their set lacked a camera that a merge needs */
    int64_t frames_dropped; /* by live capture; files are never dropped */

    int64_t samples_clipped; /* known once the job has ended */
    int64_t records_lost;    /* found by a stage, but beyond its list's capacity */
    int64_t camera_faults;   /* how often a live camera stalled, failed or went away */
    int64_t cameras_missing; /* those that have not come back yet */

    double seconds;
    /* These times overlap. Reading and writing are summed over threads. */
    double seconds_reading, seconds_transfer, seconds_compute, seconds_writing;
} rp_counts;

/* `inputs` are those of `rigpipe run`. Checks all that can be checked, compiles and allocates; writes no
 * output, so after a failure nothing has changed. Live cameras start here, so go on to rp_job_wait at
 * once. A recording begins with them. */
RP_API int rp_job_open(rp_context *context, const char *const *inputs, int input_count, rp_job **job);
/* The first call starts the job, on threads of its own. Returns RP_AGAIN if it is still running after
 * `milliseconds` (negative: no limit). Otherwise the report is written, and the result is RP_END if all was
 * done, RP_ERROR_INCOMPLETE if frames failed or it was stopped, or the error that ended it. A live job that
 * is stopped gives RP_END. It is incomplete if it dropped sets that were to be stored; other lost frames fail
 * it only under the option "strict". */
RP_API int rp_job_wait(rp_job *job, int milliseconds);
/* Lets the job end after the sets in flight. Safe on any thread, and in a signal handler. */
RP_API void rp_job_stop(rp_job *job);
/* Changes a stage's options, for the sets that are not on the device yet. `stage` is its name, or "gain.2"
 * for the second of that name; `settings` are as in a pipeline: "2.5", or "value@left=1,1,1". New numbers
 * neither compile nor wait for the device, and stages over time keep their history. What is written, and
 * where, cannot change. After a refusal the job goes on as it was. */
RP_API int rp_job_change(rp_job *job, const char *stage, const char *settings);
/* What has been done so far. Does not wait. */
RP_API int rp_job_counts(rp_job *job, rp_counts *counts);
/* Stops a job that is still running, and waits for it. */
RP_API void rp_job_close(rp_job *job);

#ifdef __cplusplus
}
#endif

#endif
