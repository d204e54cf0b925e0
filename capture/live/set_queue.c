#include "capture/live/set_queue.h"

#include "capture/time_matcher.h"
#include "core/system.h"
#include "core/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NO_BUFFER = -1 };

typedef struct live_frame {
    int64_t time, arrival;
    int references; /* one from `pending`, one from each set, and one from --hold */
    bool handed_out, dropped;
} live_frame;

typedef struct live_camera {
    live_frame frames[RP_MAX_BUFFERS];
    int buffers, buffers_in_use, loading;
    int pending[RP_MAX_BUFFERS], queued; /* the frames that have no set yet, oldest first */
    int held;
    int members[RP_MAX_BUFFERS]; /* its buffer in each of the waiting sets */
    bool running, heard_from, is_retired;
    int64_t last_time, interval;
    rp_account account;
} live_camera;

typedef struct waiting_set {
    int64_t number, time;
} waiting_set;

struct rp_set_queue {
    rp_capture *source;
    rp_give_back *give_back;
    const rp_options *options;
    rp_log log;

    rp_time_matcher matcher;
    waiting_set sets[RP_MAX_BUFFERS];
    int oldest, waiting;
    int64_t formed, dropped_sets, last_set_time, shortest_interval;
    int start_up_sets; /* incomplete sets still to discard before the run begins without a whole one */
    bool is_paused, finished;
    live_camera cameras[];
};

/* A frame may arrive later than a partner with the same timestamp: by its frame interval, up to
 * LONGEST_READOUT, plus SLACK. */
#define LONGEST_READOUT (200 * RP_MILLISECOND)
#define SLACK (250 * RP_MILLISECOND)
/* The tolerance while no camera's rate is known. */
#define FIRST_TOLERANCE (15 * RP_MILLISECOND)

/* With a frame's last reference, it is counted as dropped or unmatched if nobody took it, and its buffer goes
 * back to the camera. */
static void unref_frame(rp_set_queue *queue, int camera, int buffer) {
    live_camera *owner = &queue->cameras[camera];
    live_frame *frame = &owner->frames[buffer];
    if (--frame->references > 0)
        return;
    if (!frame->handed_out)
        ++*(frame->dropped ? &owner->account.dropped : &owner->account.unmatched);
    owner->buffers_in_use--;
    queue->give_back(queue->source, camera, buffer);
}

static void release_held(rp_set_queue *queue, int camera) {
    int *held = &queue->cameras[camera].held;
    if (*held != NO_BUFFER)
        unref_frame(queue, camera, *held);
    *held = NO_BUFFER;
}

static bool is_held(const rp_set_queue *queue, int camera) {
    return queue->source->cameras[camera].options.hold;
}

static int dequeue(live_camera *camera) {
    int buffer = camera->pending[0];
    memmove(camera->pending, camera->pending + 1, --camera->queued * sizeof buffer);
    return buffer;
}

static int64_t queued_time(const live_camera *camera, int place) {
    return place < camera->queued ? camera->frames[camera->pending[place]].time : RP_NEVER;
}

static bool is_crowded(const live_camera *camera) {
    return camera->queued >= 2 && camera->queued >= camera->buffers / 2 - 1;
}

static void hold_next(rp_set_queue *queue, int camera) {
    release_held(queue, camera);
    queue->cameras[camera].held = dequeue(&queue->cameras[camera]);
}

/* Gives the matcher each camera's next times. Held cameras start sets only while no other camera is
 * running. */
static void describe_timelines(rp_set_queue *queue) {
    bool has_leader = false;
    for (int i = 0; i < queue->matcher.count; i++)
        has_leader |= !is_held(queue, i) && (queue->cameras[i].running || queue->cameras[i].queued);
    int64_t shortest = RP_NEVER;
    for (int i = 0; i < queue->matcher.count; i++) {
        const live_camera *camera = &queue->cameras[i];
        rp_timeline *line = &queue->matcher.lines[i];
        bool leads = !is_held(queue, i) || !has_leader;
        while (!leads && is_crowded(camera) && !queue->source->can_wait)
            hold_next(queue, i);
        line->first = leads ? queued_time(camera, 0) : RP_NEVER;
        line->second = leads ? queued_time(camera, 1) : RP_NEVER;
        if (leads && camera->queued < 2 && camera->running && !camera->is_retired && camera->interval)
            line->second = camera->last_time + camera->interval;
        if (leads && camera->interval && camera->interval < shortest)
            shortest = camera->interval;
    }
    queue->shortest_interval = shortest;
    queue->matcher.tolerance = queue->options->tolerance_given ? queue->options->tolerance
                               : shortest == RP_NEVER          ? FIRST_TOLERANCE
                                                               : shortest / 2;
}

