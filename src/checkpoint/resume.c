#include "checkpoint/resume.h"

#include "core/grow.h"
#include "ring/delivery.h"
#include "sinks/sinks.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#define REMEDY "write somewhere else, or start afresh with --overwrite in place of --resume"

typedef struct review {
    rp_checkpoint *checkpoint;
    rp_statistics *statistics;
    int64_t history;
    bool needs_first;
    bool has_first[RP_MAX_CAMERAS]; /* the camera's first frame has been passed */
    const bool *needed;
    rp_head head;
    rp_past past;
    bool is_outdated;            /* the state is of this job, but its images have another default depth */
    const rp_past_set **earlier; /* by set of the run; NULL if it has no record */
    const rp_past_set *previous; /* that of the last set which had one */
    rp_file_review files;
    rp_frame_ref *refs;
    int64_t *tainted; /* by camera: for how many more frames its history differs from the earlier run's */
    int64_t kept, same, changed, moved, lost;
} review;

static int check_settings(review *state, rp_error *error) {
    const rp_settings *settings = &state->checkpoint->request.settings;
    int status = rp_compare_settings(state->head.settings, settings, state->head.detail, error);
    if (status == RP_ERROR_INVALID && settings->leaves_input_depth) {
        rp_settings earlier = *settings;
        earlier.leaves_input_depth = false;
        rp_error unused;
        state->is_outdated =
            rp_compare_settings(state->head.settings, &earlier, state->head.detail, &unused) == RP_OK;
        status = state->is_outdated ? RP_OK : status;
    }
    if (status == RP_ERROR_INVALID) {
        rp_error_prepend(error, "cannot resume with changed settings: ");
        rp_error_append(error, "; change that back, " REMEDY);
    }
    return status;
}

static void taint_all(review *state) {
    for (int i = 0; i < state->checkpoint->record.camera_count; i++) {
        bool may_have_other_first = state->needs_first && !state->has_first[i];
        state->tainted[i] = MAX(state->tainted[i], may_have_other_first ? INT64_MAX : state->history);
    }
}

/* Whether no set was put in or taken out between it and the last that had a record. */
static bool follows_as_before(const review *state, const rp_past_set *earlier) {
    const rp_past_set *previous = state->previous;
    if (!previous)
        return earlier == state->past.sets && earlier->now == earlier->number &&
               (!state->head.division.sets || state->head.division.hash == state->checkpoint->division.hash);
    return earlier == previous + 1 && earlier->now - previous->now == earlier->number - previous->number;
}

/* Whether the set would come out as it did. One with a failure is tried again, and so names that again. */
static bool has_same_input(review *state, const rp_past_set *earlier) {
    const rp_set_record *record = &state->checkpoint->record;
    if (!follows_as_before(state, earlier))
        taint_all(state);
    state->previous = earlier;
    bool is_tainted = false, has_lost = false, fed_every_stage = record->fate == RP_SET_WRITTEN;
    for (int i = 0; i < record->camera_count; i++) {
        is_tainted |= state->refs[i].present && state->tainted[i];
        has_lost |= !state->refs[i].present && record->frames[i].flags & RP_FRAME_SERVED;
        fed_every_stage &= state->refs[i].present || !state->needed[i];
    }
    bool is_same = rp_set_stamp(state->refs, record->camera_count) == record->inputs;
    bool has_failed = record->counts.frames_failed > 0;
    state->same += is_same;
    state->changed += !is_same && !has_failed;
    state->lost += has_lost;
    if (!is_same || has_failed)
        taint_all(state);
    else
        for (int i = 0; i < record->camera_count; i++)
            state->tainted[i] -= state->tainted[i] && fed_every_stage && state->refs[i].present;
    for (int i = 0; i < record->camera_count; i++)
        state->has_first[i] |= record->fate == RP_SET_WRITTEN && record->frames[i].flags & RP_FRAME_SERVED;
    return is_same && !has_failed && !is_tainted && !record->counts.records_lost;
}

static bool has_its_outputs(review *state, int64_t set, const rp_past_set *earlier) {
    const rp_sinks *sinks = state->checkpoint->request.sinks;
    rp_file_review *files = &state->files;
    files->set = set;
    files->earlier_set = earlier ? earlier->number : set;
    files->is_void = !earlier || earlier->is_void;
    files->is_synced = !earlier || earlier->place < state->past.synced;
    bool has = !files->is_void && (files->is_synced || state->head.is_of_this_boot) && !state->is_outdated &&
               !rp_sink_needing_every_set(sinks);
    for (int i = 0; i < sinks->count; i++) {
        const rp_sink *sink = sinks->all[i];
        if (sink->ops->state != RP_KEEPS_NOTES)
            continue;
        rp_bytes notes =
            earlier ? rp_sink_notes(sinks, sink, state->checkpoint->record.notes) : (rp_bytes){0};
        has &= !notes.failed && (!sink->ops->verify || sink->ops->verify(sink, files, notes));
    }
    return has;
}

