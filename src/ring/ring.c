/* The four steps of a set: feed, submit, collect and retire. Loads and writes go to the pool. */
#include "ring/ring.h"

#include "core/system.h"
#include "exec/adapt.h"
#include "exec/admit.h"
#include "exec/budget.h"
#include "exec/clip_meter.h"
#include "ring/delivery.h"
#include "ring/device_codecs.h"
#include "ring/loading.h"

#include <math.h>
#include <stdlib.h>

/* The longest that feeding sleeps without looking for a stop. */
#define LONGEST_SLEEP (100 * RP_MILLISECOND)

/* A slot, with the set that is in it. */
typedef struct ring_entry {
    rp_slot slot;
    rp_frame_ref *refs;
    rp_loading loading;
    bool is_warm_up;       /* the set only gives the stages their history, and counts for nothing */
    rp_clip_meter clipped; /* with a schedule */
    rp_set_record record;
    rp_delivery delivery;
} ring_entry;

struct rp_ring {
    rp_capture *source; /* the tap, if there is one */
    rp_engine *engine;
    const rp_sinks *sinks;
    rp_statistics *statistics;
    rp_schedule *schedule; /* NULL if the ring takes every set, and nobody wants records */
    rp_capture *tap;       /* NULL unless a sink takes the sets first */
    bool outlasts_failure; /* capture goes on for that sink; the sets then go round untouched */
    bool has_told_of_failure;
    atomic_bool is_told_to_stop;
    rp_rotation rotation;
    ring_entry *entries;
    int count;
    pthread_mutex_t plan_lock; /* for whoever uses or changes the engine's plan */

    int64_t next_set, interval, next_due; /* feed's, for files */
    bool has_left_stream;                 /* feed's: it stopped before a pipe's end */
    int64_t incomplete_sets;              /* submit's */
    int64_t clipped;                      /* collect's */
    atomic_int_fast64_t failed_frames[RP_MAX_CAMERAS];
    atomic_bool has_first[RP_MAX_CAMERAS]; /* a frame of the camera has been submitted */
    rp_frame_ref *first_refs; /* of those frames; each is written once, before any sink can ask for it */
};

static void report_failure(rp_ring *ring, int camera, const rp_error *error) {
    bool is_live = ring->source->ops->live;
    if (!is_live || rp_is_milestone(++ring->failed_frames[camera]))
        rp_log_write(ring->engine->request.log,
                     is_live && !ring->engine->request.options->strict ? RP_WARNING : RP_FAILURE,
                     "camera %s: %s", ring->source->names[camera], error->message);
}

static void end_load(void *user, int index, int camera, int status, const rp_error *error) {
    rp_ring *ring = user;
    const ring_entry *entry = &ring->entries[index];
    const rp_live_ops *live = ring->source->ops->live;
    if (live)
        live->release(ring->source, camera, &entry->refs[camera]);
    if (status != RP_OK && !entry->is_warm_up)
        report_failure(ring, camera, error);
}

/* Files go at the pace of --fps, if it is given. */
static int await_file_set(rp_ring *ring, ring_entry *entry, rp_error *error) {
    int64_t now = rp_now_ns();
    for (; !ring->rotation.is_stopping && now < ring->next_due; now = rp_now_ns())
        rp_sleep_until(ring->next_due - now < LONGEST_SLEEP ? ring->next_due : now + LONGEST_SLEEP);
    ring->next_due = (now - ring->next_due < ring->interval ? ring->next_due : now) + ring->interval;
    entry->record.set = ring->next_set++; /* unless the schedule says otherwise */
    int status = RP_AGAIN;
    while (status == RP_AGAIN && !ring->rotation.is_stopping)
        status = ring->schedule ? rp_schedule_next(ring->schedule, ring->source, ring->has_first, entry->refs,
                                                   &entry->record.set, &entry->is_warm_up, error)
                                : ring->source->ops->next(ring->source, entry->refs, error);
    /* The same Ctrl-C often ends a pipe's writer, so its end proves nothing then. */
    ring->has_left_stream = status != RP_OK && ring->rotation.is_stopping && ring->source->stream;
    return status == RP_AGAIN ? RP_END : status;
}