/* Until when the proposed set should wait for cameras whose next frame could belong to it; 0 if there are
 * none. */
static int64_t find_deadline(const rp_set_queue *queue, int64_t time) {
    int64_t tolerance = queue->matcher.tolerance, arrival = RP_NEVER, wait = 0;
    for (int i = 0; i < queue->matcher.count; i++) {
        const live_camera *camera = &queue->cameras[i];
        if (is_crowded(camera))
            return 0;
        if (queue->matcher.lines[i].joins && camera->frames[camera->pending[0]].arrival < arrival)
            arrival = camera->frames[camera->pending[0]].arrival;
        /* Triggers can be irregular, so only a clearly slower camera is assumed to have no frame due. */
        bool is_due = camera->interval * 2 / 3 < queue->shortest_interval ||
                      camera->last_time + camera->interval * 7 / 8 <= time + tolerance;
        int64_t lateness = SLACK + (camera->interval < LONGEST_READOUT ? camera->interval : LONGEST_READOUT);
        /* With rare triggers all cameras count as stalled. One that was in the last set is still expected. */
        bool keeps_up = camera->running || camera->last_time >= queue->last_set_time - tolerance;
        bool expected = !camera->heard_from || (keeps_up && !camera->queued && !is_held(queue, i));
        if (expected && !camera->is_retired && is_due && lateness > wait)
            wait = lateness;
    }
    return wait ? arrival + tolerance + wait : 0;
}

static int take_member(rp_set_queue *queue, int index, int64_t time) {
    live_camera *camera = &queue->cameras[index];
    bool joins = queue->matcher.lines[index].joins;
    if (!is_held(queue, index))
        return joins ? dequeue(camera) : NO_BUFFER;
    if (joins)
        hold_next(queue, index);
    while (!joins &&
           rp_time_supersedes(&queue->matcher, time,
                              camera->held == NO_BUFFER ? RP_NEVER : camera->frames[camera->held].time,
                              queued_time(camera, 0)))
        hold_next(queue, index);
    int buffer = camera->held;
    if (buffer != NO_BUFFER)
        camera->frames[buffer].references++;
    if (!camera->running)
        release_held(queue, index);
    return buffer;
}

static void discard_set(rp_set_queue *queue, int place, bool dropped) {
    for (int i = 0; i < queue->matcher.count; i++) {
        int buffer = queue->cameras[i].members[place];
        if (buffer != NO_BUFFER) {
            queue->cameras[i].frames[buffer].dropped |= dropped;
            unref_frame(queue, i, buffer);
        }
    }
}

void rp_warn_of_drops(const rp_log *log, const rp_options *options, int64_t sets) {
    if (rp_is_milestone(sets))
        rp_log_write(
            log, options->strict ? RP_FAILURE : RP_WARNING,
            "%" PRId64
            " set%s dropped so far, as processing or writing does not keep up; lower --fps, or write less",
            sets, rp_plural(sets));
}

static void drop_oldest(rp_set_queue *queue) {
    discard_set(queue, queue->oldest, true);
    queue->oldest = (queue->oldest + 1) % RP_MAX_BUFFERS;
    queue->waiting--;
    rp_warn_of_drops(&queue->log, queue->options, ++queue->dropped_sets);
}

/* Cameras start one after another, so the run begins with the first whole set, if that comes soon. */
static bool has_begun(rp_set_queue *queue, int place) {
    bool whole = true, all_heard_from = true;
    for (int i = 0; i < queue->matcher.count; i++) {
        whole &= queue->cameras[i].members[place] != NO_BUFFER;
        all_heard_from &= queue->cameras[i].heard_from;
    }
    if (queue->source->can_wait)
        return true;
    if (queue->start_up_sets > 0)
        queue->start_up_sets = whole ? 0 : queue->start_up_sets - all_heard_from;
    return queue->start_up_sets == 0;
}

