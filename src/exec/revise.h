/* A change of a stage's values while its pipeline runs: it happens whole, or not at all. */
#ifndef RP_EXEC_REVISE_H
#define RP_EXEC_REVISE_H

#include "plan/change.h"

typedef int rp_script_adopter(void *user, const rp_script *script, rp_error *error);

/* `*revised` is NULL before the first change, and then the caller's to free. It gives way to a copy with the
 * new settings, if `adopt` takes that. */
static inline int rp_revise(rp_script **revised, const rp_script *parsed, const char *stage,
                            const char *settings, rp_script_adopter *adopt, void *user, rp_error *error) {
    rp_script *copy;
    RP_TRY(rp_script_change(*revised ? *revised : parsed, stage, settings, &copy, error));
    int status = adopt(user, copy, error);
    rp_script_free(status == RP_OK ? *revised : copy);
    if (status == RP_OK)
        *revised = copy;
    return status;
}

#endif
