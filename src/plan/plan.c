#include "plan/plan.h"

#include <stdlib.h>

rp_plan *rp_plan_allocate(size_t stages, size_t cameras) {
    enum { MOST_PASSES = 9 }; /* that one stage can end or take */
    rp_plan *plan = calloc(1, sizeof *plan);
    if (!plan)
        return NULL;
    plan->passes = calloc(MOST_PASSES * stages + 1, sizeof(rp_pass));
    plan->scratch = calloc(MOST_PASSES * stages + 2, sizeof(rp_port));
    plan->ports = calloc(RP_MAX_LISTS * stages + 2, sizeof(rp_port));
    plan->needed = calloc(cameras, sizeof(bool));
    if (plan->passes && plan->scratch && plan->ports && plan->needed)
        return plan;
    rp_plan_free(plan);
    return NULL;
}

static void free_port(rp_port *port) {
    free(port->layouts);
    free(port->destinations);
    free(port->list);
}

void rp_plan_free(rp_plan *plan) {
    if (!plan)
        return;
    for (int i = 0; i < plan->pass_count; i++)
        rp_pass_free(&plan->passes[i]);
    for (int i = 0; plan->scratch && i <= plan->pass_count; i++)
        free_port(&plan->scratch[i]);
    for (int i = 0; i < plan->port_count; i++)
        free_port(&plan->ports[i]);
    free(plan->passes);
    free(plan->scratch);
    free(plan->ports);
    free(plan->needed);
    free(plan);
}

const rp_map_use *rp_plan_find_use(const rp_plan *plan, const rp_map *map) {
    for (const rp_pass *pass = plan->passes; pass < plan->passes + plan->pass_count; pass++)
        for (int i = 0; i < pass->map_use_count; i++)
            if (pass->map_uses[i].map == map)
                return &pass->map_uses[i];
    return NULL;
}

bool rp_plan_fills(const rp_plan *plan, int port, const bool *present) {
    (void)port;
    for (int camera = 0; camera < plan->ports->count; camera++)
        if (plan->needed[camera] && !present[camera])
            return false;
    return true;
}
