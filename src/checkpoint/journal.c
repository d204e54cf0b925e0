#include "checkpoint/journal.h"

#include "core/file.h"
#include "core/hash.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define TITLE "rigpipe state "
enum { VERSION = 1 };

/* Little-endian. The length has a checksum too, so that a damaged one does not pass for a torn entry. */
typedef struct entry_head {
    uint64_t length, length_checksum, checksum;
} entry_head;

static entry_head head_for(uint64_t length, const char *bytes) {
    uint64_t stored = htole64(length);
    return (entry_head){stored, htole64(rp_hash(RP_HASH_START, &stored, sizeof stored)),
                        bytes ? htole64(rp_hash(RP_HASH_START, bytes, length)) : 0};
}

static int fail_to_read(const rp_journal *journal, rp_error *error) {
    return rp_fail(error, RP_ERROR_IO, "%s: cannot read: %s", journal->path, strerror(errno));
}

static int take(rp_journal *journal, int flags, rp_error *error) {
    int descriptor = open(journal->path, O_RDWR | O_APPEND | O_CLOEXEC | O_NOFOLLOW | flags, 0666);
    if (descriptor < 0 && errno != EEXIST)
        return !flags && (errno == ENOENT || errno == ENOTDIR) ? RP_OK
                                                               : rp_fail_write(journal->path, errno, error);
    /* Some cluster file systems have no locks; the run is then on its own. */
    struct stat file;
    if (descriptor < 0 || (flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) ||
        fstat(descriptor, &file) != 0 || file.st_nlink == 0) {
        if (descriptor >= 0)
            close(descriptor);
        return rp_fail(error, RP_AGAIN,
                       "another run is writing this output, and holds %s; wait for it to end", journal->path);
    }
    journal->descriptor = descriptor;
    journal->size = file.st_size;
    return RP_OK;
}

int rp_journal_open(rp_journal *journal, char *path, rp_error *error) {
    *journal = (rp_journal){.path = path, .descriptor = -1};
    return path ? take(journal, 0, error) : RP_OK;
}

void rp_journal_close(rp_journal *journal) {
    if (journal->descriptor >= 0)
        close(journal->descriptor);
    free(journal->path);
    free(journal->entry.data);
    *journal = (rp_journal){.descriptor = -1};
}

void rp_journal_remove(rp_journal *journal) {
    if (journal->descriptor >= 0)
        unlink(journal->path);
    rp_journal_close(journal);
}

int rp_journal_refuse_damage(const rp_journal *journal, rp_error *error) {
    return rp_fail(error, RP_ERROR_DATA,
                   "%s is damaged; delete it, and --resume will check the outputs by computing them again",
                   journal->path);
}

int rp_journal_first(rp_journal *journal, int64_t *place, rp_error *error) {
    if (!journal->size)
        return RP_END;
    char line[32] = "", *end;
    if (pread(journal->descriptor, line, sizeof line - 1, 0) < 0)
        return fail_to_read(journal, error);
    long version = strtol(line + strlen(TITLE), &end, 10);
    if (strncmp(line, TITLE, strlen(TITLE)) != 0 || *end != '\n' || version < 1)
        return rp_journal_refuse_damage(journal, error);
    if (version > VERSION)
        return rp_fail(
            error, RP_ERROR_UNSUPPORTED,
            "%s has version %ld, from a newer rigpipe, and this one reads version %d; resume with the "
            "newer one, or start afresh with --overwrite in place of --resume",
            journal->path, version, VERSION);
    *place = end + 1 - line;
    return RP_OK;
}

int rp_journal_read(rp_journal *journal, int64_t *place, rp_bytes *entry, rp_error *error) {
    entry_head head;
    int64_t start = *place + (int64_t)sizeof head;
    if (start > journal->size)
        return RP_END;
    if (pread(journal->descriptor, &head, sizeof head, *place) != sizeof head)
        return fail_to_read(journal, error);
    uint64_t length = le64toh(head.length);
    /* After a power cut a file may end in zeros. */
    if (!head.length && !head.length_checksum)
        return RP_END;
    if (head.length_checksum != head_for(length, NULL).length_checksum)
        return rp_journal_refuse_damage(journal, error);
    if (length > (uint64_t)(journal->size - start))
        return RP_END;
    rp_text *text = &journal->entry;
    for (text->length = 0; text->length < length && !text->failed;) {
        char piece[1 << 14];
        size_t left = length - text->length;
        ssize_t got = pread(journal->descriptor, piece, left < sizeof piece ? left : sizeof piece,
                            start + (int64_t)text->length);
        if (got <= 0)
            return fail_to_read(journal, error);
        rp_text_add(text, piece, got);
    }
    if (text->failed)
        return rp_fail_memory(error);
    if (head.checksum != head_for(length, text->data).checksum)
        return rp_journal_refuse_damage(journal, error);
    *entry = rp_bytes_of(text);
    *place = start + (int64_t)length;
    return RP_OK;
}

int rp_journal_cut(rp_journal *journal, int64_t place, rp_error *error) {
    if (place < journal->size && ftruncate(journal->descriptor, place) != 0)
        return rp_fail_write(journal->path, errno, error);
    journal->size = place;
    return RP_OK;
}

/* In one write, after what `text` holds already. */
static int append(rp_journal *journal, rp_text text, rp_bytes entry, rp_error *error) {
    entry_head head = head_for(entry.size, entry.at);
    rp_text_add(&text, (const char *)&head, sizeof head);
    rp_text_add(&text, entry.at, entry.size);
    int64_t before = journal->size;
    journal->size += (int64_t)text.length;
    int status = text.failed || entry.failed
                     ? rp_fail_memory(error)
                     : rp_write_all(journal->descriptor, journal->path, text.data, text.length, error);
    rp_error unused;
    if (status != RP_OK)
        rp_journal_cut(journal, before, &unused);
    free(text.data);
    return status;
}

int rp_journal_append(rp_journal *journal, rp_bytes entry, rp_error *error) {
    return append(journal, (rp_text){0}, entry, error);
}

int rp_journal_begin(rp_journal *journal, rp_bytes entry, rp_error *error) {
    if (journal->descriptor < 0) {
        rp_make_parent_folders(journal->path);
        RP_TRY(take(journal, O_CREAT | O_EXCL, error));
    }
    RP_TRY(rp_journal_cut(journal, 0, error));
    rp_text title = {0};
    rp_text_print(&title, TITLE "%d\n", VERSION);
    return append(journal, title, entry, error);
}
