/* The sink that hands a job's results to the caller of a source. The ring's slot gets other buffers in their
 * place, so nothing is copied. */
#ifndef RP_API_SETS_CALLER_SINK_H
#define RP_API_SETS_CALLER_SINK_H

#include "api/context.h"
#include "ring/sink.h"

int rp_add_caller_sink(rp_context *context, rp_sinks *sinks, const rp_sink_env *env, rp_sink **sink,
                       rp_error *error);
/* The next set; NULL if none came in time. The ring waits while a set is not taken. */
rp_set *rp_caller_sink_take(rp_sink *sink, int64_t nanoseconds);
/* From now on results stay in the ring. NULL is allowed. */
void rp_caller_sink_shut(rp_sink *sink);

#endif
