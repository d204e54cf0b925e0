#include "run/stations.h"

#include "capture/publish.h"
#include "core/system.h"
#include "run/admit.h"

/* The longest that the feeder sleeps without looking for a stop. */
#define MOMENT (100 * RP_MILLISECOND)

static void end_load(const flight *held, int camera, int status, const rp_error *error) {
    rp_ring *ring = held->ring;
    const rp_live_ops *live = ring->source->ops->live;
    if (live)
        live->release(ring->source, camera, &held->refs[camera]);
    if (status != RP_OK && (!live || rp_is_milestone(++ring->failed_loads[camera])))
        rp_log_write(ring->engine->request.log,
                     live && !ring->engine->request.options->strict ? RP_WARNING : RP_FAILURE,
                     "camera %s: %s", ring->source->names[camera], error->message);
}

static void load_frame(rp_task *task) {
    const chore *load = (chore *)task;
    flight *held = load->flight;
    rp_ring *ring = held->ring;
    rp_error error;
    int status = ring->failed ? RP_OK
                              : rp_capture_load(ring->source, load->index, &held->refs[load->index],
                                                held->slot.layers, &error);
    end_load(held, load->index, status, &error);
    rp_ring_let_go(held);
}

static void record_frame(rp_task *task) {
    const chore *record = (chore *)task;
    flight *held = record->flight;
    rp_ring *ring = held->ring;
    int camera = record->index;
    rp_image image = rp_frameset_image(held->slot.layers, camera);
    rp_error error;
    int status = ring->failed
                     ? RP_OK
                     : rp_recorder_write_frame(ring->recorder, camera, &held->refs[camera], &image, &error);
    if (status != RP_OK)
        rp_ring_fail(ring, status, &error);
    rp_ring_let_go(held);
}

static int write_image(const flight *held, const rp_sink *sink) {
    rp_ring *ring = held->ring;
    if (ring->failed)
        return RP_OK;
    const rp_frame_ref *frame = &held->refs[sink->source];
    rp_image image = rp_frameset_image(&held->slot.layers[sink->layer], sink->index);
    rp_error error, label;
    int status = rp_sink_write(ring->sinks, sink, frame, &image, &error);
    rp_tally_add(ring->tally,
                 (rp_counts){.frames_written = status == RP_OK, .frames_failed = status != RP_OK});
    if (status == RP_ERROR_UNSUPPORTED)
        rp_log_write(ring->engine->request.log, RP_FAILURE, "%s: %s", rp_frame_label(frame, &label),
                     error.message);
    else if (status != RP_OK)
        rp_ring_fail(ring, status, &error);
    return status;
}

static void write_file(rp_task *task) {
    chore *write = (chore *)task;
    write->refused = write_image(write->flight, &write->flight->ring->sinks->all[write->index]) != RP_OK;
    rp_ring_let_go(write->flight);
}

static bool has_image(const flight *held, const rp_sink *sink, bool streamed) {
    return held->submitted && (sink->destination->kind == RP_TO_STREAM) == streamed &&
           held->slot.layers[sink->layer].frames[sink->index].present;
}

static bool has_list(const flight *held, const rp_listing *listing) {
    return held->submitted && held->slot.layers[listing->layer].frames[listing->index].present;
}

static void render_list(rp_task *task) {
    const chore *render = (chore *)task;
    flight *held = render->flight;
    const rp_listings *listings = held->ring->listings;
    rp_listing_render(listings, &listings->all[render->index], held->slot.layers, held->refs,
                      &held->rows[render->index]);
    rp_ring_let_go(held);
}

static int write_lists(const flight *held, rp_error *error) {
    rp_ring *ring = held->ring;
    for (int i = 0; i < ring->listings->count; i++) {
        rp_listing *listing = &ring->listings->all[i];
        if (!has_list(held, listing))
            continue;
        rp_tally_add(ring->tally, (rp_counts){.records_lost = rp_listing_check(
                                                  ring->listings, listing, held->slot.layers, held->refs,
                                                  ring->source->ops->live, ring->engine->request.log)});
        if (listing->file >= 0)
            RP_TRY(rp_listing_write(ring->listings, listing, &held->rows[i], error));
    }
    return RP_OK;
}

/* Files go at the pace of --fps, if it is given. */
static int await_file_set(rp_ring *ring, rp_frame_ref *refs, rp_error *error) {
    int64_t now = rp_now_ns();
    for (; !ring->stopping && now < ring->next_due; now = rp_now_ns())
        rp_sleep_until(ring->next_due - now < MOMENT ? ring->next_due : now + MOMENT);
    ring->next_due = (now - ring->next_due < ring->interval ? ring->next_due : now) + ring->interval;
    return ring->stopping ? RP_END : ring->source->ops->next(ring->source, refs, error);
}

static int await_live_set(rp_ring *ring, rp_frame_ref *refs, rp_error *error) {
    int status = RP_AGAIN;
    while (status == RP_AGAIN) {
        if (ring->stopping)
            ring->source->ops->live->finish(ring->source);
        status = ring->failed ? RP_END : ring->source->ops->next(ring->source, refs, error);
    }
    return status;
}

