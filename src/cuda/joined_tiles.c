#include "cuda/joined_tiles.h"

#include "kernels/engine/geometry.h"
#include "kernels/parts/area_values.h"

#include <limits.h>
#include <sys/param.h>

enum { WARPS = RP_BLOCK_THREADS / 32 };

/* The source pixels that `count` pixels of a result read, at most, from the start of their first cell on. */
static int64_t span_of(int count, int source, int result, int taps, int cell) {
    return rp_divide_up(rp_divide_up((int64_t)(count - 1) * source, result) + taps + cell, cell) * cell;
}

/* The largest tile whose sums fit, and whose box has at most so many columns and rows. */
static rp_tile_size fit_box_tile(const rp_joined_entry *entry, int columns, int rows) {
    const rp_entry_header *size = entry->size;
    const rp_area_values *area = entry->values;
    const rp_step *step = entry->variant.reading;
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
    return (rp_tile_size){width, height};
}

static rp_tile_size largest_box_tile(const rp_joined_entry *entry) {
    const int channels = entry->variant.channels;
    return fit_box_tile(entry, rp_area_plane_columns(channels), rp_area_plane_rows(channels));
}

/* Narrow boxes would leave most of that reader's threads idle. */
bool rp_has_large_boxes(const rp_joined_entry *entry) {
    enum { NARROW = 8, WIDE = 24 };
    const int taps = ((const rp_area_values *)entry->values)->column_taps;
    if (taps < NARROW || taps >= WIDE)
        return taps >= WIDE;
    const rp_tile_size usual = largest_box_tile(entry);
    return !usual.width || !usual.height;
}

/* A stencil's cells take a second round if there are more than threads, which few more are not worth. */
static rp_tile_size box_tile(const rp_joined_entry *entry) {
    const rp_tile_size largest = largest_box_tile(entry);
    const rp_tile_size one_round =
        fit_box_tile(entry, RP_JOINED_WIDTH + RP_CELL_WIDTH, RP_JOINED_HEIGHT + RP_CELL_HEIGHT);
    const bool is_enough = 4 * one_round.width * one_round.height > 3 * largest.width * largest.height;
    return entry->variant.stencil >= 0 && is_enough ? one_round : largest;
}

/* A column and channel for each warp. */
static rp_tile_size large_box_tile(const rp_joined_entry *entry) {
    enum { SOURCE_ROWS = 256 };
    const int taps = ((const rp_area_values *)entry->values)->row_taps,
              spacing = entry->variant.reading->mode;
    return (rp_tile_size){WARPS / entry->variant.channels,
                          MIN(RP_JOINED_HEIGHT, MAX(SOURCE_ROWS / taps / spacing, 1) * spacing)};
}

static int tile_height(const rp_variant *own) {
    return own->rows ? own->rows * WARPS : RP_JOINED_HEIGHT;
}

rp_tile_size rp_joined_tile(const rp_joined_entry *entry) {
    switch (entry->variant.reader) {
    case RP_READS_LONG_LINES:
        return entry->variant.goes_along ? (rp_tile_size){RP_LONG_TILE_LENGTH, RP_LONG_TILE_LINES}
                                         : (rp_tile_size){RP_LONG_TILE_LINES, RP_LONG_TILE_LENGTH};
    case RP_READS_BOXES:
        return box_tile(entry);
    case RP_READS_LARGE_BOXES:
        return large_box_tile(entry);
    case RP_READS_SUMS:
        return (rp_tile_size){RP_SUM_WIDTH, RP_JOINED_HEIGHT};
    default:
        return (rp_tile_size){RP_JOINED_WIDTH, tile_height(&entry->variant)};
    }
}

int rp_filter_radius(const rp_joined_entry *entry) {
    return entry->variant.filtered ? MAX(((const rp_line_values *)entry->values)->radius, 1) : 0;
}

