#include "plan/level_table.h"

/* Only after a stencil is a pass short of instructions, and has shared memory for the table. */
bool rp_tabulate_last_step(const rp_draft *draft, float scale, unsigned table[RP_LEVEL_ENTRIES]) {
    enum { MOST_OTHER_BYTES = 4096 };
    if (rp_find_step(&draft->chain, RP_WINDOWED) < 0 || draft->values.length > MOST_OTHER_BYTES ||
        draft->values.failed)
        return false;
    const rp_step *last = &draft->chain.steps[draft->chain.count - 1];
    const rp_stage *stage = last->operation == RP_STORE ? NULL : rp_stage_entries[last->operation].stage;
    double steps[255];
    if (!stage || !stage->find_steps ||
        !stage->find_steps(draft->values.data + last->offset - sizeof(rp_lane_header), last->mode, scale,
                           steps))
        return false;
    rp_fill_level_table(steps, table);
    /* Invalid samples land on black's entry, and a doubt about them could not be settled. */
    return !RP_LEVEL_IS_IN_DOUBT(table[0] + (RP_FIRST_LEVEL_ENTRY << 16));
}
