/* A process's part in a team, as its leader or as a helper; rigpipe/team.h tells how they talk. */
#ifndef RP_CHECKPOINT_TEAM_H
#define RP_CHECKPOINT_TEAM_H

#include "checkpoint/checkpoint.h"
#include "ring/ring.h"

typedef struct rp_team rp_team;

/* What it points to must outlive the team. */
typedef struct rp_team_request {
    rp_member member;
    const char *version; /* the library's; all ranks must agree on it, and on the settings */
    rp_settings settings;
    int64_t sets, history; /* how many the run has, and rp_history's total */
    rp_ring *ring;
    const rp_engine *engine;
    const rp_sinks *sinks;
    rp_write_mode *mode;       /* a helper's is set by the leader's */
    rp_checkpoint *checkpoint; /* NULL for a helper */
} rp_team_request;

/* Close it also after a failure. */
int rp_team_open(const rp_team_request *request, rp_team **team, rp_error *error);
void rp_team_close(rp_team *team); /* NULL is allowed */

/* The schedule of this rank's ring, without a warm-up. */
rp_schedule rp_team_schedule(rp_team *team);

/* For a helper: as rp_team_ask and rp_team_hear, and the end of its work. */
int rp_team_next_message(rp_team *team, const void **message, size_t *size);
void rp_team_take_answer(rp_team *team, rp_bytes answer);
void rp_team_leave(rp_team *team, int ending, const rp_error *error);

/* For the leader. The first is as rp_team_answer. */
rp_bytes rp_team_reply(rp_team *team, int rank, rp_bytes message);
bool rp_team_has_helpers(const rp_team *team);
/* By rank; the leader's own entry is 0. */
const int64_t *rp_team_sets(const rp_team *team);
int64_t rp_team_launches(const rp_team *team);

#endif
