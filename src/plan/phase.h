/* Runs a stage's host half for one camera of a node: when the pipeline is planned, and when a value changes.
 */
#ifndef RP_PLAN_PHASE_H
#define RP_PLAN_PHASE_H

#include "plan/plan.h"

/* `position` is as in rp_node. */
const rp_invocation *rp_stage_at_position(const rp_script *script, int position);
/* Of the node's cameras. */
const char *const *rp_camera_names(const rp_plan_request *request, const rp_node *node);
/* The layout that the node's camera begins with: its input's, or what a merge's members have in common. */
rp_layout rp_input_layout(const rp_graph *graph, const rp_node *node, int camera);

/* Lists the file that the camera needs as a map, if any, so that all can be read side by side. */
int rp_request_map(const rp_plan_request *request, const rp_invocation *stage, const char *camera,
                   const rp_layout *frame, rp_map **map, rp_error *error);
/* As typed for the camera; NULL if the stage takes no expression. */
int rp_expression_text(const rp_invocation *stage, const char *camera, const char **text, rp_error *error);

/* Changes nothing in the node, which need not be in the graph yet. `dry_run` is as in rp_setup. Free the
 * result. */
int rp_set_up_phase(const rp_plan_request *request, rp_plan *plan, const rp_node *node, int camera,
                    int number, const rp_image *dry_run, rp_planned_phase **planned, rp_error *error);

/* Says in the message which stage has failed, and points at it if there are several. */
void rp_name_stage(const rp_script *script, int position, bool points, rp_error *error);

/* Holds the node's cameras against each other, once all are set up. */
int rp_check_claims(const rp_plan_request *request, const rp_node *node, rp_error *error);

#endif
