/* Keeps the preview supplied with a job's pictures and figures. Every call takes NULL, for a job without one.
 */
#ifndef RP_SINKS_VIEWER_H
#define RP_SINKS_VIEWER_H

#include "exec/slot.h"
#include "ring/tally.h"

typedef struct rp_viewer rp_viewer;

/* Says in the log where to look. Close it also after a failure. */
int rp_viewer_open(const char *address, const rp_capture *source, const rp_plan *plan, const rp_log *log,
                   rp_viewer **viewer, rp_error *error);
/* Shows each camera's result; where the cameras are merged, their inputs beside the one result. */
void rp_viewer_show(rp_viewer *viewer, const rp_slot *slot, bool has_result, bool last);
/* From one thread, a few times a second. */
void rp_viewer_update(rp_viewer *viewer, rp_tally *tally, bool ended);
void rp_viewer_close(rp_viewer *viewer);

#endif
