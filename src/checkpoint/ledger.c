#include "checkpoint/ledger.h"

#include "checkpoint/settings.h"
#include "checkpoint/shard.h"
#include "core/hash.h"
#include "core/path.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define STATE_NAME ".rigpipe-state"

/* In the last folder that all of the pattern's files share, and named after the rest of it. */
static void name_after_pattern(const char *pattern, rp_text *path) {
    rp_text_print(path, "%s", pattern);
    if (path->failed)
        return;
    do
        *strrchr(path->data, '/') = '\0';
    while (rp_path_has_placeholder(path->data));
    path->length = strlen(path->data);
    const char *rest = pattern + path->length + 1;
    rp_text_print(path, "/" STATE_NAME "-%08" PRIx32, (uint32_t)rp_hash(RP_HASH_START, rest, strlen(rest)));
}

/* It goes with -o, or else with the first thing that the pipeline writes. */
static void name_state(const rp_job *job, rp_text *path) {
    const rp_leg *legs[] = {&job->sequel, &job->main};
    for (int i = 0; i < RP_COUNT(legs) && !path->length; i++) {
        const rp_destination *first = legs[i]->sinks.destinations;
        if (first && first->kind == RP_TO_FOLDER)
            rp_text_print(path, "%s/" STATE_NAME, first->resolved);
        else if (first && first->kind == RP_TO_PATTERN)
            name_after_pattern(first->resolved, path);
    }
    for (int i = 0; i < RP_COUNT(legs) && !path->length; i++)
        if (legs[i]->listings.file_count && legs[i]->listings.files->resolved)
            name_after_pattern(legs[i]->listings.files->resolved, path);
}

int rp_ledger_open(const rp_job *job, bool is_needed, rp_ledger **ledger, rp_error *error) {
    rp_ledger *self = *ledger = malloc(sizeof *self);
    if (!self)
        return rp_fail_memory(error);
    int cameras = job->source->camera_count;
    int64_t sets = job->scope.sets.end - job->scope.sets.first;
    *self = (rp_ledger){
        .job = job,
        .journal.descriptor = -1,
        .is_needed = is_needed,
        .may_replace = true,
        .places = is_needed ? calloc(sets + 1, sizeof *self->places) : NULL,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .next = job->scope.sets.first,
        .left = sets,
        .receipt = {.frames = calloc(cameras, sizeof(rp_frame_outcome)), .camera_count = cameras}};
    rp_text name = {0};
    name_state(job, &name);
    char *path = name.length ? rp_shard_path(job->options, name.data, true) : NULL;
    bool lacks_memory = name.failed || (name.length && !path) || (is_needed && !self->places);
    free(name.data);
    int status = rp_journal_open(&self->journal, path, error);
    if (lacks_memory || !self->receipt.frames)
        return rp_fail_memory(error);
    if (status == RP_OK || is_needed)
        return status == RP_AGAIN ? RP_ERROR_INVALID : status;
    /* Runs may share a folder, with other cameras. Only the first can then keep a state. */
    rp_journal_close(&self->journal);
    return RP_OK;
}

void rp_ledger_close(rp_ledger *ledger) {
    if (!ledger)
        return;
    rp_journal_close(&ledger->journal);
    free(ledger->places);
    free(ledger->voided.data);
    free(ledger->receipt.frames);
    free(ledger->entry.data);
    free(ledger);
}

bool rp_ledger_keeps_state(const rp_ledger *ledger) {
    return ledger->journal.path && ledger->job->purpose == RP_FOR_FILES && !rp_job_streams(ledger->job);
}

static int write_settings(rp_ledger *ledger, rp_error *error) {
    rp_file_detail detail = ledger->job->options->resume ? RP_BY_CONTENT : RP_BY_STAMP;
    rp_text settings = {0}, *entry = &ledger->entry;
    rp_describe_settings(ledger->job, detail, &settings);
    rp_pack_number(entry, RP_ENTRY_SETTINGS);
    rp_pack_number(entry, ledger->may_replace);
    rp_pack_number(entry, detail);
    rp_pack_bytes(entry, rp_bytes_of(&settings));
    free(settings.data);
    return rp_journal_begin(&ledger->journal, rp_bytes_of(entry), error);
}

