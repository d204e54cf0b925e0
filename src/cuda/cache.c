#include "cuda/cache.h"

#include "core/file.h"
#include "core/grow.h"
#include "core/hash.h"
#include "core/path.h"
#include "core/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* An entry is the code, the key, and the hash of both. Its file's time is that of its last use. */

#define SUFFIX ".kernel"
enum { NAME_DIGITS = 16 };

static char *entry_path(const char *key) {
    static const char *const places[][2] = {
        {"RIGPIPE_CACHE_DIR", ""}, {"XDG_CACHE_HOME", "/rigpipe"}, {"HOME", "/.cache/rigpipe"}};
    for (int i = 0; i < RP_COUNT(places); i++) {
        const char *folder = getenv(places[i][0]);
        if (folder && *folder) {
            rp_text path = {0};
            rp_text_print(&path, "%s%s/%0*" PRIx64 SUFFIX, folder, places[i][1], NAME_DIGITS,
                          rp_hash(RP_HASH_START, key, strlen(key)));
            return rp_text_finish(&path);
        }
    }
    return NULL;
}

static bool read_file(const char *path, rp_code *whole) {
    struct stat facts;
    FILE *file = stat(path, &facts) == 0 && S_ISREG(facts.st_mode) ? fopen(path, "rbe") : NULL;
    if (!file)
        return false;
    whole->bytes = malloc(facts.st_size + 1);
    whole->size = whole->bytes ? fread(whole->bytes, 1, facts.st_size, file) : 0;
    fclose(file);
    return whole->bytes;
}

bool rp_cache_find(const char *key, rp_code *code) {
    char *path = entry_path(key);
    rp_code entry = {0};
    size_t key_size = strlen(key), trailer = key_size + sizeof(uint64_t);
    bool found = path && read_file(path, &entry) && entry.size > trailer;
    if (found) {
        entry.size -= trailer;
        uint64_t hash = rp_hash(RP_HASH_START, entry.bytes, entry.size + key_size);
        found = memcmp(entry.bytes + entry.size, key, key_size) == 0 &&
                memcmp(entry.bytes + entry.size + key_size, &hash, sizeof hash) == 0;
    }
    if (found) {
        *code = entry;
        utimensat(AT_FDCWD, path, NULL, 0);
    } else {
        free(entry.bytes);
    }
    free(path);
    return found;
}

typedef struct listed {
    char name[NAME_DIGITS + sizeof SUFFIX];
    time_t used;
    int64_t size;
} listed;

/* The folder may be one that holds the user's own files too. */
static bool is_entry(const char *name) {
    return strspn(name, "0123456789abcdef") == NAME_DIGITS && strcmp(name + NAME_DIGITS, SUFFIX) == 0;
}

static int latest_first(const void *first, const void *second) {
    const listed *a = first, *b = second;
    return (a->used < b->used) - (a->used > b->used);
}

/* No lock is needed: a reader keeps a file that it has opened, and compiles one that it misses. */
static void prune(DIR *folder, int64_t room) {
    listed *entries = NULL;
    size_t count = 0, capacity = 0;
    for (const struct dirent *file; (file = readdir(folder));) {
        struct stat facts;
        if (!is_entry(file->d_name) ||
            fstatat(dirfd(folder), file->d_name, &facts, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(facts.st_mode))
            continue;
        listed *grown = rp_grow(entries, count, &capacity, sizeof *entries);
        if (!grown)
            break;
        entries = grown;
        entries[count] = (listed){.used = facts.st_mtime, .size = facts.st_size};
        memcpy(entries[count++].name, file->d_name, sizeof entries->name);
    }
    if (count)
        qsort(entries, count, sizeof *entries, latest_first);
    for (size_t i = 0; i < count; i++) {
        room -= entries[i].size;
        if (room < 0)
            unlinkat(dirfd(folder), entries[i].name, 0);
    }
    free(entries);
}

static void make_room_beside(const char *path, size_t size) {
    char *parent = strndup(path, rp_base_name(path) - path);
    DIR *folder = parent ? opendir(parent) : NULL;
    if (folder) {
        prune(folder, RP_CACHE_BYTES - (int64_t)size);
        closedir(folder);
    }
    free(parent);
}

int rp_cache_store(const char *key, const rp_code *code, rp_error *error) {
    char *path = entry_path(key);
    if (!path)
        return rp_fail(error, RP_ERROR_IO, "there is no home folder");
    rp_text entry = {0};
    rp_text_add(&entry, code->bytes, code->size);
    rp_text_add(&entry, key, strlen(key));
    uint64_t hash = rp_hash(RP_HASH_START, entry.data, entry.length);
    rp_text_add(&entry, (const char *)&hash, sizeof hash);
    make_room_beside(path, entry.length);
    int status =
        entry.failed ? rp_fail_memory(error) : rp_write_file(path, entry.data, entry.length, true, error);
    free(entry.data);
    free(path);
    return status;
}
