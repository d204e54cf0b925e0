/* Parts of a script, as scripts of their own. They borrow from the whole, and are not freed. */
#ifndef RP_PLAN_BRANCHES_H
#define RP_PLAN_BRANCHES_H

#include "plan/script.h"

/* The stages whose images reach the one at `position`, as a plain chain. */
void rp_script_before(const rp_script *script, int position, rp_script *part);
/* The stages that follow the one at `position` in its chain, with their branches. */
void rp_script_after(const rp_script *script, int position, rp_script *part);

#endif
