/* A job's part in a team, as its leader or as a helper; rigpipe/team.h tells how they talk. */
#ifndef RP_CHECKPOINT_TEAM_H
#define RP_CHECKPOINT_TEAM_H

#include "api/job.h"

/* Close it also after a failure. */
int rp_team_open(rp_job *job, rp_team **team, rp_error *error);
void rp_team_close(rp_team *team); /* NULL is allowed */

/* A helper's course, and the end of its work. */
rp_course rp_team_course(rp_team *team);
void rp_team_leave(rp_team *team, int ending, const rp_error *error);

/* For the leader. The first is safe on any thread. */
int rp_team_deal(rp_team *team, rp_run *run);
bool rp_team_has_helpers(const rp_team *team);
/* By rank; the leader's own entry is 0. */
const int64_t *rp_team_sets(const rp_team *team);
int64_t rp_team_launches(const rp_team *team);

#endif
