/* Makes the table of kernels/engine/level_table.h, for a chain that it suits. */
#ifndef RP_PLAN_LEVEL_TABLE_H
#define RP_PLAN_LEVEL_TABLE_H

#include "kernels/engine/level_table.h"
#include "plan/pass.h"

/* For an 8-bit store with this scale, after the draft's last step. False if there should be no table. */
bool rp_tabulate_last_step(const rp_draft *draft, float scale, unsigned table[RP_LEVEL_ENTRIES]);

#endif
