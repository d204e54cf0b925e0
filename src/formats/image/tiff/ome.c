#include "formats/image/tiff/ome.h"

#include "formats/image/tiff/ome_xml.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool rp_is_ome(const char *description) {
    const char *start = description + strspn(description, " \t\r\n\xef\xbb\xbf");
    return *start == '<' && (strstr(start, "<OME ") || strstr(start, "<OME>") || strstr(start, "<OME\n") ||
                             strstr(start, "<OME\r") || strstr(start, ":OME "));
}

#ifdef RP_HAVE_EXPAT

/* What a page shows. */
typedef struct plane {
    int64_t page;
    const rp_ome_image *image; /* NULL if nothing says */
    int64_t channel, frame;
} plane;

typedef struct sorter {
    const rp_ome *ome;
    const int64_t *pages;
    int64_t directories;
    rp_contents *contents;
    plane *planes;        /* by directory, until they are sorted */
    bool is_cut;          /* a block lies beyond the last directory */
    int64_t gaps_allowed; /* keeps the cost in proportion to the file */
    size_t image_count;   /* without thumbnails */
    bool has_image_names;
} sorter;

static int64_t frames_of(const rp_ome_image *image) {
    return image->sides[RP_OME_Z] * image->sides[RP_OME_T];
}

/* False after the image's last plane. */
static bool step(const rp_ome_image *image, int64_t at[RP_OME_AXES]) {
    for (int i = 0; i < RP_OME_AXES; i++) {
        int axis = image->order[i];
        if (++at[axis] < image->sides[axis])
            return true;
        at[axis] = 0;
    }
    return false;
}

/* Planes and times keep the order in which they are stored. */
static int64_t frame_at(const rp_ome_image *image, const int64_t at[RP_OME_AXES]) {
    int64_t frame = 0;
    for (int i = RP_OME_AXES; i-- > 0;)
        if (image->order[i] != RP_OME_C)
            frame = frame * image->sides[image->order[i]] + at[image->order[i]];
    return frame;
}

/* Gives the directory after the block's last. */
static int64_t place_block(sorter *self, const rp_ome_image *image, rp_ome_block block) {
    for (int axis = 0; axis < RP_OME_AXES; axis++)
        if (block.first[axis] >= image->sides[axis])
            return block.directory;
    for (bool has_more = true; has_more && block.count; block.count--, block.directory++) {
        self->is_cut |= block.directory >= self->directories && block.count > 0;
        if (block.directory >= self->directories || self->planes[block.directory].image)
            break;
        self->planes[block.directory] =
            (plane){self->pages[block.directory], image, block.first[RP_OME_C], frame_at(image, block.first)};
        has_more = step(image, block.first);
    }
    return block.directory;
}

static void place_images(sorter *self) {
    const rp_ome *ome = self->ome;
    for (int64_t i = 0; i < self->directories; i++)
        self->planes[i].page = self->pages[i];
    int64_t next = 0;
    for (const rp_ome_image *image = ome->images; image < ome->images + ome->image_count; image++) {
        if (!ome->block_count)
            next = place_block(self, image, (rp_ome_block){.directory = next, .count = -1});
        for (size_t i = image->first_block; i < image->first_block + image->block_count; i++)
            if (!ome->blocks[i].other)
                place_block(self, image, ome->blocks[i]);
    }
}

