#include "plan/pass.h"

#include "kernels/engine/picture.h"

#include <stdlib.h>
#include <string.h>

static int find_or_add_chain(rp_pass *pass, const rp_chain *chain) {
    for (int i = 0; i < pass->chain_count; i++)
        if (memcmp(&pass->chains[i], chain, sizeof *chain) == 0)
            return i;
    rp_chain *grown = reallocarray(pass->chains, pass->chain_count + 1, sizeof *grown);
    if (!grown)
        return -1;
    pass->chains = grown;
    grown[pass->chain_count] = *chain;
    return pass->chain_count++;
}

int rp_pass_add_entry(rp_pass *pass, int camera, const rp_chain *chain, size_t values, rp_error *error) {
    if (values > INT32_MAX)
        return rp_fail(
            error, RP_ERROR_UNSUPPORTED,
            "the stages' values for all cameras are beyond the limit of 2 GiB; run fewer cameras at once");
    rp_tile entry = {camera, find_or_add_chain(pass, chain), (int)values, 0};
    rp_tile *grown =
        entry.chain < 0 ? NULL : reallocarray(pass->entries, pass->entry_count + 1, sizeof *grown);
    if (!grown)
        return rp_fail_memory(error);
    pass->entries = grown;
    grown[pass->entry_count++] = entry;
    return RP_OK;
}

int rp_pass_add_expression(rp_pass *pass, const rp_expression *expression, rp_error *error) {
    for (int i = 0; i < pass->expression_count; i++)
        if (rp_expression_equal(pass->expressions[i], expression))
            return i;
    const rp_expression **grown =
        reallocarray(pass->expressions, pass->expression_count + 1, sizeof(rp_expression *));
    if (!grown)
        return rp_fail_memory(error);
    pass->expressions = grown;
    grown[pass->expression_count] = expression;
    return pass->expression_count++;
}

void rp_pass_free(rp_pass *pass) {
    free(pass->expressions);
    free(pass->title);
    free(pass->chains);
    free(pass->entries);
}

int rp_find_step(const rp_chain *chain, unsigned shapes) {
    for (int i = 0; i < chain->count; i++)
        if (rp_has_shape(chain->steps[i].operation, shapes))
            return i;
    return -1;
}

bool rp_has_state(const rp_chain *chain) {
    for (int i = 0; i < chain->count; i++)
        if (chain->steps[i].has_state)
            return true;
    return false;
}

int rp_count_warps(const rp_chain *chain) {
    int count = 0;
    while (count < chain->count && rp_has_shape(chain->steps[count].operation, RP_SHAPE(WARP)))
        count++;
    return count;
}

int rp_choose_sampling(const rp_chain *chain) {
    for (int i = 0; i < rp_count_warps(chain); i++)
        if (!chain->steps[i].is_exact)
            return chain->type == RP_U16 && !chain->is_thin ? RP_SAMPLE_COUNTS : RP_SAMPLE_ANY;
    return RP_SAMPLE_NEAREST;
}

bool rp_transposes(const rp_chain *chain) {
    int turns = 0;
    for (int i = 0; i < rp_count_warps(chain); i++)
        turns += chain->steps[i].operation == RP_OP_move && chain->steps[i].mode;
    return turns % 2 && rp_choose_sampling(chain) == RP_SAMPLE_NEAREST;
}

int rp_widest_pixel(const rp_chain *chain, int end) {
    int widest = chain->channels;
    for (int i = 0; i < end; i++)
        if (chain->steps[i].out_channels > widest)
            widest = chain->steps[i].out_channels;
    return widest;
}
