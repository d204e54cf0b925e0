/* Turns Aravis's errors into ours. */
#ifndef RP_MODULES_GENICAM_FAILURE_H
#define RP_MODULES_GENICAM_FAILURE_H

#include "core/error.h"

#include <arv.h>

/* RP_OK without a problem. Otherwise frees it, and says that the camera cannot do `action`. */
static inline int rp_genicam_check(GError **problem, const char *action, rp_error *error) {
    if (!*problem)
        return RP_OK;
    rp_error_set(error, "cannot %s: %s", action, (*problem)->message);
    g_clear_error(problem);
    return RP_ERROR_IO;
}

#endif