static int carry(rp_checkpoint *checkpoint, rp_carried carried, rp_error *error) {
    rp_carried *grown =
        rp_grow(checkpoint->carried, checkpoint->carried_count, &checkpoint->carried_capacity, sizeof *grown);
    if (!grown)
        return rp_fail_memory(error);
    checkpoint->carried = grown;
    grown[checkpoint->carried_count++] = carried;
    return RP_OK;
}

/* For files that have only got other times, as by a copy. */
static void renew_notes(review *state) {
    rp_checkpoint *checkpoint = state->checkpoint;
    const rp_sinks *sinks = checkpoint->request.sinks;
    rp_text all = {0}, own = {0};
    state->files.renewed = &own;
    for (int i = 0; i < sinks->count; i++) {
        const rp_sink *sink = sinks->all[i];
        if (sink->ops->state != RP_KEEPS_NOTES)
            continue;
        rp_bytes notes = rp_sink_notes(sinks, sink, checkpoint->record.notes);
        own.length = 0;
        if (sink->ops->verify)
            sink->ops->verify(sink, &state->files, notes);
        rp_pack_bytes(&all, sink->ops->verify ? rp_bytes_of(&own) : notes);
    }
    state->files.renewed = NULL;
    rp_pack_bytes(&checkpoint->renewed_notes, rp_bytes_of(&all));
    free(all.data);
    free(own.data);
}

static int review_set(review *state, int64_t set, rp_error *error) {
    rp_checkpoint *checkpoint = state->checkpoint;
    const rp_past_set *earlier = state->earlier[set - checkpoint->request.sets.first];
    if (earlier)
        RP_TRY(rp_record_entry_read(&checkpoint->journal, earlier->place, &checkpoint->record, error));
    size_t doubts = checkpoint->findings.doubted.length;
    bool holds = earlier && has_same_input(state, earlier);
    holds &= has_its_outputs(state, set, earlier);
    bool is_doubted = checkpoint->findings.doubted.length > doubts;
    if (is_doubted && holds)
        renew_notes(state);
    if (is_doubted)
        rp_pack_number(&checkpoint->doubted_sets, set);
    if (!earlier)
        return RP_OK;
    if (holds) {
        rp_statistics_add_set(state->statistics, &checkpoint->record, true);
        checkpoint->offsets[set - checkpoint->request.sets.first] = earlier->place;
        checkpoint->must_sync |= !state->files.is_synced || is_doubted;
        state->kept++;
    }
    return carry(checkpoint,
                 (rp_carried){earlier->place, set, rp_set_lead(state->refs, checkpoint->record.camera_count),
                              holds, is_doubted && holds},
                 error);
}

/* Whether an output is made of all sets, or numbers them, so that it suffers if one is left out. */
static bool needs_all_sets(const rp_sinks *sinks) {
    bool needs = rp_sink_needing_every_set(sinks);
    for (int i = 0; i < sinks->count; i++)
        for (int j = 0; j < sinks->all[i]->destination_count; j++)
            needs |= sinks->all[i]->destinations[j].kind == RP_TO_FILE ||
                     strstr(sinks->all[i]->destinations[j].text, "{set}");
    return needs;
}

/* Such a frame gave no result, and its user may well have deleted it. */
static bool has_failed_lead(const rp_set_record *record) {
    for (int i = 0; i < record->camera_count; i++)
        if ((record->frames[i].flags & (RP_FRAME_EXPECTED | RP_FRAME_REPEAT)) == RP_FRAME_EXPECTED)
            return !(record->frames[i].flags & RP_FRAME_SERVED);
    return false;
}

/* Sets beyond the input's end, as with a lower --frames, keep their records and so their rows. */
static int keep_lost_sets(review *state, rp_error *error) {
    rp_checkpoint *checkpoint = state->checkpoint;
    const rp_settings *settings = &checkpoint->request.settings;
    bool can_keep = !state->moved && !state->is_outdated && !settings->options->shard.count &&
                    !rp_sink_needing_every_set(checkpoint->request.sinks);
    for (int i = 0; i < checkpoint->record.camera_count; i++)
        can_keep &= !state->tainted[i];
    for (const rp_past_set *set = state->past.sets; set < state->past.sets + state->past.count; set++) {
        if (set->now != RP_NO_SET)
            continue;
        bool is_there = set->place < state->past.synced || state->head.is_of_this_boot;
        if (can_keep && is_there && !set->is_void && set->number >= settings->source->set_count) {
            RP_TRY(carry(checkpoint,
                         (rp_carried){set->place, set->number, set->has_lead ? set->key : 0, .holds = true},
                         error));
            checkpoint->must_sync |= set->place >= state->past.synced;
        } else {
            RP_TRY(rp_record_entry_read(&checkpoint->journal, set->place, &checkpoint->record, error));
            state->lost += !has_failed_lead(&checkpoint->record);
        }
    }
    if (state->lost && needs_all_sets(checkpoint->request.sinks) && !settings->options->overwrite)
        return rp_fail(
            error, RP_ERROR_INVALID,
            "cannot resume with less input: frames of %" PRId64
            " finished set%s are gone, or beyond --frames, and the result would lose them; give the "
            "earlier input, " REMEDY,
            state->lost, rp_plural(state->lost));
    return RP_OK;
}

