/* A helper's message holds its sets' records, and then what it wants. The leader's answer holds an order, the
 * write mode and a range of sets. */
#include "checkpoint/team.h"

#include "core/hash.h"
#include "core/system.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum need { WANTS_NOTHING, WANTS_RANGE, LEAVES } need;
typedef enum order { STOP, CARRY_ON, TAKE_RANGE, NO_MORE, ORDERS } order;

struct rp_team {
    rp_team_request request;
    uint64_t signature; /* of what all ranks must agree on */
    rp_text outgoing;

    /* The leader's. */
    int helpers;
    int64_t least_range, launches;
    int64_t *sets;
    rp_set_record record;

    /* A helper's, shared with its ring. */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    rp_syncer *syncer;
    rp_text records, packed;
    int64_t sent,
        synced; /* bytes of all records. The leader cannot sync this machine, so it gets only those */
    need wants;
    bool has_range, is_dismissed, has_left;
    rp_range range;
    int ending;
    rp_error error;
};

/* Machines may see other files under the same names. */
static uint64_t sign(const rp_team_request *request) {
    rp_text facts = {0};
    rp_pack_string(&facts, request->version);
    rp_pack_number(&facts, request->settings.source->set_count);
    rp_pack_settings(&facts, &request->settings, RP_WITHOUT_FILES);
    uint64_t signature = rp_hash(RP_HASH_START, facts.data, facts.length);
    free(facts.data);
    return signature;
}

/* A range should be much longer than its warm-up, which is read twice, but every rank should get one. */
static int64_t shortest_range(const rp_team_request *request) {
    int64_t wanted = request->history == RP_ENDLESS ? 1 : 8 * request->history;
    int64_t fair = request->sets / request->member.ranks;
    wanted = wanted < fair ? wanted : fair;
    return wanted > 1 ? wanted : 1;
}

static int note_synced(void *user, int64_t bytes, rp_error *error) {
    (void)error;
    rp_team *team = user;
    pthread_mutex_lock(&team->lock);
    team->synced = bytes;
    pthread_mutex_unlock(&team->lock);
    return RP_OK;
}

int rp_team_open(const rp_team_request *request, rp_team **team, rp_error *error) {
    if (!(*team = malloc(sizeof **team)))
        return rp_fail_memory(error);
    int cameras = request->settings.source->camera_count;
    **team =
        (rp_team){.request = *request,
                  .signature = sign(request),
                  .helpers = request->member.rank ? 0 : request->member.ranks - 1,
                  .least_range = shortest_range(request),
                  .sets = calloc(request->member.ranks, sizeof(int64_t)),
                  .record = {.frames = calloc(cameras, sizeof(rp_frame_outcome)), .camera_count = cameras},
                  .lock = PTHREAD_MUTEX_INITIALIZER,
                  .changed = PTHREAD_COND_INITIALIZER};
    if (!(*team)->sets || !(*team)->record.frames)
        return rp_fail_memory(error);
    return request->member.rank
               ? rp_syncer_open(request->sinks, false, note_synced, *team, &(*team)->syncer, error)
               : RP_OK;
}

void rp_team_close(rp_team *team) {
    if (!team)
        return;
    rp_syncer_close(team->syncer);
    free(team->outgoing.data);
    free(team->sets);
    free(team->record.frames);
    free(team->records.data);
    free(team->packed.data);
    free(team);
}

/* ---- A helper ---- */

static int await_range(void *user, rp_range *range) {
    rp_team *team = user;
    int64_t deadline = rp_now_ns() + 50 * RP_MILLISECOND;
    pthread_mutex_lock(&team->lock);
    while (!team->has_range && !team->is_dismissed) {
        team->wants = WANTS_RANGE;
        if (!rp_wait_until(&team->changed, &team->lock, deadline))
            break;
    }
    int status = team->has_range ? RP_OK : team->is_dismissed ? RP_END : RP_AGAIN;
    if (team->has_range)
        *range = team->range;
    team->has_range = false;
    pthread_mutex_unlock(&team->lock);
    return status;
}

