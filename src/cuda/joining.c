#include "cuda/joining.h"

#include "cuda/joined_tiles.h"
#include "kernels/engine/picture.h"
#include "plan/joining.h"

#include <string.h>
#include <sys/param.h>

enum {
    MOST_CHANNELS = 4,       /* for a thread's registers */
    TWO_BLOCKS = 112 << 10,  /* of so many bytes fit on a multiprocessor of the largest GPUs */
    REGION_PIXELS = 1 << 14, /* that a block reads, about */
};

/* Steps that have a better kernel of their own are no part of a source. */
static bool take_source(rp_variant *own) {
    const rp_chain *chain = own->chains[0];
    own->stencil = -1;
    own->channels = chain->channels;
    for (const rp_step *step = chain->steps; step < chain->steps + own->source_steps; step++) {
        if (step->operation == RP_STORE || step->has_state ||
            rp_has_shape(step->operation, RP_SHAPE(GATHER)) ||
            (rp_reader_of(step) == RP_READS_WARPS
                 ? own->reader == RP_READS_WARPS || step->channels > 1 || rp_transposes(chain)
                 : rp_reader_of(step) != RP_NO_READER))
            return false;
        own->stencil = rp_has_shape(step->operation, RP_WINDOWED) ? (int)(step - chain->steps) : own->stencil;
        own->channels = step->out_channels;
    }
    return true;
}

/* Returns how many of the last passes the filter takes. */
static int take_filter(const rp_line_values *line, int last, rp_variant *own) {
    const rp_step *step = own->reading;
    const rp_chain *before = last ? own->chains[last - 1] : NULL;
    bool is_second =
        line->dy && before && before->count == 2 && rp_reader_of(before->steps) == RP_READS_LINES;
    own->goes_along = line->dx || is_second;
    own->goes_down = line->dy;
    own->filtered = MIN(step->channels, step->out_channels);
    own->spacing = line->dx + line->dy;
    own->rows = own->filtered == 1 ? 8 : 4;
    return 1 + is_second;
}

static bool take_entry(const rp_joining *joining, int index, rp_joined_entry *entry) {
    const int last = joining->count - 1;
    rp_variant *own = &entry->variant;
    *own = (rp_variant){0};
    for (int i = 0; i < RP_MOST_GPU_JOINED; i++) {
        const rp_pass *pass = &joining->passes[MIN(i, last)];
        own->chains[i] = &pass->chains[pass->entries[index].chain];
    }
    const int reading_step = MAX(rp_find_step(own->chains[last], RP_WINDOWED), 0);
    const char *values = joining->passes[last].values + joining->passes[last].entries[index].values;
    own->reading = &own->chains[last]->steps[reading_step];
    own->reader = rp_reader_of(own->reading);
    entry->size = (const rp_entry_header *)values;
    entry->values = values + own->reading->offset;

    int earlier =
        joining->count - (own->reader == RP_READS_LINES ? take_filter(entry->values, last, own) : 1);
    if (!own->reader || earlier > 1 || (earlier && reading_step))
        return false;
    /* Other warps read a stored image as well through the cache. */
    if (own->reader == RP_READS_WARPS && !earlier && !rp_transposes(own->chains[last]))
        return false;
    own->has_source_pass = earlier;
    own->source_steps = earlier ? own->chains[0]->count - 1 : reading_step;
    if (!take_source(own))
        return false;
    if (own->reader == RP_READS_WARPS)
        own->rows = own->channels == 1 ? 8 : joining->sizes.is_compact ? 4 : 5;
    if (own->reader == RP_READS_LINES && !last && joining->sizes.is_compact)
        own->reader = RP_READS_LONG_LINES;
    if (own->reader == RP_READS_BOXES && rp_has_large_boxes(entry))
        own->reader = RP_READS_LARGE_BOXES;
    return (own->filtered ? own->filtered : own->channels) <= MOST_CHANNELS &&
           (own->reader != RP_READS_SUMS || own->stencil < 0);
}

/* Equal chains can still differ in their values. */
static bool are_alike(const rp_variant *a, const rp_variant *b) {
    return memcmp(a->chains, b->chains, sizeof a->chains) == 0 && a->reader == b->reader &&
           a->spacing == b->spacing && a->goes_along == b->goes_along && a->goes_down == b->goes_down;
}

/* Its number, or `variant_count`. */
static int find_variant(const rp_joining *joining, const rp_variant *wanted) {
    int number = 0;
    while (number < joining->variant_count && !are_alike(&joining->variants[number], wanted))
        number++;
    return number;
}

