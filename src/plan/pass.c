#include "plan/pass.h"

#include "kernels/engine/picture.h"

#include <stdlib.h>
#include <string.h>

static const char zeros[16];
_Static_assert(sizeof(rp_lane_header) % sizeof zeros == 0 && sizeof(rp_map_view) == sizeof zeros, "aligned");

void rp_draft_add(rp_draft *draft, rp_step step, const void *values, size_t size, rp_map_use use) {
    /* Offsets count from the lane's header, which goes in front later. */
    use.offset = sizeof(rp_lane_header) + draft->values.length;
    if (use.map)
        rp_text_add(&draft->values, zeros, sizeof(rp_map_view));
    step.offset = (int)(sizeof(rp_lane_header) + draft->values.length);
    rp_text_add(&draft->values, values, size);
    /* Each step's values can then be read in 16-byte loads. */
    rp_text_add(&draft->values, zeros, -size % sizeof zeros);
    draft->uses[draft->chain.count] = use;
    draft->chain.steps[draft->chain.count++] = step;
    draft->chain.value_bytes = (int)(sizeof(rp_lane_header) + draft->values.length);
}

void rp_draft_clear(rp_draft *draft) {
    free(draft->values.data);
    memset(draft, 0, sizeof *draft);
}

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

static bool add_map_uses(rp_pass *pass, const rp_draft *draft, size_t base) {
    for (const rp_map_use *use = draft->uses; use < draft->uses + draft->chain.count; use++) {
        if (!use->map)
            continue;
        rp_map_use *grown = reallocarray(pass->map_uses, pass->map_use_count + 1, sizeof *grown);
        if (!grown)
            return false;
        pass->map_uses = grown;
        grown[pass->map_use_count] = *use;
        grown[pass->map_use_count++].offset += base;
    }
    return true;
}

static bool add_lane(rp_pass *pass, int camera, const rp_draft *draft, const rp_layout *result) {
    rp_tile lane = {camera, find_or_add_chain(pass, &draft->chain), (int)pass->values.length, 0};
    if (draft->values.failed || lane.chain < 0 || !add_map_uses(pass, draft, lane.values))
        return false;
    rp_tile *grown = reallocarray(pass->lanes, pass->lane_count + 1, sizeof *grown);
    if (!grown)
        return false;
    pass->lanes = grown;
    grown[pass->lane_count++] = lane;
    const rp_layout *input = &draft->input;
    size_t row_pixels = rp_layout_pitch(&(rp_layout){input->width, .channels = 1, .type = RP_U8});
    rp_lane_header header = {.width = result->width,
                             .height = result->height,
                             .last_column = input->width - 1,
                             .last_row = input->height - 1,
                             .last_corner = input->height > 1 ? (input->height - 1) * row_pixels - 2 : 0,
                             .below = input->height > 1 ? row_pixels : 0,
                             .pixel_bytes = input->channels * input->type,
                             .tiles = draft->tiles};
    rp_text_add(&pass->values, (const char *)&header, sizeof header);
    if (draft->values.length)
        rp_text_add(&pass->values, draft->values.data, draft->values.length);
    return !pass->values.failed;
}

int rp_pass_add_lane(rp_pass *pass, int camera, rp_draft *draft, const rp_layout *result, rp_error *error) {
    draft->chain.is_thin =
        rp_count_warps(&draft->chain) && (draft->input.width < 2 || draft->input.height < 2);
    bool added = add_lane(pass, camera, draft, result);
    rp_draft_clear(draft);
    return added ? RP_OK : rp_fail_memory(error);
}

int rp_pass_add_expression(rp_pass *pass, rp_expression *expression, rp_error *error) {
    for (int i = 0; i < pass->expression_count; i++) {
        if (rp_expression_equal(pass->expressions[i], expression)) {
            rp_expression_free(expression);
            return i;
        }
    }
    rp_expression **grown =
        reallocarray(pass->expressions, pass->expression_count + 1, sizeof(rp_expression *));
    if (!grown) {
        rp_expression_free(expression);
        return rp_fail_memory(error);
    }
    pass->expressions = grown;
    grown[pass->expression_count] = expression;
    return pass->expression_count++;
}

void rp_pass_free(rp_pass *pass) {
    for (int i = 0; i < pass->expression_count; i++)
        rp_expression_free(pass->expressions[i]);
    free(pass->expressions);
    free(pass->title);
    free(pass->user_path);
    free(pass->user_source);
    free(pass->chains);
    free(pass->lanes);
    free(pass->values.data);
    free(pass->map_uses);
}

int rp_find_step(const rp_chain *chain, unsigned shapes) {
    for (int i = 0; i < chain->count; i++)
        if (rp_has_shape(chain->steps[i].operation, shapes))
            return i;
    return -1;
}

int rp_count_warps(const rp_chain *chain) {
    int count = 0;
    while (count < chain->count && rp_has_shape(chain->steps[count].operation, RP_SHAPE(WARP)))
        count++;
    return count;
}

int rp_choose_sampling(const rp_chain *chain) {
    for (int i = 0; i < rp_count_warps(chain); i++)
        if (chain->steps[i].operation != RP_OP_move)
            return chain->type == RP_U16 && !chain->is_thin ? RP_SAMPLE_COUNTS : RP_SAMPLE_ANY;
    return RP_SAMPLE_NEAREST;
}

int rp_widest_pixel(const rp_chain *chain, int end) {
    int widest = chain->channels;
    for (int i = 0; i < end; i++)
        if (chain->steps[i].out_channels > widest)
            widest = chain->steps[i].out_channels;
    return widest;
}
