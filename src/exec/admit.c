#include "exec/admit.h"

#include <stdlib.h>
#include <string.h>

const char *rp_frame_label(const rp_frame_ref *frame, rp_error *room) {
    rp_error_set(room, "%s%s", frame->path ? "" : "frame ", frame->path ? frame->path : frame->key);
    return room->message;
}

const char *rp_set_key(const rp_frame_ref *refs, int count) {
    for (int camera = 0; camera < count; camera++)
        if (refs[camera].present)
            return refs[camera].key;
    return "";
}

static bool has_changed(const rp_engine *engine, const rp_frameset *set, int camera) {
    const rp_frame *frame = &set->frames[camera];
    return frame->present && !rp_layout_equal(&frame->layout, &engine->plan->ports[0].layouts[camera]);
}

static bool lacks_member(const rp_engine *engine, const rp_frameset *set) {
    for (int camera = 0; camera < set->count; camera++)
        if (engine->plan->needed[camera] && !set->frames[camera].present)
            return true;
    return false;
}

/* Tries the changed cameras one by one, to find those that the pipeline does not fit. */
static rp_plan *plan_what_fits(rp_engine *engine, rp_frameset *set, const rp_frame_ref *refs,
                               const rp_log *log, rp_layout *layouts) {
    const rp_layout *before = engine->plan->ports[0].layouts;
    memcpy(layouts, before, set->count * sizeof *layouts);
    rp_plan *best = NULL;
    for (int camera = 0; camera < set->count; camera++) {
        if (!has_changed(engine, set, camera))
            continue;
        layouts[camera] = set->frames[camera].layout;
        rp_plan *plan;
        rp_error why, label;
        if (rp_engine_try_plan(engine, layouts, &plan, &why) == RP_OK) {
            rp_plan_free(best);
            best = plan;
        } else {
            layouts[camera] = before[camera];
            set->frames[camera].present = false;
            rp_log_write(log, RP_FAILURE, "%s: %s", rp_frame_label(&refs[camera], &label), why.message);
        }
    }
    return best;
}

static void note_changes(const rp_engine *engine, const rp_frameset *set, const rp_frame_ref *refs,
                         const rp_log *log) {
    for (int camera = 0; camera < set->count; camera++) {
        const rp_layout *now = &set->frames[camera].layout;
        rp_error label;
        if (has_changed(engine, set, camera))
            rp_log_write(log, RP_NOTE, "camera %s changes to %s, white %g, at %s",
                         engine->request.names[camera], rp_layout_describe(now).text, now->white,
                         rp_frame_label(&refs[camera], &label));
    }
}

static int follow_changes(rp_engine *engine, rp_frameset *set, const rp_frame_ref *refs, const rp_log *log,
                          rp_error *error) {
    bool any = false;
    for (int camera = 0; camera < set->count; camera++)
        any |= has_changed(engine, set, camera);
    if (!any)
        return RP_OK;
    rp_layout *layouts = calloc(set->count, sizeof *layouts);
    if (!layouts)
        return rp_fail_memory(error);
    for (int camera = 0; camera < set->count; camera++)
        layouts[camera] =
            set->frames[camera].present ? set->frames[camera].layout : engine->plan->ports[0].layouts[camera];
    rp_plan *plan;
    if (rp_engine_try_plan(engine, layouts, &plan, error) != RP_OK)
        plan = plan_what_fits(engine, set, refs, log, layouts);
    free(layouts);
    if (!plan)
        return RP_OK;
    note_changes(engine, set, refs, log);
    return rp_engine_switch_plan(engine, plan, error);
}

static int count_present(const rp_frameset *set) {
    int present = 0;
    for (int camera = 0; camera < set->count; camera++)
        present += set->frames[camera].present;
    return present;
}

static void name_incomplete_set(const rp_engine *engine, const rp_frameset *set, const rp_frame_ref *refs,
                                bool skipped) {
    rp_error lacking = {""};
    for (int camera = 0; camera < set->count; camera++)
        if (!set->frames[camera].present)
            rp_error_append(&lacking, "%s%s", *lacking.message ? ", " : "", engine->request.names[camera]);
    rp_log_write(engine->request.log, engine->request.options->strict ? RP_FAILURE : RP_WARNING,
                 "set %s lacks %.3000s%s", rp_set_key(refs, set->count), lacking.message,
                 skipped ? ", and is skipped: the merge needs all of its cameras" : "");
}

int rp_admit_set(rp_engine *engine, rp_frameset *set, const rp_frame_ref *refs, const rp_log *log,
                 bool name_gaps, rp_counts *counts, rp_error *error) {
    counts->frames_read += count_present(set);
    if (!lacks_member(engine, set))
        RP_TRY(follow_changes(engine, set, refs, log, error));
    int present = count_present(set);
    for (int camera = 0; camera < set->count; camera++)
        counts->frames_failed += refs[camera].present && !set->frames[camera].present;
    bool skipped = lacks_member(engine, set);
    counts->frames_skipped += skipped ? present : 0;
    counts->incomplete_sets += present < set->count;
    /* Where nothing is left, the frames' own failures have said it all. */
    if (name_gaps && present && present < set->count)
        name_incomplete_set(engine, set, refs, skipped);
    return present && !skipped ? RP_OK : RP_AGAIN;
}
