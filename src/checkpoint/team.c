/* A helper's message is its receipts, then what it wants. The answer is an order, and how to treat the files.
 */
#include "checkpoint/team.h"

#include "checkpoint/ledger.h"
#include "checkpoint/settings.h"
#include "core/hash.h"
#include "core/system.h"

#include <stdio.h>
#include <stdlib.h>

typedef enum wish { WANTS_NOTHING, WANTS_RUN, LEAVES } wish;
typedef enum order { STOP, CARRY_ON, TAKE_RUN, NO_MORE, ORDERS } order;

struct rp_team {
    rp_job *job;
    uint64_t signature; /* of what all ranks must agree on */
    rp_text said;

    /* The leader's. */
    int helpers;
    int64_t least_run, launches;
    int64_t *sets;
    rp_receipt receipt;

    /* A helper's, shared with its ring. */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    rp_text receipts, packed;
    wish wants;
    bool has_run, is_dismissed, has_left;
    rp_run run;
    int ending;
    rp_error error;
};

/* Machines may see other files under the same names. */
static uint64_t sign(const rp_job *job) {
    rp_text facts = {0};
    rp_pack_string(&facts, rp_version());
    rp_pack_number(&facts, job->source->set_count);
    rp_describe_settings(job, RP_WITHOUT_FILES, &facts);
    uint64_t signature = rp_hash(RP_HASH_START, facts.data, facts.length);
    free(facts.data);
    return signature;
}

/* Long beside its lead-in, which is read twice; but every rank should get one. */
static int64_t shortest_run(const rp_job *job) {
    int64_t reach = job->reach.total, wanted = reach == RP_ENDLESS ? 1 : 8 * reach;
    int64_t fair = (job->scope.sets.end - job->scope.sets.first) / job->member.ranks;
    wanted = wanted < fair ? wanted : fair;
    return wanted > 1 ? wanted : 1;
}

int rp_team_open(rp_job *job, rp_team **team, rp_error *error) {
    if (!(*team = malloc(sizeof **team)))
        return rp_fail_memory(error);
    int cameras = job->source->camera_count;
    **team =
        (rp_team){.job = job,
                  .signature = sign(job),
                  .helpers = job->member.rank ? 0 : job->member.ranks - 1,
                  .least_run = shortest_run(job),
                  .sets = calloc(job->member.ranks, sizeof(int64_t)),
                  .receipt = {.frames = calloc(cameras, sizeof(rp_frame_outcome)), .camera_count = cameras},
                  .lock = PTHREAD_MUTEX_INITIALIZER,
                  .changed = PTHREAD_COND_INITIALIZER};
    return (*team)->sets && (*team)->receipt.frames ? RP_OK : rp_fail_memory(error);
}

void rp_team_close(rp_team *team) {
    if (!team)
        return;
    free(team->said.data);
    free(team->sets);
    free(team->receipt.frames);
    free(team->receipts.data);
    free(team->packed.data);
    free(team);
}

int rp_core_count(void) {
    return rp_usable_cores();
}

/* ---- A helper ---- */

static int await_run(void *user, rp_run *run) {
    rp_team *team = user;
    int64_t deadline = rp_now_ns() + 50 * RP_MILLISECOND;
    pthread_mutex_lock(&team->lock);
    while (!team->has_run && !team->is_dismissed) {
        team->wants = WANTS_RUN;
        if (!rp_wait_until(&team->changed, &team->lock, deadline))
            break;
    }
    int status = team->has_run ? RP_OK : team->is_dismissed ? RP_END : RP_AGAIN;
    if (team->has_run)
        *run = team->run;
    team->has_run = false;
    pthread_mutex_unlock(&team->lock);
    return status;
}

static int keep_receipt(void *user, const rp_receipt *receipt, rp_error *error) {
    rp_team *team = user;
    team->packed.length = 0;
    rp_receipt_pack(receipt, &team->packed);
    pthread_mutex_lock(&team->lock);
    rp_pack_bytes(&team->receipts, rp_bytes_of(&team->packed));
    bool is_kept = !team->receipts.failed;
    pthread_mutex_unlock(&team->lock);
    return is_kept ? RP_OK : rp_fail_memory(error);
}

rp_course rp_team_course(rp_team *team) {
    return (rp_course){await_run, keep_receipt, team, .defers_rows = true};
}

void rp_team_leave(rp_team *team, int ending, const rp_error *error) {
    team->wants = LEAVES;
    team->ending = ending == RP_END || (ending == RP_ERROR_INCOMPLETE && team->is_dismissed) ? RP_OK : ending;
    rp_error_set(&team->error, "%s", ending < 0 && ending != RP_ERROR_INCOMPLETE ? error->message : "");
}

static int require_helper(rp_job *job) {
    return job->member.rank ? RP_OK
                            : rp_fail(&job->context->error, RP_ERROR_INVALID,
                                      "only a team's helpers, of rank 1 and up, ask and hear");
}

int rp_team_ask(rp_job *job, const void **message, size_t *size) {
    RP_TRY(require_helper(job));
    rp_team *team = job->team;
    if (team->has_left)
        return RP_END;
    rp_text *said = &team->said;
    said->length = 0;
    pthread_mutex_lock(&team->lock);
    wish wants = team->wants;
    bool has_news = wants != WANTS_NOTHING || team->receipts.length;
    rp_pack_number(said, (int64_t)team->signature);
    rp_pack_bytes(said, rp_bytes_of(&team->receipts));
    team->receipts.length = 0;
    pthread_mutex_unlock(&team->lock);
    if (wants == LEAVES) {
        rp_pack_number(said, team->ending);
        rp_pack_string(said, team->error.message);
        rp_pack_number(said, job->main.engine.launches);
    }
    team->has_left = wants == LEAVES;
    /* The wish comes last and alone, so that the leader learns of a leaving whatever else it cannot read. */
    static const char wishes[] = {WANTS_NOTHING, WANTS_RUN, LEAVES};
    rp_text_add(said, &wishes[wants], 1);
    *message = said->failed ? &wishes[wants] : said->data;
    *size = said->failed ? 1 : said->length;
    return has_news ? RP_OK : RP_AGAIN;
}