static int queue_record(void *user, const rp_set_record *record, rp_error *error) {
    rp_team *team = user;
    team->packed.length = 0;
    rp_set_record_pack(record, &team->packed);
    pthread_mutex_lock(&team->lock);
    rp_pack_number(&team->records, (int64_t)record->lead);
    rp_pack_bytes(&team->records, rp_bytes_of(&team->packed));
    int64_t bytes = team->sent + (int64_t)team->records.length;
    bool is_kept = !team->records.failed;
    pthread_mutex_unlock(&team->lock);
    return is_kept ? rp_syncer_note(team->syncer, bytes, error) : rp_fail_memory(error);
}

void rp_team_leave(rp_team *team, int ending, const rp_error *error) {
    rp_error of_sync;
    int status = rp_syncer_finish(team->syncer, &of_sync);
    if (status != RP_OK && (ending >= 0 || ending == RP_ERROR_INCOMPLETE)) {
        ending = status;
        error = &of_sync;
    }
    team->wants = LEAVES;
    team->ending = ending == RP_END || (ending == RP_ERROR_INCOMPLETE && team->is_dismissed) ? RP_OK : ending;
    rp_error_set(&team->error, "%s", ending < 0 && ending != RP_ERROR_INCOMPLETE ? error->message : "");
}

int rp_team_next_message(rp_team *team, const void **message, size_t *size) {
    if (team->has_left)
        return RP_END;
    rp_text *outgoing = &team->outgoing;
    outgoing->length = 0;
    pthread_mutex_lock(&team->lock);
    need wants = team->wants;
    rp_text *records = &team->records;
    size_t ready = (size_t)(team->synced - team->sent);
    bool has_news = wants != WANTS_NOTHING || ready;
    rp_pack_number(outgoing, (int64_t)team->signature);
    rp_pack_bytes(outgoing, (rp_bytes){records->data, ready, records->failed});
    if (ready)
        memmove(records->data, records->data + ready, records->length -= ready);
    team->sent = team->synced;
    pthread_mutex_unlock(&team->lock);
    if (wants == LEAVES) {
        rp_pack_number(outgoing, team->ending);
        rp_pack_string(outgoing, team->error.message);
        rp_pack_number(outgoing, team->request.engine->launches);
    }
    team->has_left = wants == LEAVES;
    /* The need comes last and alone, so that the leader sees a helper leave even if it cannot read the rest.
     */
    static const char needs[] = {WANTS_NOTHING, WANTS_RANGE, LEAVES};
    rp_text_add(outgoing, &needs[wants], 1);
    *message = outgoing->failed ? &needs[wants] : outgoing->data;
    *size = outgoing->failed ? 1 : outgoing->length;
    return has_news ? RP_OK : RP_AGAIN;
}

static void introduce_rank(const rp_team_request *request) {
    const rp_backend *backend = request->engine->backend;
    char number[32] = "";
    if (backend->gpu >= 0)
        snprintf(number, sizeof number, "GPU %d, ", backend->gpu);
    rp_log_write(request->engine->request.log, RP_NOTE, "rank %d: back end %s (%s%s)", request->member.rank,
                 backend->name, number, backend->device);
}

void rp_team_take_answer(rp_team *team, rp_bytes answer) {
    order told = (order)rp_unpack_index(&answer, ORDERS);
    if (told == STOP)
        rp_ring_stop(team->request.ring);
    pthread_mutex_lock(&team->lock);
    if (told == TAKE_RANGE) {
        /* Before the first range no set is in flight. */
        bool is_first = !team->range.end, replaces = rp_unpack_number(&answer),
             tidies = rp_unpack_number(&answer);
        if (is_first) {
            *team->request.mode = (rp_write_mode){replaces, .tidies = tidies};
            introduce_rank(&team->request);
        }
        team->range.first = rp_unpack_number(&answer);
        team->range.end = rp_unpack_number(&answer);
        team->has_range = true;
    }
    team->is_dismissed |= told == STOP || told == NO_MORE;
    if (told != CARRY_ON && team->wants == WANTS_RANGE)
        team->wants = WANTS_NOTHING;
    pthread_cond_broadcast(&team->changed);
    pthread_mutex_unlock(&team->lock);
}

