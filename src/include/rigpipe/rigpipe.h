/* librigpipe: per-pixel pipelines over all of a rig's cameras at once.
 *
 * Calls return an rp_status. After a negative one, rp_context_error says what went wrong. The library never
 * prints or exits. A context, and what was opened from it, serves one thread at a time; contexts are
 * independent. Structs begin with their size and only grow: set `size` in those that you pass in. */
#ifndef RIGPIPE_H
#define RIGPIPE_H

#include <rigpipe/lists.h>
#include <rigpipe/status.h>
#include <rigpipe/table.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RP_API __attribute__((visibility("default")))

RP_API const char *rp_version(void);

/* ---- Contexts and options ---- */

typedef struct rp_context rp_context;

RP_API rp_context *rp_context_new(void); /* NULL if memory is short */
/* Close the context's jobs, sources and pipelines first. NULL is allowed, as in every call that frees. */
RP_API void rp_context_free(rp_context *context);
/* The last failure's message; valid until the next call on the context. */
RP_API const char *rp_context_error(const rp_context *context);

/* `name` is a long option of `rigpipe run` without its dashes; `value` is as typed there, or NULL for a
 * flag. Both are copied. "config" reads its file at once, so what is set later wins; its `inputs` serve where
 * a call is given none. Refused while the context has a job, source or pipeline open. */
RP_API int rp_context_set(rp_context *context, const char *name, const char *value);

/* Receives notes and the failures of single frames, within a call to the library and on its thread. `level`
 * is an rp_level. */
typedef void rp_message_handler(void *user, int level, const char *message);
RP_API void rp_context_on_message(rp_context *context, rp_message_handler *handler, void *user);

enum {
    RP_OPTIONS_INPUT = 1,
    RP_OPTIONS_ENGINE = 2,
    RP_OPTIONS_RUN = 4,
    RP_OPTIONS_CALIBRATE = 8,
    RP_OPTIONS_ALIGN = 16,
};

typedef struct rp_option_info {
    size_t size;
    const char *name;
    const char *value; /* what it takes, as in a usage line; NULL for a flag */
    const char *help;
    int groups; /* RP_OPTIONS_ bits */
} rp_option_info;

/* Static data; NULL past the last. */
RP_API const rp_option_info *rp_option_at(int index);

/* ---- Jobs: inputs through the pipeline to the output ---- */

typedef struct rp_job rp_job;

typedef struct rp_counts {
    size_t size;
    int64_t sets_expected; /* -1 if the input has no end */
    int64_t sets;          /* finished, with the incomplete ones */
    int64_t incomplete_sets;
    int64_t frames_read;
    int64_t frames_written; /* images, those of `save` too */
    int64_t frames_failed;
    int64_t frames_skipped;  /* read, but their set lacked a camera that a merge needs */
    int64_t frames_dropped;  /* by live capture; files are never dropped */
    int64_t samples_clipped; /* known once the job has ended */
    double seconds;
    int64_t sets_dropped;    /* behind a slow pipeline or output; their frames are among frames_dropped */
    int64_t camera_faults;   /* how often a live camera stalled, failed or went away */
    int64_t cameras_missing; /* those that have not come back yet */
    int64_t live;            /* 1 if frames come by the clock */
    int64_t records_lost;    /* found by a stage, but beyond its list's capacity */
    int64_t sets_resumed;    /* done by an earlier run; all counts include them, but no time does */
    /* Where the time went. They overlap, and the first and last are summed over threads. */
    double seconds_reading, seconds_transfer, seconds_compute, seconds_writing;
} rp_counts;

/* `inputs` are those of `rigpipe run`. Checks all that can be checked, compiles and allocates; writes no
 * output, so after a failure nothing has changed. Live cameras start here, so go on to rp_job_wait at once.
 */
RP_API int rp_job_open(rp_context *context, const char *const *inputs, int input_count, rp_job **job);
/* The first call starts the job, on threads of its own. Returns RP_AGAIN if it is still running after
 * `milliseconds` (negative: no limit). Otherwise the report is written, and the result is RP_END if all was
 * done, RP_ERROR_INCOMPLETE if frames failed or it was stopped, or the error that ended it. Stopping is how
 * live input ends, and its lost frames fail the job only under "strict". */
RP_API int rp_job_wait(rp_job *job, int milliseconds);
/* Lets the job end after the sets in flight. Safe on any thread, and in a signal handler. */
RP_API void rp_job_stop(rp_job *job);
/* Changes a stage's options, for the sets that are not on the device yet. `stage` is its name, or "gain.2"
 * for the second of that name; `settings` are as in a pipeline: "2.5", or "value@left=1,1,1". New numbers
 * compile nothing, and stages over time keep their history. What is written, and where, cannot change. After
 * a refusal the job goes on as it was. */
RP_API int rp_job_change(rp_job *job, const char *stage, const char *settings);
RP_API void rp_job_counts(rp_job *job, rp_counts *counts);
/* Stops a job that is still running, and waits for it. */
RP_API void rp_job_close(rp_job *job);

/* ---- Looking around. Each text is the context's, valid until the next of these calls ---- */

enum { RP_PROBE_JSON = 1 };

/* Reads every frame, or 10 sets of live input, and describes cameras and sets. RP_ERROR_INCOMPLETE, with a
 * text, if frames failed. */
RP_API int rp_probe(rp_context *context, const char *const *inputs, int input_count, int flags,
                    const char **text);
/* The cameras, with their formats and controls; the GPUs, or why there are none, and the CPU. */
RP_API int rp_devices(rp_context *context, const char **text);
/* Times the named workloads, or all, beside the hardware's limits. The text is a table. */
RP_API int rp_bench(rp_context *context, const char *const *workloads, int workload_count, const char **text);

/* ---- Making calibration files. After RP_ERROR_INCOMPLETE some were written; after other errors with an
 * empty text, none. The text has a line for each camera, and is the context's, as above ---- */

/* From the options darks, flats, flat-darks, method and output, as `rigpipe calibrate`. */
RP_API int rp_calibrate(rp_context *context, const char **text);
/* With the options reference, model, pipeline and output, as `rigpipe align`. */
RP_API int rp_align(rp_context *context, const char *const *inputs, int input_count, const char **text);

/* ---- Stages ---- */

typedef struct rp_stage_info {
    size_t size;
    const char *name;
    const char *summary;
    int option_count;
} rp_stage_info;

typedef struct rp_stage_option_info {
    size_t size;
    const char *name;  /* "value" for the bare VALUE */
    const char *value; /* what it takes, as in a usage line */
    const char *help;
    const char *fallback; /* the default; NULL if there is none */
    int required;
} rp_stage_option_info;

/* Both count from 0, and return RP_END past the last. The strings are static. */
RP_API int rp_stage_at(int stage, rp_stage_info *info);
RP_API int rp_stage_option_at(int stage, int option, rp_stage_option_info *info);
/* The stage's index; or RP_ERROR_INVALID, with a message that suggests a name. */
RP_API int rp_stage_find(rp_context *context, const char *name);

#ifdef __cplusplus
}
#endif

#include <rigpipe/sets.h>

#endif
