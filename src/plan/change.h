/* A pipeline with other values, for a change while running. */
#ifndef RP_PLAN_CHANGE_H
#define RP_PLAN_CHANGE_H

#include "plan/script.h"

typedef struct rp_change {
    rp_script
        *script; /* to be freed. It borrows from the script that was parsed, and nothing from other changes */
    int position;  /* of the stage */
    bool has_text; /* a file or an expression is new, and not only numbers and choices */
} rp_change;

/* `stage` and `settings` are as for rp_job_change. */
int rp_script_change(const rp_script *script, const char *stage, const char *settings, rp_change *change,
                     rp_error *error);

#endif