static void form_set(rp_set_queue *queue, int64_t time) {
    if (queue->waiting == RP_MAX_BUFFERS)
        drop_oldest(queue);
    int place = (queue->oldest + queue->waiting) % RP_MAX_BUFFERS;
    for (int i = 0; i < queue->matcher.count; i++)
        queue->cameras[i].members[place] = take_member(queue, i, time);
    queue->last_set_time = time;
    if (!has_begun(queue, place)) {
        discard_set(queue, place, false);
        return;
    }
    rp_time_accept(&queue->matcher, time);
    queue->sets[place] = (waiting_set){queue->formed++, time};
    queue->waiting++;
    if (queue->formed - queue->dropped_sets == queue->source->set_count)
        rp_set_queue_end(queue);
}

static bool has_run_dry(const rp_set_queue *queue) {
    for (int i = 0; i < queue->matcher.count; i++)
        if (!is_held(queue, i) && (!queue->cameras[i].is_retired || queue->cameras[i].queued))
            return false;
    return true;
}

/* Where the cameras can wait, a set waits for room, and for each camera's next frame however long that takes.
 */
static bool must_wait(const rp_set_queue *queue) {
    for (const live_camera *camera = queue->cameras; camera < queue->cameras + queue->matcher.count; camera++)
        if (!camera->queued && !camera->is_retired)
            return true;
    return queue->waiting == RP_MAX_BUFFERS;
}

/* Forms the sets that need no more waiting. Returns when to try again, or RP_NEVER. */
static int64_t form_sets(rp_set_queue *queue) {
    for (;;) {
        if (has_run_dry(queue))
            rp_set_queue_end(queue);
        if (queue->finished || (queue->source->can_wait && must_wait(queue)))
            return RP_NEVER;
        describe_timelines(queue);
        int64_t time = rp_time_propose(&queue->matcher);
        if (time == RP_NEVER)
            return RP_NEVER;
        int64_t deadline = queue->source->can_wait ? 0 : find_deadline(queue, time);
        if (deadline > rp_now_ns())
            return deadline;
        form_set(queue, time);
    }
}

void rp_set_queue_end(rp_set_queue *queue) {
    if (queue->finished)
        return;
    queue->finished = true;
    for (int i = 0; i < queue->matcher.count; i++) {
        while (queue->cameras[i].queued)
            unref_frame(queue, i, dequeue(&queue->cameras[i]));
        release_held(queue, i);
    }
    rp_time_warn_unmatched(&queue->matcher, &queue->log);
}

rp_set_queue *rp_set_queue_new(rp_capture *source, const rp_capture_request *request,
                               rp_give_back *give_back) {
    int count = source->camera_count;
    rp_set_queue *queue = calloc(1, sizeof *queue + count * sizeof *queue->cameras);
    if (!queue)
        return NULL;
    queue->source = source;
    queue->give_back = give_back;
    queue->options = request->options;
    queue->log = request->log ? *request->log : (rp_log){0};
    queue->matcher.count = count;
    queue->matcher.is_tolerance_given = request->options->tolerance_given;
    queue->start_up_sets = 2 * count;
    for (int i = 0; i < count; i++)
        queue->cameras[i].held = NO_BUFFER;
    return queue;
}

void rp_set_queue_begin(rp_set_queue *queue, int camera, rp_stream_facts facts) {
    queue->cameras[camera].buffers = facts.buffers;
    queue->cameras[camera].interval = facts.interval;
    queue->cameras[camera].account.zero_copy = facts.zero_copy;
}

/* Cameras change their rate by themselves, as with automatic exposure. One long pause moves the estimate
 * little. */
static void follow_rate(live_camera *camera, int64_t time, int64_t missed) {
    if (camera->running) {
        int64_t step = (time - camera->last_time) / (missed + 1), known = camera->interval;
        camera->interval = known ? known + ((step < 3 * known ? step : 3 * known) - known) / 8 : step;
    }
    camera->last_time = time;
    camera->running = camera->heard_from = true;
    camera->account.health = RP_CAMERA_WELL;
}

static void add_frame(rp_set_queue *queue, int index, rp_delivery delivery) {
    live_camera *camera = &queue->cameras[index];
    camera->account.frames += 1 + delivery.missed;
    camera->account.dropped_by_driver += delivery.missed;
    camera->account.corrupt += delivery.corrupt;
    camera->account.lost_packets += delivery.lost_packets;
    follow_rate(camera, delivery.time > camera->last_time ? delivery.time : camera->last_time + 1,
                delivery.missed);
    camera->account.unmatched += queue->is_paused && !delivery.corrupt;
    if (delivery.corrupt || queue->is_paused)
        return;
    camera->frames[delivery.buffer] =
        (live_frame){.time = camera->last_time, .arrival = rp_now_ns(), .references = 1};
    camera->pending[camera->queued++] = delivery.buffer;
    camera->buffers_in_use++;
    form_sets(queue);
    /* The driver needs one buffer to fill, and one to go on with. */
    while (camera->buffers_in_use > camera->buffers - 2 && queue->waiting > 1 && !queue->finished &&
           !queue->source->can_wait)
        drop_oldest(queue);
}

