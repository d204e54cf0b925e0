/* The lists that stages give for each frame, as CSV files. */
#ifndef RP_SINKS_LISTS_H
#define RP_SINKS_LISTS_H

#include "core/frameset.h"
#include "plan/plan.h"

/* The camera's list in a port of lists. A user's records come in any order, and are sorted first. */
const rp_list *rp_sorted_list(const rp_frameset *port, int camera, const rp_list_form *form);

#endif
