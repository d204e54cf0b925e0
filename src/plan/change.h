/* A pipeline with other values, for a change while running. */
#ifndef RP_PLAN_CHANGE_H
#define RP_PLAN_CHANGE_H

#include "plan/script.h"

/* `stage` and `settings` are as for rp_job_change. The copy borrows the text and words of the script that was
 * parsed, and nothing from other copies. */
int rp_script_change(const rp_script *script, const char *stage, const char *settings, rp_script **copy,
                     rp_error *error);

#endif
