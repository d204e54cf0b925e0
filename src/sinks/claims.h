/* Keeps runs on one machine out of each other's outputs. A claim is a lock on a byte of a folder, so it needs
 * no file and ends with its process. Where the file system has no locks, every claim succeeds. */
#ifndef RP_SINKS_CLAIMS_H
#define RP_SINKS_CLAIMS_H

#include "core/text.h"

/* Starts zeroed. */
typedef struct rp_claims {
    struct rp_locked_folder *folders;
    size_t count, capacity;
} rp_claims;

enum { RP_NO_GROUP = -1 };

typedef struct rp_path_claim {
    const char *folder; /* resolved; it need not exist */
    const char *name;   /* of what is claimed in it */
    int64_t group;      /* runs of one group share the claim; with RP_NO_GROUP nobody does */
    /* A folder above that many claims have in common, so that they take one descriptor. May be NULL. */
    const char *base;
} rp_path_claim;

/* RP_AGAIN, without a message, if another run has it. Of two that try at once, both may get that. */
int rp_claims_take(rp_claims *claims, const rp_path_claim *claim, rp_error *error);
/* Leaves them zeroed. */
void rp_claims_release(rp_claims *claims);

#endif
