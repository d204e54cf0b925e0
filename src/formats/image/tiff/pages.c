/* Finds a TIFF's pages. They form a linked list, and a stack's frames are opened one by one on many threads,
 * so the lists of long stacks are remembered: walking anew for each frame would take quadratic time. */
#include "core/grow.h"
#include "formats/image/codec.h"

#ifdef RP_HAVE_TIFF
#include "formats/image/tiff/pages.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { LONG_STACK = 16 };

typedef struct page_list {
    struct stat file;
    uint64_t *offsets;
    int64_t count;
    size_t capacity;
    bool breaks_off;
    int64_t unlisted; /* pages whose samples follow those of the only one in the list, */
    uint64_t spacing; /* each so many bytes after the last */
} page_list;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static page_list remembered[RP_MAX_CAMERAS]; /* a ring buffer; the oldest entry is replaced */
static size_t remembered_count;

bool rp_tiff_is_preview(TIFF *tiff) {
    uint32_t kind = 0;
    TIFFGetField(tiff, TIFFTAG_SUBFILETYPE, &kind);
    return kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK);
}

static bool add_page(page_list *list, uint64_t offset) {
    uint64_t *grown = rp_grow(list->offsets, list->count, &list->capacity, sizeof *grown);
    if (!grown)
        return false;
    list->offsets = grown;
    list->offsets[list->count++] = offset;
    return true;
}

/* Past 4 GB ImageJ lists only the first page, and counts the rest in the description. */
static int64_t pages_promised(TIFF *tiff) {
    static const char maker[] = "ImageJ=", key[] = "\nimages=";
    const char *text = NULL;
    if (!TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &text) || strncmp(text, maker, strlen(maker)) != 0)
        return 0;
    const char *entry = strstr(text, key);
    return entry ? strtoll(entry + strlen(key), NULL, 10) : 0;
}

/* How many of the promised pages would fit in the file after this one. A page that was split off its stack
 * keeps the description, but is followed by nothing or by its directory. */
static int64_t pages_in_a_row(TIFF *tiff, int64_t promised, page_list *list) {
    uint16_t compression = COMPRESSION_NONE;
    uint32_t height = 0;
    TIFFGetField(tiff, TIFFTAG_COMPRESSION, &compression);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &height);
    uint64_t start = TIFFGetStrileOffset(tiff, 0), size = list->file.st_size;
    list->spacing = TIFFScanlineSize64(tiff) * height;
    if (compression != COMPRESSION_NONE || !list->spacing || start < TIFFCurrentDirOffset(tiff) ||
        start > size)
        return 0;
    int64_t room = (int64_t)((size - start) / list->spacing);
    return room < promised ? room : promised;
}

static bool walk_to_end(rp_tiff_file *file, page_list *list) {
    TIFF *tiff = file->tiff;
    do {
        if (!rp_tiff_is_preview(tiff) && !add_page(list, TIFFCurrentDirOffset(tiff)))
            return false;
        /* libtiff takes a link that was cut off for the end of the list. */
        if (TIFFLastDirectory(tiff))
            return !file->hit_end;
    } while (TIFFReadDirectory(tiff));
    return false;
}

static bool find_pages(rp_tiff_file *file, page_list *list) {
    int64_t promised = pages_promised(file->tiff);
    int64_t in_a_row = promised > 1 ? pages_in_a_row(file->tiff, promised, list) : 0;
    bool is_whole = walk_to_end(file, list);
    if (list->count != 1 || in_a_row < 2)
        return is_whole;
    list->unlisted = in_a_row - 1;
    return in_a_row == promised;
}

static page_list walk(const rp_reader *reader) {
    page_list list = {.file = reader->file};
    rp_tiff_file file; /* a second handle, so that the reader keeps its page; D skips the strip tables */
    list.breaks_off = !rp_tiff_open(&file, fileno(reader->stream), "rcD") || !find_pages(&file, &list);
    rp_tiff_close(&file);
    return list;
}

static rp_tiff_pages look_up(const page_list *list, int64_t page) {
    rp_tiff_pages pages = {.count = list->count + list->unlisted + list->breaks_off};
    if (page >= 0 && page < list->count + list->unlisted) {
        pages.offset = list->offsets[list->unlisted ? 0 : page];
        pages.shift = list->unlisted ? page * list->spacing : 0;
    }
    return pages;
}

static bool is_unchanged(const struct stat *a, const struct stat *b) {
    return a->st_ino == b->st_ino && a->st_dev == b->st_dev && a->st_size == b->st_size &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

/* With the lock held. */
static const page_list *recall(const struct stat *file) {
    for (size_t i = 0; i < remembered_count && i < RP_MAX_CAMERAS; i++)
        if (is_unchanged(&remembered[i].file, file))
            return &remembered[i];
    return NULL;
}

/* Takes the list over. */
static void remember(page_list list) {
    pthread_mutex_lock(&lock);
    if (list.count >= LONG_STACK && !recall(&list.file)) {
        page_list *place = &remembered[remembered_count++ % RP_MAX_CAMERAS];
        page_list oldest = *place;
        *place = list;
        list = oldest;
    }
    pthread_mutex_unlock(&lock);
    free(list.offsets);
}

rp_tiff_pages rp_tiff_find_page(const rp_reader *reader, int64_t page) {
    pthread_mutex_lock(&lock);
    const page_list *known = recall(&reader->file);
    rp_tiff_pages pages = known ? look_up(known, page) : (rp_tiff_pages){0};
    pthread_mutex_unlock(&lock);
    if (!known) {
        page_list list = walk(reader);
        pages = look_up(&list, page);
        remember(list);
    }
    return pages;
}

#endif
