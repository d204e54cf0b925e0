/* The state file: a line with its version, then entries that are only ever appended, each with its length and
 * a checksum. A kill can tear only the last, which is then dropped. One run at a time holds the file. */
#ifndef RP_CHECKPOINT_JOURNAL_H
#define RP_CHECKPOINT_JOURNAL_H

#include "core/file.h"
#include "core/packing.h"

#include <time.h>

typedef struct rp_journal {
    char *path;
    int descriptor; /* -1 while there is no file */
    int64_t size;
    struct timespec changed; /* before it was opened */
    int version;             /* known from rp_journal_first on */
    rp_text entry;           /* the last one read */
} rp_journal;

/* Takes over `path`, and opens the file if there is one; RP_AGAIN, with a message, if another run holds it.
 * Close the journal in any case. */
int rp_journal_open(rp_journal *journal, char *path, rp_error *error);
/* The same for another run's, only to read it. What cannot be opened is empty. */
void rp_journal_peek(rp_journal *journal, char *path);
void rp_journal_close(rp_journal *journal);
/* Closes it too. */
void rp_journal_remove(rp_journal *journal);

/* Refuses another version. RP_END if there is no file, or nothing in it yet. */
int rp_journal_first(rp_journal *journal, int64_t *place, rp_error *error);
/* Moves `place` on. The entry is valid until the next read. RP_END after the last whole one. */
int rp_journal_read(rp_journal *journal, int64_t *place, rp_bytes *entry, rp_error *error);
int rp_journal_refuse_damage(const rp_journal *journal, rp_error *error);

/* Makes the file anew, with one entry. RP_AGAIN as above. */
int rp_journal_begin(rp_journal *journal, rp_bytes entry, rp_error *error);
/* Begins a journal under a hidden name. After RP_OK, end with rp_journal_swap. */
int rp_journal_draft(const rp_journal *journal, rp_bytes entry, rp_new_file *file, rp_journal *draft,
                     rp_error *error);
/* If `status` is RP_OK, syncs the draft and puts it in the journal's place; otherwise drops it. */
int rp_journal_swap(rp_journal *journal, rp_new_file *file, rp_journal *draft, int status, rp_error *error);
int rp_journal_sync(const rp_journal *journal, rp_error *error);
/* The entry is appended at offset `size`. */
int rp_journal_append(rp_journal *journal, rp_bytes entry, rp_error *error);

#endif
