#include "modules/bags/stamps.h"

#include "core/system.h"

#include <inttypes.h>
#include <stdlib.h>

static int compare(int64_t a, int64_t b) {
    return (a > b) - (a < b);
}

static int compare_numbers(const void *a, const void *b) {
    return compare(*(const int64_t *)a, *(const int64_t *)b);
}

static int compare_logged(const void *first, const void *second) {
    const rp_bag_frame *a = first, *b = second;
    return a->logged != b->logged ? compare(a->logged, b->logged)
           : a->chunk != b->chunk ? compare(a->chunk, b->chunk)
                                  : compare(a->at, b->at);
}

static int compare_stamps(const void *first, const void *second) {
    const rp_bag_frame *a = first, *b = second;
    return a->stamp != b->stamp ? compare(a->stamp, b->stamp) : compare_logged(a, b);
}

static int64_t bounded(int64_t time) {
    return time < 0 ? 0 : rp_least(time, RP_LATEST_TIME);
}

/* A stamp that never changes is none. */
static void forget_constant_stamp(const rp_topic *topic) {
    for (size_t i = 1; i < topic->frame_count; i++)
        if (topic->frames[i].stamp != topic->frames[0].stamp)
            return;
    for (size_t i = 0; i < topic->frame_count && topic->frame_count > 1; i++)
        topic->frames[i].stamp = 0;
}

/* From the first stamp to its recording; `otherwise` if there is none. */
static int64_t first_delay(const rp_topic *topic, int64_t otherwise) {
    for (const rp_bag_frame *frame = topic->frames; frame < topic->frames + topic->frame_count; frame++)
        if (frame->stamp)
            return frame->logged - frame->stamp;
    return otherwise;
}

/* By the recorder's times, less the delay that stamped frames show, as the two clocks may differ. */
static void fill_in_stamps(const rp_topic *topic, int64_t delay, const rp_log *log) {
    rp_bag_frame *frames = topic->frames;
    /* A simulation's clock does start at 0. */
    bool starts_at_zero = topic->frame_count > 1 && frames[1].stamp && frames[1].stamp <= 10 * RP_SECOND;
    size_t filled = 0;
    delay = first_delay(topic, delay);
    for (size_t i = starts_at_zero; i < topic->frame_count; i++) {
        filled += !frames[i].stamp;
        if (frames[i].stamp)
            delay = frames[i].logged - frames[i].stamp;
        else
            frames[i].stamp = bounded(frames[i].logged - delay);
    }
    if (filled)
        rp_log_write(log, RP_WARNING,
                     "%s has %zu frame%s without a usable stamp; the recorder's times serve there",
                     topic->path, filled, rp_plural(filled));
}

/* A topic's frames up to the next point where its clock was set back. */
typedef struct epoch {
    const rp_topic *topic;
    int64_t interval; /* the median step forward */
    size_t first, end;
} epoch;

static int find_interval(epoch *self, rp_error *error) {
    const rp_topic *topic = self->topic;
    int64_t *steps = calloc(topic->frame_count, sizeof *steps);
    if (!steps)
        return rp_fail_memory(error);
    size_t count = 0;
    for (size_t i = 1; i < topic->frame_count; i++)
        if (topic->frames[i].stamp > topic->frames[i - 1].stamp)
            steps[count++] = topic->frames[i].stamp - topic->frames[i - 1].stamp;
    qsort(steps, count, sizeof *steps, compare_numbers);
    self->interval = count ? steps[(count - 1) / 2] : RP_LATEST_TIME;
    free(steps);
    return RP_OK;
}

/* A frame that only came late is followed by one that goes on from before it. */
static bool is_set_back(const epoch *self, size_t i) {
    const rp_bag_frame *frames = self->topic->frames;
    return frames[i - 1].stamp - frames[i].stamp - self->interval > self->interval / 2 &&
           i + 1 < self->topic->frame_count && frames[i + 1].stamp <= frames[i - 1].stamp;
}