/* ---- The leader ---- */

/* Ranges shrink towards the end, so that ranks of any speed finish together. */
static int deal(void *user, rp_range *range) {
    const rp_team *team = user;
    return rp_checkpoint_deal(team->request.checkpoint, 4 * team->request.member.ranks, team->least_range,
                              range);
}

static int keep_own_record(void *team, const rp_set_record *record, rp_error *error) {
    return rp_checkpoint_keep(((rp_team *)team)->request.checkpoint, record, error);
}

rp_schedule rp_team_schedule(rp_team *team) {
    if (team->request.member.rank)
        return (rp_schedule){await_range, queue_record, team, .defers = true};
    return (rp_schedule){deal, team->request.checkpoint->keeps_state ? keep_own_record : NULL, team,
                         .defers = true};
}

static int take_news(rp_team *team, int rank, need wants, rp_bytes message, rp_error *error) {
    rp_checkpoint *checkpoint = team->request.checkpoint;
    if ((uint64_t)rp_unpack_number(&message) != team->signature)
        return rp_fail(
            error, RP_ERROR_INVALID,
            "it finds other cameras, sets or settings than rank 0; all ranks need the same rigpipe, "
            "command and files");
    for (rp_bytes records = rp_unpack_bytes(&message); records.size;) {
        team->record.lead = (uint64_t)rp_unpack_number(&records);
        if (!rp_set_record_unpack(rp_unpack_bytes(&records), &team->record) ||
            team->record.set < checkpoint->request.sets.first ||
            team->record.set >= checkpoint->request.sets.end)
            return rp_fail(error, RP_ERROR_DATA, "its message is damaged");
        RP_TRY(rp_checkpoint_keep(checkpoint, &team->record, error));
        rp_statistics_add_set(rp_ring_statistics(team->request.ring), &team->record, false);
        team->sets[rank]++;
    }
    if (wants != LEAVES)
        return RP_OK;
    int ending = (int)rp_unpack_number(&message);
    rp_error_set(error, "%s", rp_unpack_string(&message));
    team->launches += rp_unpack_number(&message);
    return ending;
}

rp_bytes rp_team_reply(rp_team *team, int rank, rp_bytes message) {
    need wants = message.size ? (need)message.at[--message.size] : WANTS_NOTHING;
    rp_error error;
    int status = take_news(team, rank, wants, message, &error);
    if (status == RP_ERROR_INCOMPLETE) {
        rp_ring_stop(team->request.ring);
    } else if (status != RP_OK) {
        rp_error_prepend(&error, "rank %d: ", rank);
        rp_ring_fail(team->request.ring, status, &error);
    }
    team->helpers -= wants == LEAVES;

    rp_range range = {0};
    order told = CARRY_ON;
    if (rp_ring_is_stopping(team->request.ring))
        told = STOP;
    else if (wants == WANTS_RANGE)
        told = deal(team, &range) == RP_OK ? TAKE_RANGE : NO_MORE;
    const int64_t words[] = {told, team->request.mode->replaces, team->request.mode->tidies, range.first,
                             range.end};
    team->outgoing.length = 0;
    for (int i = 0; i < RP_COUNT(words); i++)
        rp_pack_number(&team->outgoing, words[i]);
    /* An empty answer reads as STOP. */
    return (rp_bytes){team->outgoing.data, .size = team->outgoing.failed ? 0 : team->outgoing.length};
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
