#include "checkpoint/resume.h"

#include "checkpoint/settings.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#define REMEDY "write somewhere else, or start afresh with --overwrite in place of --resume"

static int check_settings(rp_ledger *ledger, rp_bytes entry, rp_error *error) {
    bool is_first = rp_unpack_number(&entry) == RP_ENTRY_SETTINGS;
    ledger->may_replace = rp_unpack_number(&entry);
    rp_file_detail detail = (rp_file_detail)rp_unpack_index(&entry, RP_WITHOUT_FILES);
    rp_bytes before = rp_unpack_bytes(&entry);
    if (!is_first || before.failed)
        return rp_journal_refuse_damage(&ledger->journal, error);
    rp_text now = {0};
    rp_describe_settings(ledger->job, detail, &now);
    int status = now.failed ? rp_fail_memory(error) : rp_compare_settings(before, rp_bytes_of(&now), error);
    free(now.data);
    if (status == RP_ERROR_INVALID) {
        rp_error_prepend(error, "cannot resume with changed settings: ");
        rp_error_append(error, "; change that back, " REMEDY);
    }
    return status;
}

static void note_place(rp_ledger *ledger, int64_t set, int64_t place) {
    const rp_run *sets = &ledger->job->scope.sets;
    if (set >= sets->first && set < sets->end)
        ledger->places[set - sets->first] = place;
}

static int find_receipts(rp_ledger *ledger, int64_t next, rp_error *error) {
    rp_bytes entry;
    int status;
    for (int64_t place = next; (status = rp_journal_read(&ledger->journal, &next, &entry, error)) == RP_OK;
         place = next) {
        int kind = rp_unpack_index(&entry, RP_ENTRY_KINDS);
        if (kind == RP_ENTRY_RECEIPT)
            note_place(ledger, rp_unpack_number(&entry), place);
        while (kind == RP_ENTRY_VOID && entry.size)
            note_place(ledger, rp_unpack_number(&entry), 0);
        if (entry.failed)
            return rp_journal_refuse_damage(&ledger->journal, error);
    }
    ledger->whole_until = next;
    return status == RP_END ? RP_OK : status;
}

typedef struct review {
    rp_ledger *ledger;
    rp_tally *tally;
    rp_frame_ref *refs;
    int64_t reach;
    int64_t *tainted; /* by camera: for how many more frames its history differs from the earlier run's */
    int64_t kept, same, changed;
} review;

static bool has_its_images(const review *state) {
    const rp_sinks *sinks = &state->ledger->job->main.sinks;
    bool has = true;
    for (rp_bytes rest = state->ledger->receipt.images; has && rest.size;) {
        const rp_sink *sink = &sinks->all[rp_unpack_index(&rest, sinks->count)];
        const char *extension = rp_unpack_string(&rest);
        int64_t size = rp_unpack_number(&rest);
        char *path = rest.failed ? NULL
                                 : rp_destination_path(sink->destination, false, sink->camera,
                                                       &state->refs[sink->source], extension);
        struct stat file;
        has = path && stat(path, &file) == 0 && file.st_size == size;
        free(path);
    }
    return has;
}

/* A set with a failure is tried again, and so names that failure again. */
static bool still_stands(review *state) {
    const rp_receipt *receipt = &state->ledger->receipt;
    uint64_t inputs = 0;
    bool is_tainted = false;
    for (int i = 0; i < receipt->camera_count; i++) {
        inputs += state->refs[i].present ? rp_frame_stamp(i, &state->refs[i]) : 0;
        is_tainted |= state->refs[i].present && state->tainted[i];
    }
    bool is_same = inputs == receipt->inputs, has_failed = receipt->counts.frames_failed > 0;
    state->same += is_same;
    state->changed += !is_same && !has_failed;
    for (int i = 0; i < receipt->camera_count; i++) {
        if (!is_same || has_failed)
            state->tainted[i] = state->reach;
        else if (state->tainted[i] && receipt->fate == RP_SET_WRITTEN && state->refs[i].present)
            state->tainted[i]--;
    }
    /* What `integrate` had gathered is gone with the process. */
    return is_same && !has_failed && !is_tainted && !receipt->counts.records_lost &&
           !state->ledger->job->stacking && has_its_images(state);
}

static int review_set(review *state, int64_t set, rp_error *error) {
    rp_ledger *ledger = state->ledger;
    int64_t first = ledger->job->scope.sets.first;
    if (set < first || !ledger->places[set - first])
        return RP_OK;
    RP_TRY(rp_ledger_read(ledger, set, error));
    if (still_stands(state)) {
        rp_tally_receipt(state->tally, &ledger->receipt, true);
        state->kept++;
        return RP_OK;
    }
    note_place(ledger, set, 0);
    if (!ledger->voided.length)
        rp_pack_number(&ledger->voided, RP_ENTRY_VOID);
    rp_pack_number(&ledger->voided, set);
    return RP_OK;
}

static int review_sets(review *state, rp_error *error) {
    rp_ledger *ledger = state->ledger;
    const rp_job *job = ledger->job;
    for (int64_t set = 0; set < job->scope.sets.end; set++) {
        RP_TRY(job->source->ops->next(job->source, state->refs, error));
        RP_TRY(review_set(state, set, error));
    }
    job->source->ops->rewind(job->source);
    if (state->changed && !state->same)
        return rp_fail(
            error, RP_ERROR_INVALID,
            "cannot resume with another input: no set has the earlier run's names, sizes and times of "
            "change (cp -p keeps those); give that run's input, " REMEDY);
    if (state->changed)
        rp_log_write(&job->context->log, RP_WARNING,
                     "the input of %" PRId64 " set%s has changed, to be done again", state->changed,
                     rp_plural(state->changed));
    ledger->left -= state->kept;
    rp_log_write(&job->context->log, RP_NOTE, "resuming: %" PRId64 " set%s done, %" PRId64 " to do",
                 state->kept, rp_plural(state->kept), ledger->left);
    return RP_OK;
}

int rp_resume(rp_ledger *ledger, rp_tally *tally, rp_error *error) {
    int64_t place;
    rp_bytes entry;
    int status = rp_journal_first(&ledger->journal, &place, error);
    if (status == RP_OK)
        status = rp_journal_read(&ledger->journal, &place, &entry, error);
    if (status != RP_OK)
        return status == RP_END ? RP_OK : status;
    ledger->has_past = true;
    RP_TRY(check_settings(ledger, entry, error));
    RP_TRY(find_receipts(ledger, place, error));
    int cameras = ledger->receipt.camera_count;
    review state = {ledger, tally, calloc(cameras, sizeof *state.refs), ledger->job->reach.total,
                    .tainted = calloc(cameras, sizeof *state.tainted)};
    status = state.refs && state.tainted ? review_sets(&state, error) : rp_fail_memory(error);
    free(state.refs);
    free(state.tainted);
    return status;
}
