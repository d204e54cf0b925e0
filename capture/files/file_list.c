#include "capture/files/file_list.h"

#include "core/grow.h"

#include <stdlib.h>
#include <string.h>

enum { BLOCK_BYTES = 1 << 16 };

struct rp_arena_block {
    struct rp_arena_block *older;
    char bytes[];
};

const char *rp_arena_copy(rp_arena *arena, rp_span text) {
    size_t needed = text.length + 1;
    if (!arena->newest || needed > arena->room) {
        size_t room = needed > BLOCK_BYTES ? needed : BLOCK_BYTES;
        struct rp_arena_block *block = malloc(sizeof *block + room);
        if (!block)
            return NULL;
        block->older = arena->newest;
        *arena = (rp_arena){block, room};
    }
    arena->room -= needed; /* a block fills from its end */
    char *copy = arena->newest->bytes + arena->room;
    memcpy(copy, text.text, text.length);
    copy[text.length] = '\0';
    return copy;
}

void rp_arena_free(rp_arena *arena) {
    for (struct rp_arena_block *block = arena->newest, *older; block; block = older) {
        older = block->older;
        free(block);
    }
    *arena = (rp_arena){0};
}

int rp_file_list_add(rp_file_list *list, rp_file file, rp_error *error) {
    rp_file *grown = rp_grow(list->at, list->count, &list->capacity, sizeof *grown);
    if (!grown)
        return rp_fail_memory(error);
    list->at = grown;
    list->at[list->count++] = file;
    return RP_OK;
}

int rp_compare_keys_in(const rp_file_list *list, rp_span a, rp_span b) {
    int64_t lead = list->style.year_last ? rp_time_of_key(a, list->style).nanoseconds -
                                               rp_time_of_key(b, list->style).nanoseconds
                                         : 0;
    if (lead)
        return lead < 0 ? -1 : 1;
    return (list->style.decimals ? rp_compare_decimal_keys : rp_compare_keys)(a, b);
}

static int compare_files(const void *first, const void *second, void *list) {
    const rp_file *a = first, *b = second;
    int order = rp_compare_keys_in(list, rp_file_key(a), rp_file_key(b));
    return order != 0 ? order : rp_compare_names(a->path, b->path);
}

typedef struct numbered_file {
    uint64_t number;
    rp_file file;
} numbered_file;

static int compare_numbered(const void *first, const void *second) {
    const numbered_file *a = first, *b = second;
    return a->number == b->number  ? rp_compare_names(a->file.path, b->file.path)
           : a->number < b->number ? -1
                                   : 1;
}

static bool read_number(rp_span key, uint64_t *number) {
    enum { DIGITS_IN_64_BITS = 19 };
    *number = 0;
    for (size_t i = 0; i < key.length; i++) {
        if (!rp_is_digit(key.text[i]))
            return false;
        *number = *number * 10 + (key.text[i] - '0');
    }
    return key.length > 0 && key.length <= DIGITS_IN_64_BITS;
}

/* Comparing the keys as text would miss the cache at every step of a long sort. */
static bool sort_by_numbers(rp_file_list *list) {
    numbered_file *all = calloc(list->count, sizeof *all);
    bool numbered = all;
    for (size_t i = 0; numbered && i < list->count; i++) {
        all[i].file = list->at[i];
        numbered = read_number(rp_file_key(&list->at[i]), &all[i].number);
    }
    if (numbered)
        qsort(all, list->count, sizeof *all, compare_numbered);
    for (size_t i = 0; numbered && i < list->count; i++)
        list->at[i] = all[i].file;
    free(all);
    return numbered;
}

void rp_file_list_sort(rp_file_list *list) {
    if (list->count > 1 && !sort_by_numbers(list))
        qsort_r(list->at, list->count, sizeof *list->at, compare_files, list);
}

const rp_file *rp_find_repeated_key(const rp_file_list *list) {
    for (size_t i = 1; i < list->count; i++)
        if (rp_compare_keys_in(list, rp_file_key(&list->at[i - 1]), rp_file_key(&list->at[i])) == 0)
            return &list->at[i - 1];
    return NULL;
}

void rp_file_list_free(rp_file_list *list) {
    free(list->at);
    *list = (rp_file_list){0};
}