static int feed(flight *held, rp_error *error) {
    rp_ring *ring = held->ring;
    RP_TRY((ring->source->ops->live ? await_live_set : await_file_set)(ring, held->refs, error));
    for (int camera = 0; camera < ring->source->camera_count; camera++) {
        held->slot.layers[0].frames[camera].present = false;
        if (!held->refs[camera].present)
            continue;
        int status = rp_capture_place(ring->source, camera, &held->refs[camera], held->slot.layers, error);
        if (status == RP_AGAIN)
            rp_ring_hand_to_pool(held, &held->chores[camera], camera, load_frame);
        else
            end_load(held, camera, status, error);
    }
    return RP_OK;
}

static int admit_and_submit(flight *held, rp_error *error) {
    rp_ring *ring = held->ring;
    rp_counts counts = {0};
    bool name_gaps = !ring->source->ops->live || rp_is_milestone(ring->incomplete_sets + 1);
    int status = rp_admit_set(ring->engine, held->slot.layers, held->refs, name_gaps, &counts, error);
    ring->incomplete_sets += counts.incomplete_sets;
    rp_tally_add(ring->tally, counts);
    if (status == RP_OK)
        status = rp_slot_submit(&held->slot, ring->engine, error);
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

static int collect(flight *held, rp_error *error) {
    rp_ring *ring = held->ring;
    const rp_sinks *sinks = ring->sinks;
    if (held->submitted)
        RP_TRY(rp_slot_wait(&held->slot, ring->engine, error));
    if (held->submitted && ring->source->ops->live)
        rp_tally_result(ring->tally, held->refs);
    for (int camera = 0; ring->recorder && camera < ring->source->camera_count; camera++)
        if (held->slot.layers[0].frames[camera].present && !held->refs[camera].repeat)
            rp_ring_hand_to_pool(held, &held->chores[sinks->count + camera], camera, record_frame);
    for (int i = 0; i < sinks->count; i++)
        if (has_image(held, &sinks->all[i], false))
            rp_ring_hand_to_pool(held, &held->chores[i], i, write_file);
    chore *renderings = held->chores + sinks->count + ring->source->camera_count;
    for (int i = 0; i < ring->listings->count; i++)
        if (has_list(held, &ring->listings->all[i]) && ring->listings->all[i].file >= 0)
            rp_ring_hand_to_pool(held, &renderings[i], i, render_list);
    return RP_OK;
}

static void count_set(flight *held) {
    const rp_ring *ring = held->ring;
    for (int i = 0; i < ring->sinks->count; i++)
        if (has_image(held, &ring->sinks->all[i], false) && held->chores[i].refused)
            held->slot.layers[0].frames[ring->sinks->all[i].source].present = false;
    rp_set_fate fate = held->submitted ? RP_SET_WRITTEN : RP_SET_SKIPPED;
    rp_tally_set(ring->tally, held->refs, held->slot.layers, ring->failed ? RP_SET_ABANDONED : fate);
}

/* In the order of the sets, so that sums come out the same every time. */
static int stack_results(const flight *held, rp_error *error) {
    rp_ring *ring = held->ring;
    const rp_frameset *results = &held->slot.layers[held->slot.layer_count - 1];
    for (int camera = 0; camera < results->count; camera++) {
        rp_image image = rp_frameset_image(results, camera);
        int status =
            results->frames[camera].present ? rp_stacking_add(ring->stacking, camera, &image, error) : RP_OK;
        if (status != RP_OK)
            rp_error_prepend(
                error, "integrate: camera %s, set %s: ", rp_stacking_source(ring->stacking)->names[camera],
                rp_set_key(held->refs, ring->source->camera_count));
        if (status != RP_ERROR_DATA) {
            RP_TRY(status);
            continue;
        }
        rp_log_write(ring->engine->request.log, RP_FAILURE, "%s", error->message);
        rp_tally_add(ring->tally, (rp_counts){.frames_failed = 1});
    }
    return RP_OK;
}

static int retire(flight *held, rp_error *error) {
    rp_ring *ring = held->ring;
    const rp_sinks *sinks = ring->sinks;
    int status = RP_OK;
    if (!ring->failed) {
        status = ring->recorder ? rp_recorder_add_set(ring->recorder, held->refs, held->slot.layers, error)
                                : RP_OK;
        if (status == RP_OK && ring->stacking && held->submitted)
            status = stack_results(held, error);
        if (status == RP_OK)
            status = write_lists(held, error);
        bool is_last = ring->retired + 1 == ring->source->set_count;
        rp_viewer_show(ring->viewer, &held->slot, held->submitted, is_last);
    }
    for (int i = 0; i < sinks->count; i++)
        if (has_image(held, &sinks->all[i], true))
            write_image(held, &sinks->all[i]);
    count_set(held);
    if (status == RP_OK && ring->outlet && held->submitted && !ring->failed)
        status = rp_outlet_offer(ring->outlet, &held->slot, held->refs, &ring->plan_lock, error);
    return status;
}

int rp_station_work(flight *held, station at, rp_error *error) {
    static int (*const work[STATION_COUNT])(flight *, rp_error *) = {feed, submit, collect, retire};
    return work[at](held, error);
}