static int compare_numbers(const void *first, const void *second) {
    uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

/* 0 if no other file has planes. */
static int count_files(const rp_ome *ome, rp_contents *contents) {
    uint64_t *files = calloc(ome->block_count + 1, sizeof *files);
    contents->failed |= !files;
    if (!files)
        return 0;
    for (size_t i = 0; i < ome->block_count; i++)
        files[i] = ome->blocks[i].other;
    qsort(files, ome->block_count + 1, sizeof *files, compare_numbers);
    int others = 0;
    for (size_t i = 1; i <= ome->block_count; i++)
        others += files[i] != files[i - 1];
    free(files);
    return others ? others + 1 : 0;
}

/* Pages that nothing describes come last. */
static int compare_planes(const void *first, const void *second) {
    const plane *a = first, *b = second;
    if (a->image != b->image)
        return !b->image || (a->image && a->image < b->image) ? -1 : 1;
    int64_t order = a->channel != b->channel ? a->channel - b->channel
                    : a->frame != b->frame   ? a->frame - b->frame
                                             : a->page - b->page;
    return (order > 0) - (order < 0);
}

/* Whether each of `count` names, which lie `spacing` bytes apart, is given and unlike the others. */
static bool are_distinct(const rp_ome_name *names, size_t count, size_t spacing) {
    const char *all = (const char *)names;
    for (size_t i = 0; i < count; i++) {
        if (!all[i * spacing] || count > RP_MAX_CAMERAS)
            return false;
        for (size_t k = 0; k < i; k++)
            if (strcmp(all + i * spacing, all + k * spacing) == 0)
                return false;
    }
    return true;
}

static rp_part *add_part(const sorter *self, const rp_ome_image *image, int64_t channel, bool has_names) {
    char name[RP_PART_NAME_SIZE] = "";
    int used = 0;
    if (self->image_count > 1)
        used = self->has_image_names ? snprintf(name, sizeof name, "%s", image->name.text)
                                     : snprintf(name, sizeof name, "p%td", image - self->ome->images);
    const char *joint = used ? "_" : "";
    if (image->sides[RP_OME_C] > 1 && has_names)
        snprintf(name + used, sizeof name - used, "%s%s", joint,
                 self->ome->channels[image->first_channel + channel].text);
    else if (image->sides[RP_OME_C] > 1)
        snprintf(name + used, sizeof name - used, "%sc%" PRId64, joint, channel);
    return rp_add_part(self->contents, name);
}

/* Gives the plane after the channel's last. A plane that is missing keeps its place, so that the others keep
 * their keys. In a set of files, it may be another's. */
static const plane *fill_part(sorter *self, rp_part *part, const plane *at, const plane *end,
                              const rp_ome_image *image, int64_t channel) {
    rp_contents *contents = self->contents;
    int64_t frame = 0;
    for (; at < end && at->image == image && at->channel == channel; frame = at++->frame + 1) {
        for (; !contents->set_size && frame < at->frame && self->gaps_allowed > 0;
             frame++, self->gaps_allowed--)
            rp_add_to_part(contents, part, RP_LOST);
        rp_add_to_part(contents, part, at->page);
    }
    if (contents->set_size ? self->is_cut : frame < frames_of(image))
        rp_add_to_part(contents, part, RP_LOST);
    return at;
}

static bool is_thumbnail(const sorter *self, const rp_ome_image *image) {
    const rp_ome_block *block = image->block_count ? &self->ome->blocks[image->first_block] : NULL;
    if (!block) /* then it has no pixels, unless no image says where its own are */
        return self->ome->block_count > 0;
    return !block->other && block->directory < self->directories &&
           self->pages[block->directory] == RP_TIFF_NO_PAGE;
}

/* Gives the plane after the image's last. */
static const plane *add_image(sorter *self, const rp_ome_image *image, const plane *at, const plane *end) {
    rp_contents *contents = self->contents;
    int64_t channels = image->sides[RP_OME_C];
    bool has_names = (int64_t)image->channel_count == channels &&
                     are_distinct(&self->ome->channels[image->first_channel], channels, sizeof(rp_ome_name));
    contents->has_planes_and_times |= image->sides[RP_OME_Z] > 1 && image->sides[RP_OME_T] > 1;
    for (int64_t channel = 0; channel < channels; channel++) {
        if (contents->set_size && (at == end || at->image != image))
            break;
        if (contents->set_size)
            channel = at->channel;
        rp_part *part = add_part(self, image, channel, has_names);
        if (!part)
            break;
        at = fill_part(self, part, at, end, image, channel);
    }
    return at;
}

static void sort_into_parts(sorter *self) {
    const rp_ome *ome = self->ome;
    rp_contents *contents = self->contents;
    contents->set_size = count_files(ome, contents);
    place_images(self);
    plane *end = self->planes;
    for (int64_t i = 0; i < self->directories; i++)
        if (self->planes[i].page != RP_TIFF_NO_PAGE)
            *end++ = self->planes[i];
    qsort(self->planes, end - self->planes, sizeof *end, compare_planes);
    for (size_t i = 0; i < ome->image_count; i++)
        self->image_count += !is_thumbnail(self, &ome->images[i]);
    self->has_image_names =
        self->image_count && are_distinct(&ome->images->name, ome->image_count, sizeof *ome->images);
    const plane *at = self->planes;
    for (size_t i = 0; i < ome->image_count && !*contents->refusal; i++)
        if (!is_thumbnail(self, &ome->images[i]))
            at = add_image(self, &ome->images[i], at, end);
    if (at < end && contents->part_count > 1 && !*contents->refusal)
        rp_refuse_contents(contents,
                           "its OME description leaves out %td of its pages, so their channel is unknown; "
                           "save it again, as bfconvert can",
                           end - at);
    for (; at < end && contents->part_count == 1; at++)
        rp_add_to_part(contents, contents->parts, at->page);
}

void rp_ome_find_parts(const char *description, const char *path, int samples, const int64_t *pages,
                       size_t directories, rp_contents *contents) {
    enum { GAPS_FOR_EACH_PAGE = 1024, LONG_TEXT = 1 << 16 };
    rp_ome ome;
    const char *slash = strrchr(path, '/');
    int status = rp_ome_parse(description, slash ? slash + 1 : path, samples, &ome);
    sorter self = {&ome,
                   pages,
                   (int64_t)directories,
                   contents,
                   calloc(directories + 1, sizeof(plane)),
                   .gaps_allowed = GAPS_FOR_EACH_PAGE * (int64_t)directories};
    contents->failed |= status == RP_ERROR_MEMORY || !self.planes;
    contents->is_costly = contents->page_count > 1 && strlen(description) > LONG_TEXT;
    if (status == RP_OK && !ome.is_elsewhere && self.planes)
        sort_into_parts(&self);
    else if (contents->page_count > 1)
        rp_refuse_contents(contents,
                           "its OME description is %s, so the channel of each page is unknown; save it "
                           "as one file again, as bfconvert can",
                           ome.is_elsewhere ? "in another file" : "damaged");
    free(self.planes);
    rp_ome_free(&ome);
}

#else

void rp_ome_find_parts(const char *description, const char *path, int samples, const int64_t *pages,
                       size_t directories, rp_contents *contents) {
    (void)description, (void)path, (void)samples, (void)pages, (void)directories;
    if (contents->page_count > 1)
        rp_refuse_contents(
            contents, "this build cannot read an OME stack's axes; install libexpat1-dev and build again");
}

#endif
