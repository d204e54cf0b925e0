#include "checkpoint/checkpoint.h"

#include "core/hash.h"
#include "core/path.h"
#include "ring/delivery.h"
#include "sinks/sinks.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define STATE_NAME RP_OWN_PREFIX "state"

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

/* Lower is better: -o, then files of each set, then files of the whole run; in each class a second job's
 * first. */
static int rank_for_state(const rp_sink *sink, const rp_destination *destination) {
    if (rp_is_output(sink, destination))
        return 0;
    return (destination->kind == RP_TO_FILE ? 3 : 1) + !sink->env->is_second;
}

/* The name is stored data too: a later release must find the file. */
static void name_state(const rp_sinks *sinks, rp_text *path) {
    const rp_destination *best = NULL;
    int best_rank = INT_MAX;
    for (int i = 0; i < sinks->count; i++) {
        for (int j = 0; j < sinks->all[i]->destination_count; j++) {
            const rp_destination *own = &sinks->all[i]->destinations[j];
            int rank = rank_for_state(sinks->all[i], own);
            if (own->resolved && rank < best_rank) {
                best = own;
                best_rank = rank;
            }
        }
    }
    if (best && best->kind == RP_TO_FOLDER)
        rp_text_print(path, "%s/" STATE_NAME, best->resolved);
    else if (best)
        name_after_pattern(best->resolved, path);
}

static int append_number(rp_journal *journal, rp_text *entry, int kind, int64_t number, rp_error *error) {
    entry->length = 0;
    rp_pack_number(entry, kind);
    rp_pack_number(entry, number);
    return rp_journal_append(journal, rp_bytes_of(entry), error);
}

static int note_synced(void *user, int64_t size, rp_error *error) {
    rp_checkpoint *self = user;
    pthread_mutex_lock(&self->lock);
    int status = self->journal.path
                     ? append_number(&self->journal, &self->entry, RP_ENTRY_SYNCED, size, error)
                     : RP_OK;
    pthread_mutex_unlock(&self->lock);
    return status;
}

/* Claims do not reach other machines, but the lock on the state may. */
static bool is_held_by_a_rival(const rp_checkpoint *self) {
    const rp_settings *settings = &self->request.settings;
    rp_journal other;
    rp_head head;
    rp_error unused;
    int64_t place;
    rp_journal_peek(&other, strdup(self->journal.path));
    bool is = settings->source->set_count > 1 && rp_head_read(&other, &place, &head, &unused) == RP_OK &&
              rp_has_same_cameras(head.settings, settings->source);
    rp_journal_close(&other);
    return is;
}

int rp_checkpoint_open(const rp_checkpoint_request *request, rp_checkpoint **checkpoint, rp_error *error) {
    rp_checkpoint *self = *checkpoint = malloc(sizeof *self);
    if (!self)
        return rp_fail_memory(error);
    bool is_needed = request->is_needed;
    int cameras = request->settings.source->camera_count;
    int64_t sets = request->sets.end - request->sets.first;
    *self = (rp_checkpoint){
        .request = *request,
        .journal.descriptor = -1,
        .may_replace = true,
        .offsets = is_needed ? calloc(sets + 1, sizeof *self->offsets) : NULL,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .next = request->sets.first,
        .left = sets,
        .record = {.frames = calloc(cameras, sizeof(rp_frame_outcome)), .camera_count = cameras}};
    rp_text name = {0};
    name_state(request->all_sinks, &name);
    char *path = name.length ? rp_shard_path(request->settings.options, name.data, true) : NULL;
    bool lacks_memory = name.failed || (name.length && !path) || (is_needed && !self->offsets);
    self->shared_name = name.data;
    int status = rp_journal_open(&self->journal, path, error);
    if (lacks_memory || !self->record.frames)
        return rp_fail_memory(error);
    self->keeps_state =
        path && status == RP_OK && !request->has_caller && !rp_sinks_stream(request->all_sinks);
    self->repeats_shard = self->journal.size;
    if (self->keeps_state && request->settings.options->shard.count)
        RP_TRY(rp_division_find(request->settings.source, &self->division, &self->leads, error));
    if (self->keeps_state)
        RP_TRY(rp_syncer_open(request->all_sinks, !is_needed, note_synced, self, &self->syncer, error));
    if (status == RP_OK || is_needed || (status == RP_AGAIN && is_held_by_a_rival(self)))
        return status == RP_AGAIN ? RP_ERROR_INVALID : status;
    /* Runs may share a folder, with other cameras. Only the first can then keep a state. */
    rp_journal_close(&self->journal);
    return RP_OK;
}