static int review_sets(review *state, rp_error *error) {
    rp_checkpoint *checkpoint = state->checkpoint;
    rp_capture *source = checkpoint->request.settings.source;
    rp_range sets = checkpoint->request.sets;
    bool is_any_found = false;
    for (const rp_past_set *set = state->past.sets; set < state->past.sets + state->past.count; set++) {
        is_any_found |= set->now != RP_NO_SET;
        state->moved += set->now != RP_NO_SET && set->now != set->number;
        if (set->now >= sets.first && set->now < sets.end)
            state->earlier[set->now - sets.first] = set;
    }
    for (int64_t set = 0; set < sets.end; set++) {
        RP_TRY(source->ops->next(source, state->refs, error));
        if (set >= sets.first)
            RP_TRY(review_set(state, set, error));
    }
    source->ops->rewind(source);
    if ((state->changed && !state->same) || (state->past.count && !is_any_found))
        return rp_fail(
            error, RP_ERROR_INVALID,
            "cannot resume with another input: no set has the earlier run's names, sizes and times of "
            "change (cp -p keeps those); give that run's input, " REMEDY);
    RP_TRY(keep_lost_sets(state, error));
    if (checkpoint->findings.doubted.failed || checkpoint->findings.misnumbered.failed ||
        checkpoint->doubted_sets.failed || checkpoint->renewed_notes.failed)
        return rp_fail_memory(error);
    rp_hashes_sort(&checkpoint->findings.doubted);
    checkpoint->left -= state->kept;
    return RP_OK;
}

static void sum_up(const review *state) {
    const rp_log *log = state->checkpoint->request.log;
    if (state->is_outdated)
        rp_log_write(log, RP_NOTE,
                     "the earlier run wrote its images at the input's depth, so all sets are done again");
    if (state->changed)
        rp_log_write(log, RP_WARNING, "the input of %" PRId64 " set%s has changed, to be done again",
                     state->changed, rp_plural(state->changed));
    rp_log_write(log, RP_NOTE, "resuming: %" PRId64 " set%s done, %" PRId64 " to do", state->kept,
                 rp_plural(state->kept), state->checkpoint->left);
}

static int review_past(review *state, int64_t place, rp_error *error) {
    /* A killed run was still writing files after its last entry. */
    enum { SECONDS_IN_FLIGHT = 10 };
    rp_checkpoint *checkpoint = state->checkpoint;
    const rp_range *sets = &checkpoint->request.sets;
    RP_TRY(check_settings(state, error));
    RP_TRY(rp_past_read(&state->past, &checkpoint->journal, place, error));
    RP_TRY(rp_past_match(&state->past, checkpoint->request.settings.source, error));
    checkpoint->has_past = true;
    checkpoint->may_replace = state->head.may_replace;
    checkpoint->repeats_shard =
        state->past.has_finished && state->head.division.hash != checkpoint->division.hash;
    int cameras = checkpoint->record.camera_count;
    state->refs = calloc(cameras, sizeof *state->refs);
    state->tainted = calloc(cameras, sizeof *state->tainted);
    state->earlier = calloc(sets->end - sets->first + 1, sizeof(rp_past_set *));
    if (!state->refs || !state->tainted || !state->earlier)
        return rp_fail_memory(error);
    state->files = (rp_file_review){
        &checkpoint->findings, checkpoint->journal.changed, .has_ended = state->past.has_ended,
        .compares = checkpoint->may_replace && !checkpoint->request.settings.options->overwrite,
        .refs = state->refs};
    state->files.last_write.tv_sec += state->past.has_ended ? 0 : SECONDS_IN_FLIGHT;
    RP_TRY(review_sets(state, error));
    sum_up(state);
    return RP_OK;
}

int rp_resume(rp_checkpoint *checkpoint, int64_t history, bool needs_first, const bool *needed,
              rp_statistics *statistics, rp_error *error) {
    review state = {checkpoint, statistics, history, needs_first, .needed = needed};
    int64_t place;
    int status = rp_head_read(&checkpoint->journal, &place, &state.head, error);
    checkpoint->repeats_shard = false;
    if (status == RP_OK)
        status = review_past(&state, place, error);
    free(state.past.sets);
    free(state.earlier);
    free(state.refs);
    free(state.tainted);
    return status == RP_END ? RP_OK : status;
}
