/* A job's book of work: deals out the sets that are still to do, and enters the receipts of those that are
 * done in the state file. Dealing and entering are safe on any thread. */
#ifndef RP_CHECKPOINT_LEDGER_H
#define RP_CHECKPOINT_LEDGER_H

#include "api/job.h"
#include "checkpoint/journal.h"

/* The kinds of entry in a state file. */
enum {
    RP_ENTRY_SETTINGS, /* the first: `may_replace`, an rp_file_detail, and the settings */
    RP_ENTRY_RECEIPT,
    RP_ENTRY_VOID, /* the sets whose receipts no longer hold */
    RP_ENTRY_KINDS,
};

struct rp_ledger {
    const rp_job *job;
    rp_journal journal;
    bool is_needed;      /* the job rests on it: it was asked to resume, or it leads a team */
    bool has_past;       /* an earlier run's state is being continued */
    bool may_replace;    /* an output that has no receipt is this job's own, or --overwrite gave it up */
    int64_t *places;     /* if it is needed: by set of the job, where its receipt lies; 0 if it is to do */
    int64_t whole_until; /* what follows in the earlier state is torn */
    rp_text voided;      /* of that state's sets, as an entry */

    pthread_mutex_t lock;
    bool has_begun, is_shut;
    int64_t next, left; /* to be dealt */
    rp_receipt receipt; /* room to read one */
    rp_text entry;      /* and to write one */
};

/* Holds the job's state file, if there is one, and changes nothing. Close it also after a failure. */
int rp_ledger_open(const rp_job *job, bool is_needed, rp_ledger **ledger, rp_error *error);
void rp_ledger_close(rp_ledger *ledger); /* NULL is allowed */
/* Not if the job writes no file, or also gives results to a stream or a caller. */
bool rp_ledger_keeps_state(const rp_ledger *ledger);

/* Writes the file, before the first set. */
int rp_ledger_begin(rp_ledger *ledger, rp_error *error);
/* The next sets to do: at most a `share`-th of what is left, but `least` if there are as many in a row.
 * RP_END if none are left. */
int rp_ledger_deal(rp_ledger *ledger, int share, int64_t least, rp_run *run);
int rp_ledger_enter(rp_ledger *ledger, const rp_receipt *receipt, rp_error *error);
/* Into the ledger's own `receipt`. The set must be done. */
int rp_ledger_read(rp_ledger *ledger, int64_t set, rp_error *error);
/* Writes the rows of all sets that are done, in their order. */
int rp_ledger_write_rows(rp_ledger *ledger, rp_listings *listings, rp_error *error);
/* Removes the file, and keeps no further state. */
void rp_ledger_discard(rp_ledger *ledger);

#endif
