#include "plan/plan.h"

#include <stdlib.h>

rp_plan *rp_plan_allocate(size_t stages, size_t cameras) {
    enum { MOST_PASSES = 9 }; /* that one stage can end or take */
    rp_plan *plan = calloc(1, sizeof *plan);
    if (!plan)
        return NULL;
    plan->passes = calloc(MOST_PASSES * stages + 1, sizeof(rp_pass));
    plan->scratch = calloc(MOST_PASSES * stages + 2, sizeof(rp_layer));
    plan->layers = calloc(RP_MAX_LISTS * stages + 2, sizeof(rp_layer));
    plan->needed = calloc(cameras, sizeof(bool));
    if (plan->passes && plan->scratch && plan->layers && plan->needed)
        return plan;
    rp_plan_free(plan);
    return NULL;
}

static void free_layer(rp_layer *layer) {
    free(layer->layouts);
    free(layer->destinations);
    free(layer->list);
}

void rp_plan_free(rp_plan *plan) {
    if (!plan)
        return;
    for (int i = 0; i < plan->pass_count; i++)
        rp_pass_free(&plan->passes[i]);
    for (int i = 0; plan->scratch && i <= plan->pass_count; i++)
        free_layer(&plan->scratch[i]);
    for (int i = 0; i < plan->layer_count; i++)
        free_layer(&plan->layers[i]);
    free(plan->passes);
    free(plan->scratch);
    free(plan->layers);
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
