/* Counts what happens to a set on its way round the ring, and makes out its receipt. */
#include "ring/stations.h"

void rp_ring_count(flight *held, rp_counts more) {
    pthread_mutex_lock(&held->ring->lock);
    rp_counts_add(&held->receipt.counts, &more);
    pthread_mutex_unlock(&held->ring->lock);
}

static void note_frames(flight *held) {
    const rp_sinks *sinks = held->ring->sinks;
    rp_frame *frames = held->slot.ports[0].frames;
    for (int i = 0; i < sinks->count; i++)
        if (rp_has_image(held, &sinks->all[i], false) && held->chores[i].refused)
            frames[sinks->all[i].source].present = false;
    for (int i = 0; i < held->receipt.camera_count; i++) {
        const rp_frame_ref *ref = &held->refs[i];
        unsigned flags = RP_FRAME_EXPECTED | (frames[i].present ? RP_FRAME_SERVED : 0) |
                         (ref->repeat ? RP_FRAME_REPEAT : 0) | (ref->timed ? RP_FRAME_TIMED : 0);
        held->receipt.frames[i] = (rp_frame_outcome){ref->present ? flags : 0, ref->skew};
    }
}

static void note_outputs(flight *held) {
    rp_ring *ring = held->ring;
    ring->images.length = ring->rows.length = 0;
    for (int i = 0; i < ring->sinks->count; i++) {
        if (!rp_has_image(held, &ring->sinks->all[i], false) || held->chores[i].refused)
            continue;
        rp_pack_number(&ring->images, i);
        rp_pack_string(&ring->images, held->chores[i].extension);
        rp_pack_number(&ring->images, held->chores[i].size);
    }
    for (int i = 0; i < ring->listings->count; i++) {
        const rp_listing *listing = &ring->listings->all[i];
        if (!rp_has_list(held, listing) || listing->file < 0)
            continue;
        rp_pack_number(&ring->rows, listing->file);
        rp_pack_bytes(&ring->rows, rp_bytes_of(&held->rows[i]));
    }
    held->receipt.images = rp_bytes_of(&ring->images);
    held->receipt.rows = rp_bytes_of(&ring->rows);
}

int rp_ring_sign_off(flight *held, rp_error *error) {
    rp_ring *ring = held->ring;
    rp_receipt *receipt = &held->receipt;
    note_frames(held);
    receipt->fate = ring->failed ? RP_SET_ABANDONED : held->submitted ? RP_SET_WRITTEN : RP_SET_SKIPPED;
    rp_tally_receipt(ring->tally, receipt, false);
    if (!rp_wants_receipts(ring) || receipt->fate == RP_SET_ABANDONED)
        return RP_OK;
    note_outputs(held);
    return ring->course->hand_in(ring->course->user, receipt, error);
}
