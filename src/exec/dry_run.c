#include "exec/dry_run.h"

#include "cpu/backend.h"
#include "exec/slot.h"
#include "plan/branches.h"
#include "plan/planner.h"

#include <math.h>

static void fill_with_white(const rp_image *frame) {
    const rp_layout *layout = &frame->layout;
    memset(frame->data, 0, rp_layout_bytes(layout));
    for (int i = 0; i < layout->width * layout->channels; i++) {
        if (layout->type == RP_F32)
            ((float *)frame->data)[i] = (float)layout->white;
        else
            ((uint16_t *)frame->data)[i] = (uint16_t)fmin(layout->white, UINT16_MAX);
    }
    for (int y = 1; y < layout->height; y++)
        memcpy(rp_image_row(frame, y), frame->data, frame->pitch);
}

static int run_on_white_frames(rp_engine *engine, rp_slot *slot, rp_image *results, rp_error *error) {
    RP_TRY(rp_cpu_open(engine->request.pool, &engine->backend, error));
    RP_TRY(rp_plan_make(&engine->request, &engine->plan, error));
    RP_TRY(rp_engine_start(engine, error));
    RP_TRY(rp_slot_init(slot, engine, error));
    for (int camera = 0; camera < slot->ports[0].count; camera++) {
        rp_image frame = rp_frameset_image(slot->ports, camera);
        slot->ports[0].frames[camera].present = frame.data;
        if (frame.data)
            fill_with_white(&frame);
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

int rp_dry_run(const rp_plan_request *request, int position, rp_image *results, rp_error *error) {
    rp_script *first = malloc(sizeof *first);
    rp_layout *layouts = calloc(request->camera_count, sizeof *layouts);
    if (!first || !layouts) {
        free(first);
        free(layouts);
        return rp_fail_memory(error);
    }
    for (int camera = 0; camera < request->camera_count; camera++) {
        layouts[camera] = request->layouts[camera];
        layouts[camera].coding = RP_PIXELS;
    }
    rp_script_before(request->pipeline, position, first);
    rp_engine engine = {.request = *request,
                        .text = first->text,
                        .transfer = RP_MAPPED,
                        .keeps_result = true,
                        .is_dry_run = true};
    engine.request.pipeline = first;
    engine.request.layouts = layouts;
    engine.request.result_type = RP_F32;
    engine.request.writes_result = engine.request.drops_result = engine.request.lends_result = false;
    engine.request.is_for_gpu = false;
    engine.request.maps = &engine.maps;
    engine.request.log = NULL;

    rp_slot slot = {0};
    int status = run_on_white_frames(&engine, &slot, results, error);
    rp_slot_release(&slot);
    rp_engine_close(&engine);
    free(layouts);
    free(first);
    return status;
}
