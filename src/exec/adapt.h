/* Keeps a started engine fitting its frames and its options. New values are enough for other numbers, another
 * white and other tags: they wait for nothing, and sets in flight keep theirs. Anything else takes a new
 * plan, and so waits for the device.
 *
 * After a failure the engine goes on as it was, if it is still ready. */
#ifndef RP_EXEC_ADAPT_H
#define RP_EXEC_ADAPT_H

#include "exec/engine.h"

enum { RP_ALL_CAMERAS = -1 };

/* Whether the frame is present, and has another layout than the plan's. */
bool rp_frame_differs(const rp_engine *engine, const rp_frameset *set, int camera);
/* To the present frames of the next set; or only to one camera's, to find out whether that fits. */
int rp_engine_follow(rp_engine *engine, const rp_frameset *set, int camera, rp_error *error);
/* As rp_job_change. */
int rp_engine_change(rp_engine *engine, const char *stage, const char *settings, rp_error *error);

#endif
