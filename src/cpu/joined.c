#include "cpu/joined.h"

#include "cpu/steps.h"

#include <sys/param.h>

#define READS_NEIGHBOURS (RP_WINDOWED | RP_SHAPE(GATHER))

enum {
    MOST_SEGMENTS = RP_MAX_JOINED + 1,
    CACHED_FLOATS = 96 << 10, /* the rings should fit in a core's second cache */
    FLOATS_IN_POINTER = 2,
    LEAST_WIDTH = 128,
    LEAST_HEIGHT = 128,
    OVERLAP_SHARE = 8, /* a tile's side is at least this many times what it shares with its neighbours */
};

/* Some of a chain's steps. */
typedef struct part {
    rp_stretch at;
    int first, end;
} part;

/* A step that reads neighbours, and those after it up to the next such. The first segment reads the frame
 * instead. Each leaves its rows in a ring, for the next. */
typedef struct segment {
    part *parts, *parts_end;
    const rp_step *lead; /* NULL for the first */
    const void *values;  /* the lead's */
    const rp_row_form *form;
    int width, height; /* of its whole result */
    int planes;        /* the most channels that it has at any step */

    rp_box needed;   /* of its result, for this tile; it may pass the edges */
    rp_box made;     /* the part inside, with its sides moved out to multiples of RP_ROW_PIXELS */
    int left, right; /* the columns that the ring has room for */
    int ring_rows;
    size_t plane;
    float *ring;
    float **rows; /* by row number, for all that are needed; at column 0 */
    int next_row;
} segment;

typedef struct tile {
    rp_tile_run run;
    part parts[2 * RP_MAX_JOINED];
    segment segments[MOST_SEGMENTS], *last;
    rp_wanted_lines wanted;
} tile;

static const rp_row_form *form_of(const rp_row_functions *rows, const rp_step *step) {
    return rows->forms[step->operation].rows ? &rows->forms[step->operation] : NULL;
}

/* The chain's step that takes its input from a ring, or -1. */
static int find_lead(const rp_row_functions *rows, const rp_chain *chain) {
    int lead = rp_find_step(chain, READS_NEIGHBOURS);
    return lead >= 0 && (rp_find_step(chain, RP_WINDOWED) >= 0 || form_of(rows, &chain->steps[lead])) ? lead
                                                                                                      : -1;
}

bool rp_reads_from_ring(const rp_row_functions *rows, const rp_pass *pass) {
    for (const rp_chain *chain = pass->chains; chain < pass->chains + pass->chain_count; chain++)
        if (find_lead(rows, chain) < 0 && rp_find_step(chain, RP_SHAPE(GATHER) | RP_SHAPE(WARP)) >= 0)
            return false;
    return true;
}

bool rp_has_row_form(const rp_row_functions *rows, const rp_pass *pass) {
    for (const rp_chain *chain = pass->chains; chain < pass->chains + pass->chain_count; chain++) {
        int lead = find_lead(rows, chain);
        if (lead >= 0 && form_of(rows, &chain->steps[lead]))
            return true;
    }
    return false;
}

static void add_part(segment *to, rp_stretch at, int first, int end) {
    at.call.width = to->width;
    at.call.height = to->height;
    *to->parts_end++ = (part){at, first, end};
    for (int i = first; i < end; i++)
        to->planes = MAX(to->planes, at.chain->steps[i].out_channels);
}

static void find_segments(tile *self, const rp_joined *joined, int entry, float *scratch) {
    segment *open = self->segments;
    for (int i = 0; i == 0 || i < joined->count; i++) {
        const rp_tile *own = &joined->passes[i].entries[entry];
        self->run = rp_begin_tile(joined->rows, &joined->passes[i], &joined->arguments[i], own, scratch);
        rp_stretch at = rp_stretch_of(&self->run, own, 0);
        int lead = find_lead(joined->rows, at.chain), end = at.chain->count - (i + 1 < joined->count);
        at.loads |= lead >= 0;
        if (i == 0)
            *open = (segment){self->parts, self->parts, .planes = at.chain->channels,
                              .width = lead < 0 ? at.call.width : at.call.picture.width,
                              .height = lead < 0 ? at.call.height : at.call.picture.height};
        add_part(open, at, 0, lead < 0 ? end : lead);
        if (lead < 0)
            continue;
        const rp_step *step = &at.chain->steps[lead];
        open[1] = (segment){open->parts_end,
                            open->parts_end,
                            step,
                            at.values + step->offset,
                            form_of(joined->rows, step),
                            at.call.width,
                            at.call.height,
                            .planes = step->out_channels};
        open++;
        add_part(open, at, open->form ? lead + 1 : lead, end);
    }
    self->last = open;
}

