/* The entries of a state file, and what they tell of the earlier run. */
#ifndef RP_CHECKPOINT_PAST_H
#define RP_CHECKPOINT_PAST_H

#include "checkpoint/journal.h"
#include "checkpoint/settings.h"
#include "ring/set_record.h"

/* Version 1 has only the first three, and its records have no lead. */
enum {
    RP_ENTRY_HEAD,   /* the first */
    RP_ENTRY_RECORD, /* a lead, and the packed record */
    RP_ENTRY_VOID,   /* the sets whose records no longer hold */
    RP_ENTRY_SYNCED, /* an offset: the files of the records before it are on the disk */
    RP_ENTRY_END,    /* the run wrote nothing after it; whether it had finished */
    RP_ENTRY_KINDS,
};

/* The input that a shard took its stretch of. Zeroed without --shard. */
typedef struct rp_division {
    int64_t sets;
    uint64_t hash;        /* of all sets' leads */
    uint64_t first, last; /* leads */
} rp_division;

typedef struct rp_head {
    bool may_replace;
    rp_file_detail detail;
    rp_bytes settings;
    bool is_of_this_boot; /* so what was written is there, whether or not it is on the disk */
    rp_division division;
} rp_head;

void rp_head_pack(bool may_replace, const rp_settings *settings, const rp_division *division, rp_text *entry);
/* Sets `place` to the next entry. The settings are valid until the next read. RP_END if there is no state. */
int rp_head_read(rp_journal *journal, int64_t *place, rp_head *head, rp_error *error);

void rp_record_entry_pack(const rp_set_record *record, rp_text *entry);
/* The record must have its `frames` and `camera_count`. */
int rp_record_entry_read(rp_journal *journal, int64_t place, rp_set_record *record, rp_error *error);

enum { RP_NO_SET = -1 };

typedef struct rp_past_set {
    int64_t number, place;
    uint64_t key;  /* its lead, or without one the stamp of its inputs */
    int64_t now;   /* its number in today's input, or RP_NO_SET */
    bool has_lead; /* those from version 1 lack it */
    bool is_void;
} rp_past_set;

/* Starts zeroed; free `sets`. */
typedef struct rp_past {
    rp_past_set *sets; /* the last record of each, in their order */
    size_t count, capacity;
    int64_t synced; /* as in RP_ENTRY_SYNCED */
    bool has_ended, has_finished;
} rp_past;

/* From `place` to the last whole entry. */
int rp_past_read(rp_past *past, rp_journal *journal, int64_t place, rp_error *error);
/* Finds each set in today's input, and leaves the source at its first set. */
int rp_past_match(rp_past *past, rp_capture *source, rp_error *error);

#endif
