/* The one interface of everything that consumes a job's sets: files, lists, the recorder, the preview, a
 * second job, the caller. A sink describes its outputs as data, from which the job derives all checks of
 * paths. */
#ifndef RP_RING_SINK_H
#define RP_RING_SINK_H

#include "capture/live/tap.h"
#include "core/packing.h"
#include "exec/slot.h"
#include "ring/statistics.h"

#include <pthread.h>

typedef struct rp_sink rp_sink;
struct rp_file_review;

/* In the order in which they commit. Starts zeroed. */
typedef struct rp_sinks {
    rp_sink **all;
    int count;
} rp_sinks;

/* How a run treats the files that are there already. It is settled before the first set. */
typedef struct rp_write_mode {
    bool replaces; /* without it an existing file stays, and is an error unless it has the same bytes */
    bool tidies;   /* a killed run may have left fragments to remove */
    bool is_trial; /* only files that exist are written, in order to compare them */
    const rp_text *on_trial; /* unless it is NULL, only those whose paths have these sorted hashes */
} rp_write_mode;

/* What a job tells its sinks. All of it outlives them. */
typedef struct rp_sink_env {
    const rp_options *options;
    const rp_script *script;
    const rp_log *log;
    const rp_write_mode *mode;
    bool is_second;  /* another job's sink feeds this job */
    bool has_caller; /* a program takes the run's results */
    /* From `open` on. Only `open` and `start` may read the engine's plan, and must copy what they need: it
     * can be replaced while sets are in flight. */
    rp_capture *source;
    rp_engine *engine;
    rp_pool *pool;
} rp_sink_env;

typedef enum rp_destination_kind {
    RP_TO_FOLDER,  /* FOLDER/{cam}/{name}.EXTENSION */
    RP_TO_PATTERN, /* a file for each item of each set */
    RP_TO_FILE,    /* one file for the whole run */
    RP_TO_STREAM,  /* standard output */
    RP_TO_LIBRARY, /* wherever a library sends it; the text is no path, and may hold a password */
} rp_destination_kind;

typedef struct rp_destination {
    rp_destination_kind kind;
    char *text;         /* as the user would spell it */
    char *resolved;     /* absolute, without links; NULL if it is no path */
    const char *target; /* the value of -o or of a stage that it came from, for its address alone */
} rp_destination;

/* One image or list that a sink takes from each set. */
typedef struct rp_sink_item {
    int port, index;       /* where it is found */
    int source;            /* the rig's camera whose frame names it */
    const char *camera;    /* that camera's name, or RP_MERGED_NAME */
    int destination;       /* its place among the sink's; -1 if it has none */
    const char *extension; /* in a folder: for the layout that was planned first */
    bool is_written;       /* `write` is called for it */
    const struct rp_device_codec
        *encoder; /* for the planned layout, if `encode` is to be called; else NULL */
} rp_sink_item;

/* What `write` leaves for `commit`. The ring empties it for each set, and keeps the texts' memory. */
typedef struct rp_sink_task {
    rp_counts counts; /* added to the set's. If `write` sets frames_failed, the source's frame has failed */
    rp_text notes;    /* for the set's record, if the sink keeps notes */
    rp_text data;     /* for the sink's own use */
} rp_sink_task;

/* A set as sinks see it. Any frame of any port may be absent. */
typedef struct rp_sink_set {
    int64_t number;                 /* from 0, in the whole input */
    const rp_frame_ref *refs;       /* by camera of the rig */
    const rp_frame_ref *first_refs; /* likewise, of each camera's first frame, if it has had one */
    rp_slot *slot;                  /* its ports are numbered as the plan's */
    pthread_mutex_t *plan_lock;     /* held while the engine's plan is used */
    bool is_processed;              /* otherwise only the input port has frames */
    bool is_recorded;               /* its notes will be kept */
    bool is_deferred;               /* `commit` must leave to `replay` whatever that writes */
    rp_lane *lane;                  /* for a `write` that follows `encode`; else NULL */
    int job;                        /* what that returned */
} rp_sink_set;

typedef enum rp_ending { RP_ENDED_WHOLE, RP_ENDED_STOPPED, RP_ENDED_FAILED } rp_ending;

