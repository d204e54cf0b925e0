/* Decides what of a loaded set can be processed, and names whatever cannot. */
#ifndef RP_EXEC_ADMIT_H
#define RP_EXEC_ADMIT_H

#include "capture/source.h"
#include "exec/engine.h"

/* The file, or "frame KEY". */
const char *rp_frame_label(const rp_frame_ref *frame, rp_error *room);
/* The key of the first camera that has a frame in the set. */
const char *rp_set_key(const rp_frame_ref *refs, int count);

/* Adapts the engine to the frames, and marks those absent that it cannot be adapted to.
 * Adds to `counts`, tells `log` of those frames, and names an incomplete set if `name_gaps`. Returns
 * RP_AGAIN if nothing of the set is left to process. */
int rp_admit_set(rp_engine *engine, rp_frameset *set, const rp_frame_ref *refs, const rp_log *log,
                 bool name_gaps, rp_counts *counts, rp_error *error);

#endif
