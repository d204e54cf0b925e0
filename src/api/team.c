/* The public calls that carry a team's messages. */
#include "api/job.h"
#include "core/system.h"

static int require_helper(rp_job *job) {
    return job->member.rank ? RP_OK
                            : rp_fail(&job->context->error, RP_ERROR_INVALID,
                                      "only a team's helpers, of rank 1 and up, ask and hear");
}

int rp_team_ask(rp_job *job, const void **message, size_t *size) {
    RP_TRY(require_helper(job));
    return rp_team_next_message(job->team, message, size);
}

int rp_team_hear(rp_job *job, const void *answer, size_t size) {
    RP_TRY(require_helper(job));
    rp_team_take_answer(job->team, (rp_bytes){.at = answer, .size = size});
    return RP_OK;
}

int rp_team_answer(rp_job *job, int rank, const void *message, size_t size, const void **answer,
                   size_t *answer_size) {
    if (job->member.rank || rank < 1 || rank >= job->member.ranks)
        return rp_fail(&job->context->error, RP_ERROR_INVALID,
                       "only a team's leader answers, and only to ranks from 1 to ranks - 1");
    rp_job_begin(job);
    rp_bytes reply = rp_team_reply(job->team, rank, (rp_bytes){.at = message, .size = size});
    *answer = reply.at;
    *answer_size = reply.size;
    return RP_OK;
}

int rp_core_count(void) {
    return rp_usable_cores();
}