/* What --resume, --shard and MPI may assume of a sink. */
typedef enum rp_sink_state {
    RP_NEEDS_EVERY_SET, /* in one process: a resumed job is done again, and a divided one is refused */
    RP_KEEPS_NOTES,     /* sets are independent, and their notes tell what was written */
    RP_KEEPS_NOTHING,   /* it misses nothing if sets are left out */
} rp_sink_state;

/* In the order of a sink's life. Each function may be NULL. */
typedef struct rp_sink_ops {
    const char *name; /* of one of its outputs, for messages: "image" */
    rp_sink_state state;

    /* Once the pipeline is planned: lists the items. Makes no file. */
    int (*open)(rp_sink *sink, rp_error *error);
    /* Once the paths of all the run's sinks are checked: the last chance to refuse. Makes no file. */
    int (*start)(rp_sink *sink, const rp_sinks *all, rp_error *error);
    /* For --resume: whether what an earlier run noted of a set still holds. NULL means that it does. It is
     * called for every set, also without notes. */
    bool (*verify)(const rp_sink *sink, const struct rp_file_review *review, rp_bytes notes);
    /* Adds a job for the item to the lane, and returns its number or RP_NO_JOB. The lane runs before `write`,
     * which must not count on the host having the item's samples. */
    int (*encode)(const rp_sink *sink, const rp_sink_set *set, int item, rp_lane *lane);
    /* For each present item, on any thread, and for several sets at once. An error ends the run. */
    int (*write)(const rp_sink *sink, const rp_sink_set *set, int item, rp_sink_task *task, rp_error *error);
    /* After the set's writes, on one thread, in the order of the sets. `tasks` are by item. An error ends the
     * run, after which neither `write` nor `commit` is called. */
    int (*commit)(rp_sink *sink, const rp_sink_set *set, rp_sink_task *tasks, rp_error *error);
    /* A few times a second, on the caller's thread, and a last time after `finish`. */
    void (*poll)(rp_sink *sink, rp_statistics *statistics, bool has_ended);
    /* Before `finish`, for deferred sets, in order: also for those of other ranks and of earlier runs.
     * RP_ERROR_DATA means that the notes are damaged. */
    int (*replay)(rp_sink *sink, int64_t set, rp_bytes notes, rp_error *error);
    /* After the last set: completes the outputs. */
    int (*finish)(rp_sink *sink, rp_ending ending, rp_error *error);
    /* At any point of its life: releases what the sink added to rp_sink, and removes unfinished files. */
    void (*close)(rp_sink *sink);
} rp_sink_ops;

/* The second job that a sink feeds once it has finished. */
typedef struct rp_feed {
    rp_options options;
    rp_script script;
    rp_capture source; /* it knows its cameras from the sink's `open` on */
    rp_type origin;    /* as in rp_plan_request; known from then on too */
    bool gets_result;  /* -o and the caller go with it */
    bool is_ready;     /* the source has its frames */
} rp_feed;

/* For the one sink that takes live sets before the pipeline does. */
typedef struct rp_sink_tap {
    rp_tap_client client;
    rp_recording_counts counts; /* from `finish` on */
} rp_sink_tap;

enum {
    RP_READS_INPUT = 1,  /* the input port's samples, on the host */
    RP_READS_RESULT = 2, /* the result's, on the host */
};

/* The first member of each kind's own struct. */
struct rp_sink {
    const rp_sink_ops *ops;
    const rp_sink_env *env;
    unsigned reads; /* RP_READS_ bits, set when it is made; `open` or `start` may clear some */
    rp_destination *destinations;
    int destination_count;
    rp_sink_item *items;
    int item_count;
    rp_feed *feed;      /* NULL unless it feeds a second job */
    rp_sink_tap *tap;   /* NULL unless it has one; set by `start` */
    bool takes_fps;     /* as the rate of its output, so files are not read at that pace */
    bool takes_buffers; /* `commit` exchanges the slot's buffers, so it runs last, once the set is counted */
};

static inline bool rp_sink_has(const rp_sink_set *set, const rp_sink_item *item) {
    return set->slot->ports[item->port].frames[item->index].present;
}

static inline rp_image rp_sink_image(const rp_sink_set *set, const rp_sink_item *item) {
    return rp_frameset_image(&set->slot->ports[item->port], item->index);
}

#endif