static int poll_cameras(rp_ring *ring, rp_frame_ref *refs, rp_error *error) {
    bool has_failed = ring->rotation.has_failed;
    if (ring->is_told_to_stop || (has_failed && !ring->outlasts_failure)) {
        ring->source->ops->live->finish(ring->source);
        if (has_failed)
            return RP_END;
    } else if (has_failed && !ring->has_told_of_failure) {
        ring->has_told_of_failure = true;
        rp_log_write(ring->engine->request.log, RP_FAILURE, "%s; only the recording goes on",
                     ring->rotation.error.message);
    }
    return ring->source->ops->next(ring->source, refs, error);
}

static int await_live_set(rp_ring *ring, ring_entry *entry, rp_error *error) {
    int status;
    while ((status = poll_cameras(ring, entry->refs, error)) == RP_AGAIN)
        continue;
    /* A live set's key is its number, which counts the sets that were dropped too. */
    if (status == RP_OK)
        entry->record.set = strtoll(rp_set_key(entry->refs, ring->source->camera_count), NULL, 10);
    return status;
}

static int feed(void *user, int index, rp_error *error) {
    rp_ring *ring = user;
    ring_entry *entry = &ring->entries[index];
    RP_TRY((ring->source->ops->live ? await_live_set : await_file_set)(ring, entry, error));
    entry->delivery.set.number = entry->record.set;
    rp_loading_start(&entry->loading);
    return RP_OK;
}

static void note_first_frames(rp_ring *ring, const ring_entry *entry) {
    for (int camera = 0; camera < ring->source->camera_count; camera++)
        if (entry->slot.ports->frames[camera].present && !ring->has_first[camera]) {
            ring->first_refs[camera] = entry->refs[camera];
            ring->has_first[camera] = true;
        }
}

static void report_late_failures(rp_ring *ring, ring_entry *entry) {
    for (int camera = 0; !entry->is_warm_up && camera < ring->source->camera_count; camera++) {
        const rp_late_failure *failure = &entry->slot.failures[camera];
        if (!failure->node)
            continue;
        entry->record.counts.frames_failed++;
        rp_error label, error;
        rp_error_set(&error, "%s: %s; it is left out%s", rp_frame_label(&entry->refs[camera], &label),
                     failure->message,
                     ring->engine->plan->needed[camera] ? ", and so is any later merge that needs it" : "");
        report_failure(ring, camera, &error);
    }
}

/* RP_AGAIN if nothing of the set can be processed. */
static int admit_and_submit(rp_ring *ring, ring_entry *entry, rp_error *error) {
    bool name_gaps = !ring->source->ops->live || rp_is_milestone(ring->incomplete_sets + 1);
    int status = rp_admit_set(ring->engine, entry->slot.ports, entry->refs,
                              entry->is_warm_up ? NULL : ring->engine->request.log,
                              name_gaps && !entry->is_warm_up, &entry->record.counts, error);
    ring->incomplete_sets += entry->record.counts.incomplete_sets;
    RP_TRY(status);
    RP_TRY(rp_slot_submit(&entry->slot, ring->engine, error));
    note_first_frames(ring, entry);
    report_late_failures(ring, entry);
    return ring->schedule ? rp_clip_meter_take(&entry->clipped, ring->engine, error) : RP_OK;
}

