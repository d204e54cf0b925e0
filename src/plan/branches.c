#include "plan/branches.h"

void rp_script_before(const rp_script *script, int position, rp_script *part) {
    *part = (rp_script){.text = script->text};
    for (int at = script->stages[position].input; at >= 0; at = script->stages[at].input)
        part->count++;
    for (int at = script->stages[position].input, place = part->count; at >= 0;
         at = script->stages[at].input) {
        rp_invocation *stage = &part->stages[--place];
        *stage = script->stages[at];
        stage->input = place - 1;
        stage->depth = stage->opens = 0;
    }
}

void rp_script_after(const rp_script *script, int position, rp_script *part) {
    *part = (rp_script){.text = script->text};
    for (int at = position + 1; at < script->count && script->stages[at].input >= position; at++) {
        rp_invocation *stage = &part->stages[part->count++];
        *stage = script->stages[at];
        stage->input -= position + 1;
        stage->depth -= script->stages[position].depth;
    }
}