int rp_ledger_begin(rp_ledger *ledger, rp_error *error) {
    ledger->has_begun = true;
    if (!rp_ledger_keeps_state(ledger)) {
        /* An earlier state must not vouch for the files that this job replaces. */
        rp_journal_remove(&ledger->journal);
        return RP_OK;
    }
    if (ledger->has_past) {
        RP_TRY(rp_journal_cut(&ledger->journal, ledger->whole_until, error));
        return ledger->voided.length || ledger->voided.failed
                   ? rp_journal_append(&ledger->journal, rp_bytes_of(&ledger->voided), error)
                   : RP_OK;
    }
    int status = write_settings(ledger, error);
    if (status != RP_OK)
        rp_journal_remove(&ledger->journal);
    if (status == RP_OK || !ledger->is_needed)
        return RP_OK;
    return status == RP_AGAIN ? RP_ERROR_INVALID : status;
}

static bool is_done(const rp_ledger *ledger, int64_t set) {
    return ledger->places && ledger->places[set - ledger->job->scope.sets.first];
}

int rp_ledger_deal(rp_ledger *ledger, int share, int64_t least, rp_run *run) {
    pthread_mutex_lock(&ledger->lock);
    int64_t end = ledger->job->scope.sets.end, length = ledger->left / share;
    while (ledger->next < end && is_done(ledger, ledger->next))
        ledger->next++;
    run->first = ledger->next;
    length = length > least ? length : least;
    if (!ledger->places)
        ledger->next = end;
    while (ledger->next < end && ledger->next - run->first < length && !is_done(ledger, ledger->next))
        ledger->next++;
    run->end = ledger->next;
    ledger->left -= run->end - run->first;
    pthread_mutex_unlock(&ledger->lock);
    return run->first < run->end ? RP_OK : RP_END;
}

static int enter(rp_ledger *ledger, const rp_receipt *receipt, rp_error *error) {
    int64_t place = ledger->journal.size;
    ledger->entry.length = 0;
    rp_pack_number(&ledger->entry, RP_ENTRY_RECEIPT);
    rp_receipt_pack(receipt, &ledger->entry);
    RP_TRY(rp_journal_append(&ledger->journal, rp_bytes_of(&ledger->entry), error));
    if (ledger->places)
        ledger->places[receipt->set - ledger->job->scope.sets.first] = place;
    return RP_OK;
}

int rp_ledger_enter(rp_ledger *ledger, const rp_receipt *receipt, rp_error *error) {
    pthread_mutex_lock(&ledger->lock);
    int status = ledger->journal.path && !ledger->is_shut ? enter(ledger, receipt, error) : RP_OK;
    /* A state that nobody asked for fails no run, and what it has so far still holds. */
    ledger->is_shut |= status != RP_OK && !ledger->is_needed;
    pthread_mutex_unlock(&ledger->lock);
    return ledger->is_needed ? status : RP_OK;
}

int rp_ledger_read(rp_ledger *ledger, int64_t set, rp_error *error) {
    int64_t place = ledger->places[set - ledger->job->scope.sets.first];
    rp_bytes entry;
    int status = rp_journal_read(&ledger->journal, &place, &entry, error);
    if (status < 0)
        return status;
    bool is_sound = status == RP_OK && rp_unpack_number(&entry) == RP_ENTRY_RECEIPT &&
                    rp_receipt_unpack(entry, &ledger->receipt);
    return is_sound ? RP_OK : rp_journal_refuse_damage(&ledger->journal, error);
}

int rp_ledger_write_rows(rp_ledger *ledger, rp_listings *listings, rp_error *error) {
    const rp_run *sets = &ledger->job->scope.sets;
    for (int64_t set = sets->first; listings->file_count && set < sets->end; set++) {
        if (!is_done(ledger, set))
            continue;
        RP_TRY(rp_ledger_read(ledger, set, error));
        for (rp_bytes rest = ledger->receipt.rows; rest.size;) {
            int file = rp_unpack_index(&rest, listings->file_count);
            rp_bytes rows = rp_unpack_bytes(&rest);
            if (rows.failed)
                return rp_journal_refuse_damage(&ledger->journal, error);
            RP_TRY(rp_listing_write(listings, file, rows, error));
        }
    }
    return RP_OK;
}

void rp_ledger_discard(rp_ledger *ledger) {
    pthread_mutex_lock(&ledger->lock);
    rp_journal_remove(&ledger->journal);
    pthread_mutex_unlock(&ledger->lock);
}