static int submit(void *user, int index, rp_error *error) {
    rp_ring *ring = user;
    ring_entry *entry = &ring->entries[index];
    entry->record.counts = (rp_counts){0};
    pthread_mutex_lock(&ring->plan_lock);
    int status = ring->rotation.has_failed ? RP_AGAIN : admit_and_submit(ring, entry, error);
    pthread_mutex_unlock(&ring->plan_lock);
    entry->delivery.set.is_processed = status == RP_OK;
    /* Otherwise the ports would still show an earlier set's results. */
    for (int port = 1; status != RP_OK && port < entry->slot.port_count; port++)
        for (int camera = 0; camera < entry->slot.ports[port].count; camera++)
            entry->slot.ports[port].frames[camera].present = false;
    return status;
}

static int await_results(rp_ring *ring, ring_entry *entry, rp_error *error) {
    rp_counts *counts = &entry->record.counts;
    RP_TRY(rp_slot_wait(&entry->slot, ring->engine, error));
    if (ring->source->ops->live)
        rp_statistics_add_latency(ring->statistics, entry->refs);
    RP_TRY(rp_slot_seconds(&entry->slot, &counts->seconds_transfer, &counts->seconds_compute, error));
    int64_t before = ring->clipped;
    if (ring->schedule)
        RP_TRY(rp_clip_meter_read(&entry->clipped, ring->engine->backend, &ring->clipped, error));
    counts->samples_clipped = ring->clipped - before;
    return RP_OK;
}

static int collect(void *user, int index, rp_error *error) {
    rp_ring *ring = user;
    ring_entry *entry = &ring->entries[index];
    int status = entry->delivery.set.is_processed ? await_results(ring, entry, error) : RP_OK;
    /* At once, so that the writes see it and write nothing. */
    if (status != RP_OK)
        rp_rotation_fail(&ring->rotation, status, error);
    if (!entry->is_warm_up)
        rp_delivery_write(&entry->delivery);
    return RP_OK;
}

static void fill_record(const rp_ring *ring, ring_entry *entry) {
    rp_set_record *record = &entry->record;
    record->fate = ring->rotation.has_failed          ? RP_SET_ABANDONED
                   : entry->delivery.set.is_processed ? RP_SET_WRITTEN
                                                      : RP_SET_SKIPPED;
    record->lead = entry->delivery.set.is_recorded ? rp_set_lead(entry->refs, record->camera_count) : 0;
    for (int i = 0; i < record->camera_count; i++) {
        const rp_frame_ref *ref = &entry->refs[i];
        bool has_failed_late = entry->delivery.set.is_processed && entry->slot.failures[i].node;
        unsigned flags = RP_FRAME_EXPECTED |
                         (entry->slot.ports[0].frames[i].present && !has_failed_late ? RP_FRAME_SERVED : 0) |
                         (ref->repeat ? RP_FRAME_REPEAT : 0) | (ref->timed ? RP_FRAME_TIMED : 0);
        record->frames[i] = (rp_frame_outcome){ref->present ? flags : 0, ref->skew};
    }
    rp_loading_fill_record(&entry->loading, record);
    rp_delivery_fill_record(&entry->delivery, record);
}

static int retire(void *user, int index, rp_error *error) {
    rp_ring *ring = user;
    ring_entry *entry = &ring->entries[index];
    if (entry->is_warm_up)
        return RP_OK;
    rp_delivery_commit(&entry->delivery, false);
    fill_record(ring, entry);
    rp_statistics_add_set(ring->statistics, &entry->record, false);
    if (entry->delivery.set.is_recorded && entry->record.fate != RP_SET_ABANDONED)
        RP_TRY(ring->schedule->keep_record(ring->schedule->user, &entry->record, error));
    rp_delivery_commit(&entry->delivery, true);
    return RP_OK;
}

static void stop_cameras(const rp_ring *ring) {
    if (ring->source->ops->live)
        ring->source->ops->live->stop(ring->source);
}

int rp_ring_wait(rp_ring *ring, double seconds, rp_error *error) {
    int status = rp_rotation_wait(&ring->rotation, seconds, error);
    if (status != RP_AGAIN)
        stop_cameras(ring);
    if (status != RP_END)
        return status;
    rp_counts counts = rp_statistics_counts(ring->statistics);
    bool has_sets_left =
        counts.sets_expected < 0 ? ring->has_left_stream : counts.sets < counts.sets_expected;
    return has_sets_left && !counts.live ? RP_ERROR_INCOMPLETE : RP_END;
}

