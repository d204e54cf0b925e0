/* Chooses a back end, and makes an engine on it. */
#ifndef RP_EXEC_OPEN_H
#define RP_EXEC_OPEN_H

#include "exec/engine.h"

/* The one that the options ask for. */
int rp_open_backend(const rp_options *options, rp_pool *pool, const rp_log *log, rp_backend **backend,
                    rp_error *error);

/* Where the frames that the host sees are kept. */
rp_residence rp_choose_transfer(rp_transfer choice, const rp_backend *backend, const rp_plan *plan);

/* Opens the back end, and plans. Takes no device memory yet. The request's maps are ignored; what else it
 * points to, the layouts aside, must outlive the engine. Close it also after a failure. */
int rp_engine_open(rp_engine *engine, const rp_plan_request *request, bool keeps_result, rp_error *error);

#endif
