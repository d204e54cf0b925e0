/* One job, shared among processes that see the same files. Rank 0 leads: it deals out runs of sets as they
 * are asked for, works on some itself, and alone writes the state, the CSV files and the report.
 *
 * The library says what the ranks tell each other, and the caller carries the bytes, by MPI or any other way.
 * Once all ranks have opened the job, each calls rp_job_wait with a millisecond or two, over and over. In
 * between, a helper sends what rp_team_ask gives, and passes the leader's answer to rp_team_hear; the leader
 * answers with rp_team_answer. Bytes that a call gives are valid until the next of these calls. They mean
 * something only to the same release, and a call on a job in another role is refused. */
#ifndef RIGPIPE_TEAM_H
#define RIGPIPE_TEAM_H

#include <rigpipe/jobs.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct rp_member {
    size_t size;
    int rank, ranks;
    int local_rank; /* among those on its machine; modulo the GPUs, its device unless that option is set */
} rp_member;

/* As rp_job_open. Start the job only if this succeeded on every rank. */
RP_API int rp_team_join(rp_context *context, const char *const *inputs, int input_count,
                        const rp_member *member, rp_job **job);

/* For a helper. RP_AGAIN if it has nothing to say now; RP_END once it has said all, and its job has ended.
 * Its failures become the leader's. */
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
