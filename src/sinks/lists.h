/* The lists that stages give for each frame, as CSV files. */
#ifndef RP_SINKS_LISTS_H
#define RP_SINKS_LISTS_H

#include "core/frameset.h"
#include "plan/plan.h"

/* The camera's list in a port of lists. A user's records come in any order, and are sorted first. */
const rp_list *rp_sorted_list(const rp_frameset *port, int camera, const rp_list_form *form);

/* Whether the camera has a list in the port. A list of the whole set goes with the first present camera. */
bool rp_has_list(const rp_frameset *port, int camera, const rp_list_form *form);
/* Makes the list of the whole set in `room`, which must be empty. NULL if memory ran out. */
const rp_list *rp_joined_list(const rp_frameset *ports, int port, const rp_list_form *form, rp_text *room);

#endif
