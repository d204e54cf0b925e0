#include "cuda/joining.h"

#include "kernels/engine/geometry.h"
#include "kernels/engine/picture.h"
#include "kernels/parts/area_values.h"
#include "plan/joining.h"

#include <limits.h>
#include <string.h>
#include <sys/param.h>

enum {
    MOST_CHANNELS = 4,       /* for a thread's registers */
    MOST_GROUPS = 6,         /* of taps, beyond which a tile's border costs more than a second pass */
    TWO_BLOCKS = 112 << 10,  /* of so many bytes fit on a multiprocessor of the largest GPUs */
    REGION_PIXELS = 1 << 14, /* that a block reads, about */
};

static const void *values_of(const rp_pass *pass, int entry, int step) {
    const rp_tile *own = &pass->entries[entry];
    return pass->values + own->values + pass->chains[own->chain].steps[step].offset;
}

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
static int take_filter(const rp_joining *joining, int entry, rp_variant *own) {
    const int last = joining->count - 1;
    const rp_line_values *line = values_of(&joining->passes[last], entry, 0);
    const rp_step *step = own->chains[last]->steps;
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

static bool take_variant(const rp_joining *joining, int entry, rp_variant *own) {
    const rp_chain *last = own->chains[joining->count - 1];
    own->reading_step = MAX(rp_find_step(last, RP_WINDOWED), 0);
    own->reader = rp_reader_of(&last->steps[own->reading_step]);
    int earlier = joining->count - (own->reader == RP_READS_LINES ? take_filter(joining, entry, own) : 1);
    if (!own->reader || earlier > 1 || (earlier && own->reading_step))
        return false;
    /* Other warps read a stored image as well through the cache. */
    if (own->reader == RP_READS_WARPS && !earlier && !rp_transposes(last))
        return false;
    own->has_source_pass = earlier;
    own->source_steps = earlier ? own->chains[0]->count - 1 : own->reading_step;
    return take_source(own) && (own->filtered ? own->filtered : own->channels) <= MOST_CHANNELS &&
           (own->reader != RP_READS_SUMS || own->stencil < 0);
}

/* The number of the variant that the entry takes, or `variant_count`. */
static int find_variant(const rp_joining *joining, int entry, rp_variant *wanted) {
    *wanted = (rp_variant){0};
    for (int i = 0; i < joining->count; i++)
        wanted->chains[i] = &joining->passes[i].chains[joining->passes[i].entries[entry].chain];
    int number = 0;
    while (number < joining->variant_count &&
           memcmp(joining->variants[number].chains, wanted->chains, sizeof wanted->chains) != 0)
        number++;
    return number;
}

static const rp_entry_header *header_of(const rp_joining *joining, int entry) {
    const rp_pass *last = &joining->passes[joining->count - 1];
    return (const rp_entry_header *)(last->values + last->entries[entry].values);
}

/* The source pixels that `count` pixels of a result read, at most, from the start of their first cell on. */
static int64_t span_of(int count, int source, int result, int taps, int cell) {
    return rp_divide_up(rp_divide_up((int64_t)(count - 1) * source, result) + taps + cell, cell) * cell;
}

/* The largest tile whose sums fit, and whose box has at most so many columns and rows; a side is 0 if none
 * does. */
static void fit_box_tile(const rp_joining *joining, int entry, int columns, int rows,
                         rp_joined_region *region) {
    const rp_pass *last = &joining->passes[joining->count - 1];
    const rp_entry_header *size = header_of(joining, entry);
    const rp_area_values *area = values_of(last, entry, 0);
    const rp_step *step = last->chains[last->entries[entry].chain].steps;
    const int spacing = step->mode, cells = rp_area_cells(area->column_taps, spacing);
    int width = MIN(RP_JOINED_WIDTH, RP_AREA_WEIGHTS / RP_CELL_WIDTH / cells) & -RP_AREA_RUN;
    while (width && span_of(width, (int)size->last_column + 1, size->width, area->column_taps * spacing,
                            RP_CELL_WIDTH) > columns)
        width -= RP_AREA_RUN;
    rows = MIN(rows, rp_area_line_floats(step->channels) / rp_area_line_stride(width));
    int height = MIN(2 * RP_JOINED_HEIGHT, RP_AREA_ROW_FLOATS / (1 + area->row_taps)) & -spacing;
    while (height && span_of(height, (int)size->last_row + 1, size->height, area->row_taps * spacing,
                             RP_CELL_HEIGHT) > rows)
        height -= spacing;
    region->tile_width = width;
    region->tile_height = height;
}

/* A stencil's cells take a second round if there are more than threads, which few more are not worth. */
static void size_box_tile(const rp_joining *joining, int entry, const rp_variant *own,
                          rp_joined_region *region) {
    rp_joined_region one_round = *region;
    fit_box_tile(joining, entry, RP_JOINED_WIDTH + RP_CELL_WIDTH, RP_JOINED_HEIGHT + RP_CELL_HEIGHT,
                 &one_round);
    fit_box_tile(joining, entry, rp_area_plane_columns(own->channels), rp_area_plane_rows(own->channels),
                 region);
    if (own->stencil >= 0 &&
        4 * one_round.tile_width * one_round.tile_height > 3 * region->tile_width * region->tile_height)
        *region = one_round;
}

static rp_joined_region first_region(const rp_joining *joining, int entry) {
    rp_variant unused;
    rp_joined_region region = {joining->passes->entries[entry].camera, find_variant(joining, entry, &unused),
                               .tile_width = RP_JOINED_WIDTH, .tile_height = RP_JOINED_HEIGHT};
    const rp_variant *own = &joining->variants[region.variant];
    for (int i = 0; i < joining->count; i++)
        region.values[i] = joining->passes[i].entries[entry].values;
    if (own->reader == RP_READS_LINES)
        region.tile_height = own->rows * RP_BLOCK_THREADS / 32;
    if (own->reader == RP_READS_SUMS)
        region.tile_width = RP_SUM_WIDTH;
    if (own->reader == RP_READS_BOXES)
        size_box_tile(joining, entry, own, &region);
    return region;
}

static int groups_of(const rp_joining *joining, int entry, const rp_variant *own) {
    const rp_line_values *line = values_of(&joining->passes[joining->count - 1], entry, 0);
    return own->reader == RP_READS_LINES ? MAX(rp_tap_groups(line->radius), 1) : 0;
}

/* Equal chains can still hold filters that differ in their values. */
static bool are_alike(const rp_variant *a, const rp_variant *b) {
    return a->spacing == b->spacing && a->goes_along == b->goes_along && a->goes_down == b->goes_down;
}

/* A resize waits at many barriers, and needs few registers. Windows of several channels need many. */
static int count_blocks(const rp_variant *own, int64_t bytes) {
    int blocks = own->reader == RP_READS_BOXES                          ? 4
                 : own->reader == RP_READS_WINDOWS && own->channels > 1 ? 2
                                                                        : 3;
    while (blocks > 2 && blocks * bytes / 2 > TWO_BLOCKS)
        blocks--;
    return blocks;
}

bool rp_find_joining(const rp_pass *passes, int count, int room, rp_joining *joining) {
    *joining = (rp_joining){passes, .count = count};
    if (count > RP_MOST_GPU_JOINED)
        return false;
    for (int entry = 0; entry < passes->entry_count; entry++) {
        rp_variant own;
        int number = find_variant(joining, entry, &own);
        if (number == RP_MOST_VARIANTS || !take_variant(joining, entry, &own))
            return false;
        if (number == joining->variant_count)
            joining->variants[joining->variant_count++] = own;
        if (own.goes_along && own.goes_down)
            joining->groups = MAX(joining->groups, groups_of(joining, entry, &own));
        rp_joined_region region = first_region(joining, entry);
        if (!region.tile_width || !region.tile_height || !are_alike(&own, &joining->variants[number]) ||
            own.has_source_pass != joining->variants->has_source_pass)
            return false;
    }
    const int64_t bytes =
        (int64_t)rp_joined_bytes(passes, count, joining->groups) + rp_joined_value_bytes(joining);
    joining->blocks = count_blocks(joining->variants, bytes);
    return bytes <= (joining->groups ? MIN(room, TWO_BLOCKS) : room) && joining->groups <= MOST_GROUPS;
}

/* As each reader lays them out: the planes, and then what the source and the reader use in turn. */
static int floats_for(const rp_variant *own, const rp_step *reading, int groups) {
    int columns = RP_JOINED_WIDTH, rows = RP_JOINED_HEIGHT, weights = 0, spare = 0;
    switch (own->reader) {
    case RP_READS_LINES:
        columns += own->goes_along * 2 * groups * RP_TAPS_AT_ONCE * own->spacing;
        rows =
            own->rows * RP_BLOCK_THREADS / 32 + own->goes_down * 2 * groups * RP_TAPS_AT_ONCE * own->spacing;
        weights = (groups + 1) * RP_TAPS_AT_ONCE;
        break;
    case RP_READS_COLUMNS:
    case RP_READS_WINDOWS:
        spare = own->reader == RP_READS_COLUMNS ? own->channels * columns * rows : 0;
        columns += 2 * rp_in_cells(reading->radius, RP_CELL_WIDTH);
        rows += 2 * rp_in_cells(reading->radius, RP_CELL_HEIGHT);
        break;
    case RP_READS_BOXES:
        columns = rp_area_plane_columns(own->channels);
        rows = rp_area_plane_rows(own->channels);
        weights = RP_AREA_TABLE_FLOATS;
        spare = own->channels * rp_area_line_floats(own->channels);
        break;
    case RP_READS_SUMS:
        return 0;
    default:
        return RP_WARP_PART_FLOATS + own->channels * RP_WARP_PLANE_FLOATS +
               (own->stencil >= 0) * RP_WARP_STENCIL_FLOATS;
    }
    int stencil = own->stencil >= 0 ? rp_stencil_floats(columns, rows) : 0;
    return own->channels * rp_plane_stride(columns) * rows + weights + MAX(spare, stencil);
}

int rp_joined_bytes(const rp_pass *passes, int count, int groups) {
    const rp_joining joining = {passes, .count = count};
    int floats = 0;
    for (int entry = 0; entry < passes->entry_count; entry++) {
        rp_variant own;
        find_variant(&joining, entry, &own);
        take_variant(&joining, entry, &own);
        int wanted = groups_of(&joining, entry, &own);
        if (groups ? wanted > groups
                   : own.goes_along &&
                         RP_JOINED_WIDTH + 2 * wanted * RP_TAPS_AT_ONCE * own.spacing > RP_MOST_PLANE_COLUMNS)
            return INT_MAX;
        int needed = floats_for(&own, &own.chains[count - 1]->steps[own.reading_step], MAX(wanted, groups));
        floats = MAX(floats, needed);
    }
    return floats * (int)sizeof(float);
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

void rp_list_regions(const rp_joining *joining, int multiprocessors, rp_text *regions) {
    /* Smaller regions for a small set, so that all multiprocessors get some. */
    enum { BLOCKS_FOR_EACH = 16 };
    int64_t pixels = 0;
    for (int entry = 0; entry < joining->passes->entry_count; entry++) {
        const rp_entry_header *size = header_of(joining, entry);
        pixels += MAX((int64_t)size->width * size->height, (size->last_column + 1LL) * (size->last_row + 1));
    }
    const int tiles = (int)(MIN(REGION_PIXELS, pixels / BLOCKS_FOR_EACH / multiprocessors) / RP_JOINED_WIDTH /
                            RP_JOINED_HEIGHT);
    for (int entry = 0; entry < joining->passes->entry_count; entry++) {
        const rp_entry_header *size = header_of(joining, entry);
        rp_joined_region region = first_region(joining, entry);
        const int width = region.tile_width * (tiles > 1 ? 2 : 1),
                  height = region.tile_height * MAX(tiles / 2, 1);
        for (region.top = 0; region.top < size->height; region.top += height) {
            for (region.left = 0; region.left < size->width; region.left += width) {
                region.right = MIN(region.left + width, size->width);
                region.bottom = MIN(region.top + height, size->height);
                rp_text_add(regions, (const char *)&region, sizeof region);
            }
        }
    }
}
