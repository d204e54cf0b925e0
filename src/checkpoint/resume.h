/* --resume: finds what of an earlier run's work still holds. */
#ifndef RP_CHECKPOINT_RESUME_H
#define RP_CHECKPOINT_RESUME_H

#include "checkpoint/checkpoint.h"

/* Reads the state file, if there is one, and refuses changed settings or another recording. Marks the sets
 * that need not be done again, and adds them to the statistics. Leaves the source at its first set. `history`
 * is rp_history's total, `needs_first` is as there, and `needed` is the plan's. */
int rp_resume(rp_checkpoint *checkpoint, int64_t history, bool needs_first, const bool *needed,
              rp_statistics *statistics, rp_error *error);

#endif
