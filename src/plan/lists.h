/* The ports in which stages leave their lists. */
#ifndef RP_PLAN_LISTS_H
#define RP_PLAN_LISTS_H

#include "plan/builder.h"

bool rp_script_has_lists(const rp_script *script);

/* Adds a port for each of the stage's lists, whether or not its options ask for that one. */
int rp_add_list_ports(rp_builder *builder, const rp_script *script, const rp_invocation *stage,
                      rp_error *error);

/* Where the camera's rows go, as typed; NULL if nowhere. */
const char *rp_list_destination(const rp_script *script, const rp_port *port, const char *camera);

#endif
