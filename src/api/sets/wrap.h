/* What a context keeps for rp_set_wrap: a back end, and the sets that have come back. */
#ifndef RP_API_SETS_WRAP_H
#define RP_API_SETS_WRAP_H

typedef struct rp_wrapper rp_wrapper;

void rp_wrapper_close(rp_wrapper *wrapper); /* NULL is allowed */

#endif
