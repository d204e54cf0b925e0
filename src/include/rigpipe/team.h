/* One job, shared among processes that see the same files. Rank 0 is the leader: it hands out ranges of sets
 * on request, processes some itself, and alone writes the state, the CSV files and the report. The other
 * ranks are helpers.
 *
 * The library makes the messages between ranks, and the caller sends them, by MPI or any other way.
 * Once all ranks have opened the job, each calls rp_job_wait in a loop, with a timeout of a millisecond or
 * two. In between, a helper sends what rp_team_ask gives, and passes the leader's answer to rp_team_hear; the
 * leader answers with rp_team_answer. Bytes that a call gives are valid until the next of these calls. All
 * ranks must run the same release. A leader's call is refused on a helper's job, and the reverse. */
#ifndef RIGPIPE_TEAM_H
#define RIGPIPE_TEAM_H

#include <rigpipe/jobs.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct rp_member {
    size_t size;
    int rank, ranks;
    /* The rank within its machine. Without the option "device", this modulo the GPU count picks the GPU. */
    int local_rank;
} rp_member;

/* As rp_job_open. Start the job only if this succeeded on every rank. */
RP_API int rp_team_join(rp_context *context, const char *const *inputs, int input_count,
                        const rp_member *member, rp_job **job);

/* For a helper. RP_AGAIN if there is no message now; RP_END after the last one, once the job has ended. The
 * helper's failures are passed on to the leader. */
RP_API int rp_team_ask(rp_job *job, const void **message, size_t *size);
RP_API int rp_team_hear(rp_job *job, const void *answer, size_t size);
/* For the leader, whose job ends after all of its helpers'. */
RP_API int rp_team_answer(rp_job *job, int rank, const void *message, size_t size, const void **answer,
                          size_t *answer_size);

/* How many cores this process may use, within its affinity and its container's limit. */
RP_API int rp_core_count(void);

#ifdef __cplusplus
}
#endif

#endif
