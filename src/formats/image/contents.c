#include "formats/image/contents.h"

#include "core/grow.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void rp_add_run(rp_contents *contents, rp_page_run run, int64_t count) {
    if (count <= 0)
        return;
    rp_page_run *grown = rp_grow(contents->runs, contents->run_count, &contents->run_capacity, sizeof *grown);
    contents->failed |= !grown;
    if (!grown)
        return;
    contents->runs = grown;
    run.first = contents->page_count;
    grown[contents->run_count++] = run;
    contents->page_count += count;
}

void rp_add_pages(rp_contents *contents, int64_t offset, int64_t count, int64_t step) {
    rp_add_run(contents, (rp_page_run){.offset = offset, .step = step}, count);
}

void rp_add_lost_page(rp_contents *contents) {
    rp_add_pages(contents, RP_LOST, 1, 0);
}

void rp_refuse_contents(rp_contents *contents, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(contents->refusal, sizeof contents->refusal, format, arguments);
    va_end(arguments);
}

/* Options list cameras as NAME=VALUE between commas. */
static void clean_name(const char *name, char clean[RP_PART_NAME_SIZE]) {
    snprintf(clean, RP_PART_NAME_SIZE, "%s", name);
    for (char *at = clean; *at; at++)
        if ((uint8_t)*at < ' ' || strchr("/\\,=\x7f", *at) || (at == clean && *at == '.'))
            *at = '_';
}

rp_part *rp_find_part(const rp_contents *contents, const char *name) {
    char clean[RP_PART_NAME_SIZE];
    clean_name(name, clean);
    for (size_t i = 0; i < contents->part_count; i++)
        if (strcmp(contents->parts[i].name, clean) == 0)
            return &contents->parts[i];
    return NULL;
}

rp_part *rp_add_part(rp_contents *contents, const char *name) {
    if (contents->part_count == RP_MAX_CAMERAS) {
        rp_refuse_contents(contents, "it holds more cameras than the limit of %d; split it", RP_MAX_CAMERAS);
        return NULL;
    }
    rp_part *grown = rp_grow(contents->parts, contents->part_count, &contents->part_capacity, sizeof *grown);
    contents->failed |= !grown;
    if (!grown)
        return NULL;
    contents->parts = grown;
    rp_part *part = &grown[contents->part_count];
    *part = (rp_part){0};
    clean_name(name, part->name);
    size_t length = strnlen(part->name, sizeof part->name - 8);
    for (size_t number = contents->part_count; rp_find_part(contents, part->name); number++)
        snprintf(part->name + length, sizeof part->name - length, "_%zu", number);
    contents->part_count++;
    return part;
}

void rp_add_to_part(rp_contents *contents, rp_part *part, int64_t page) {
    if (!part)
        return;
    int64_t *grown = rp_grow(part->pages, part->count, &part->capacity, sizeof *grown);
    contents->failed |= !grown;
    if (!grown)
        return;
    part->pages = grown;
    grown[part->count++] = page;
}

void rp_report_loss(rp_contents *contents) {
    for (size_t i = 0; i < contents->part_count; i++) {
        const rp_part *part = &contents->parts[i];
        if (part->count && part->pages[part->count - 1] == RP_LOST)
            return;
    }
    if (contents->part_count)
        rp_add_to_part(contents, &contents->parts[contents->part_count - 1], RP_LOST);
}

rp_page_place rp_find_page(const rp_contents *contents, int64_t page) {
    if (page == RP_LOST)
        return (rp_page_place){.offset = RP_LOST};
    size_t low = 0, high = contents->run_count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(contents->runs[middle].first <= page ? &low : &high) = middle;
    }
    const rp_page_run *run = &contents->runs[low];
    return (rp_page_place){run->offset, run->step, run->start, page - run->first};
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static rp_contents *remembered[RP_MAX_CAMERAS]; /* a ring buffer; the oldest entry is replaced */
static size_t remembered_count;

static bool is_unchanged(const struct stat *a, const struct stat *b) {
    return a->st_ino == b->st_ino && a->st_dev == b->st_dev && a->st_size == b->st_size &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

/* With the lock held. */
static rp_contents *recall(const struct stat *file) {
    for (size_t i = 0; i < remembered_count && i < RP_MAX_CAMERAS; i++)
        if (is_unchanged(&remembered[i]->file, file))
            return remembered[i];
    return NULL;
}

static void remember(rp_contents *contents) {
    rp_contents *oldest = NULL;
    pthread_mutex_lock(&lock);
    if (!recall(&contents->file)) {
        rp_contents **place = &remembered[remembered_count++ % RP_MAX_CAMERAS];
        oldest = *place;
        *place = contents;
        contents->users++;
    }
    pthread_mutex_unlock(&lock);
    rp_contents_release(oldest);
}

rp_contents *rp_contents_acquire(const struct stat *file, rp_page_lister *list, rp_reader *reader) {
    pthread_mutex_lock(&lock);
    rp_contents *contents = recall(file);
    if (contents)
        contents->users++;
    pthread_mutex_unlock(&lock);
    if (contents || !(contents = calloc(1, sizeof *contents)))
        return contents;
    contents->file = *file;
    contents->users = 1;
    list(reader, contents);
    if (contents->failed) {
        rp_contents_release(contents);
        return NULL;
    }
    if (contents->is_costly || contents->run_count >= RP_LONG_LIST ||
        (contents->part_count && contents->page_count >= RP_LONG_LIST))
        remember(contents);
    return contents;
}

void rp_contents_release(rp_contents *contents) {
    if (!contents)
        return;
    pthread_mutex_lock(&lock);
    bool is_last = --contents->users == 0;
    pthread_mutex_unlock(&lock);
    if (!is_last)
        return;
    for (size_t i = 0; i < contents->part_count; i++)
        free(contents->parts[i].pages);
    free(contents->parts);
    free(contents->runs);
    free(contents);
}
