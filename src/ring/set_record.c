#include "ring/set_record.h"

#include "core/hash.h"

#include <math.h>
#include <stdio.h>
#include <sys/stat.h>

/* State files hold these in this order. */
static const size_t counted[] = {offsetof(rp_counts, incomplete_sets), offsetof(rp_counts, frames_read),
                                 offsetof(rp_counts, frames_written),  offsetof(rp_counts, frames_failed),
                                 offsetof(rp_counts, frames_skipped),  offsetof(rp_counts, records_lost),
                                 offsetof(rp_counts, samples_clipped)};
static const size_t timed[] = {offsetof(rp_counts, seconds_reading), offsetof(rp_counts, seconds_transfer),
                               offsetof(rp_counts, seconds_compute), offsetof(rp_counts, seconds_writing)};

void rp_set_record_pack(const rp_set_record *record, rp_text *packed) {
    const char *counts = (const char *)&record->counts;
    rp_pack_number(packed, record->set);
    rp_pack_number(packed, (int64_t)record->inputs);
    rp_pack_number(packed, record->fate);
    for (int i = 0; i < RP_COUNT(counted); i++)
        rp_pack_number(packed, *(const int64_t *)(counts + counted[i]));
    for (int i = 0; i < RP_COUNT(timed); i++)
        rp_pack_number(packed, llround(1e9 * *(const double *)(counts + timed[i])));
    for (int i = 0; i < record->camera_count; i++) {
        rp_pack_number(packed, record->frames[i].flags);
        if (record->frames[i].flags & RP_FRAME_TIMED)
            rp_pack_number(packed, record->frames[i].skew);
    }
    packed->failed |= record->notes.failed;
    if (record->notes.size)
        rp_text_add(packed, record->notes.at, record->notes.size);
}

bool rp_set_record_unpack(rp_bytes packed, rp_set_record *record) {
    char *counts = (char *)&record->counts;
    record->set = rp_unpack_number(&packed);
    record->inputs = (uint64_t)rp_unpack_number(&packed);
    record->fate = (rp_set_fate)rp_unpack_index(&packed, RP_SET_ABANDONED);
    record->counts = (rp_counts){0};
    for (int i = 0; i < RP_COUNT(counted); i++)
        *(int64_t *)(counts + counted[i]) = rp_unpack_number(&packed);
    for (int i = 0; i < RP_COUNT(timed); i++)
        *(double *)(counts + timed[i]) = 1e-9 * (double)rp_unpack_number(&packed);
    for (int i = 0; i < record->camera_count; i++) {
        unsigned flags = rp_unpack_index(&packed, 2 * RP_FRAME_TIMED);
        record->frames[i] = (rp_frame_outcome){flags, flags & RP_FRAME_TIMED ? rp_unpack_number(&packed) : 0};
    }
    record->notes = packed;
    while (packed.size)
        rp_unpack_bytes(&packed);
    return !packed.failed && record->set >= 0;
}

uint64_t rp_frame_stamp(int camera, const rp_frame_ref *frame) {
    struct stat file = {0};
    if (frame->path)
        stat(frame->path, &file); /* a file that is gone counts as size 0 at time 0 */
    char facts[2 * RP_NAME_SIZE + 96];
    int length = snprintf(facts, sizeof facts, "%d/%s/%s/%jd/%jd.%09ld", camera, frame->key, frame->name,
                          (intmax_t)file.st_size, (intmax_t)file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
    return rp_hash(RP_HASH_START, facts, length);
}

uint64_t rp_set_stamp(const rp_frame_ref *refs, int count) {
    uint64_t sum = 0;
    for (int i = 0; i < count; i++)
        sum += refs[i].present ? rp_frame_stamp(i, &refs[i]) : 0;
    return sum;
}

uint64_t rp_frame_identity(int camera, const rp_frame_ref *frame) {
    char facts[2 * RP_NAME_SIZE + 16];
    return rp_hash(RP_HASH_START, facts,
                   snprintf(facts, sizeof facts, "%d/%s/%s", camera, frame->key, frame->name));
}

uint64_t rp_set_lead(const rp_frame_ref *refs, int count) {
    for (int i = 0; i < count; i++)
        if (refs[i].present && !refs[i].repeat)
            return rp_frame_identity(i, &refs[i]);
    return 0;
}
