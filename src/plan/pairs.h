/* Which cameras a stage takes as stereo pairs. Only names decide, so all plans of a pipeline agree on it. */
#ifndef RP_PLAN_PAIRS_H
#define RP_PLAN_PAIRS_H

#include "plan/plan.h"

/* The pairs are those of the stage's pairs=, or else of an earlier stage's, or else the selected cameras two
 * by two. Fills in `pairings`, by camera, and keeps selected those that the stage is to be set up for. */
int rp_choose_pairs(const rp_plan_request *request, const rp_invocation *stage, const rp_node *input,
                    rp_selection *selected, rp_pairing *pairings, rp_error *error);

/* A pair of which a camera has given no frame yet has no image until the next plan. */
void rp_keep_whole_pairs(const rp_node *input, const rp_pairing *pairings, rp_selection *firsts);
/* Whether a stage that takes this one's images, however much later, wants their colours. */
bool rp_has_colours_taken(const rp_script *script, int position);
/* At the plan's last node, which ends a stage that joins pairs: marks each of the cameras as joined or
 * dropped. */
void rp_end_pairs(const rp_plan_request *request, rp_plan *plan, const rp_invocation *stage,
                  const rp_selection *cameras, const rp_pairing *pairings);

/* For any stage. Refuses an only= that names a dropped camera. */
int rp_leave_out_dropped(const rp_plan_request *request, const rp_invocation *stage, const rp_node *input,
                         rp_selection *selected, rp_error *error);

#endif