/* The blocks that a multiprocessor has registers for. A resize waits at many barriers, and needs few. */
static int blocks_by_registers(const rp_variant *own) {
    if (own->reader == RP_READS_WINDOWS && own->channels > 1)
        return own->reading->channels == own->reading->out_channels ? 4 : 2;
    return own->reader == RP_READS_BOXES || own->reader == RP_READS_LARGE_BOXES ? 4 : 3;
}

static bool join(rp_joining *joining, int room) {
    for (int index = 0; index < joining->passes->entry_count; index++) {
        rp_joined_entry entry;
        const rp_variant *own = &entry.variant;
        if (!take_entry(joining, index, &entry))
            return false;
        const int number = find_variant(joining, own);
        if (number == RP_MOST_VARIANTS)
            return false;
        if (number == joining->variant_count)
            joining->variants[joining->variant_count++] = *own;
        if (own->goes_along && own->goes_down)
            joining->sizes.radius = MAX(joining->sizes.radius, rp_filter_radius(&entry));
        const rp_tile_size tile = rp_joined_tile(&entry);
        if (!tile.width || !tile.height || own->has_source_pass != joining->variants->has_source_pass)
            return false;
    }
    const int64_t bytes = (int64_t)rp_joined_bytes(joining->passes, joining->count, joining->sizes) +
                          rp_joined_value_bytes(joining);
    joining->blocks = blocks_by_registers(joining->variants);
    while (joining->blocks > 2 && joining->blocks * bytes / 2 > TWO_BLOCKS)
        joining->blocks--;
    return bytes <= (joining->sizes.radius ? MIN(room, TWO_BLOCKS) : room);
}

bool rp_find_joining(const rp_pass *passes, int count, int room, rp_joining *joining) {
    for (int is_compact = 0; is_compact < 2 && count <= RP_MOST_GPU_JOINED; is_compact++) {
        *joining = (rp_joining){passes, .count = count, .sizes.is_compact = is_compact};
        if (join(joining, room))
            return true;
    }
    return false;
}

int rp_joined_bytes(const rp_pass *passes, int count, rp_joined_sizes sizes) {
    const rp_joining joining = {passes, .count = count, .sizes = sizes};
    int most = 0;
    for (int index = 0; index < passes->entry_count; index++) {
        rp_joined_entry entry;
        take_entry(&joining, index, &entry);
        const int bytes = rp_joined_entry_bytes(&entry);
        most = MAX(most, bytes);
    }
    return most;
}

int rp_joined_value_bytes(const rp_joining *joining) {
    int most = 0;
    for (const rp_variant *own = joining->variants; own < joining->variants + joining->variant_count; own++) {
        int bytes = 0;
        for (int i = 0; i < joining->count; i++)
            bytes += own->chains[i]->value_bytes;
        most = MAX(most, bytes);
    }
    return most;
}

static void list_regions_of(const rp_joining *joining, int index, int pixels, rp_text *regions) {
    rp_joined_entry entry;
    take_entry(joining, index, &entry);
    const rp_tile_size tile = rp_joined_tile(&entry), size = rp_joined_region_size(&entry, pixels);
    rp_joined_region region = {joining->passes->entries[index].camera, find_variant(joining, &entry.variant),
                               .tile_width = tile.width, .tile_height = tile.height};
    for (int i = 0; i < joining->count; i++)
        region.values[i] = joining->passes[i].entries[index].values;
    for (region.top = 0; region.top < entry.size->height; region.top += size.height) {
        for (region.left = 0; region.left < entry.size->width; region.left += size.width) {
            region.right = MIN(region.left + size.width, entry.size->width);
            region.bottom = MIN(region.top + size.height, entry.size->height);
            rp_text_add(regions, (const char *)&region, sizeof region);
        }
    }
}

void rp_list_regions(const rp_joining *joining, int multiprocessors, rp_text *regions) {
    /* Smaller regions for a small set, so that all multiprocessors get some. */
    enum { BLOCKS_FOR_EACH = 16 };
    int64_t pixels = 0;
    for (int index = 0; index < joining->passes->entry_count; index++) {
        rp_joined_entry entry;
        take_entry(joining, index, &entry);
        const rp_entry_header *size = entry.size;
        pixels += MAX((int64_t)size->width * size->height, (size->last_column + 1LL) * (size->last_row + 1));
    }
    for (int index = 0; index < joining->passes->entry_count; index++)
        list_regions_of(joining, index, (int)MIN(REGION_PIXELS, pixels / BLOCKS_FOR_EACH / multiprocessors),
                        regions);
}
