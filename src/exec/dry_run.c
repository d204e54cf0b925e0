#include "exec/dry_run.h"

#include "exec/slot.h"

#include <stdlib.h>
#include <string.h>

static int run_on_blank_frames(rp_engine *engine, rp_slot *slot, rp_image *results, rp_error *error) {
    RP_TRY(rp_engine_start(engine, error));
    RP_TRY(rp_slot_init(slot, engine, error));
    for (int camera = 0; camera < slot->ports[0].count; camera++) {
        rp_image frame = rp_frameset_image(slot->ports, camera);
        slot->ports[0].frames[camera].present = frame.data;
        if (frame.data)
            memset(frame.data, 0, rp_layout_bytes(&frame.layout));
    }
    RP_TRY(rp_slot_submit(slot, engine, error));
    RP_TRY(rp_slot_wait(slot, engine, error));
    const rp_frameset *last = &slot->ports[slot->port_count - 1];
    for (int camera = 0; camera < last->count; camera++) {
        rp_image result = rp_frameset_image(last, camera);
        if (!last->frames[camera].present)
            continue;
        RP_TRY(rp_image_allocate(&results[camera], &result.layout, error));
        memcpy(results[camera].data, result.data, rp_layout_bytes(&result.layout));
    }
    return RP_OK;
}

int rp_dry_run(const rp_plan_request *request, int stages, rp_image *results, rp_error *error) {
    rp_script *first = malloc(sizeof *first);
    if (!first)
        return rp_fail_memory(error);
    *first = *request->pipeline;
    first->count = stages;
    rp_options options = *request->options;
    options.backend = RP_BACKEND_CPU;
    options.transfer = RP_TRANSFER_MAPPED;
    rp_plan_request trial = *request;
    trial.pipeline = first;
    trial.options = &options;
    trial.result_type = RP_F32;
    trial.drops_result = trial.lends_result = false;
    trial.log = NULL;

    rp_engine engine;
    rp_slot slot = {0};
    int status = rp_engine_open(&engine, &trial, true, error);
    if (status == RP_OK)
        status = run_on_blank_frames(&engine, &slot, results, error);
    rp_slot_release(&slot);
    rp_engine_close(&engine);
    free(first);
    return status;
}
