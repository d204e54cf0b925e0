#include "checkpoint/checkpoint.h"

#include "core/hash.h"
#include "core/path.h"
#include "ring/delivery.h"
#include "sinks/sinks.h"

#include <inttypes.h>
#include <limits.h>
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
    free(name.data);
    int status = rp_journal_open(&self->journal, path, error);
    if (lacks_memory || !self->record.frames)
        return rp_fail_memory(error);
    self->keeps_state =
        path && status == RP_OK && !request->has_caller && !rp_sinks_stream(request->all_sinks);
    if (status == RP_OK || is_needed)
        return status == RP_AGAIN ? RP_ERROR_INVALID : status;
    /* Runs may share a folder, with other cameras. Only the first can then keep a state. */
    rp_journal_close(&self->journal);
    return RP_OK;
}

void rp_checkpoint_close(rp_checkpoint *checkpoint) {
    if (!checkpoint)
        return;
    rp_journal_close(&checkpoint->journal);
    free(checkpoint->offsets);
    free(checkpoint->voided.data);
    free(checkpoint->record.frames);
    free(checkpoint->entry.data);
    free(checkpoint);
}

static int write_settings(rp_checkpoint *checkpoint, rp_error *error) {
    rp_file_detail detail = checkpoint->request.settings.options->resume ? RP_BY_CONTENT : RP_BY_STAMP;
    rp_text *entry = &checkpoint->entry;
    rp_pack_number(entry, RP_ENTRY_SETTINGS);
    rp_pack_number(entry, checkpoint->may_replace);
    rp_pack_number(entry, detail);
    rp_pack_settings(entry, &checkpoint->request.settings, detail);
    return rp_journal_begin(&checkpoint->journal, rp_bytes_of(entry), error);
}

int rp_checkpoint_begin(rp_checkpoint *checkpoint, rp_error *error) {
    checkpoint->has_begun = true;
    if (!checkpoint->keeps_state) {
        /* An earlier state must not vouch for the files that this job replaces. */
        rp_journal_remove(&checkpoint->journal);
        return RP_OK;
    }
    if (checkpoint->has_past) {
        RP_TRY(rp_journal_cut(&checkpoint->journal, checkpoint->whole_until, error));
        return checkpoint->voided.length || checkpoint->voided.failed
                   ? rp_journal_append(&checkpoint->journal, rp_bytes_of(&checkpoint->voided), error)
                   : RP_OK;
    }
    int status = write_settings(checkpoint, error);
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
    rp_pack_number(&checkpoint->entry, RP_ENTRY_RECORD);
    rp_set_record_pack(record, &checkpoint->entry);
    RP_TRY(rp_journal_append(&checkpoint->journal, rp_bytes_of(&checkpoint->entry), error));
    if (checkpoint->offsets)
        checkpoint->offsets[record->set - checkpoint->request.sets.first] = place;
    return RP_OK;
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

int rp_checkpoint_read(rp_checkpoint *checkpoint, int64_t set, rp_error *error) {
    int64_t place = checkpoint->offsets[set - checkpoint->request.sets.first];
    rp_bytes entry;
    int status = rp_journal_read(&checkpoint->journal, &place, &entry, error);
    if (status < 0)
        return status;
    bool is_sound = status == RP_OK && rp_unpack_number(&entry) == RP_ENTRY_RECORD &&
                    rp_set_record_unpack(entry, &checkpoint->record);
    return is_sound ? RP_OK : rp_journal_refuse_damage(&checkpoint->journal, error);
}

int rp_checkpoint_replay(rp_checkpoint *checkpoint, rp_sink *sink, rp_error *error) {
    for (int64_t set = checkpoint->request.sets.first; set < checkpoint->request.sets.end; set++) {
        if (!is_done(checkpoint, set))
            continue;
        RP_TRY(rp_checkpoint_read(checkpoint, set, error));
        rp_bytes notes = rp_sink_notes(checkpoint->request.sinks, sink, checkpoint->record.notes);
        int status = notes.failed ? RP_ERROR_DATA : sink->ops->replay(sink, set, notes, error);
        RP_TRY(status == RP_ERROR_DATA ? rp_journal_refuse_damage(&checkpoint->journal, error) : status);
    }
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
