#include "core/grow.h"
#include "formats/image/codec.h"

#ifdef RP_HAVE_TIFF
#include "formats/image/tiff/ome.h"
#include "formats/image/tiff/pages.h"
#include "formats/image/tiff/stack.h"
#include "formats/image/window.h"

#include <string.h>
#include <sys/param.h>

typedef struct walk {
    rp_tiff_file file; /* a second handle, so that the reader keeps its page */
    const rp_reader *reader;
    rp_contents *contents;
    rp_tiff_stack stack; /* the latest that a page has described */
    int64_t stack_start; /* that page */
    bool is_covered;     /* the whole stack follows its first page, so the list is not needed */
    int64_t *pages;      /* by directory; RP_TIFF_NO_PAGE for a preview */
    size_t directories, capacity;
} walk;

bool rp_tiff_is_preview(TIFF *tiff) {
    uint32_t kind = 0;
    TIFFGetField(tiff, TIFFTAG_SUBFILETYPE, &kind);
    return kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK);
}

static bool wants_none(uint16_t tag, const void *user) {
    (void)tag, (void)user;
    return false;
}

static uint64_t next_directory(const walk *self) {
    rp_tiff_header header;
    rp_tiff_directory tags = {0};
    if (rp_tiff_read_header(self->file.descriptor, 0, &header))
        rp_tiff_read_directory(&header, TIFFCurrentDirOffset(self->file.tiff), wants_none, NULL, &tags);
    uint64_t next = tags.next;
    rp_tiff_directory_free(&tags);
    return next;
}

/* The bytes from this page's first sample to the next directory or the file's end; `size` of them are its
 * own.
 */
static uint64_t room_for_samples(const walk *self, uint64_t next, uint64_t *size) {
    TIFF *tiff = self->file.tiff;
    uint64_t start = TIFFGetStrileOffset(tiff, 0), end = self->reader->file.st_size;
    uint32_t last = (TIFFIsTiled(tiff) ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff)) - 1;
    *size = TIFFGetStrileOffset(tiff, last) + TIFFGetStrileByteCount(tiff, last) - start;
    const uint64_t directories[] = {TIFFCurrentDirOffset(tiff), next};
    for (int i = 0; i < RP_COUNT(directories); i++)
        if (directories[i] > start && directories[i] < end)
            end = directories[i];
    return start < end ? end - start : 0;
}

/* Of an uncompressed page; else 0. */
static uint64_t plain_size(TIFF *tiff) {
    uint16_t compression = COMPRESSION_NONE, planar = 0, samples = 1;
    uint32_t height = 0;
    TIFFGetField(tiff, TIFFTAG_COMPRESSION, &compression);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &height);
    TIFFGetField(tiff, TIFFTAG_PLANARCONFIG, &planar);
    TIFFGetField(tiff, TIFFTAG_SAMPLESPERPIXEL, &samples);
    if (compression != COMPRESSION_NONE)
        return 0;
    return TIFFIsTiled(tiff)
               ? TIFFTileSize64(tiff) * TIFFNumberOfTiles(tiff)
               : TIFFScanlineSize64(tiff) * height * (planar == PLANARCONFIG_SEPARATE ? samples : 1);
}

/* Adds a stack's first page, and those that follow it unlisted. ImageJ and tifffile put the rest of the list
 * after all samples, where a cut takes it first. */
static void add_first_of_stack(walk *self) {
    enum { LARGEST_PADDING = 16 };
    TIFF *tiff = self->file.tiff;
    rp_tiff_stack *stack = &self->stack;
    uint64_t next = next_directory(self), own, room = room_for_samples(self, next, &own),
             step = plain_size(tiff);
    bool is_last = next == 0 || next >= (uint64_t)self->reader->file.st_size;
    bool leads = TIFFCurrentDirOffset(tiff) < TIFFGetStrileOffset(tiff, 0);
    int64_t count = 1;
    if (step && room / step > 1 && ((is_last && leads) || stack->is_unlisted))
        count = room / step < (uint64_t)stack->page_count ? (int64_t)(room / step) : stack->page_count;
    rp_add_pages(self->contents, (int64_t)TIFFCurrentDirOffset(tiff), count, count > 1 ? (int64_t)step : 0);
    self->is_covered = is_last && count == stack->page_count;
    /* A page that was split off its stack keeps the description, but is followed by nothing or by its
     * directory. */
    if (count == 1 && !next && !stack->is_unlisted && (room <= own + LARGEST_PADDING || !leads))
        *stack = (rp_tiff_stack){0};
}

