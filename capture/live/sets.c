/* Turns the frames that have come into waiting sets. The matcher says which belong together; what is decided
 * here is how long to wait for frames that have not come yet. */
#include "capture/live/state.h"

#include "core/system.h"
#include "core/text.h"

#include <inttypes.h>
#include <string.h>

/* A frame may come up to an interval, within this limit, and some slack after a partner with the same time.
 */
#define LONGEST_READOUT (200 * RP_MILLISECOND)
#define SLACK (250 * RP_MILLISECOND)
/* The tolerance while no camera's rate is known. */
#define FIRST_TOLERANCE (15 * RP_MILLISECOND)

void rp_live_let_go(rp_live *live, int camera, int buffer) {
    rp_live_camera *owner = &live->cameras[camera];
    rp_live_frame *frame = &owner->frames[buffer];
    if (--frame->users > 0)
        return;
    if (!frame->handed_out)
        ++*(frame->dropped ? &owner->account.dropped : &owner->account.unmatched);
    owner->buffers_in_use--;
    live->give_back(live->source, camera, buffer);
}

void rp_live_unhold(rp_live *live, int camera) {
    int *held = &live->cameras[camera].held;
    if (*held != RP_NO_BUFFER)
        rp_live_let_go(live, camera, *held);
    *held = RP_NO_BUFFER;
}

static bool is_held(const rp_live *live, int camera) {
    return live->source->cameras[camera].options.hold;
}

static int dequeue(rp_live_camera *camera) {
    int buffer = camera->queue[0];
    memmove(camera->queue, camera->queue + 1, --camera->queued * sizeof buffer);
    return buffer;
}

static int64_t queued_time(const rp_live_camera *camera, int place) {
    return place < camera->queued ? camera->frames[camera->queue[place]].time : RP_NEVER;
}

static bool is_crowded(const rp_live_camera *camera) {
    return camera->queued >= 2 && camera->queued >= camera->buffers / 2 - 1;
}

static void hold_next(rp_live *live, int camera) {
    rp_live_unhold(live, camera);
    live->cameras[camera].held = dequeue(&live->cameras[camera]);
}

/* Held cameras lead only while no other is left. */
static void describe_timelines(rp_live *live) {
    bool has_leader = false;
    for (int i = 0; i < live->matcher.count; i++)
        has_leader |= !is_held(live, i) && (live->cameras[i].running || live->cameras[i].queued);
    int64_t shortest = RP_NEVER;
    for (int i = 0; i < live->matcher.count; i++) {
        const rp_live_camera *camera = &live->cameras[i];
        rp_timeline *line = &live->matcher.lines[i];
        bool leads = !is_held(live, i) || !has_leader;
        while (!leads && is_crowded(camera))
            hold_next(live, i);
        line->first = leads ? queued_time(camera, 0) : RP_NEVER;
        line->second = leads ? queued_time(camera, 1) : RP_NEVER;
        if (leads && camera->queued < 2 && camera->running && camera->interval)
            line->second = camera->last_time + camera->interval;
        if (leads && camera->interval && camera->interval < shortest)
            shortest = camera->interval;
    }
    live->shortest_interval = shortest;
    live->matcher.tolerance = live->options->tolerance_given ? live->options->tolerance
                              : shortest == RP_NEVER         ? FIRST_TOLERANCE
                                                             : shortest / 2;
}

/* Until when the proposed set should wait for cameras whose next frame could belong to it; 0 if there are
 * none. */
static int64_t find_deadline(const rp_live *live, int64_t time) {
    int64_t tolerance = live->matcher.tolerance, arrival = RP_NEVER, patience = 0;
    for (int i = 0; i < live->matcher.count; i++) {
        const rp_live_camera *camera = &live->cameras[i];
        if (is_crowded(camera))
            return 0;
        if (live->matcher.lines[i].joins && camera->frames[camera->queue[0]].arrival < arrival)
            arrival = camera->frames[camera->queue[0]].arrival;
        /* Only of a clearly slower camera is it safe to say that its time has not come: triggers can be
         * irregular. */
        bool is_due = camera->interval * 2 / 3 < live->shortest_interval ||
                      camera->last_time + camera->interval * 7 / 8 <= time + tolerance;
        int64_t lateness = SLACK + (camera->interval < LONGEST_READOUT ? camera->interval : LONGEST_READOUT);
        /* Between rare triggers all cameras seem to stall, but none has missed a set. */
        bool keeps_up = camera->running || camera->last_time >= live->last_set_time - tolerance;
        bool expected = !camera->heard_from || (keeps_up && !camera->queued && !is_held(live, i));
        if (expected && is_due && lateness > patience)
            patience = lateness;
    }
    return patience ? arrival + tolerance + patience : 0;
}

