/* Four stations, each a thread, take the slots in order. Loads and file writes go to the pool, and the last
 * of them to end passes the slot on. */
#include "ring/ring.h"

#include "core/system.h"
#include "exec/budget.h"
#include "ring/stations.h"

#include <math.h>
#include <stdlib.h>

void rp_ring_fail(rp_ring *ring, int status, const rp_error *error) {
    pthread_mutex_lock(&ring->lock);
    if (!ring->failed) {
        ring->status = status;
        ring->error = *error;
    }
    ring->failed = ring->stopping = true;
    pthread_mutex_unlock(&ring->lock);
}

void rp_ring_let_go(flight *held) {
    rp_ring *ring = held->ring;
    pthread_mutex_lock(&ring->lock);
    if (--held->holds == 0) {
        ring->retired += held->at == RETIRE;
        held->at = (held->at + 1) % STATION_COUNT;
        pthread_cond_broadcast(&ring->changed);
    }
    pthread_mutex_unlock(&ring->lock);
}

void rp_ring_hand_to_pool(flight *held, chore *work, int index, void (*run)(rp_task *)) {
    pthread_mutex_lock(&held->ring->lock);
    held->holds++;
    pthread_mutex_unlock(&held->ring->lock);
    *work = (chore){{run, NULL}, held, .index = index};
    rp_pool_submit(held->ring->engine->request.pool, &work->task);
}

static void set_end(rp_ring *ring, int64_t sets) {
    pthread_mutex_lock(&ring->lock);
    ring->end = sets;
    pthread_cond_broadcast(&ring->changed);
    pthread_mutex_unlock(&ring->lock);
}

/* NULL if there is no such set. */
static flight *take(rp_ring *ring, int64_t set, station at) {
    flight *next = &ring->flights[set % ring->count];
    pthread_mutex_lock(&ring->lock);
    while (set < ring->end && (next->at != at || next->holds))
        pthread_cond_wait(&ring->changed, &ring->lock);
    next = set < ring->end ? next : NULL;
    if (next)
        next->holds = 1;
    pthread_mutex_unlock(&ring->lock);
    return next;
}

static void *attend(void *argument) {
    const attendant *self = argument;
    flight *held;
    for (int64_t set = 0; (held = take(self->ring, set, self->station)); set++) {
        rp_error error;
        int status = rp_station_work(held, self->station, &error);
        if (status < 0)
            rp_ring_fail(self->ring, status, &error);
        if (self->station == FEED && status != RP_OK)
            set_end(self->ring, set);
        else
            rp_ring_let_go(held);
    }
    return NULL;
}

/* The feeder starts last, so that no set enters a ring that lacks a station. */
static void start(rp_ring *ring) {
    ring->started = true;
    ring->started_at = rp_now();
    for (; ring->attendant_count < STATION_COUNT; ring->attendant_count++) {
        attendant *next = &ring->attendants[ring->attendant_count];
        *next = (attendant){.ring = ring, .station = RETIRE - ring->attendant_count};
        rp_error error;
        int status = rp_start_thread(&next->thread, attend, next, &error);
        if (status != RP_OK) {
            rp_ring_fail(ring, status, &error);
            set_end(ring, 0);
            return;
        }
    }
}

static void join(rp_ring *ring) {
    while (ring->attendant_count)
        pthread_join(ring->attendants[--ring->attendant_count].thread, NULL);
    if (ring->source->ops->live)
        ring->source->ops->live->stop(ring->source);
}

int rp_ring_wait(rp_ring *ring, double seconds, rp_error *error) {
    if (!ring->started)
        start(ring);
    int64_t deadline = rp_now_ns() + llround(1e9 * seconds);
    pthread_mutex_lock(&ring->lock);
    while (ring->retired < ring->end && rp_wait_until(&ring->changed, &ring->lock, deadline))
        continue;
    bool ended = ring->retired == ring->end;
    ring->seconds = rp_now() - ring->started_at;
    pthread_mutex_unlock(&ring->lock);
    if (!ended)
        return RP_AGAIN;
    join(ring);
    if (ring->failed) {
        *error = ring->error;
        return ring->status;
    }
    rp_counts counts = rp_tally_counts(ring->tally);
    return counts.sets < counts.sets_expected && !counts.live ? RP_ERROR_INCOMPLETE : RP_END;
}

void rp_ring_attach(rp_ring *ring, rp_recorder *recorder, rp_viewer *viewer, rp_stacking *stacking,
                    rp_outlet *outlet) {
    ring->outlet = outlet;
    ring->stacking = stacking;
    ring->recorder = recorder;
    ring->viewer = viewer;
}

