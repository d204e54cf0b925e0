#include "checkpoint/journal.h"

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
enum { VERSION = 2 };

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
    journal->changed = file.st_mtim;
    return RP_OK;
}

int rp_journal_open(rp_journal *journal, char *path, rp_error *error) {
    *journal = (rp_journal){.path = path, .descriptor = -1};
    return path ? take(journal, 0, error) : RP_OK;
}

void rp_journal_peek(rp_journal *journal, char *path) {
    *journal =
        (rp_journal){.path = path, .descriptor = path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1};
    struct stat file;
    if (journal->descriptor >= 0 && fstat(journal->descriptor, &file) == 0)
        journal->size = file.st_size;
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

/* After a power cut, the sectors that were never written read as zeros. */
static bool is_unwritten(const rp_journal *journal, int64_t place) {
    static const char zeros[512];
    char sector[sizeof zeros];
    ssize_t size = pread(journal->descriptor, sector, sizeof sector, place - place % (int64_t)sizeof sector);
    return size > 0 && memcmp(sector, zeros, size) == 0;
}

/* For an entry that ends before `end`, and whose checksum is wrong. */
static int end_or_refuse(const rp_journal *journal, int64_t start, int64_t end, rp_error *error) {
    for (int64_t place = end - 1; place > start; place -= 512)
        if (is_unwritten(journal, place))
            return RP_END;
    return rp_journal_refuse_damage(journal, error);
}

int rp_journal_first(rp_journal *journal, int64_t *place, rp_error *error) {
    if (!journal->size || is_unwritten(journal, 0))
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
    journal->version = (int)version;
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
    if (!head.length && !head.length_checksum)
        return RP_END;
    if (head.length_checksum != head_for(length, NULL).length_checksum)
        return end_or_refuse(journal, *place, start, error);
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
        return end_or_refuse(journal, *place, start + (int64_t)length, error);
    *entry = rp_bytes_of(text);
    *place = start + (int64_t)length;
    return RP_OK;
}

/* In one write, after what `text` holds already. */
static int append(rp_journal *journal, rp_text text, rp_bytes entry, rp_error *error) {
    entry_head head = head_for(entry.size, entry.at);
    rp_text_add(&text, (const char *)&head, sizeof head);
    rp_text_add(&text, entry.at, entry.size);
    int status = text.failed || entry.failed
                     ? rp_fail_memory(error)
                     : rp_write_all(journal->descriptor, journal->path, text.data, text.length, error);
    if (status == RP_OK)
        journal->size += (int64_t)text.length;
    else if (ftruncate(journal->descriptor, journal->size) != 0) /* no entry may follow a torn one */
        status = rp_fail_write(journal->path, errno, error);
    free(text.data);
    return status;
}

int rp_journal_append(rp_journal *journal, rp_bytes entry, rp_error *error) {
    return append(journal, (rp_text){0}, entry, error);
}

static int append_first(rp_journal *journal, rp_bytes entry, rp_error *error) {
    rp_text title = {0};
    rp_text_print(&title, TITLE "%d\n", VERSION);
    journal->version = VERSION;
    return append(journal, title, entry, error);
}

int rp_journal_begin(rp_journal *journal, rp_bytes entry, rp_error *error) {
    /* A copy of the folder may share the old file, as a hard link. */
    if (journal->descriptor >= 0) {
        unlink(journal->path);
        close(journal->descriptor);
        journal->descriptor = -1;
    }
    rp_make_parent_folders(journal->path);
    RP_TRY(take(journal, O_CREAT | O_EXCL, error));
    return append_first(journal, entry, error);
}

int rp_journal_sync(const rp_journal *journal, rp_error *error) {
    return fdatasync(journal->descriptor) == 0 ? RP_OK : rp_fail_write(journal->path, errno, error);
}

int rp_journal_draft(const rp_journal *journal, rp_bytes entry, rp_new_file *file, rp_journal *draft,
                     rp_error *error) {
    rp_remove_fragments(journal->path);
    RP_TRY(rp_new_file_begin(file, journal->path, error));
    *draft = (rp_journal){journal->path, .descriptor = open(file->temporary, O_RDWR | O_APPEND | O_CLOEXEC)};
    int status = draft->descriptor < 0 ? rp_fail_write(journal->path, errno, error)
                                       : append_first(draft, entry, error);
    return status == RP_OK ? RP_OK : rp_journal_swap(NULL, file, draft, status, error);
}

int rp_journal_swap(rp_journal *journal, rp_new_file *file, rp_journal *draft, int status, rp_error *error) {
    if (status == RP_OK)
        status = rp_journal_sync(draft, error);
    if (status == RP_OK) {
        flock(draft->descriptor, LOCK_EX | LOCK_NB);
        status = rp_new_file_commit(file, true, error);
    } else {
        rp_new_file_abandon(file);
    }
    if (status == RP_OK) {
        close(journal->descriptor);
        free(journal->entry.data);
        *journal = *draft;
    } else if (draft->descriptor >= 0) {
        close(draft->descriptor);
    }
    return status;
}
