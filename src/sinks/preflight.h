/* Before anything is written: goes through every path that a run would write, and refuses one that would lose
 * data or cannot be made. Claims them for the run, until its safeguard is closed. */
#ifndef RP_SINKS_PREFLIGHT_H
#define RP_SINKS_PREFLIGHT_H

#include "sinks/preflight_sets.h"

/* `report` is that file's path, or NULL. */
int rp_preflight(const rp_sinks *sinks, const char *report, rp_safeguard *guard, rp_scope *scope,
                 rp_error *error);
/* Any output may have a camera's name as a folder. */
int rp_check_camera_names(const rp_capture *source, rp_error *error);

#endif
