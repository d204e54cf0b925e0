#include "checkpoint/resume.h"

#include "ring/delivery.h"
#include "sinks/sinks.h"

#include <inttypes.h>
#include <stdlib.h>

#define REMEDY "write somewhere else, or start afresh with --overwrite in place of --resume"

static int check_settings(rp_checkpoint *checkpoint, rp_bytes entry, rp_error *error) {
    bool is_first = rp_unpack_number(&entry) == RP_ENTRY_SETTINGS;
    checkpoint->may_replace = rp_unpack_number(&entry);
    rp_file_detail detail = (rp_file_detail)rp_unpack_index(&entry, RP_WITHOUT_FILES);
    rp_bytes before = rp_unpack_bytes(&entry);
    if (!is_first || before.failed)
        return rp_journal_refuse_damage(&checkpoint->journal, error);
    int status = rp_compare_settings(before, &checkpoint->request.settings, detail, error);
    if (status == RP_ERROR_INVALID && checkpoint->request.settings.leaves_input_depth) {
        rp_settings earlier = checkpoint->request.settings;
        earlier.leaves_input_depth = false;
        rp_error unused;
        checkpoint->is_outdated = rp_compare_settings(before, &earlier, detail, &unused) == RP_OK;
        status = checkpoint->is_outdated ? RP_OK : status;
    }
    if (status == RP_ERROR_INVALID) {
        rp_error_prepend(error, "cannot resume with changed settings: ");
        rp_error_append(error, "; change that back, " REMEDY);
    }
    return status;
}

static void note_offset(rp_checkpoint *checkpoint, int64_t set, int64_t place) {
    const rp_range *sets = &checkpoint->request.sets;
    if (set >= sets->first && set < sets->end)
        checkpoint->offsets[set - sets->first] = place;
}

static int find_records(rp_checkpoint *checkpoint, int64_t next, rp_error *error) {
    rp_bytes entry;
    int status;
    for (int64_t place = next;
         (status = rp_journal_read(&checkpoint->journal, &next, &entry, error)) == RP_OK; place = next) {
        int kind = rp_unpack_index(&entry, RP_ENTRY_KINDS);
        if (kind == RP_ENTRY_RECORD)
            note_offset(checkpoint, rp_unpack_number(&entry), place);
        while (kind == RP_ENTRY_VOID && entry.size)
            note_offset(checkpoint, rp_unpack_number(&entry), 0);
        if (entry.failed)
            return rp_journal_refuse_damage(&checkpoint->journal, error);
    }
    checkpoint->whole_until = next;
    return status == RP_END ? RP_OK : status;
}

typedef struct review {
    rp_checkpoint *checkpoint;
    rp_statistics *statistics;
    rp_frame_ref *refs;
    int64_t history;
    const bool *needed;
    int64_t *tainted; /* by camera: for how many more frames its history differs from the earlier run's */
    int64_t kept, same, changed;
} review;

static bool has_its_outputs(const review *state) {
    const rp_sinks *sinks = state->checkpoint->request.sinks;
    const rp_set_record *record = &state->checkpoint->record;
    bool has = !rp_sink_needing_every_set(sinks);
    for (int i = 0; has && i < sinks->count; i++) {
        const rp_sink *sink = sinks->all[i];
        if (sink->ops->state != RP_KEEPS_NOTES)
            continue;
        rp_bytes notes = rp_sink_notes(sinks, sink, record->notes);
        has =
            !notes.failed && (!sink->ops->verify || sink->ops->verify(sink, record->set, state->refs, notes));
    }
    return has;
}

