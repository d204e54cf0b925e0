#include "ring/stations.h"

#include "capture/publish.h"
#include "core/system.h"
#include "exec/admit.h"
#include "ring/chores.h"

/* The longest that the feeder sleeps without looking for a stop. */
#define MOMENT (100 * RP_MILLISECOND)

static int write_lists(flight *held, rp_error *error) {
    rp_ring *ring = held->ring;
    for (int i = 0; i < ring->listings->count; i++) {
        rp_listing *listing = &ring->listings->all[i];
        if (!rp_has_list(held, listing))
            continue;
        rp_ring_count(held, (rp_counts){.records_lost = rp_listing_check(
                                            ring->listings, listing, held->slot.ports, held->refs,
                                            ring->source->ops->live, ring->engine->request.log)});
        if (listing->file >= 0 && !(ring->course && ring->course->defers_rows))
            RP_TRY(rp_listing_write(ring->listings, listing->file, rp_bytes_of(&held->rows[i]), error));
    }
    return RP_OK;
}

/* Files go at the pace of --fps, if it is given. */
static int await_file_set(flight *held, rp_error *error) {
    rp_ring *ring = held->ring;
    int64_t now = rp_now_ns();
    for (; !ring->stopping && now < ring->next_due; now = rp_now_ns())
        rp_sleep_until(ring->next_due - now < MOMENT ? ring->next_due : now + MOMENT);
    ring->next_due = (now - ring->next_due < ring->interval ? ring->next_due : now) + ring->interval;
    int status = RP_AGAIN;
    while (status == RP_AGAIN && !ring->stopping)
        status = ring->course ? rp_course_next(ring->course, ring->source, held->refs, &held->receipt.set,
                                               &held->is_lead_in, error)
                              : ring->source->ops->next(ring->source, held->refs, error);
    return status == RP_AGAIN ? RP_END : status;
}

static int await_live_set(flight *held, rp_error *error) {
    rp_ring *ring = held->ring;
    int status = RP_AGAIN;
    while (status == RP_AGAIN) {
        if (ring->stopping)
            ring->source->ops->live->finish(ring->source);
        status = ring->failed ? RP_END : ring->source->ops->next(ring->source, held->refs, error);
    }
    return status;
}

static int feed(flight *held, rp_error *error) {
    rp_ring *ring = held->ring;
    RP_TRY((ring->source->ops->live ? await_live_set : await_file_set)(held, error));
    held->receipt.inputs = 0;
    held->receipt.counts = (rp_counts){0};
    for (int camera = 0; camera < ring->source->camera_count; camera++) {
        held->slot.ports[0].frames[camera].present = false;
        if (!held->refs[camera].present)
            continue;
        int status = rp_capture_place(ring->source, camera, &held->refs[camera], held->slot.ports, error);
        if (status == RP_AGAIN)
            rp_ring_hand_to_pool(held, &held->chores[camera], camera, rp_chore_load_frame);
        else
            rp_chore_end_load(held, camera, status, error);
    }
    return RP_OK;
}

static int admit_and_submit(flight *held, rp_error *error) {
    rp_ring *ring = held->ring;
    rp_counts counts = {0};
    bool name_gaps = !ring->source->ops->live || rp_is_milestone(ring->incomplete_sets + 1);
    int status = rp_admit_set(ring->engine, held->slot.ports, held->refs,
                              held->is_lead_in ? NULL : ring->engine->request.log,
                              name_gaps && !held->is_lead_in, &counts, error);
    ring->incomplete_sets += counts.incomplete_sets;
    rp_ring_count(held, counts);
    if (status == RP_OK)
        status = rp_slot_submit(&held->slot, ring->engine, error);
    if (status == RP_OK && ring->course)
        status = rp_clip_meter_take(&held->clipped, ring->engine, error);
    held->submitted = status == RP_OK;
    return status;
}

static int submit(flight *held, rp_error *error) {
    held->submitted = false;
    pthread_mutex_lock(&held->ring->plan_lock);
    int status = held->ring->failed ? RP_OK : admit_and_submit(held, error);
    pthread_mutex_unlock(&held->ring->plan_lock);
    return status;
}