/* The pixels that a filter's planes hold on either side. */
static int reach_of(const rp_variant *own, int radius) {
    return rp_tap_groups(radius) * RP_TAPS_AT_ONCE * own->spacing;
}

int rp_filter_runs(const rp_variant *own, int radius) {
    const int runs = (RP_JOINED_WIDTH + 2 * reach_of(own, radius)) / RP_CELL_WIDTH;
    return (int)rp_divide_up(tile_height(own), RP_BLOCK_THREADS / runs & -2);
}

/* A filter's block goes down a strip. It begins higher up by the rows that it carries, so those should be a
 * small share, and it ends with a whole tile. */
static int strip_height(const rp_joined_entry *entry, int rows) {
    const rp_variant *own = &entry->variant;
    const int carried = own->goes_down * 2 * reach_of(own, rp_filter_radius(entry));
    const int wanted = MAX(MAX(rows, MIN(2 * rows, 10 * carried)), MAX(carried, 1));
    return (int)rp_divide_up(carried + wanted, tile_height(own)) * tile_height(own) - carried;
}

rp_tile_size rp_joined_region_size(const rp_joined_entry *entry, int pixels) {
    const rp_tile_size tile = rp_joined_tile(entry);
    const rp_plane_reader reader = entry->variant.reader;
    const int tiles = pixels / RP_JOINED_WIDTH / RP_JOINED_HEIGHT;
    if (reader == RP_READS_LINES)
        return (rp_tile_size){tile.width, strip_height(entry, pixels / tile.width)};
    if (reader == RP_READS_LONG_LINES || reader == RP_READS_LARGE_BOXES || tiles < 2)
        return tile;
    return (rp_tile_size){2 * tile.width, tiles / 2 * tile.height};
}

/* As each reader lays them out: the planes, what the reader keeps, and what it and the source use in turn. */
static int floats_for(const rp_variant *own, int radius) {
    int columns = RP_JOINED_WIDTH, rows = tile_height(own), carried = 0, kept = 0, spare = 0;
    const rp_step *reading = own->reading;
    const int reach = reach_of(own, radius);
    switch (own->reader) {
    case RP_READS_LINES:
        columns += own->goes_along * 2 * reach;
        carried = own->goes_down * 2 * reach;
        kept = (rp_tap_groups(radius) + 1) * RP_TAPS_AT_ONCE;
        if (own->goes_along && own->goes_down && reading->channels != reading->out_channels)
            kept += own->filtered * reach * RP_JOINED_WIDTH;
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
        kept = RP_AREA_TABLE_FLOATS;
        spare = own->channels * rp_area_line_floats(own->channels);
        break;
    case RP_READS_LARGE_BOXES:
        kept = RP_LARGE_AREA_FLOATS;
        break;
    case RP_READS_LONG_LINES:
        return RP_LONG_RING_FLOATS + (rp_tap_groups(radius) + 1) * RP_TAPS_AT_ONCE;
    case RP_READS_SUMS:
        return 0;
    default:
        return RP_WARP_PART_FLOATS + own->channels * rp_warp_plane_floats(rows) +
               (own->stencil >= 0) * rp_warp_stencil_floats(rows);
    }
    int stencil = own->stencil >= 0 ? rp_stencil_floats(columns, rows) : 0;
    return own->channels * rp_plane_stride(columns) * (rows + carried) + kept + MAX(spare, stencil);
}

int rp_joined_entry_bytes(const rp_joined_entry *entry) {
    enum { MOST_BOTH_WAYS = 24 }; /* a tile's fresh rows then hold a mosaic's reach */
    const rp_variant *own = &entry->variant;
    const int radius = rp_filter_radius(entry);
    if (own->reader == RP_READS_LINES && own->goes_along &&
        (own->goes_down ? radius > MOST_BOTH_WAYS
                        : RP_JOINED_WIDTH + 2 * reach_of(own, radius) > RP_MOST_PLANE_COLUMNS))
        return INT_MAX;
    return floats_for(own, radius) * (int)sizeof(float);
}
