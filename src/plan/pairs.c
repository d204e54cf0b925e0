#include "plan/pairs.h"

#include "plan/phase.h"

static bool is_selected(const rp_selection *selected, int camera) {
    for (int i = 0; i < selected->count; i++)
        if (selected->cameras[i] == camera)
            return true;
    return false;
}

/* A stage that joins pairs may take a camera as the second of several, as nothing is made for that one. */
static int add_pair(const rp_stage *stage, const char *const *names, int first, int second, bool is_named,
                    rp_pairing *pairings, rp_error *error) {
    bool joins = stage->pairs == RP_JOINS_PAIRS;
    if (first == second)
        return rp_fail(error, RP_ERROR_INVALID, "pairs= pairs %s with itself; name two cameras",
                       names[first]);
    if (pairings[first].role || (!joins && pairings[second].role))
        return rp_fail(error, RP_ERROR_INVALID,
                       "camera %s would have an image for each of two pairs; give each pair a branch of its "
                       "own",
                       names[pairings[first].role ? first : second]);
    pairings[first] = (rp_pairing){RP_FIRST_OF_PAIR, second, is_named};
    if (!joins)
        pairings[second] = (rp_pairing){RP_SECOND_OF_PAIR, first, is_named};
    return RP_OK;
}

static int parse_pairs(const rp_stage *stage, const char *list, const char *const *names, int count,
                       const rp_selection *selected, rp_pairing *pairings, rp_error *error) {
    do {
        int pair[2];
        for (int side = 0; side < 2; side++) {
            if ((pair[side] = rp_camera_at(list, ":,", names, count, error)) < 0)
                return pair[side];
            if (!is_selected(selected, pair[side]))
                return rp_fail(error, RP_ERROR_INVALID,
                               "pairs= names camera %s, which only= or an earlier stage leaves out",
                               names[pair[side]]);
            list += strlen(names[pair[side]]);
            if ((*list == ':') == side)
                return rp_fail(error, RP_ERROR_INVALID,
                               "pairs= takes two cameras for each pair, as in left:right,upper:lower");
            list += *list != '\0';
        }
        RP_TRY(add_pair(stage, names, pair[0], pair[1], true, pairings, error));
    } while (*list);
    return RP_OK;
}

static int pair_by_default(const rp_stage *stage, const char *const *names, const rp_selection *selected,
                           const rp_node *input, rp_pairing *pairings, rp_error *error) {
    bool inherits = false;
    for (int i = 0; i < selected->count; i++) {
        const rp_pairing *own = &input->cameras[selected->cameras[i]].pairing;
        if (own->role != RP_FIRST_OF_PAIR || !own->is_named || !is_selected(selected, own->partner))
            continue;
        RP_TRY(add_pair(stage, names, selected->cameras[i], own->partner, true, pairings, error));
        inherits = true;
    }
    if (!inherits && selected->count % 2 && stage->pairs == RP_JOINS_PAIRS)
        return selected->count == 1
                   ? rp_fail(error, RP_ERROR_INVALID,
                             "it needs two cameras, and has only %s; for both in one frame, use --split",
                             names[selected->cameras[0]])
                   : rp_fail(error, RP_ERROR_INVALID,
                             "%d cameras do not make pairs; name them, as in pairs=%s:%s", selected->count,
                             names[selected->cameras[0]], names[selected->cameras[1]]);
    for (int i = 1; !inherits && i < selected->count; i += 2)
        RP_TRY(
            add_pair(stage, names, selected->cameras[i - 1], selected->cameras[i], false, pairings, error));
    return RP_OK;
}

int rp_choose_pairs(const rp_plan_request *request, const rp_invocation *stage, const rp_node *input,
                    rp_selection *selected, rp_pairing *pairings, rp_error *error) {
    const char *list = rp_setting_text(stage, "pairs", NULL), *const *names = rp_camera_names(request, input);
    memset(pairings, 0, input->count * sizeof *pairings);
    RP_TRY(list ? parse_pairs(rp_stage_of(stage), list, names, input->count, selected, pairings, error)
                : pair_by_default(rp_stage_of(stage), names, selected, input, pairings, error));
    bool takes_all = !list && rp_stage_of(stage)->pairs != RP_JOINS_PAIRS;
    int kept = 0;
    for (int i = 0; i < selected->count; i++)
        if (takes_all || pairings[selected->cameras[i]].role)
            selected->cameras[kept++] = selected->cameras[i];
    selected->count = kept;
    return RP_OK;
}

void rp_keep_whole_pairs(const rp_node *input, const rp_pairing *pairings, rp_selection *firsts) {
    int kept = 0;
    for (const int *first = firsts->cameras; first < firsts->cameras + firsts->count; first++)
        if (input->cameras[*first].layout.width && input->cameras[pairings[*first].partner].layout.width)
            firsts->cameras[kept++] = *first;
    firsts->count = kept;
}

bool rp_has_colours_taken(const rp_script *script, int position) {
    for (int later = position + 1; later < script->count; later++) {
        int from = later;
        while (from > position)
            from = script->stages[from].input;
        if (from == position && rp_stage_of(&script->stages[later])->takes_colours &&
            !rp_is_handed_off(script, later))
            return true;
    }
    return false;
}

void rp_end_pairs(const rp_plan_request *request, rp_plan *plan, const rp_invocation *stage,
                  const rp_selection *cameras, const rp_pairing *pairings) {
    const rp_node *node = &plan->graph.nodes[plan->graph.count - 1];
    bool is_in_pair[RP_MAX_CAMERAS] = {0};
    for (int camera = 0; camera < node->count; camera++)
        if (pairings[camera].role)
            is_in_pair[camera] = is_in_pair[pairings[camera].partner] = true;
    for (const int *camera = cameras->cameras; camera < cameras->cameras + cameras->count; camera++) {
        rp_camera_state *own = &node->cameras[*camera];
        own->is_joined = pairings[*camera].role;
        own->is_dropped = !own->is_joined;
        own->second = pairings[*camera].partner;
        if (!own->planned)
            own->layout = (rp_layout){0};
        plan->needed[*camera] |= is_in_pair[*camera];
        if (!is_in_pair[*camera])
            rp_log_write(request->log, RP_NOTE, "camera %s is in no pair, and goes no further than %s",
                         request->names[*camera], rp_stage_entries[stage->stage].name);
    }
}

int rp_leave_out_dropped(const rp_plan_request *request, const rp_invocation *stage, const rp_node *input,
                         rp_selection *selected, rp_error *error) {
    int kept = 0;
    for (const int *camera = selected->cameras; camera < selected->cameras + selected->count; camera++) {
        if (!input->cameras[*camera].is_dropped)
            selected->cameras[kept++] = *camera;
        else if (stage->only)
            return rp_fail(error, RP_ERROR_INVALID,
                           "camera %s has no image here, as only the first camera of a pair goes on",
                           request->names[*camera]);
    }
    selected->count = kept;
    return RP_OK;
}