static void introduce_rank(const rp_job *job) {
    const rp_backend *backend = job->main.engine.backend;
    char number[32] = "";
    if (backend->gpu >= 0)
        snprintf(number, sizeof number, "GPU %d, ", backend->gpu);
    rp_log_write(&job->context->log, RP_NOTE, "rank %d: back end %s (%s%s)", job->member.rank, backend->name,
                 number, backend->device);
}

int rp_team_hear(rp_job *job, const void *answer, size_t size) {
    RP_TRY(require_helper(job));
    rp_team *team = job->team;
    rp_bytes heard = {.at = answer, .size = size};
    order told = (order)rp_unpack_index(&heard, ORDERS);
    if (told == STOP)
        rp_job_stop(job);
    pthread_mutex_lock(&team->lock);
    if (told == TAKE_RUN) {
        /* Before the first run no set is in flight. */
        bool is_first = !team->run.end, replaces = rp_unpack_number(&heard),
             tidies = rp_unpack_number(&heard);
        if (is_first) {
            rp_job_allow_replacing(job, replaces);
            job->course.tidies = tidies;
            introduce_rank(job);
        }
        team->run.first = rp_unpack_number(&heard);
        team->run.end = rp_unpack_number(&heard);
        team->has_run = true;
    }
    team->is_dismissed |= told == STOP || told == NO_MORE;
    if (told != CARRY_ON && team->wants == WANTS_RUN)
        team->wants = WANTS_NOTHING;
    pthread_cond_broadcast(&team->changed);
    pthread_mutex_unlock(&team->lock);
    return RP_OK;
}

/* ---- The leader ---- */

/* Runs shrink towards the end, so that ranks of any speed finish together. */
int rp_team_deal(rp_team *team, rp_run *run) {
    return rp_ledger_deal(team->job->ledger, 4 * team->job->member.ranks, team->least_run, run);
}

static int take_news(rp_team *team, int rank, wish wants, rp_bytes message, rp_error *error) {
    rp_job *job = team->job;
    if ((uint64_t)rp_unpack_number(&message) != team->signature)
        return rp_fail(
            error, RP_ERROR_INVALID,
            "it finds other cameras, sets or settings than rank 0; all ranks need the same rigpipe, "
            "command and files");
    for (rp_bytes receipts = rp_unpack_bytes(&message); receipts.size;) {
        if (!rp_receipt_unpack(rp_unpack_bytes(&receipts), &team->receipt) ||
            team->receipt.set < job->scope.sets.first || team->receipt.set >= job->scope.sets.end)
            return rp_fail(error, RP_ERROR_DATA, "its message is damaged");
        RP_TRY(rp_ledger_enter(job->ledger, &team->receipt, error));
        rp_tally_receipt(rp_ring_tally(job->main.ring), &team->receipt, false);
        team->sets[rank]++;
    }
    if (wants != LEAVES)
        return RP_OK;
    int ending = (int)rp_unpack_number(&message);
    rp_error_set(error, "%s", rp_unpack_string(&message));
    team->launches += rp_unpack_number(&message);
    return ending;
}

int rp_team_answer(rp_job *job, int rank, const void *message, size_t size, const void **answer,
                   size_t *answer_size) {
    if (job->member.rank || rank < 1 || rank >= job->member.ranks)
        return rp_fail(&job->context->error, RP_ERROR_INVALID,
                       "only a team's leader answers, and only to ranks from 1 to ranks - 1");
    rp_team *team = job->team;
    rp_job_begin(job);
    wish wants = size ? (wish)((const char *)message)[size - 1] : WANTS_NOTHING;
    rp_error error;
    int status = take_news(team, rank, wants, (rp_bytes){.at = message, .size = size - (size > 0)}, &error);
    if (status == RP_ERROR_INCOMPLETE) {
        rp_job_stop(job);
    } else if (status != RP_OK) {
        rp_error_prepend(&error, "rank %d: ", rank);
        rp_ring_fail(job->main.ring, status, &error);
    }
    team->helpers -= wants == LEAVES;

    rp_run run = {0};
    order told = CARRY_ON;
    if (rp_ring_is_stopping(job->main.ring))
        told = STOP;
    else if (wants == WANTS_RUN)
        told = rp_team_deal(team, &run) == RP_OK ? TAKE_RUN : NO_MORE;
    const int64_t words[] = {told, job->main.sinks.write_options.overwrite, job->course.tidies, run.first,
                             run.end};
    team->said.length = 0;
    for (int i = 0; i < RP_COUNT(words); i++)
        rp_pack_number(&team->said, words[i]);
    *answer = team->said.data;
    *answer_size = team->said.failed ? 0 : team->said.length; /* nothing reads as STOP */
    return RP_OK;
}

bool rp_team_has_helpers(const rp_team *team) {
    return team->helpers > 0;
}

const int64_t *rp_team_sets(const rp_team *team) {
    return team->sets;
}

int64_t rp_team_launches(const rp_team *team) {
    return team->launches;
}
