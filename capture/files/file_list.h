/* Lists of paths, compact enough for millions: 16 bytes a file beside the path's own text. */
#ifndef RP_CAPTURE_FILES_FILE_LIST_H
#define RP_CAPTURE_FILES_FILE_LIST_H

#include "capture/files/name_times.h"
#include "core/error.h"

#include <stdint.h>
#include <string.h>

/* Holds strings that never move and are freed together. Starts zeroed. */
typedef struct rp_arena {
    struct rp_arena_block *newest;
    size_t room;
} rp_arena;

/* A terminated copy; NULL if memory ran out. */
const char *rp_arena_copy(rp_arena *arena, rp_span text);
void rp_arena_free(rp_arena *arena);

typedef struct rp_file {
    const char *path;               /* borrowed */
    uint32_t key_start, key_length; /* from the path's start; the length is 0 until there is a key */
} rp_file;

/* Starts zeroed. */
typedef struct rp_file_list {
    rp_file *at;
    size_t count, capacity;
    rp_name_style style; /* decides the keys' order */
} rp_file_list;

int rp_file_list_add(rp_file_list *list, rp_file file, rp_error *error);
/* By key, then by path, both in natural order. */
void rp_file_list_sort(rp_file_list *list);
/* In a sorted list, the first file whose key the next one has too; NULL if there is none. */
const rp_file *rp_find_repeated_key(const rp_file_list *list);
int rp_compare_keys_in(const rp_file_list *list, rp_span a, rp_span b);
void rp_file_list_free(rp_file_list *list);

static inline rp_span rp_file_key(const rp_file *file) {
    return (rp_span){file->path + file->key_start, file->key_length};
}

/* A key that begins with the file's folders is stored after its path. */
static inline bool rp_has_folders_in_key(const rp_file *file) {
    return file->key_start > strlen(file->path);
}

/* `key` is a piece of `path`, or follows its terminator. */
static inline rp_file rp_keyed_file(const char *path, rp_span key) {
    return (rp_file){path, (uint32_t)(key.text - path), (uint32_t)key.length};
}

#endif
