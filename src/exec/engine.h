/* A pipeline made ready on a back end: its plan, compiled passes, maps and scratch memory. Frame sets pass
 * through it in slots. open.h makes one, and adapt.h keeps it fitting the frames and the options. */
#ifndef RP_EXEC_ENGINE_H
#define RP_EXEC_ENGINE_H

#include "codecs/lanes.h"
#include "exec/codec_policy.h"

typedef struct rp_ready_pass {
    rp_program *program;
    rp_buffer tiles, members;
    int tile_count;
    struct {
        int count; /* of the passes from this one on that run as one; 0 if it runs the plain way */
        rp_program *program;
        rp_buffer tiles;
        int tile_count;
    } joined;
} rp_ready_pass;

/* The choice is made with the plan. The rest is NULL or 0 unless a ring has got lanes for it. */
typedef struct rp_engine_codecs {
    rp_codec_choice choice;
    rp_lanes *lanes;
    double device_bytes, host_bytes; /* that the lanes may take */
    bool *decodes_camera;
    bool *keeps_port; /* its frames are only encoded, so they are not downloaded */
} rp_engine_codecs;

typedef struct rp_engine {
    rp_plan_request request;
    const char *text;   /* the pipeline's, which any thread may read */
    rp_script *changed; /* the request's pipeline, once it has been changed; else NULL */
    rp_maps maps;
    rp_backend *backend;
    rp_residence transfer; /* of the frames that the host reads or writes */
    bool keeps_result;     /* otherwise the result stays on the device */
    bool takes_packets;    /* the source may leave the decoding to the passes */
    bool is_dry_run;       /* its frames are blank, so host steps are left out */
    rp_engine_codecs codecs;
    rp_event *last_use; /* follows the passes that were queued on a caller's stream; borrowed, or NULL */

    rp_plan *plan;
    int64_t plans;         /* how many it has had */
    int64_t revision;      /* of the plan's values; a slot with an older copy takes a new one */
    bool is_ready;         /* the device has all that the plan needs */
    rp_ready_pass *passes; /* as many as the longest plan so far has had */
    int pass_count;
    rp_buffer *blocks; /* of scratch memory: by block, then by camera */
    int block_count;
    rp_buffer *host_memories; /* of host steps: by stage, then by camera; they outlast plans */
    int host_memory_count;
    rp_buffer clipped;
    int64_t launches;
} rp_engine;

/* Compiles the plan's passes, and puts what they read on the device. No earlier plan's passes may be running.
 */
int rp_engine_start(rp_engine *engine, rp_error *error);
/* Makes the plan's new values those of the next set. */
int rp_engine_take_values(rp_engine *engine, rp_error *error);
void rp_engine_close(rp_engine *engine); /* a zeroed engine is allowed */

static inline bool rp_engine_decodes(const rp_engine *engine, int camera) {
    return engine->codecs.lanes && engine->codecs.decodes_camera[camera];
}

rp_residence rp_engine_residence(const rp_engine *engine, const rp_port *port);

#endif