int rp_ring_set_schedule(rp_ring *ring, rp_schedule *schedule, int64_t sets, rp_error *error) {
    ring->schedule = schedule;
    rp_statistics_expect(ring->statistics, sets);
    for (ring_entry *entry = ring->entries; entry < ring->entries + ring->count; entry++) {
        entry->delivery.set.is_recorded = entry->loading.takes_stamps = schedule->keep_record;
        entry->delivery.set.is_deferred = schedule->defers;
        RP_TRY(rp_clip_meter_init(&entry->clipped, ring->engine->backend, error));
    }
    return RP_OK;
}

void rp_ring_stop(rp_ring *ring) {
    ring->is_told_to_stop = ring->rotation.is_stopping = true;
}

bool rp_ring_is_stopping(const rp_ring *ring) {
    return ring->rotation.is_stopping;
}

void rp_ring_fail(rp_ring *ring, int status, const rp_error *error) {
    rp_rotation_fail(&ring->rotation, status, error);
}

int rp_ring_change(rp_ring *ring, const char *stage, const char *settings, rp_error *error) {
    pthread_mutex_lock(&ring->plan_lock);
    int status = rp_engine_change(ring->engine, stage, settings, error);
    if (!ring->engine->is_ready)
        rp_ring_fail(ring, status, error);
    pthread_mutex_unlock(&ring->plan_lock);
    return status;
}

rp_counts rp_ring_counts(rp_ring *ring) {
    rp_counts counts = rp_statistics_counts(ring->statistics);
    counts.seconds = ring->rotation.seconds;
    return counts;
}

rp_statistics *rp_ring_statistics(const rp_ring *ring) {
    return ring->statistics;
}

int rp_ring_slot_count(const rp_ring *ring) {
    return ring->count;
}

static int start_engine(void *ring, rp_error *error) {
    return rp_engine_start(((rp_ring *)ring)->engine, error);
}

static int init_entry(rp_ring *ring, int index, rp_error *error) {
    const int cameras = ring->source->camera_count;
    ring_entry *entry = &ring->entries[index];
    entry->refs = calloc(cameras, sizeof *entry->refs);
    entry->record =
        (rp_set_record){.frames = calloc(cameras, sizeof(rp_frame_outcome)), .camera_count = cameras};
    if (!entry->refs || !entry->record.frames)
        return rp_fail_memory(error);
    entry->delivery = (rp_delivery){ring->sinks, ring->engine->request.pool, &ring->rotation, index,
                                    .set = {.refs = entry->refs,
                                            .first_refs = ring->first_refs,
                                            .slot = &entry->slot,
                                            .plan_lock = &ring->plan_lock}};
    RP_TRY(rp_delivery_init(&entry->delivery, error));
    RP_TRY(rp_slot_init(&entry->slot, ring->engine, error));
    entry->loading = (rp_loading){ring->source, ring->engine,      &ring->rotation, index,
                                  entry->refs,  entry->slot.ports, end_load,        .user = ring};
    return rp_loading_init(&entry->loading, error);
}

static void init_entry_or_fail(void *user, int64_t index, int seat) {
    (void)seat;
    rp_ring *ring = user;
    rp_error error;
    int status = ring->rotation.has_failed ? RP_OK : init_entry(ring, (int)index, &error);
    if (status != RP_OK)
        rp_ring_fail(ring, status, &error);
}