void rp_checkpoint_close(rp_checkpoint *checkpoint) {
    if (!checkpoint)
        return;
    rp_syncer_close(checkpoint->syncer);
    rp_journal_close(&checkpoint->journal);
    free(checkpoint->offsets);
    free(checkpoint->carried);
    free(checkpoint->findings.doubted.data);
    free(checkpoint->findings.misnumbered.data);
    free(checkpoint->doubted_sets.data);
    free(checkpoint->renewed_notes.data);
    free(checkpoint->shared_name);
    free(checkpoint->leads.data);
    free(checkpoint->record.frames);
    free(checkpoint->entry.data);
    free(checkpoint);
}

/* Moves each one's place to the draft. */
static int carry_records(rp_checkpoint *self, rp_journal *draft, rp_error *error) {
    rp_bytes renewed = rp_bytes_of(&self->renewed_notes);
    for (rp_carried *own = self->carried; own < self->carried + self->carried_count; own++) {
        RP_TRY(rp_record_entry_read(&self->journal, own->place, &self->record, error));
        self->record.set = own->set;
        self->record.lead = own->lead;
        if (own->is_renewed)
            self->record.notes = rp_unpack_bytes(&renewed);
        own->place = draft->size;
        self->entry.length = 0;
        rp_record_entry_pack(&self->record, &self->entry);
        RP_TRY(rp_journal_append(draft, rp_bytes_of(&self->entry), error));
        if (!own->holds)
            RP_TRY(append_number(draft, &self->entry, RP_ENTRY_VOID, own->set, error));
        else if (own->set < self->request.sets.end)
            self->offsets[own->set - self->request.sets.first] = own->place;
    }
    return append_number(draft, &self->entry, RP_ENTRY_SYNCED, draft->size, error);
}

/* The state is written anew, in today's version and with today's numbers. */
static int continue_state(rp_checkpoint *self, rp_error *error) {
    if (self->must_sync)
        RP_TRY(rp_syncer_sync(self->syncer, error));
    for (rp_bytes paths = rp_bytes_of(&self->findings.misnumbered); self->may_replace && paths.size;)
        unlink(rp_unpack_string(&paths));
    rp_new_file file;
    rp_journal draft;
    RP_TRY(rp_journal_draft(&self->journal, rp_bytes_of(&self->entry), &file, &draft, error));
    return rp_journal_swap(&self->journal, &file, &draft, carry_records(self, &draft, error), error);
}

int rp_checkpoint_begin(rp_checkpoint *checkpoint, rp_error *error) {
    checkpoint->has_begun = true;
    if (!checkpoint->keeps_state) {
        /* An earlier state must not vouch for the files that this job replaces. */
        rp_journal_remove(&checkpoint->journal);
        return RP_OK;
    }
    rp_head_pack(checkpoint->may_replace, &checkpoint->request.settings, &checkpoint->division,
                 &checkpoint->entry);
    if (checkpoint->has_past) {
        int status = continue_state(checkpoint, error);
        checkpoint->is_given_up = status != RP_OK;
        return status;
    }
    int status = rp_journal_begin(&checkpoint->journal, rp_bytes_of(&checkpoint->entry), error);
    if (status != RP_OK)
        rp_checkpoint_discard(checkpoint);
    if (status == RP_OK || !checkpoint->request.is_needed)
        return RP_OK;
    return status == RP_AGAIN ? RP_ERROR_INVALID : status;
}

static bool is_done(const rp_checkpoint *checkpoint, int64_t set) {
    return checkpoint->offsets && checkpoint->offsets[set - checkpoint->request.sets.first];
}

int rp_checkpoint_deal(rp_checkpoint *checkpoint, int share, int64_t least, rp_range *range) {
    pthread_mutex_lock(&checkpoint->lock);
    int64_t end = checkpoint->request.sets.end, length = checkpoint->left / share;
    while (checkpoint->next < end && is_done(checkpoint, checkpoint->next))
        checkpoint->next++;
    range->first = checkpoint->next;
    length = length > least ? length : least;
    if (!checkpoint->offsets)
        checkpoint->next = end;
    while (checkpoint->next < end && checkpoint->next - range->first < length &&
           !is_done(checkpoint, checkpoint->next))
        checkpoint->next++;
    range->end = checkpoint->next;
    checkpoint->left -= range->end - range->first;
    pthread_mutex_unlock(&checkpoint->lock);
    return range->first < range->end ? RP_OK : RP_END;
}

static int append_record(rp_checkpoint *checkpoint, const rp_set_record *record, rp_error *error) {
    int64_t place = checkpoint->journal.size;
    checkpoint->entry.length = 0;
    rp_record_entry_pack(record, &checkpoint->entry);
    RP_TRY(rp_journal_append(&checkpoint->journal, rp_bytes_of(&checkpoint->entry), error));
    if (checkpoint->offsets)
        checkpoint->offsets[record->set - checkpoint->request.sets.first] = place;
    return rp_syncer_note(checkpoint->syncer, checkpoint->journal.size, error);
}

