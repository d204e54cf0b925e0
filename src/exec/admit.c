#include "exec/admit.h"

#include "exec/adapt.h"
#include "exec/slot.h"
#include "plan/white.h"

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

/* Whether some chain has all that its merges need. */
static bool can_run(const rp_engine *engine, const rp_frameset *set) {
    bool room[RP_MAX_CAMERAS];
    return rp_graph_runs(&engine->plan->graph, 0, rp_presence(engine->plan, set, room));
}

/* Tries the frames one by one, and marks those absent that the pipeline does not fit. */
static int follow_what_fits(rp_engine *engine, rp_frameset *set, const rp_frame_ref *refs, const rp_log *log,
                            rp_error *error) {
    for (int camera = 0; camera < set->count; camera++) {
        int status = set->frames[camera].present ? rp_engine_follow(engine, set, camera, error) : RP_OK;
        if (!engine->is_ready)
            return status;
        if (status == RP_OK)
            continue;
        rp_error label;
        set->frames[camera].present = false;
        rp_log_write(log, RP_FAILURE, "%s: %s", rp_frame_label(&refs[camera], &label), error->message);
    }
    return rp_engine_follow(engine, set, RP_ALL_CAMERAS, error);
}

static int follow_changes(rp_engine *engine, rp_frameset *set, const rp_frame_ref *refs, const rp_log *log,
                          rp_error *error) {
    bool is_new[RP_MAX_CAMERAS];
    for (int camera = 0; camera < set->count; camera++) {
        const rp_layout *before = &engine->plan->ports->layouts[camera];
        rp_layout now = rp_planned_input(&engine->request, &set->frames[camera].layout);
        /* To the user, integers with invalid samples are still integers. */
        if (!rp_is_float_source(&now) && !rp_is_float_source(before)) {
            now.type = before->type;
            now.has_holes = before->has_holes;
        }
        now.coding = before->coding; /* nor does it matter to them who unpacks */
        is_new[camera] = !rp_layout_same_shape(&now, before) || now.white != before->white;
    }
    int status = rp_engine_follow(engine, set, RP_ALL_CAMERAS, error);
    if (status != RP_OK && engine->is_ready)
        status = follow_what_fits(engine, set, refs, log, error);
    for (int camera = 0; status == RP_OK && camera < set->count; camera++) {
        const rp_layout *now = &set->frames[camera].layout;
        rp_error label;
        if (is_new[camera] && set->frames[camera].present)
            rp_log_write(log, RP_NOTE, "camera %s changes to %s, white %g, at %s",
                         engine->request.names[camera], rp_layout_describe(now).text, now->white,
                         rp_frame_label(&refs[camera], &label));
    }
    return status;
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
    bool room[RP_MAX_CAMERAS];
    const char *consequence = "";
    if (rp_presence(engine->plan, set, room) && rp_graph_joins_pairs(&engine->plan->graph))
        consequence = skipped ? ", and is skipped: a pair needs both of its cameras"
                              : ", so a pair is skipped: it needs both of its cameras";
    else if (rp_presence(engine->plan, set, room))
        consequence = skipped ? ", and is skipped: the merge needs all of its cameras"
                              : ", so a chain is skipped: its merge needs all of its cameras";
    for (int camera = 0; camera < set->count; camera++)
        if (!set->frames[camera].present)
            rp_error_append(&lacking, "%s%s", *lacking.message ? ", " : "", engine->request.names[camera]);
    rp_log_write(engine->request.log, engine->request.options->strict ? RP_FAILURE : RP_WARNING,
                 "set %s lacks %.3000s%s", rp_set_key(refs, set->count), lacking.message, consequence);
}

int rp_admit_set(rp_engine *engine, rp_frameset *set, const rp_frame_ref *refs, const rp_log *log,
                 bool name_gaps, rp_counts *counts, rp_error *error) {
    counts->frames_read += count_present(set);
    if (can_run(engine, set))
        RP_TRY(follow_changes(engine, set, refs, log, error));
    int present = count_present(set);
    for (int camera = 0; camera < set->count; camera++)
        counts->frames_failed += refs[camera].present && !set->frames[camera].present;
    bool skipped = !can_run(engine, set);
    counts->frames_skipped += skipped ? present : 0;
    counts->incomplete_sets += present < set->count;
    /* Where nothing is left, the frames' own failures have said it all. */
    if (name_gaps && present && present < set->count)
        name_incomplete_set(engine, set, refs, skipped);
    return present && !skipped ? RP_OK : RP_AGAIN;
}
