/* From a job's options and pipeline to its sinks. */
#ifndef RP_SINKS_MAKE_H
#define RP_SINKS_MAKE_H

#include "sinks/sinks.h"

/* The type that --depth asks for; 0 without it. Also refuses a --format that has no -o. */
int rp_parse_depth(const rp_options *options, rp_type *type, rp_error *error);

/* Needs no cameras yet. Close the sinks also after a failure. */
int rp_make_sinks(rp_sink_request *request, rp_error *error);

#endif
