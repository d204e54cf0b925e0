#include "ring/statistics.h"

#include "core/system.h"

#include <inttypes.h>
#include <stdlib.h>

struct rp_statistics {
    rp_capture *source;
    const rp_recording_counts *recording;
    pthread_mutex_t lock;
    rp_counts counts;
    rp_latency latency;
    rp_camera_statistics cameras[];
};

rp_statistics *rp_statistics_new(rp_capture *source, const rp_recording_counts *recording) {
    rp_statistics *statistics =
        calloc(1, sizeof *statistics + source->camera_count * sizeof *statistics->cameras);
    if (statistics) {
        statistics->source = source;
        statistics->recording = recording;
        statistics->counts = (rp_counts){.size = sizeof(rp_counts), .sets_expected = source->set_count};
        pthread_mutex_init(&statistics->lock, NULL);
    }
    return statistics;
}

void rp_statistics_free(rp_statistics *statistics) {
    if (statistics)
        pthread_mutex_destroy(&statistics->lock);
    free(statistics);
}

void rp_statistics_expect(rp_statistics *statistics, int64_t sets) {
    statistics->counts.sets_expected = sets;
}

void rp_counts_add(rp_counts *sum, const rp_counts *more) {
    sum->incomplete_sets += more->incomplete_sets;
    sum->frames_read += more->frames_read;
    sum->frames_written += more->frames_written;
    sum->frames_failed += more->frames_failed;
    sum->frames_skipped += more->frames_skipped;
    sum->records_lost += more->records_lost;
    sum->samples_clipped += more->samples_clipped;
    sum->seconds_reading += more->seconds_reading;
    sum->seconds_transfer += more->seconds_transfer;
    sum->seconds_compute += more->seconds_compute;
    sum->seconds_writing += more->seconds_writing;
}

void rp_statistics_add_latency(rp_statistics *statistics, const rp_frame_ref *refs) {
    int64_t now = rp_now_ns(), last_arrival = 0;
    for (const rp_frame_ref *ref = refs; ref < refs + statistics->source->camera_count; ref++)
        if (ref->present && ref->arrival > last_arrival)
            last_arrival = ref->arrival;
    pthread_mutex_lock(&statistics->lock);
    rp_latency_add(&statistics->latency, now - last_arrival);
    pthread_mutex_unlock(&statistics->lock);
}

static void note_skew(rp_camera_statistics *camera, int64_t skew) {
    camera->timed++;
    camera->skew = skew;
    camera->skew_sum += (double)skew;
    /* A tie goes to the positive one, in whichever order the sets come. */
    if (imaxabs(skew) > imaxabs(camera->largest_skew) || (skew > 0 && skew == -camera->largest_skew))
        camera->largest_skew = skew;
}

static int64_t *choose_fate(rp_account *account, bool loaded, rp_set_fate fate) {
    if (fate == RP_SET_ABANDONED)
        return &account->dropped;
    if (!loaded)
        return &account->corrupt;
    return fate == RP_SET_SKIPPED ? &account->unmatched : &account->written;
}

void rp_statistics_add_set(rp_statistics *statistics, const rp_set_record *record, bool is_resumed) {
    rp_set_fate fate = record->fate;
    rp_counts counts = record->counts;
    if (is_resumed)
        counts.seconds_reading = counts.seconds_transfer = counts.seconds_compute = counts.seconds_writing =
            0;
    bool whole = true;
    for (int i = 0; i < record->camera_count; i++)
        whole &= (record->frames[i].flags & RP_FRAME_SERVED) != 0;
    pthread_mutex_lock(&statistics->lock);
    rp_counts_add(&statistics->counts, &counts);
    statistics->counts.sets += fate != RP_SET_ABANDONED;
    statistics->counts.sets_resumed += is_resumed;
    for (int i = 0; i < record->camera_count; i++) {
        rp_camera_statistics *camera = &statistics->cameras[i];
        unsigned flags = record->frames[i].flags;
        if (!(flags & RP_FRAME_EXPECTED))
            continue;
        if (flags & RP_FRAME_TIMED)
            note_skew(camera, record->frames[i].skew);
        camera->repeats += (flags & RP_FRAME_REPEAT) != 0;
        if (flags & RP_FRAME_REPEAT)
            continue;
        int64_t *count = choose_fate(&camera->account, flags & RP_FRAME_SERVED, fate);
        ++*count;
        camera->account.frames += !statistics->source->ops->live;
        statistics->counts.frames_dropped += statistics->source->ops->live && fate == RP_SET_ABANDONED;
        camera->in_incomplete_sets += !whole && count == &camera->account.written;
    }
    pthread_mutex_unlock(&statistics->lock);
}

static rp_account ask_source(rp_capture *source, int camera) {
    return source->ops->account ? source->ops->account(source, camera) : (rp_account){0};
}

rp_counts rp_statistics_counts(rp_statistics *statistics) {
    rp_capture *source = statistics->source;
    pthread_mutex_lock(&statistics->lock);
    rp_counts counts = statistics->counts;
    pthread_mutex_unlock(&statistics->lock);
    counts.live = source->ops->live != NULL;
    counts.sets_dropped = counts.live ? source->ops->live->dropped_sets(source) : 0;
    for (int i = 0; i < source->camera_count; i++) {
        rp_account account = ask_source(source, i);
        counts.frames_dropped += account.dropped + account.dropped_by_driver;
        counts.frames_failed += account.corrupt;
        counts.camera_faults += account.faults;
        counts.cameras_missing += account.health != RP_CAMERA_WELL;
    }
    return counts;
}

rp_camera_statistics rp_statistics_camera(rp_statistics *statistics, int camera) {
    pthread_mutex_lock(&statistics->lock);
    rp_camera_statistics result = statistics->cameras[camera];
    pthread_mutex_unlock(&statistics->lock);
    rp_account own = result.account, *sum = &result.account;
    *sum = ask_source(statistics->source, camera);
    sum->frames += own.frames;
    sum->written += own.written;
    sum->dropped += own.dropped;
    sum->unmatched += own.unmatched;
    sum->corrupt += own.corrupt;
    return result;
}

rp_recording_counts rp_statistics_recording(const rp_statistics *statistics) {
    return statistics->recording ? *statistics->recording : (rp_recording_counts){0};
}

const rp_latency *rp_statistics_latency(const rp_statistics *statistics) {
    return &statistics->latency;
}