int rp_ring_steer(rp_ring *ring, rp_course *course, int64_t sets, rp_error *error) {
    ring->course = course;
    rp_tally_expect(ring->tally, sets);
    for (int i = 0; i < ring->count; i++)
        RP_TRY(rp_clip_meter_init(&ring->flights[i].clipped, ring->engine->backend, error));
    return RP_OK;
}

void rp_ring_stop(rp_ring *ring) {
    ring->stopping = true;
}

bool rp_ring_is_stopping(const rp_ring *ring) {
    return ring->stopping;
}

int rp_ring_switch_script(rp_ring *ring, const rp_script *script, rp_error *error) {
    pthread_mutex_lock(&ring->plan_lock);
    int status = rp_engine_switch_script(ring->engine, script, error);
    if (!ring->engine->is_ready)
        rp_ring_fail(ring, status, error);
    pthread_mutex_unlock(&ring->plan_lock);
    return status;
}

rp_counts rp_ring_counts(rp_ring *ring) {
    rp_counts counts = rp_tally_counts(ring->tally);
    counts.seconds = ring->seconds;
    return counts;
}

rp_tally *rp_ring_tally(const rp_ring *ring) {
    return ring->tally;
}

int rp_ring_slot_count(const rp_ring *ring) {
    return ring->count;
}

typedef struct opening {
    rp_ring *ring;
    int slot_count;
} opening;

static int start_engine(void *user, rp_error *error) {
    return rp_engine_start(((opening *)user)->ring->engine, error);
}

static int add_flights(void *user, rp_error *error) {
    rp_ring *ring = ((opening *)user)->ring;
    int count = ((opening *)user)->slot_count, cameras = ring->source->camera_count;
    ring->flights = calloc(count, sizeof *ring->flights);
    if (!ring->flights)
        return rp_fail_memory(error);
    while (ring->count < count) {
        flight *added = &ring->flights[ring->count++];
        added->ring = ring;
        added->refs = calloc(cameras, sizeof *added->refs);
        added->chores = calloc(cameras + ring->sinks->count + ring->listings->count, sizeof *added->chores);
        added->rows = calloc(ring->listings->count + 1, sizeof *added->rows);
        added->receipt =
            (rp_receipt){.frames = calloc(cameras, sizeof(rp_frame_outcome)), .camera_count = cameras};
        if (!added->refs || !added->chores || !added->rows || !added->receipt.frames)
            return rp_fail_memory(error);
        RP_TRY(rp_slot_init(&added->slot, ring->engine, error));
    }
    return RP_OK;
}

int rp_ring_open(rp_capture *source, rp_engine *engine, const rp_sinks *sinks, rp_listings *listings,
                 rp_ring **ring, rp_error *error) {
    *ring = malloc(sizeof **ring);
    if (!*ring)
        return rp_fail_memory(error);
    **ring = (rp_ring){.source = source,
                       .engine = engine,
                       .sinks = sinks,
                       .listings = listings,
                       .plan_lock = PTHREAD_MUTEX_INITIALIZER,
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .changed = PTHREAD_COND_INITIALIZER,
                       .end = INT64_MAX,
                       .tally = rp_tally_new(source)};
    if (!(*ring)->tally)
        return rp_fail_memory(error);
    double fps = 0;
    for (int i = 0; i < source->camera_count; i++)
        fps = fmax(fps, source->cameras[i].options.fps);
    (*ring)->interval = fps > 0 ? llround(1e9 / fps) : 0;
    bool writes_files = listings->count > 0;
    for (int i = 0; i < sinks->count; i++)
        writes_files |= sinks->all[i].destination->kind != RP_TO_STREAM;
    opening parts = {.ring = *ring};
    RP_TRY(rp_choose_slot_count(engine, source->set_count, writes_files, &parts.slot_count, error));
    /* Host memory is pinned while the passes are compiled and the maps uploaded. */
    RP_TRY(rp_do_both(start_engine, add_flights, &parts, engine->backend->gpu >= 0, error));
    return source->ops->live ? source->ops->live->start(source, engine->backend, error) : RP_OK;
}

void rp_ring_close(rp_ring *ring) {
    if (!ring)
        return;
    rp_ring_stop(ring);
    join(ring);
    for (int i = 0; i < ring->count; i++) {
        rp_slot_release(&ring->flights[i].slot);
        for (int listing = 0; ring->flights[i].rows && listing < ring->listings->count; listing++)
            free(ring->flights[i].rows[listing].data);
        free(ring->flights[i].rows);
        rp_clip_meter_release(&ring->flights[i].clipped, ring->engine->backend);
        free(ring->flights[i].receipt.frames);
        free(ring->flights[i].refs);
        free(ring->flights[i].chores);
    }
    rp_tally_free(ring->tally);
    free(ring->images.data);
    free(ring->rows.data);
    free(ring->flights);
    free(ring);
}
