#include "plan/planner.h"

#include "plan/fuse.h"
#include "plan/joining.h"
#include "plan/nodes.h"
#include "plan/values.h"

static bool is_taken(const rp_plan *plan, int block, const rp_scratch *wanted) {
    const int joined_input = rp_likely_joined_input(plan, wanted->first_pass);
    for (const rp_scratch *earlier = plan->scratch; earlier < wanted; earlier++)
        if (earlier->block == block && (earlier->last_pass >= wanted->first_pass ||
                                        earlier - plan->scratch == joined_input - plan->port_count))
            return true;
    return false;
}

/* Gives each scratch buffer the first block of memory that is free for its lifetime, and room for its table.
 */
static int allocate_scratch(rp_plan *plan, rp_error *error) {
    for (int i = 0; i < plan->scratch_count; i++) {
        rp_scratch *scratch = &plan->scratch[i];
        while (is_taken(plan, scratch->block, scratch))
            scratch->block++;
        plan->block_count += scratch->block == plan->block_count;
        scratch->table = plan->values.length;
        rp_text_add_zeros(&plan->values, rp_table_bytes(plan->graph.nodes[scratch->node].count));
    }
    return plan->values.failed ? rp_fail_memory(error) : RP_OK;
}

static int fill(const rp_plan_request *request, rp_plan *plan, rp_error *error) {
    RP_TRY(rp_add_nodes(request, plan, error));
    RP_TRY(rp_fuse_nodes(request, plan, error));
    RP_TRY(allocate_scratch(plan, error));
    rp_write_values(plan, true);
    for (int i = 0; i < plan->pass_count; i++)
        plan->passes[i].values = plan->values.data;
    return RP_OK;
}

int rp_plan_make(const rp_plan_request *request, rp_plan **plan, rp_error *error) {
    rp_plan *made = calloc(1, sizeof *made);
    int status = made ? fill(request, made, error) : rp_fail_memory(error);
    if (status == RP_OK)
        *plan = made;
    else
        rp_plan_free(made);
    return status;
}
