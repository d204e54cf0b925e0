#include "checkpoint/past.h"

#include "core/grow.h"

#include <stdio.h>
#include <string.h>

typedef struct boot_id {
    char text[40];
} boot_id;

/* Empty if it is not known. */
static boot_id this_boot(void) {
    boot_id id = {""};
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
    if (file && !fgets(id.text, sizeof id.text, file))
        *id.text = '\0';
    if (file)
        fclose(file);
    return id;
}

void rp_head_pack(bool may_replace, const rp_settings *settings, const rp_division *division,
                  rp_text *entry) {
    rp_file_detail detail = settings->options->resume ? RP_BY_CONTENT : RP_BY_STAMP;
    rp_pack_number(entry, RP_ENTRY_HEAD);
    rp_pack_number(entry, may_replace);
    rp_pack_number(entry, detail);
    rp_pack_settings(entry, settings, detail);
    rp_pack_string(entry, this_boot().text);
    rp_pack_number(entry, division->sets);
    rp_pack_number(entry, (int64_t)division->hash);
    rp_pack_number(entry, (int64_t)division->first);
    rp_pack_number(entry, (int64_t)division->last);
}

int rp_head_read(rp_journal *journal, int64_t *place, rp_head *head, rp_error *error) {
    rp_bytes entry;
    RP_TRY(rp_journal_first(journal, place, error));
    RP_TRY(rp_journal_read(journal, place, &entry, error));
    bool is_head = rp_unpack_number(&entry) == RP_ENTRY_HEAD;
    *head = (rp_head){.may_replace = rp_unpack_number(&entry)};
    head->detail = (rp_file_detail)rp_unpack_index(&entry, RP_WITHOUT_FILES);
    head->settings = rp_unpack_bytes(&entry);
    if (journal->version > 1) {
        const char *boot = rp_unpack_string(&entry);
        head->is_of_this_boot = *boot && strcmp(boot, this_boot().text) == 0;
        head->division.sets = rp_unpack_number(&entry);
        head->division.hash = (uint64_t)rp_unpack_number(&entry);
        head->division.first = (uint64_t)rp_unpack_number(&entry);
        head->division.last = (uint64_t)rp_unpack_number(&entry);
    }
    return is_head && !entry.failed ? RP_OK : rp_journal_refuse_damage(journal, error);
}

void rp_record_entry_pack(const rp_set_record *record, rp_text *entry) {
    rp_pack_number(entry, RP_ENTRY_RECORD);
    rp_pack_number(entry, (int64_t)record->lead);
    rp_set_record_pack(record, entry);
}

static uint64_t unpack_lead(const rp_journal *journal, rp_bytes *entry) {
    return journal->version > 1 ? (uint64_t)rp_unpack_number(entry) : 0;
}

int rp_record_entry_read(rp_journal *journal, int64_t place, rp_set_record *record, rp_error *error) {
    rp_bytes entry;
    int status = rp_journal_read(journal, &place, &entry, error);
    if (status < 0)
        return status;
    if (status != RP_OK || rp_unpack_number(&entry) != RP_ENTRY_RECORD)
        return rp_journal_refuse_damage(journal, error);
    record->lead = unpack_lead(journal, &entry);
    return rp_set_record_unpack(entry, record) ? RP_OK : rp_journal_refuse_damage(journal, error);
}

static int add_set(rp_past *past, rp_past_set set, rp_error *error) {
    rp_past_set *grown = rp_grow(past->sets, past->count, &past->capacity, sizeof *grown);
    if (!grown)
        return rp_fail_memory(error);
    past->sets = grown;
    set.now = RP_NO_SET;
    grown[past->count++] = set;
    return RP_OK;
}

