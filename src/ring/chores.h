/* The work on single frames and lists, which the stations hand to the pool. */
#ifndef RP_RING_CHORES_H
#define RP_RING_CHORES_H

#include "ring/stations.h"

/* Each task is a chore. */
void rp_chore_load_frame(rp_task *task);
void rp_chore_record_frame(rp_task *task);
void rp_chore_write_file(rp_task *task);
void rp_chore_render_list(rp_task *task);

/* What a station does itself. Both name their failures. */
void rp_chore_end_load(const flight *held, int camera, int status, const rp_error *error);
void rp_chore_stream_image(flight *held, const rp_sink *sink);

#endif