static rp_box source_of(const segment *reader, rp_box result) {
    return reader->form ? reader->form->source(reader->values, reader->lead->mode, result)
                        : rp_widened(result, reader->lead->radius, reader->lead->radius);
}

static rp_box inside(const segment *own, rp_box region) {
    return (rp_box){MAX(region.left, 0), MAX(region.top, 0), MIN(region.right, own->width),
                    MIN(region.bottom, own->height)};
}

static rp_box aligned(rp_box region) {
    return (rp_box){region.left & -RP_ROW_PIXELS, region.top, rp_padded(region.right), region.bottom};
}

/* A row form makes a whole batch at once; the others only as many rows as are asked for. */
static int batch_rows(const segment *own) {
    return own->form ? RP_BATCH_ROWS : 1;
}

static rp_box batch_from(const segment *own, int top) {
    return (rp_box){own->made.left, top, own->made.right, MIN(top + batch_rows(own), own->made.bottom)};
}

/* The ring holds what one of the reader's batches takes, and the rest of its own last batch. */
static void size_ring(segment *own, const segment *reader) {
    rp_box read = aligned(source_of(reader, reader->made));
    own->left = MIN(read.left, own->made.left);
    own->right = MAX(read.right, own->made.right);
    own->ring_rows = 0;
    for (int top = reader->made.top; top < reader->made.bottom; top += batch_rows(reader)) {
        read = inside(own, source_of(reader, batch_from(reader, top)));
        own->ring_rows = MAX(own->ring_rows, read.bottom - read.top + batch_rows(own) - 1);
    }
}

static size_t ring_floats(const segment *own) {
    /* An odd count of cache lines keeps the rows off each other's cache sets. */
    return (size_t)own->ring_rows * (own->planes | 1) * own->plane;
}

static size_t table_floats(const segment *own) {
    return rp_padded((own->needed.bottom - own->needed.top) * FLOATS_IN_POINTER);
}

/* Works back from the tile to what each segment must make. Returns the floats of scratch that they need. */
static size_t measure(tile *self, rp_box region) {
    size_t floats = 0;
    for (segment *own = self->last; own >= self->segments; own--) {
        own->needed = own == self->last ? region : source_of(own + 1, inside(own + 1, own[1].needed));
        own->made = aligned(inside(own, own->needed));
        own->left = own->made.left;
        own->right = own->made.right;
        own->ring_rows = batch_rows(own);
        if (own != self->last)
            size_ring(own, own + 1);
        own->plane = own->right - own->left + RP_ROW_PIXELS / 2;
        floats += ring_floats(own) + table_floats(own);
    }
    return floats;
}

static void place_rings(tile *self, float *room) {
    for (segment *own = self->segments; own <= self->last; own++) {
        own->rows = (float **)room - own->needed.top;
        own->ring = room + table_floats(own);
        room = own->ring + ring_floats(own);
        own->next_row = own->made.top;
        size_t row_floats = ring_floats(own) / own->ring_rows;
        for (int y = own->needed.top; y < own->needed.bottom; y++)
            own->rows[y] = own->ring + rp_mirror(y, own->height) % own->ring_rows * row_floats - own->left;
    }
}

static void mirror_columns(const segment *own, float *row, int channels) {
    for (int channel = 0; channel < channels; channel++, row += own->plane) {
        for (int x = own->needed.left; x < 0; x++)
            row[x] = row[rp_mirror(x, own->width)];
        for (int x = own->width; x < own->needed.right; x++)
            row[x] = row[rp_mirror(x, own->width)];
    }
}

static void run_parts(tile *self, const segment *own, int x, int y) {
    const float *window[2 * RP_MAX_RADIUS + 1];
    for (int dy = -RP_MAX_RADIUS; own->lead && !own->form && dy <= RP_MAX_RADIUS; dy++)
        window[RP_MAX_RADIUS + dy] = own[-1].rows[abs(dy) > own->lead->radius ? y : y + dy] + x;
    for (part *each = own->parts; each < own->parts_end; each++) {
        rp_row_call *call = &each->at.call;
        call->x = x;
        call->y = y;
        call->count = MIN(RP_PIECE, own->made.right - x);
        call->row = (rp_planes){own->rows[y] + x, own->plane};
        call->window = window;
        call->window_plane = own->lead ? own[-1].plane : 0;
        if (each == self->parts)
            rp_run_from_frame(&self->run, &each->at, each->end);
        else if (call->wanted)
            rp_run_tail(&self->run, &each->at, each->first);
        else
            rp_run_steps(&self->run, &each->at, each->first, each->end);
    }
}