static bool next_epoch(epoch *self) {
    self->first = self->end;
    if (self->first == self->topic->frame_count)
        return false;
    while (++self->end < self->topic->frame_count && !is_set_back(self, self->end))
        continue;
    return true;
}

static size_t count_jumps(epoch each) {
    size_t epochs = 0;
    while (next_epoch(&each))
        epochs++;
    return epochs - 1;
}

/* Moves each epoch of all topics by one amount, to follow the last, so that partners keep equal stamps. */
static void join_epochs(epoch *epochs, int count) {
    for (int64_t free_from = 0; next_epoch(&epochs[0]);) {
        int64_t earliest = RP_LATEST_TIME;
        for (epoch *each = epochs; each < epochs + count; each++) {
            if (each != epochs)
                next_epoch(each);
            for (size_t i = each->first; i < each->end; i++)
                earliest = rp_least(earliest, each->topic->frames[i].stamp);
        }
        int64_t shift = bounded(free_from - earliest);
        for (const epoch *each = epochs; each < epochs + count; each++) {
            for (size_t i = each->first; i < each->end; i++) {
                int64_t *stamp = &each->topic->frames[i].stamp;
                *stamp = bounded(*stamp + shift);
                free_from = *stamp + each->interval > free_from ? *stamp + each->interval : free_from;
            }
        }
    }
}

static int mend_jumps(epoch *epochs, int count, const rp_log *log, rp_error *error) {
    const rp_topic *jumping = NULL;
    bool jump_together = true;
    size_t earlier_jumps = 0;
    for (int i = 0; i < count; i++) {
        RP_TRY(find_interval(&epochs[i], error));
        size_t jumps = count_jumps(epochs[i]);
        jumping = jumps && !jumping ? epochs[i].topic : jumping;
        jump_together &= i == 0 || jumps == earlier_jumps;
        earlier_jumps = jumps;
    }
    if (!jumping)
        return RP_OK;
    rp_log_write(log, RP_WARNING, "the stamps of %s jump back; %s", jumping->path,
                 jump_together ? "later frames are timed as if the clock had gone on"
                               : "the other topics' do not, so all are matched by the recorder's times");
    if (jump_together)
        join_epochs(epochs, count);
    for (int i = 0; i < count && !jump_together; i++)
        for (size_t frame = 0; frame < epochs[i].topic->frame_count; frame++)
            epochs[i].topic->frames[frame].stamp = epochs[i].topic->frames[frame].logged;
    return RP_OK;
}

static void make_rising(const rp_topic *topic, const rp_log *log) {
    rp_bag_frame *frames = topic->frames;
    size_t repeats = 0;
    qsort(frames, topic->frame_count, sizeof *frames, compare_stamps);
    for (size_t i = 1; i < topic->frame_count; i++) {
        if (frames[i].stamp <= frames[i - 1].stamp) {
            frames[i].stamp = frames[i - 1].stamp + 1;
            repeats++;
        }
    }
    if (repeats)
        rp_log_write(log, RP_WARNING, "%s repeats a stamp in %zu frame%s; each is kept, in a set of its own",
                     topic->path, repeats, rp_plural(repeats));
}

int rp_settle_stamps(rp_topic *const *topics, int count, const rp_log *log, rp_error *error) {
    epoch *epochs = calloc(count, sizeof *epochs);
    if (!epochs)
        return rp_fail_memory(error);
    int64_t delay = 0;
    for (int i = count; i-- > 0;) {
        qsort(topics[i]->frames, topics[i]->frame_count, sizeof(rp_bag_frame), compare_logged);
        forget_constant_stamp(topics[i]);
        delay = first_delay(topics[i], delay);
        epochs[i].topic = topics[i];
    }
    for (int i = 0; i < count; i++)
        fill_in_stamps(topics[i], delay, log);
    int status = mend_jumps(epochs, count, log, error);
    for (int i = 0; i < count; i++)
        make_rising(topics[i], log);
    free(epochs);
    return status;
}