static int take_member(rp_live *live, int index, int64_t time) {
    rp_live_camera *camera = &live->cameras[index];
    bool joins = live->matcher.lines[index].joins;
    if (!is_held(live, index))
        return joins ? dequeue(camera) : RP_NO_BUFFER;
    if (joins)
        hold_next(live, index);
    while (!joins &&
           rp_time_supersedes(&live->matcher, time,
                              camera->held == RP_NO_BUFFER ? RP_NEVER : camera->frames[camera->held].time,
                              queued_time(camera, 0)))
        hold_next(live, index);
    int buffer = camera->held;
    if (buffer != RP_NO_BUFFER)
        camera->frames[buffer].users++;
    if (!camera->running)
        rp_live_unhold(live, index);
    return buffer;
}

static void dissolve(rp_live *live, int place, bool dropped) {
    for (int i = 0; i < live->matcher.count; i++) {
        int buffer = live->cameras[i].members[place];
        if (buffer != RP_NO_BUFFER) {
            live->cameras[i].frames[buffer].dropped |= dropped;
            rp_live_let_go(live, i, buffer);
        }
    }
}

void rp_live_drop_oldest(rp_live *live) {
    dissolve(live, live->oldest, true);
    live->oldest = (live->oldest + 1) % RP_MAX_BUFFERS;
    live->waiting--;
    if (rp_is_milestone(++live->dropped_sets))
        rp_log_write(
            &live->log, live->options->strict ? RP_FAILURE : RP_WARNING,
            "%" PRId64
            " set%s dropped so far, as processing or writing does not keep up; lower --fps, or write less",
            live->dropped_sets, rp_plural(live->dropped_sets));
}

/* Cameras start one after another, so the run begins with the first whole set, if that comes soon. */
static bool has_begun(rp_live *live, int place) {
    bool whole = true, all_heard_from = true;
    for (int i = 0; i < live->matcher.count; i++) {
        whole &= live->cameras[i].members[place] != RP_NO_BUFFER;
        all_heard_from &= live->cameras[i].heard_from;
    }
    if (live->trial_sets > 0)
        live->trial_sets = whole ? 0 : live->trial_sets - all_heard_from;
    return live->trial_sets == 0;
}

static void form_set(rp_live *live, int64_t time) {
    if (live->waiting == RP_MAX_BUFFERS)
        rp_live_drop_oldest(live);
    int place = (live->oldest + live->waiting) % RP_MAX_BUFFERS;
    for (int i = 0; i < live->matcher.count; i++)
        live->cameras[i].members[place] = take_member(live, i, time);
    live->last_set_time = time;
    if (!has_begun(live, place)) {
        dissolve(live, place, false);
        return;
    }
    rp_time_accept(&live->matcher, time);
    live->sets[place] = (rp_waiting_set){live->formed++, time};
    live->waiting++;
    if (live->formed - live->dropped_sets == live->source->set_count)
        rp_live_end(live);
}

int64_t rp_live_form_sets(rp_live *live) {
    for (;;) {
        describe_timelines(live);
        int64_t time = rp_time_propose(&live->matcher);
        if (time == RP_NEVER)
            return RP_NEVER;
        int64_t deadline = find_deadline(live, time);
        if (deadline > rp_now_ns())
            return deadline;
        form_set(live, time);
    }
}

void rp_live_end(rp_live *live) {
    if (live->finished)
        return;
    live->finished = true;
    for (int i = 0; i < live->matcher.count; i++) {
        while (live->cameras[i].queued)
            rp_live_let_go(live, i, dequeue(&live->cameras[i]));
        rp_live_unhold(live, i);
    }
    rp_time_advise(&live->matcher, &live->log);
}