/* Makes the segment's rows above `bottom`, and first those that they need of the segments before it. */
static void make_rows(tile *self, segment *own, int bottom) {
    while (own->next_row < MIN(bottom, own->made.bottom)) {
        const rp_box batch = batch_from(own, own->next_row);
        if (own->lead)
            make_rows(self, own - 1, source_of(own, batch).bottom);
        if (own->lead && own->form)
            own->form->rows(own->values, own->lead->mode,
                            &(rp_row_batch){batch, (const float *const *)own[-1].rows, own->rows,
                                            own[-1].plane, own->plane, own->lead->channels,
                                            own->lead->out_channels});
        for (int y = batch.top; y < batch.bottom; y++) {
            for (int x = batch.left; x < batch.right; x += RP_PIECE)
                run_parts(self, own, x, y);
            if (own != self->last)
                mirror_columns(own, own->rows[y], own[1].lead->channels);
        }
        own->next_row = batch.bottom;
    }
}

static rp_box region_of(const tile *self, const rp_joined_tiling *tiling, int index) {
    int left = index % tiling->across * tiling->width, top = index / tiling->across * tiling->height;
    return inside(self->last, (rp_box){left, top, left + tiling->width, top + tiling->height});
}

/* How far a pixel of the result reaches into the frame, counted in pixels of the result. */
static rp_box find_reach(tile *self) {
    const segment *first = self->segments, *last = self->last;
    rp_box region = {last->width / 2, last->height / 2, last->width / 2 + 1, last->height / 2 + 1};
    measure(self, region);
    region = inside(first, first->needed);
    return (rp_box){.right = (int)((int64_t)(region.right - region.left) * last->width / first->width),
                    .bottom = (int)((int64_t)(region.bottom - region.top) * last->height / first->height)};
}

static int equal_share(int whole, int most) {
    return (int)rp_divide_up(whole, rp_divide_up(whole, most));
}

rp_joined_tiling rp_tile_joined(const rp_joined *joined, int entry, int least_count) {
    tile self;
    float unused;
    find_segments(&self, joined, entry, &unused);
    const int width = self.last->width, height = self.last->height;
    const rp_box reach = find_reach(&self);
    rp_joined_tiling tiling = {RP_CPU_TILE_WIDTH, .height = MAX(LEAST_HEIGHT, OVERLAP_SHARE * reach.bottom)};
    const rp_box row = {.top = height / 2, .bottom = MIN(height / 2 + RP_BATCH_ROWS, height)};
    int least_width = MAX(RP_ROW_PIXELS, (int)((int64_t)LEAST_WIDTH * width / self.segments->width));
    while (tiling.width / 2 >= MAX(MIN(least_width, LEAST_WIDTH), OVERLAP_SHARE / 2 * reach.right) &&
           measure(&self, (rp_box){0, row.top, MIN(tiling.width, width), row.bottom}) > CACHED_FLOATS)
        tiling.width /= 2;
    tiling.width = rp_padded(equal_share(width, tiling.width));
    tiling.across = (int)rp_divide_up(width, tiling.width);
    /* Idle cores cost more than rows that are made twice. */
    int down = (int)MAX(rp_divide_up(height, tiling.height), rp_divide_up(least_count, tiling.across));
    tiling.height = (int)rp_divide_up(height, (int64_t)down * RP_BATCH_ROWS) * RP_BATCH_ROWS;
    tiling.count = tiling.across * (int)rp_divide_up(height, tiling.height);
    for (int i = 0; i < tiling.count; i++) {
        size_t floats = RP_FREE_FLOATS + measure(&self, region_of(&self, &tiling, i));
        tiling.scratch_floats = MAX(tiling.scratch_floats, floats);
    }
    return tiling;
}

int64_t rp_run_joined_tile(const rp_joined *joined, int entry, const rp_joined_tiling *tiling, int index,
                           float *scratch) {
    tile self;
    find_segments(&self, joined, entry, scratch);
    measure(&self, region_of(&self, tiling, index));
    place_rings(&self, self.run.kept);
    rp_stretch *tail = &self.last->parts_end[-1].at;
    self.wanted = (rp_wanted_lines){0};
    if (rp_stores_levels(&tail->chain->steps[tail->chain->count - 1]))
        tail->call.wanted = &self.wanted;
    make_rows(&self, self.last, self.last->made.bottom);
    return rp_end_tile(&self.run);
}
