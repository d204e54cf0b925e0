#include "plan/joining.h"

#include "kernels/engine/geometry.h"

rp_plane_reader rp_reader_of(const rp_step *step) {
#define READER_CASE(name, reader)                                                                            \
    if (step->operation == RP_OP_##name)                                                                     \
        return RP_READS_##reader;
    RP_TILE_FORMS(READER_CASE)
    if (rp_has_shape(step->operation, RP_WINDOWED) && (step->channels > 1 || step->radius > RP_TILE_RADIUS))
        return RP_READS_WINDOWS;
    return rp_has_shape(step->operation, RP_SHAPE(WARP)) ? RP_READS_WARPS : RP_NO_READER;
}

static const rp_scratch *scratch_of(const rp_plan *plan, int buffer) {
    return buffer < plan->port_count ? NULL : &plan->scratch[buffer - plan->port_count];
}

static bool works_by_camera(const rp_pass *pass) {
    return pass->is_alone ? rp_reader_of(rp_only_step(pass)) == RP_READS_SUMS : !pass->merges;
}

static bool has_state(const rp_pass *pass) {
    for (const rp_chain *chain = pass->chains; chain < pass->chains + pass->chain_count; chain++)
        if (rp_has_state(chain))
            return true;
    return false;
}

static bool only_feeds_next(const rp_plan *plan, int index) {
    const rp_pass *pass = &plan->passes[index], *next = pass + 1;
    const rp_scratch *between = scratch_of(plan, next->input);
    if (!between || between->last_pass != index + 1 || pass->output_count != 1 ||
        pass->outputs[0] != next->input || !works_by_camera(next) || next->entry_count != pass->entry_count)
        return false;
    for (int i = 0; i < pass->entry_count; i++)
        if (pass->entries[i].camera != next->entries[i].camera)
            return false;
    return !has_state(pass);
}

/* Scratch memory serves again as soon as its last pass has read it. */
static bool overwrites(const rp_plan *plan, const rp_pass *pass, int buffer) {
    const rp_scratch *read = scratch_of(plan, buffer);
    for (int i = 0; read && i < pass->output_count; i++) {
        const rp_scratch *written = scratch_of(plan, pass->outputs[i]);
        if (written && written->block == read->block)
            return true;
    }
    return false;
}

int rp_count_joinable(const rp_plan *plan, int first) {
    int count = works_by_camera(&plan->passes[first]);
    while (count && count < RP_MAX_JOINED && first + count < plan->pass_count &&
           only_feeds_next(plan, first + count - 1))
        count++;
    return count;
}

bool rp_can_join(const rp_plan *plan, int first, int count) {
    const rp_pass *passes = &plan->passes[first];
    return count <= rp_count_joinable(plan, first) && !overwrites(plan, &passes[count - 1], passes->input);
}

static bool has_next_phase(const rp_plan *plan, int pass) {
    const rp_phase *phase = rp_first_phase(&plan->graph.nodes[plan->passes[pass].node]);
    return phase && phase->more;
}

/* A pass that only feeds the next stage goes with all of that; a gather with its own next phase. */
static int likely_count(const rp_plan *plan, int first) {
    const int most = rp_count_joinable(plan, first);
    if (most < 2 || rp_find_step(plan->passes[first].chains, RP_SHAPE(GATHER)) >= 0)
        return most < 2 ? 1 : 1 + has_next_phase(plan, first);
    return most > 2 && has_next_phase(plan, first + 1) ? 3 : 2;
}

int rp_likely_joined_input(const rp_plan *plan, int last) {
    for (int first = 0, end; first <= last; first = end)
        if ((end = first + likely_count(plan, first)) == last + 1)
            return plan->passes[first].input;
    return RP_NONE;
}
