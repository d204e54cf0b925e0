#include "plan/draft.h"

#include "core/grow.h"
#include "kernels/engine/level_table.h"
#include "plan/storage.h"

/* Each step's values can be read in loads of this size. */
enum { ALIGNMENT = 16 };
enum { COSTLY_WARP = 64 }; /* operations for a position */
_Static_assert(sizeof(rp_entry_header) % ALIGNMENT == 0 && sizeof(rp_map_view) == ALIGNMENT, "aligned");

void rp_draft_begin(rp_draft *draft, const rp_camera_state *input) {
    draft->input = rp_kept_layout(input);
    draft->tiles = 0;
    draft->stores = false;
    draft->chain = (rp_chain){.type = input->stored, .channels = input->layout.channels};
}

static void append(rp_draft *draft, rp_step step, rp_binding binding, bool has_view, size_t size) {
    rp_chain *chain = &draft->chain;
    binding.offset = (chain->count ? (size_t)chain->value_bytes : sizeof(rp_entry_header)) +
                     has_view * sizeof(rp_map_view);
    step.offset = (int)binding.offset;
    chain->value_bytes = (int)(binding.offset + size + -size % ALIGNMENT);
    draft->bindings[chain->count] = binding;
    chain->steps[chain->count++] = step;
}

void rp_draft_add(rp_draft *draft, const rp_graph *graph, int node, int camera, const rp_layout *input,
                  int mode) {
    const rp_planned_phase *planned = graph->nodes[node].cameras[camera].planned;
    const rp_phase *phase = &planned->phase;
    bool has_map = planned->map && !phase->made_is_table && !phase->state_planes && !phase->work_bytes;
    rp_step step = {.operation = phase->operation,
                    .mode = mode,
                    .channels = input->channels,
                    .out_channels = phase->layout.channels,
                    .mosaic = input->bayer != RP_BAYER_NONE && input->channels == 1,
                    .radius = phase->radius,
                    .type = has_map ? (int)planned->map->image.layout.type : 0,
                    .map_channels = has_map ? planned->map->image.layout.channels : 0,
                    .has_state = phase->state_planes > 0,
                    .is_exact = phase->is_exact,
                    .is_costly = rp_has_shape(phase->operation, RP_SHAPE(WARP)) &&
                                 phase->operations * input->channels >= COSTLY_WARP};
    append(draft, step, (rp_binding){.node = node, .camera = camera}, planned->map, phase->values_size);
    draft->tiles = phase->tiles == RP_ONCE_FOR_ALL ? 1 : phase->tiles;
}

/* Whether a level table can stand in for the chain's last step and an 8-bit store. Only a pass that reads
 * neighbours is short of instructions, and has shared memory for the table. */
static bool suits_level_table(const rp_chain *chain) {
    enum { MOST_OTHER_BYTES = 4096 };
    if (rp_find_step(chain, RP_WINDOWED | RP_SHAPE(WARP) | RP_SHAPE(GATHER)) < 0 ||
        chain->value_bytes > MOST_OTHER_BYTES)
        return false;
    const rp_step *last = &chain->steps[chain->count - 1];
    const rp_stage *stage = last->operation == RP_STORE ? NULL : rp_stage_entries[last->operation].stage;
    return stage && stage->has_steps && stage->has_steps(last->mode);
}

void rp_draft_store(rp_draft *draft, const rp_graph *graph, int node, int camera, rp_storage storage,
                    int output) {
    const rp_camera_state *stored = &graph->nodes[node].cameras[camera];
    /* The table gives no floats for further steps. */
    bool has_levels = storage.type == RP_U8 && storage.scales && rp_is_leaf(graph, node) &&
                      suits_level_table(&draft->chain);
    rp_step step = {.operation = RP_STORE,
                    .mode = rp_store_mode(stored, storage),
                    .channels = stored->layout.channels,
                    .out_channels = stored->layout.channels,
                    .type = storage.type,
                    .has_levels = has_levels,
                    .output = output};
    append(draft, step, (rp_binding){node, camera, .storage = storage, .has_levels = has_levels}, false,
           sizeof(rp_store_values) + has_levels * sizeof(unsigned) * RP_LEVEL_ENTRIES);
    draft->stores = true;
}

static rp_entry_header make_header(const rp_draft *draft, const rp_layout *result) {
    const rp_layout *input = &draft->input;
    size_t row_pixels = rp_layout_pitch(&(rp_layout){input->width, .channels = 1, .type = RP_U8});
    return (rp_entry_header){.width = result->width,
                             .height = result->height,
                             .last_column = input->width - 1,
                             .last_row = input->height - 1,
                             .last_corner = input->height > 1 ? (input->height - 1) * row_pixels - 2 : 0,
                             .below = input->height > 1 ? row_pixels : 0,
                             .pixel_bytes = input->channels * RP_TYPE_SIZE(input->type),
                             .tiles = draft->tiles};
}

int rp_add_entry(rp_plan *plan, size_t *capacity, rp_pass *pass, int camera, rp_draft *draft,
                 const rp_layout *result, rp_error *error) {
    rp_chain *chain = &draft->chain;
    size_t start = plan->values.length;
    chain->is_thin = rp_count_warps(chain) && (draft->input.width < 2 || draft->input.height < 2);
    RP_TRY(rp_pass_add_entry(pass, camera, chain, start, error));
    for (int i = 0; i < chain->count; i++) {
        rp_binding *grown = rp_grow(plan->bindings, plan->binding_count, capacity, sizeof *grown);
        if (!grown)
            return rp_fail_memory(error);
        plan->bindings = grown;
        grown[plan->binding_count] = draft->bindings[i];
        grown[plan->binding_count++].offset += start;
    }
    rp_entry_header header = make_header(draft, result);
    rp_text_add(&plan->values, (const char *)&header, sizeof header);
    rp_text_add_zeros(&plan->values, chain->count ? chain->value_bytes - sizeof header : 0);
    return plan->values.failed ? rp_fail_memory(error) : RP_OK;
}
