/* Which of a run's sets are done: deals out those that are still to do, and keeps the records of the others
 * in the state file. Dealing and keeping are safe on any thread. */
#ifndef RP_CHECKPOINT_CHECKPOINT_H
#define RP_CHECKPOINT_CHECKPOINT_H

#include "checkpoint/division.h"
#include "checkpoint/syncer.h"
#include "ring/schedule.h"
#include "sinks/file_review.h"

/* What it points to must outlive the checkpoint. */
typedef struct rp_checkpoint_request {
    rp_settings settings;
    rp_range sets;
    const rp_sinks *sinks;     /* those that the records have notes of */
    const rp_sinks *all_sinks; /* with those of second jobs; the state file lies beside their outputs */
    bool is_needed;            /* the run rests on it: it was asked to resume, or it leads a team */
    bool has_caller;           /* results also go to a program, so no state can tell what is done */
    const rp_log *log;
} rp_checkpoint_request;

/* A record of the earlier state that goes into this run's. One that no longer holds still shows that the set
 * was part of the result. */
typedef struct rp_carried {
    int64_t place, set;
    uint64_t lead;
    bool holds;
    bool is_renewed; /* it takes the next of `renewed_notes` */
} rp_carried;

typedef struct rp_checkpoint {
    rp_checkpoint_request request;
    rp_journal journal;
    rp_syncer *syncer;
    bool keeps_state; /* not if the run writes no file, or also gives results to a stream or a caller */
    bool may_replace; /* an output that has no record is this run's own, or --overwrite gave it up */
    int64_t *offsets; /* if it is needed: by set of the run, where its record lies; 0 if it is to do */

    /* What --resume has found. */
    bool has_past;       /* an earlier run's state is being continued */
    bool must_sync;      /* before its records count */
    rp_carried *carried; /* in the order of the sets; some may lie beyond the run's */
    size_t carried_count, carried_capacity;
    rp_file_findings findings;
    rp_text renewed_notes; /* packed */
    rp_text doubted_sets;  /* packed: those that have such files */

    /* For --shard. */
    char *shared_name; /* the state's path without it */
    rp_division division;
    rp_hashes leads;
    bool repeats_shard; /* it was done before, so the user is going through the shards again */

    pthread_mutex_t lock;
    bool has_begun, is_given_up;
    int64_t next, left;   /* to be dealt */
    rp_set_record record; /* room to read one */
    rp_text entry;        /* and to write one */
} rp_checkpoint;

/* Holds the run's state file, if there is one, and changes nothing. Close it also after a failure. */
int rp_checkpoint_open(const rp_checkpoint_request *request, rp_checkpoint **checkpoint, rp_error *error);
void rp_checkpoint_close(rp_checkpoint *checkpoint); /* NULL is allowed */

/* For a process that works alone: it takes all sets that are to do. Without a warm-up. */
rp_schedule rp_checkpoint_schedule(rp_checkpoint *checkpoint);

/* Writes the file, before the first set. */
int rp_checkpoint_begin(rp_checkpoint *checkpoint, rp_error *error);
/* The next sets to do: at most a `share`-th of what is left, but `least` if there are as many in a row.
 * RP_END if none are left. */
int rp_checkpoint_deal(rp_checkpoint *checkpoint, int share, int64_t least, rp_range *range);
int rp_checkpoint_keep(rp_checkpoint *checkpoint, const rp_set_record *record, rp_error *error);
/* Gives the sink's `replay` its notes of all sets that are done, in their order. */
int rp_checkpoint_replay(rp_checkpoint *checkpoint, rp_sink *sink, rp_error *error);
/* After the last output: makes the state and what it vouches for durable, and closes the file.
 * RP_ERROR_INCOMPLETE if a finished shard does not fit the others. */
int rp_checkpoint_end(rp_checkpoint *checkpoint, bool is_finished, rp_error *error);
/* Removes the file, and keeps no further state. */
void rp_checkpoint_discard(rp_checkpoint *checkpoint);

#endif