void rp_set_queue_deliver(rp_set_queue *queue, int camera, rp_delivery delivery) {
    if (queue->finished || queue->is_paused || delivery.corrupt)
        queue->give_back(queue->source, camera, delivery.buffer);
    if (!queue->finished)
        add_frame(queue, camera, delivery);
}

void rp_set_queue_lose(rp_set_queue *queue, int camera, rp_health health) {
    live_camera *lost = &queue->cameras[camera];
    lost->account.faults += lost->account.health == RP_CAMERA_WELL;
    lost->account.health = health;
    lost->heard_from = true;
    lost->running = false;
    release_held(queue, camera);
}

void rp_set_queue_retire(rp_set_queue *queue, int camera, bool is_cut_short) {
    live_camera *retired = &queue->cameras[camera];
    retired->is_retired = retired->heard_from = true;
    retired->running &= is_held(queue, camera); /* its last frame goes on serving */
    retired->account.is_cut_short = is_cut_short && !queue->finished;
    retired->account.faults += retired->account.is_cut_short;
}

void rp_set_queue_pause(rp_set_queue *queue, bool is_paused) {
    queue->is_paused = is_paused;
}

bool rp_set_queue_is_paused(const rp_set_queue *queue) {
    return queue->is_paused;
}

/* A set that has been taken can no longer be dropped, so at most a quarter of a camera's buffers may wait to
 * be loaded. */
static bool can_hand_out(const rp_set_queue *queue) {
    for (const live_camera *camera = queue->cameras; camera < queue->cameras + queue->matcher.count; camera++)
        if (camera->loading > camera->buffers / 4)
            return false;
    return queue->waiting > 0;
}

void rp_live_name_frame(int64_t set, rp_frame_ref *ref) {
    snprintf(ref->key, sizeof ref->key, "%08" PRId64, set);
    memcpy(ref->name, ref->key, sizeof ref->name);
}

static void hand_out(rp_set_queue *queue, rp_frame_ref *refs) {
    const waiting_set *set = &queue->sets[queue->oldest];
    for (int i = 0; i < queue->matcher.count; i++) {
        live_camera *camera = &queue->cameras[i];
        rp_frame_ref *ref = &refs[i];
        *ref = (rp_frame_ref){.index = camera->members[queue->oldest]};
        if (ref->index == NO_BUFFER)
            continue;
        live_frame *frame = &camera->frames[ref->index];
        ref->present = ref->timed = true;
        ref->repeat = frame->handed_out;
        ref->time = frame->time;
        ref->skew = frame->time - set->time;
        ref->arrival = frame->arrival;
        rp_live_name_frame(set->number, ref);
        frame->handed_out = true;
        camera->loading++;
    }
    queue->oldest = (queue->oldest + 1) % RP_MAX_BUFFERS;
    queue->waiting--;
}

int rp_set_queue_take(rp_set_queue *queue, rp_frame_ref *refs, int64_t *retry_at) {
    *retry_at = form_sets(queue);
    if (!can_hand_out(queue))
        return queue->finished && !queue->waiting ? RP_END : RP_AGAIN;
    hand_out(queue, refs);
    return RP_OK;
}

bool rp_set_queue_release(rp_set_queue *queue, int camera, int buffer) {
    queue->cameras[camera].loading--;
    unref_frame(queue, camera, buffer);
    return queue->waiting > 0;
}

void rp_set_queue_abandon(rp_set_queue *queue) {
    rp_set_queue_end(queue);
    queue->log = (rp_log){0}; /* the failure that loses these sets has its own message */
    while (queue->waiting)
        drop_oldest(queue);
}

int64_t rp_set_queue_interval(const rp_set_queue *queue, int camera) {
    return queue->cameras[camera].interval;
}

rp_account rp_set_queue_account(const rp_set_queue *queue, int camera) {
    return queue->cameras[camera].account;
}

int64_t rp_set_queue_dropped_sets(const rp_set_queue *queue) {
    return queue->dropped_sets;
}
