/* Settles which cameras the device decodes and which ports it encodes, and opens the engine's lanes. */
#ifndef RP_RING_DEVICE_CODECS_H
#define RP_RING_DEVICE_CODECS_H

#include "ring/sink.h"

/* Before the slots are counted and allocated. Without memory for lanes, the libraries do all. */
int rp_start_device_codecs(rp_engine *engine, const rp_capture *source, const rp_sinks *sinks,
                           rp_error *error);

/* Compiles those that are known to be needed, all at once. Otherwise the first frames would wait for each in
 * turn. */
void rp_load_device_codecs(const rp_engine *engine, const rp_capture *source, const rp_sinks *sinks);

#endif