static int await_results(flight *held, rp_error *error) {
    rp_ring *ring = held->ring;
    RP_TRY(rp_slot_wait(&held->slot, ring->engine, error));
    if (ring->source->ops->live)
        rp_tally_result(ring->tally, held->refs);
    rp_counts counts = {0};
    RP_TRY(rp_slot_seconds(&held->slot, &counts.seconds_transfer, &counts.seconds_compute, error));
    int64_t before = ring->clipped;
    if (ring->course)
        RP_TRY(rp_clip_meter_read(&held->clipped, ring->engine->backend, &ring->clipped, error));
    counts.samples_clipped = ring->clipped - before;
    rp_ring_count(held, counts);
    return RP_OK;
}

static int collect(flight *held, rp_error *error) {
    rp_ring *ring = held->ring;
    const rp_sinks *sinks = ring->sinks;
    if (held->submitted)
        RP_TRY(await_results(held, error));
    if (held->is_lead_in)
        return RP_OK;
    for (int camera = 0; ring->recorder && camera < ring->source->camera_count; camera++)
        if (held->slot.ports[0].frames[camera].present && !held->refs[camera].repeat)
            rp_ring_hand_to_pool(held, &held->chores[sinks->count + camera], camera, rp_chore_record_frame);
    for (int i = 0; i < sinks->count; i++)
        if (rp_has_image(held, &sinks->all[i], false))
            rp_ring_hand_to_pool(held, &held->chores[i], i, rp_chore_write_file);
    chore *renderings = held->chores + sinks->count + ring->source->camera_count;
    for (int i = 0; i < ring->listings->count; i++)
        if (rp_has_list(held, &ring->listings->all[i]) && ring->listings->all[i].file >= 0)
            rp_ring_hand_to_pool(held, &renderings[i], i, rp_chore_render_list);
    return RP_OK;
}

/* In the order of the sets, so that sums come out the same every time. */
static int stack_results(flight *held, rp_error *error) {
    rp_ring *ring = held->ring;
    const rp_frameset *results = &held->slot.ports[held->slot.port_count - 1];
    for (int camera = 0; camera < results->count; camera++) {
        rp_image image = rp_frameset_image(results, camera);
        int status =
            results->frames[camera].present ? rp_stacking_add(ring->stacking, camera, &image, error) : RP_OK;
        if (status != RP_OK)
            rp_error_prepend(error,
                             "integrate: set %s: ", rp_set_key(held->refs, ring->source->camera_count));
        if (status != RP_ERROR_DATA) {
            RP_TRY(status);
            continue;
        }
        rp_log_write(ring->engine->request.log, RP_FAILURE, "%s", error->message);
        rp_ring_count(held, (rp_counts){.frames_failed = 1});
    }
    return RP_OK;
}

static int retire(flight *held, rp_error *error) {
    rp_ring *ring = held->ring;
    const rp_sinks *sinks = ring->sinks;
    if (held->is_lead_in)
        return RP_OK;
    int status = RP_OK;
    if (!ring->failed) {
        status =
            ring->recorder ? rp_recorder_add_set(ring->recorder, held->refs, held->slot.ports, error) : RP_OK;
        if (status == RP_OK && ring->stacking && held->submitted)
            status = stack_results(held, error);
        if (status == RP_OK)
            status = write_lists(held, error);
        bool is_last = ring->retired + 1 == ring->source->set_count;
        rp_viewer_show(ring->viewer, &held->slot, held->submitted, is_last);
    }
    if (status != RP_OK)
        rp_ring_fail(ring, status, error);
    for (int i = 0; i < sinks->count; i++)
        if (rp_has_image(held, &sinks->all[i], true))
            rp_chore_stream_image(held, &sinks->all[i]);
    status = rp_ring_sign_off(held, error);
    if (status == RP_OK && ring->outlet && held->submitted && !ring->failed)
        status = rp_outlet_offer(ring->outlet, &held->slot, held->refs, &ring->plan_lock, error);
    return status;
}

int rp_station_work(flight *held, station at, rp_error *error) {
    static int (*const work[STATION_COUNT])(flight *, rp_error *) = {feed, submit, collect, retire};
    return work[at](held, error);
}