static bool is_short(const walk *self) {
    return self->contents->page_count - self->stack_start < self->stack.page_count;
}

static void add_directory(walk *self) {
    TIFF *tiff = self->file.tiff;
    rp_contents *contents = self->contents;
    int64_t *grown = rp_grow(self->pages, self->directories, &self->capacity, sizeof *grown);
    contents->failed |= !grown;
    if (!grown)
        return;
    self->pages = grown;
    bool is_preview = rp_tiff_is_preview(tiff);
    grown[self->directories++] = is_preview ? RP_TIFF_NO_PAGE : contents->page_count;
    if (is_preview)
        return;
    /* Some programs repeat a stack's description on each of its pages. */
    rp_tiff_stack stack = is_short(self) ? (rp_tiff_stack){0} : rp_tiff_read_stack(tiff);
    if (stack.page_count < 2 || (contents->page_count && !stack.may_follow_others)) {
        rp_add_pages(contents, (int64_t)TIFFCurrentDirOffset(tiff), 1, 0);
        return;
    }
    self->stack = stack;
    self->stack_start = contents->page_count;
    add_first_of_stack(self);
}

static bool places_samples(uint16_t tag, const void *user) {
    (void)user;
    return tag == TIFFTAG_STRIPOFFSETS || tag == TIFFTAG_TILEOFFSETS;
}

/* Whether another file starts soon after the last page, as when a program writes its frames to a pipe. */
static bool is_followed_by_file(const walk *self) {
    TIFF *tiff = self->file.tiff;
    uint64_t own, start = TIFFGetStrileOffset(tiff, 0), size = self->reader->file.st_size;
    room_for_samples(self, 0, &own);
    uint64_t end = MAX(start + own, TIFFCurrentDirOffset(tiff));
    if (end >= size || size - end < own / 2)
        return false;
    rp_window window = {.descriptor = self->file.descriptor};
    const uint8_t *tail = rp_window_at(&window, (int64_t)end, 1);
    const char *signature = TIFFIsBigEndian(tiff) ? "MM\0*" : "II*";
    const uint8_t *found = tail ? memmem(tail, window.size, signature, 4) : NULL;
    rp_tiff_header header;
    rp_tiff_directory tags = {0};
    if (found && rp_tiff_read_header(window.descriptor, end + (found - tail), &header))
        rp_tiff_read_directory(&header, header.first, places_samples, NULL, &tags);
    bool has_image = tags.count;
    rp_tiff_directory_free(&tags);
    return has_image;
}

/* False if the list breaks off. */
static bool walk_to_end(walk *self) {
    TIFF *tiff = self->file.tiff;
    do {
        add_directory(self);
        /* libtiff takes a link that was cut off for the end of the list. */
        if (TIFFLastDirectory(tiff))
            return !self->file.hit_end;
    } while (TIFFReadDirectory(tiff));
    return self->is_covered;
}

void rp_tiff_list_pages(rp_reader *reader, rp_contents *contents) {
    walk self = {.reader = reader, .contents = contents};
    const char *description;
    char *ome = NULL;
    bool is_whole = rp_tiff_open(&self.file, fileno(reader->stream), "rcO"); /* O defers the strip tables */
    if (is_whole && TIFFGetField(self.file.tiff, TIFFTAG_IMAGEDESCRIPTION, &description) &&
        rp_is_ome(description))
        contents->failed |= !(ome = strdup(description));
    uint16_t samples = 1;
    if (ome)
        TIFFGetField(self.file.tiff, TIFFTAG_SAMPLESPERPIXEL, &samples);
    is_whole = is_whole && walk_to_end(&self);
    if (is_whole && !self.is_covered && is_followed_by_file(&self)) {
        rp_refuse_contents(contents,
                           "it holds several TIFF files, one after another; save them as a stack, or apart");
        is_whole = false;
    }
    rp_tiff_close(&self.file);
    /* A page that a converter took from a stack, and gave a pyramid, keeps the stack's description. */
    if (is_whole && contents->page_count == 1 && self.directories > 1)
        self.stack = (rp_tiff_stack){0};
    bool has_loss = !is_whole || is_short(&self);
    if (ome)
        rp_ome_find_parts(ome, reader->path, samples, self.pages, self.directories, contents);
    else if (self.stack_start == 0)
        rp_tiff_stack_find_parts(&self.stack, contents);
    if (has_loss)
        rp_add_lost_page(contents);
    if (!is_whole)
        rp_report_loss(contents);
    free(ome);
    free(self.pages);
}

#endif