int rp_checkpoint_keep(rp_checkpoint *checkpoint, const rp_set_record *record, rp_error *error) {
    pthread_mutex_lock(&checkpoint->lock);
    int status = checkpoint->journal.path && !checkpoint->is_given_up
                     ? append_record(checkpoint, record, error)
                     : RP_OK;
    /* A state that nobody asked for fails no run, and what it has so far still holds. */
    checkpoint->is_given_up |= status != RP_OK && !checkpoint->request.is_needed;
    pthread_mutex_unlock(&checkpoint->lock);
    return checkpoint->request.is_needed ? status : RP_OK;
}

/* The syncer may be appending. */
static int replay_record(rp_checkpoint *checkpoint, int64_t place, rp_sink *sink, rp_error *error) {
    pthread_mutex_lock(&checkpoint->lock);
    int status = rp_record_entry_read(&checkpoint->journal, place, &checkpoint->record, error);
    pthread_mutex_unlock(&checkpoint->lock);
    RP_TRY(status);
    rp_bytes notes = rp_sink_notes(checkpoint->request.sinks, sink, checkpoint->record.notes);
    status = notes.failed ? RP_ERROR_DATA : sink->ops->replay(sink, checkpoint->record.set, notes, error);
    return status == RP_ERROR_DATA ? rp_journal_refuse_damage(&checkpoint->journal, error) : status;
}

int rp_checkpoint_replay(rp_checkpoint *checkpoint, rp_sink *sink, rp_error *error) {
    rp_range sets = checkpoint->request.sets;
    for (int64_t set = sets.first; set < sets.end; set++)
        if (is_done(checkpoint, set))
            RP_TRY(replay_record(checkpoint, checkpoint->offsets[set - sets.first], sink, error));
    for (size_t i = 0; i < checkpoint->carried_count; i++)
        if (checkpoint->carried[i].set >= sets.end)
            RP_TRY(replay_record(checkpoint, checkpoint->carried[i].place, sink, error));
    return RP_OK;
}

static int end_journal(rp_checkpoint *self, bool is_finished, rp_error *error) {
    /* Nobody waits for the disk on behalf of a finished run that was not asked to resume. */
    bool syncs = self->request.is_needed || !is_finished;
    if (syncs) { /* also what was written after the last record, such as the lists */
        RP_TRY(rp_syncer_note(self->syncer, self->journal.size, error));
        RP_TRY(rp_syncer_finish(self->syncer, error));
    }
    RP_TRY(append_number(&self->journal, &self->entry, RP_ENTRY_END, is_finished, error));
    return syncs ? rp_journal_sync(&self->journal, error) : RP_OK;
}

int rp_checkpoint_end(rp_checkpoint *checkpoint, bool is_finished, rp_error *error) {
    rp_syncer_stop(checkpoint->syncer);
    int status = checkpoint->is_given_up ? RP_OK : end_journal(checkpoint, is_finished, error);
    rp_journal_close(&checkpoint->journal);
    if (status != RP_OK && checkpoint->request.is_needed)
        return status;
    const rp_options *options = checkpoint->request.settings.options;
    int64_t stale = is_finished ? rp_find_stale_shard(options, checkpoint->shared_name, &checkpoint->division,
                                                      &checkpoint->leads, error)
                                : -1;
    if (stale < 0)
        return RP_OK;
    if (!checkpoint->repeats_shard || stale < options->shard.index)
        return RP_ERROR_INCOMPLETE;
    rp_log_write(checkpoint->request.log, RP_WARNING, "%s", error->message);
    return RP_OK;
}

static int take_range(void *checkpoint, rp_range *range) {
    return rp_checkpoint_deal(checkpoint, 1, 1, range);
}

static int keep_record(void *checkpoint, const rp_set_record *record, rp_error *error) {
    return rp_checkpoint_keep(checkpoint, record, error);
}

rp_schedule rp_checkpoint_schedule(rp_checkpoint *checkpoint) {
    return (rp_schedule){take_range, checkpoint->keeps_state ? keep_record : NULL, checkpoint,
                         .defers = checkpoint->request.is_needed};
}

void rp_checkpoint_discard(rp_checkpoint *checkpoint) {
    pthread_mutex_lock(&checkpoint->lock);
    rp_journal_remove(&checkpoint->journal);
    checkpoint->keeps_state = false;
    pthread_mutex_unlock(&checkpoint->lock);
}
