/* Holds copies of a recording's sets until the disk has taken them. It has buffers and threads of its own, so
 * only the disk can fill it; then new sets are dropped, and memory does not grow. */
#ifndef RP_SINKS_RECORD_BACKLOG_H
#define RP_SINKS_RECORD_BACKLOG_H

#include "capture/live/tap.h"
#include "codecs/lanes.h"
#include "sinks/record/index.h"

typedef struct rp_backlog rp_backlog;

/* All must outlive the backlog. */
typedef struct rp_backlog_request {
    const rp_capture *source;
    const rp_options *options;
    const rp_log *log;
    bool replaces;
    rp_index *index; /* gets the sets in order, as they are written */
    rp_lanes *lanes; /* that compress; may be NULL */
} rp_backlog_request;

/* Makes no file. Close it also after a failure. */
int rp_backlog_open(const rp_backlog_request *request, rp_backlog **backlog, rp_error *error);
/* On one thread. Never waits for the disk. False once a write has failed. */
bool rp_backlog_take(rp_backlog *self, const rp_tapped_set *set);
/* After the last set: waits for the writes, and says how many sets found no room. */
int rp_backlog_finish(rp_backlog *self, int64_t *dropped, rp_error *error);
void rp_backlog_close(rp_backlog *self); /* finishes it; NULL is allowed */

#endif