static int add_entries(void *user, rp_error *error) {
    rp_ring *ring = user;
    rp_load_device_codecs(ring->engine, ring->source, ring->sinks);
    ring->first_refs = calloc(ring->source->camera_count, sizeof *ring->first_refs);
    if (!ring->first_refs || !(ring->entries = calloc(ring->rotation.count, sizeof *ring->entries)))
        return rp_fail_memory(error);
    ring->count = ring->rotation.count;
    /* All at once, so that some threads clear pages while the driver pins others. */
    rp_pool_share(ring->engine->backend->gpu >= 0 ? ring->engine->request.pool : NULL, ring->count,
                  init_entry_or_fail, ring);
    if (ring->rotation.has_failed)
        *error = ring->rotation.error;
    return ring->rotation.status;
}

static int count_write_tasks(const rp_sinks *sinks) {
    int count = 0;
    for (int i = 0; i < sinks->count; i++)
        for (int item = 0; item < sinks->all[i]->item_count; item++)
            count += sinks->all[i]->items[item].is_written;
    return count;
}

static int connect_source(rp_ring *ring, rp_error *error) {
    const rp_recording_counts *recording = NULL;
    for (int i = 0; i < ring->sinks->count; i++) {
        const rp_sink *sink = ring->sinks->all[i];
        if (!sink->tap)
            continue;
        ring->tap = rp_tap_new(&(rp_tap_request){ring->source, &sink->tap->client, sink->env->options,
                                                 sink->env->log, &ring->is_told_to_stop});
        if (!ring->tap)
            return rp_fail_memory(error);
        ring->source = ring->tap;
        /* A caller who waits for results must learn that none will come. */
        ring->outlasts_failure = !sink->env->has_caller;
        recording = &sink->tap->counts;
    }
    ring->statistics = rp_statistics_new(ring->source, recording);
    return ring->statistics ? RP_OK : rp_fail_memory(error);
}

int rp_ring_open(rp_capture *source, rp_engine *engine, const rp_sinks *sinks, rp_ring **ring,
                 rp_error *error) {
    static rp_ring_step *const steps[RP_STEP_COUNT] = {feed, submit, collect, retire};
    rp_ring *self = *ring = malloc(sizeof *self);
    if (!self)
        return rp_fail_memory(error);
    *self = (rp_ring){source, engine, sinks, .plan_lock = PTHREAD_MUTEX_INITIALIZER};
    RP_TRY(connect_source(self, error));
    double fps = 0;
    for (int i = 0; i < source->camera_count; i++)
        fps = fmax(fps, source->cameras[i].options.fps);
    for (int i = 0; i < sinks->count; i++)
        fps = sinks->all[i]->takes_fps ? 0 : fps;
    self->interval = fps > 0 ? llround(1e9 / fps) : 0;
    int count;
    RP_TRY(rp_start_device_codecs(engine, source, sinks, error));
    RP_TRY(rp_choose_slot_count(engine, source->set_count, rp_count_load_tasks(engine, source),
                                count_write_tasks(sinks), &count, error));
    RP_TRY(rp_rotation_init(&self->rotation, steps, self, count, error));
    /* Host memory is pinned while the passes are compiled and the maps uploaded. */
    RP_TRY(rp_do_both(start_engine, add_entries, self, engine->backend->gpu >= 0, error));
    self->source->places_packets = engine->takes_packets;
    return source->ops->live ? self->source->ops->live->start(self->source, engine->backend, error) : RP_OK;
}

void rp_ring_close(rp_ring *ring) {
    if (!ring)
        return;
    rp_ring_stop(ring);
    rp_rotation_close(&ring->rotation);
    stop_cameras(ring);
    for (int i = 0; i < ring->count; i++) {
        ring_entry *entry = &ring->entries[i];
        rp_slot_release(&entry->slot);
        rp_clip_meter_release(&entry->clipped, ring->engine->backend);
        rp_delivery_release(&entry->delivery);
        free(entry->record.frames);
        free(entry->refs);
        rp_loading_release(&entry->loading);
    }
    rp_statistics_free(ring->statistics);
    rp_tap_free(ring->tap);
    free(ring->first_refs);
    free(ring->entries);
    free(ring);
}
