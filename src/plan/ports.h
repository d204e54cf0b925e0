/* Adds a plan's ports, and the nodes that only store. */
#ifndef RP_PLAN_PORTS_H
#define RP_PLAN_PORTS_H

#include "plan/plan.h"

/* The first node and the first port. */
int rp_add_input(const rp_plan_request *request, rp_plan *plan, rp_error *error);
/* An empty port for the cameras of `node`. It is the plan's last. */
int rp_add_port(rp_plan *plan, rp_role role, int position, int node, rp_error *error);
/* One for each of the stage's lists, whether or not its options ask for that one. */
int rp_add_list_ports(rp_plan *plan, const rp_invocation *stage, int position, int node, rp_error *error);
/* For images that go to files: a port for their masks, and then their own. */
int rp_add_written_port(rp_plan *plan, rp_role role, int position, int node, rp_error *error);
/* A port, and a node that stores the images of `node` in it as floats, for a second job. */
int rp_add_handoff(const rp_plan_request *request, rp_plan *plan, rp_role role, int position, int node,
                   rp_error *error);
/* A port, and a node that stores these cameras' images of `node` in it in 8 bits, and goes on. */
int rp_add_colours(const rp_plan_request *request, rp_plan *plan, int node, const rp_selection *cameras,
                   rp_error *error);
/* The last port, for the images of `node`, which the request may leave unstored. */
int rp_add_result(const rp_plan_request *request, rp_plan *plan, int node, rp_error *error);

/* The node that was added last fills the port with what its phases ask for: images, or a list. */
int rp_connect_port(const rp_plan_request *request, rp_plan *plan, int index, rp_error *error);
/* The same for a result that a later pass reads, in the given type. */
int rp_add_result_as(const rp_plan_request *request, rp_plan *plan, int node, rp_type type, rp_error *error);

#endif
