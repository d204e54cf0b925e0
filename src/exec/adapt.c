#include "exec/adapt.h"

#include "plan/change.h"
#include "plan/planner.h"
#include "plan/update.h"
#include "plan/white.h"

static int make_and_compile(rp_engine *engine, const rp_plan_request *request, rp_plan **plan,
                            rp_error *error) {
    RP_TRY(rp_plan_make(request, plan, error));
    for (int i = 0; i < (*plan)->pass_count; i++) {
        rp_program *unused;
        RP_TRY(engine->backend->ops->prepare(engine->backend, &(*plan)->passes[i], &unused, error));
    }
    return RP_OK;
}

/* All that a plan can be refused for comes before the engine lets go of the old one. */
static int plan_again(rp_engine *engine, const rp_plan_request *request, rp_error *error) {
    rp_backend *backend = engine->backend;
    rp_plan *plan = NULL;
    int status = make_and_compile(engine, request, &plan, error);
    if (status != RP_OK) {
        rp_plan_free(plan);
        return status;
    }
    rp_plan_free(engine->plan);
    engine->plan = plan;
    engine->is_ready = false;
    if (engine->last_use)
        RP_TRY(backend->ops->host_wait(backend, engine->last_use, error));
    RP_TRY(backend->ops->finish(backend, error));
    return rp_engine_start(engine, error);
}

/* `change` is NULL if only the frames are new. */
static int adapt(rp_engine *engine, const rp_layout *layouts, const rp_frame *frames, const rp_change *change,
                 rp_error *error) {
    rp_plan_request request = engine->request;
    request.pipeline = change ? change->script : request.pipeline;
    request.layouts = layouts;
    request.frames = frames;
    request.log = NULL; /* the first plan has given the notes */
    int maps = engine->maps.count;
    bool has_changed = false;
    int status = change && change->has_text
                     ? RP_AGAIN
                     : rp_plan_update(&request, engine->plan, change ? change->position : RP_NONE,
                                      &has_changed, error);
    if (has_changed)
        status = rp_engine_take_values(engine, error);
    bool is_new = status == RP_AGAIN;
    if (is_new)
        status = plan_again(engine, &request, error);
    /* A slider would otherwise leave a table behind at each of its positions. */
    if (engine->is_ready && (is_new || engine->maps.count > maps)) {
        rp_plan_mark_maps(engine->plan, &engine->maps);
        rp_maps_prune(&engine->maps, engine->backend);
    }
    return status;
}

bool rp_frame_differs(const rp_engine *engine, const rp_frameset *set, int camera) {
    const rp_frame *frame = &set->frames[camera];
    rp_layout layout = rp_planned_input(&engine->request, &frame->layout);
    return frame->present && !rp_layout_equal(&layout, &engine->plan->ports->layouts[camera]);
}

static void note_start(rp_plan_request *request, const rp_frameset *set) {
    int64_t time;
    for (const rp_frame *frame = set->frames; frame < set->frames + set->count; frame++) {
        if (rp_frame_time(frame, &time) && (!request->has_start || time < request->start)) {
            request->start = time;
            request->has_start = true;
        }
    }
}

int rp_engine_follow(rp_engine *engine, const rp_frameset *set, int camera, rp_error *error) {
    if (!engine->request.has_start)
        note_start(&engine->request, set);
    bool differs = engine->plan->reads_tags;
    for (int i = 0; !differs && i < set->count; i++)
        differs = (camera == RP_ALL_CAMERAS || camera == i) && rp_frame_differs(engine, set, i);
    if (!differs)
        return RP_OK;
    rp_layout *layouts = calloc(set->count, sizeof *layouts);
    rp_frame *frames = calloc(set->count, sizeof *frames);
    for (int i = 0; layouts && frames && i < set->count; i++) {
        if (camera == RP_ALL_CAMERAS || camera == i)
            frames[i] = set->frames[i];
        layouts[i] = frames[i].present ? frames[i].layout : engine->plan->ports->layouts[i];
    }
    int status = layouts && frames ? adapt(engine, layouts, frames, NULL, error) : rp_fail_memory(error);
    free(layouts);
    free(frames);
    return status;
}

int rp_engine_change(rp_engine *engine, const char *stage, const char *settings, rp_error *error) {
    rp_change change;
    RP_TRY(rp_script_change(engine->request.pipeline, stage, settings, &change, error));
    int status = adapt(engine, engine->plan->ports->layouts, NULL, &change, error);
    rp_script_free(status == RP_OK ? engine->changed : change.script);
    if (status == RP_OK)
        engine->request.pipeline = engine->changed = change.script;
    return status;
}
