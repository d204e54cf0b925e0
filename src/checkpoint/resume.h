/* --resume: finds what of an earlier run's work still stands. */
#ifndef RP_CHECKPOINT_RESUME_H
#define RP_CHECKPOINT_RESUME_H

#include "checkpoint/ledger.h"

/* Reads the state file, if there is one, and refuses changed settings or another recording. Marks the sets
 * that need not be done again, and adds them to the tally. Leaves the source at its first set. */
int rp_resume(rp_ledger *ledger, rp_tally *tally, rp_error *error);

#endif