/* A set with a failure is tried again, and so names that failure again. */
static bool still_holds(review *state) {
    const rp_set_record *record = &state->checkpoint->record;
    uint64_t inputs = 0;
    bool is_tainted = false;
    bool fed_every_stage = record->fate == RP_SET_WRITTEN;
    for (int i = 0; i < record->camera_count; i++) {
        inputs += state->refs[i].present ? rp_frame_stamp(i, &state->refs[i]) : 0;
        is_tainted |= state->refs[i].present && state->tainted[i];
        fed_every_stage &= state->refs[i].present || !state->needed[i];
    }
    bool is_same = inputs == record->inputs, has_failed = record->counts.frames_failed > 0;
    state->same += is_same;
    state->changed += !is_same && !has_failed;
    for (int i = 0; i < record->camera_count; i++) {
        if (!is_same || has_failed)
            state->tainted[i] = state->history;
        else if (state->tainted[i] && fed_every_stage && state->refs[i].present)
            state->tainted[i]--;
    }
    return is_same && !has_failed && !is_tainted && !record->counts.records_lost && has_its_outputs(state);
}

static int review_set(review *state, int64_t set, rp_error *error) {
    rp_checkpoint *checkpoint = state->checkpoint;
    int64_t first = checkpoint->request.sets.first;
    if (set < first || !checkpoint->offsets[set - first])
        return RP_OK;
    RP_TRY(rp_checkpoint_read(checkpoint, set, error));
    if (still_holds(state)) {
        rp_statistics_add_set(state->statistics, &checkpoint->record, true);
        state->kept++;
        return RP_OK;
    }
    note_offset(checkpoint, set, 0);
    if (!checkpoint->voided.length)
        rp_pack_number(&checkpoint->voided, RP_ENTRY_VOID);
    rp_pack_number(&checkpoint->voided, set);
    return RP_OK;
}

static int review_sets(review *state, rp_error *error) {
    rp_checkpoint *checkpoint = state->checkpoint;
    rp_capture *source = checkpoint->request.settings.source;
    for (int64_t set = 0; set < checkpoint->request.sets.end; set++) {
        RP_TRY(source->ops->next(source, state->refs, error));
        RP_TRY(review_set(state, set, error));
    }
    source->ops->rewind(source);
    if (state->changed && !state->same)
        return rp_fail(
            error, RP_ERROR_INVALID,
            "cannot resume with another input: no set has the earlier run's names, sizes and times of "
            "change (cp -p keeps those); give that run's input, " REMEDY);
    if (state->changed)
        rp_log_write(checkpoint->request.log, RP_WARNING,
                     "the input of %" PRId64 " set%s has changed, to be done again", state->changed,
                     rp_plural(state->changed));
    checkpoint->left -= state->kept;
    rp_log_write(checkpoint->request.log, RP_NOTE, "resuming: %" PRId64 " set%s done, %" PRId64 " to do",
                 state->kept, rp_plural(state->kept), checkpoint->left);
    return RP_OK;
}

int rp_resume(rp_checkpoint *checkpoint, int64_t history, const bool *needed, rp_statistics *statistics,
              rp_error *error) {
    int64_t place;
    rp_bytes entry;
    int status = rp_journal_first(&checkpoint->journal, &place, error);
    if (status == RP_OK)
        status = rp_journal_read(&checkpoint->journal, &place, &entry, error);
    if (status != RP_OK)
        return status == RP_END ? RP_OK : status;
    RP_TRY(check_settings(checkpoint, entry, error));
    if (checkpoint->is_outdated) {
        rp_log_write(checkpoint->request.log, RP_NOTE,
                     "the earlier run wrote its images at the input's depth, so all sets are done again");
        return RP_OK;
    }
    checkpoint->has_past = true;
    RP_TRY(find_records(checkpoint, place, error));
    int cameras = checkpoint->record.camera_count;
    review state = {checkpoint, statistics, calloc(cameras, sizeof *state.refs),
                    history,    needed,     .tainted = calloc(cameras, sizeof *state.tainted)};
    status = state.refs && state.tainted ? review_sets(&state, error) : rp_fail_memory(error);
    free(state.refs);
    free(state.tainted);
    return status;
}