static int take_entry(rp_past *past, const rp_journal *journal, int64_t place, rp_bytes entry,
                      rp_error *error) {
    int kind = rp_unpack_index(&entry, RP_ENTRY_KINDS);
    if (kind == RP_ENTRY_RECORD) {
        uint64_t lead = unpack_lead(journal, &entry);
        int64_t number = rp_unpack_number(&entry);
        uint64_t inputs = (uint64_t)rp_unpack_number(&entry);
        entry.failed |= number < 0;
        RP_TRY(add_set(past, (rp_past_set){number, place, .key = lead ? lead : inputs, .has_lead = lead},
                       error));
    }
    while (kind == RP_ENTRY_VOID && entry.size)
        RP_TRY(add_set(past, (rp_past_set){rp_unpack_number(&entry), place, .is_void = true}, error));
    if (kind == RP_ENTRY_SYNCED)
        past->synced = rp_unpack_number(&entry);
    past->has_ended = kind == RP_ENTRY_END;
    past->has_finished = past->has_ended && rp_unpack_number(&entry);
    return entry.failed ? rp_journal_refuse_damage(journal, error) : RP_OK;
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int by_number(const void *first, const void *second) {
    const rp_past_set *a = first, *b = second;
    return a->number != b->number ? ORDER(a->number, b->number) : ORDER(a->place, b->place);
}

static int by_key(const void *first, const void *second) {
    const rp_past_set *a = first, *b = second;
    return a->key != b->key ? ORDER(a->key, b->key) : by_number(a, b);
}

static void sort(rp_past *past, int (*order)(const void *, const void *)) {
    if (past->count)
        qsort(past->sets, past->count, sizeof *past->sets, order);
}

int rp_past_read(rp_past *past, rp_journal *journal, int64_t place, rp_error *error) {
    rp_bytes entry;
    int status;
    for (int64_t next = place; (status = rp_journal_read(journal, &next, &entry, error)) == RP_OK;
         place = next)
        RP_TRY(take_entry(past, journal, place, entry, error));
    if (status != RP_END)
        return status;
    if (journal->version == 1) /* it did not tell */
        past->synced = journal->size;
    sort(past, by_number);
    size_t kept = 0;
    for (const rp_past_set *set = past->sets; set < past->sets + past->count; set++) {
        bool is_again = kept && past->sets[kept - 1].number == set->number;
        if (!set->is_void)
            past->sets[is_again ? kept - 1 : kept++] = *set;
        else if (is_again)
            past->sets[kept - 1].is_void = true;
    }
    past->count = kept;
    return RP_OK;
}

/* Gives the number to the first set of that key that has none. They must be in the order of their keys. */
static bool match_key(rp_past *past, uint64_t key, int64_t number) {
    size_t low = 0;
    for (size_t high = past->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (past->sets[middle].key < key ||
            (past->sets[middle].key == key && past->sets[middle].now != RP_NO_SET))
            low = middle + 1;
        else
            high = middle;
    }
    bool is_found = low < past->count && past->sets[low].key == key;
    if (is_found)
        past->sets[low].now = number;
    return is_found;
}

static bool match_set(rp_past *past, bool tries_stamp, int64_t number, const rp_frame_ref *refs, int count) {
    bool is_found = false;
    for (int i = 0; i < count; i++)
        if (refs[i].present && !refs[i].repeat)
            is_found |= match_key(past, rp_frame_identity(i, &refs[i]), number);
    return is_found || (tries_stamp && match_key(past, rp_set_stamp(refs, count), number));
}

int rp_past_match(rp_past *past, rp_capture *source, rp_error *error) {
    bool lacks_leads = false, *is_matched = calloc(source->set_count + 1, sizeof *is_matched);
    for (size_t i = 0; i < past->count; i++)
        lacks_leads |= !past->sets[i].has_lead;
    rp_frame_ref *refs = calloc(source->camera_count, sizeof *refs);
    int status = refs && is_matched ? RP_OK : rp_fail_memory(error);
    sort(past, by_key);
    for (int64_t set = 0; status == RP_OK && set < source->set_count; set++)
        if ((status = source->ops->next(source, refs, error)) == RP_OK)
            is_matched[set] = match_set(past, lacks_leads, set, refs, source->camera_count);
    source->ops->rewind(source);
    sort(past, by_number);
    /* Without a lead, a set that has changed is known only by its place after the one before. */
    int64_t shift = 0;
    for (rp_past_set *set = past->sets; status == RP_OK && set < past->sets + past->count; set++) {
        if (set->now != RP_NO_SET) {
            shift = set->now - set->number;
        } else if (!set->has_lead && set->number < source->set_count - shift &&
                   !is_matched[set->number + shift]) {
            set->now = set->number + shift;
            is_matched[set->now] = true;
        }
    }
    free(is_matched);
    free(refs);
    return status;
}
