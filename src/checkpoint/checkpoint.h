/* Which of a run's sets are done: deals out those that are still to do, and keeps the records of the others
 * in the state file. Dealing and keeping are safe on any thread. */
#ifndef RP_CHECKPOINT_CHECKPOINT_H
#define RP_CHECKPOINT_CHECKPOINT_H

#include "checkpoint/journal.h"
#include "checkpoint/settings.h"
#include "ring/schedule.h"
#include "ring/sink.h"

/* The kinds of entry in a state file. */
enum {
    RP_ENTRY_SETTINGS, /* the first: `may_replace`, an rp_file_detail, and the settings */
    RP_ENTRY_RECORD,
    RP_ENTRY_VOID, /* the sets whose records no longer hold */
    RP_ENTRY_KINDS,
};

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

typedef struct rp_checkpoint {
    rp_checkpoint_request request;
    rp_journal journal;
    bool keeps_state;    /* not if the run writes no file, or also gives results to a stream or a caller */
    bool has_past;       /* an earlier run's state is being continued */
    bool is_outdated;    /* the state is of this job, but its images have another default depth */
    bool may_replace;    /* an output that has no record is this run's own, or --overwrite gave it up */
    int64_t *offsets;    /* if it is needed: by set of the run, where its record lies; 0 if it is to do */
    int64_t whole_until; /* what follows in the earlier state is torn */
    rp_text voided;      /* an RP_ENTRY_VOID for that state, still to be appended */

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
/* Into the checkpoint's own `record`. The set must be done. */
int rp_checkpoint_read(rp_checkpoint *checkpoint, int64_t set, rp_error *error);
/* Gives the sink's `replay` its notes of all sets that are done, in their order. */
int rp_checkpoint_replay(rp_checkpoint *checkpoint, rp_sink *sink, rp_error *error);
/* Removes the file, and keeps no further state. */
void rp_checkpoint_discard(rp_checkpoint *checkpoint);

#endif
