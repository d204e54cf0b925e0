/* An engine on the CPU, for three small cameras a, b and c, that counts how often it waits for the device. */
#ifndef RP_TESTS_EXEC_RIG_H
#define RP_TESTS_EXEC_RIG_H

#include "cpu/backend.h"
#include "exec/adapt.h"
#include "exec/dry_run.h"
#include "exec/slot.h"
#include "plan/planner.h"
#include "support.h"

enum { CAMERAS = 3 };

typedef struct rig {
    rp_options options;
    rp_script *script;
    rp_layout layouts[CAMERAS];
    rp_engine engine;
    rp_backend_ops ops;
    rp_error error;
} rig;

static int waits;

static inline int count_wait(rp_backend *backend, rp_error *error) {
    (void)backend, (void)error;
    waits++;
    return RP_OK;
}

/* Set the layouts first. */
static inline void open_rig(rig *own, const char *pipeline, rp_type result_type) {
    static const char *const names[CAMERAS] = {"a", "b", "c"};
    rp_error *error = &own->error;
    rp_engine *engine = &own->engine;
    assert_ok(rp_script_parse(pipeline, &own->script, error), error);
    *engine =
        (rp_engine){.request = {own->script, &own->options, names, own->layouts, CAMERAS,
                                .result_type = result_type, .maps = &engine->maps, .dry_run = rp_dry_run},
                    .text = own->script->text,
                    .transfer = RP_COPIED,
                    .keeps_result = true,
                    .takes_packets = true};
    assert_ok(rp_pool_open(1, &engine->request.pool, error), error);
    assert_ok(rp_cpu_open(engine->request.pool, &engine->backend, error), error);
    own->ops = *engine->backend->ops;
    own->ops.finish = count_wait;
    engine->backend->ops = &own->ops;
    assert_ok(rp_plan_make(&engine->request, &engine->plan, error), error);
    assert_ok(rp_engine_start(engine, error), error);
}

static inline void close_rig(rig *own) {
    rp_pool *pool = own->engine.request.pool;
    rp_engine_close(&own->engine);
    rp_pool_close(pool);
    rp_script_free(own->script);
}

/* The slot must have its frames. */
static inline void run_slot(rig *own, rp_slot *slot) {
    assert_ok(rp_engine_follow(&own->engine, slot->ports, RP_ALL_CAMERAS, &own->error), &own->error);
    assert_ok(rp_slot_submit(slot, &own->engine, &own->error), &own->error);
    assert_ok(rp_slot_wait(slot, &own->engine, &own->error), &own->error);
}

static inline void assert_same_outputs(const rp_slot *ours, const rp_slot *theirs, const rp_plan *plan) {
    for (int port = 1; port < ours->port_count; port++) {
        for (int camera = 0; camera < ours->ports[port].count; camera++) {
            rp_image a = rp_frameset_image(&ours->ports[port], camera),
                     b = rp_frameset_image(&theirs->ports[port], camera);
            assert_true(rp_layout_equal(&a.layout, &b.layout));
            const rp_list *list = plan->ports[port].list ? a.data : NULL;
            size_t bytes =
                list ? sizeof *list + rp_list_kept(list) * list->record_size : rp_layout_row_bytes(&a.layout);
            for (int y = 0; y < a.layout.height; y++)
                assert_memory_equal(rp_image_row(&a, y), rp_image_row(&b, y), bytes);
        }
    }
}

#endif
