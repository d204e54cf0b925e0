#include "tools/rig/solve.h"

#include "tools/rig/adjust.h"
#include "tools/rig/join.h"
#include "tools/rig/outliers.h"
#include "tools/rig/polish.h"

static int solve_poses(rp_bundle *bundle, rp_pool *pool, rp_verdict *verdict, rp_error *error) {
    rp_join_cameras(bundle);
    RP_TRY(rp_adjust_robustly(bundle, pool, error));
    verdict->progress = RP_HAS_POSES;
    rp_mark_disagreement(bundle);
    rp_judge_agreement(bundle, verdict);
    if (verdict->failures)
        return RP_OK;
    RP_TRY(rp_polish_rig(bundle, pool, error));
    rp_judge_links(bundle, verdict); /* again, as views have been left out */
    if (!verdict->failures)
        rp_judge_precision(bundle, verdict);
    return RP_OK;
}

int rp_solve_rig(rp_bundle *bundle, int model, rp_pool *pool, rp_verdict *verdict, rp_error *error) {
    rp_judge_sightings(bundle, verdict);
    if (!verdict->failures) {
        RP_TRY(rp_fit_lenses(bundle, model, pool, error));
        verdict->progress = RP_HAS_LENSES;
        rp_judge_lenses(bundle, verdict);
        rp_judge_links(bundle, verdict);
    }
    if (!verdict->failures)
        RP_TRY(solve_poses(bundle, pool, verdict, error));
    return verdict->findings.failed ? rp_fail_memory(error) : RP_OK;
}
