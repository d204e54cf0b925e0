#include "cpu/tile.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum {
    TILE_WIDTH = 2048, /* a page of samples */
    TILE_HEIGHT = 64,
    PIECE = 512,             /* of a row takes all steps in turn, while it is in the first cache */
    WARP_TILE_WIDTH = 256,   /* a turned row touches a cache line for each pixel */
    MERGE_FLOATS = 16384,    /* the members' rows should stay in the cache together */
    MARGIN = RP_ROW_PIXELS,  /* on either side of a stencil's rows; the least that a row function takes */
    CACHED_PIXELS = 8 << 20, /* a larger set does not stay in the last cache */
    CACHE_LINE = 64,
    GAP_FLOATS =
        8192, /* after a thread's scratch, or its core would prefetch lines that the next one writes */
    STRIDE = TILE_WIDTH + 2 * MARGIN + 16, /* the odd cache line keeps planes off each other's cache sets */
};

typedef struct tile_run {
    const rp_row_functions *rows;
    rp_row_call call; /* what is the same for all of the tile's calls; `row` and `other` are free planes */
    float *kept;      /* a stencil's window, or the members' rows */
    int top, bottom;
    int64_t clipped;
} tile_run;

static int padded(int width) {
    return rp_divide_up(width, RP_ROW_PIXELS) * RP_ROW_PIXELS;
}

/* A pick reads its members itself. */
static int member_planes(const rp_pass *pass) {
    if (!pass->merges)
        return 0;
    const rp_step *merge = rp_merging_chain(pass)->steps;
    return rp_has_shape(merge->operation, RP_SHAPE(PICK)) ? 0 : (pass->entry_count - 1) * merge->channels;
}

static int tile_width(const rp_pass *pass, const rp_chain *chain) {
    if (member_planes(pass))
        return MIN(TILE_WIDTH, padded(rp_divide_up(MERGE_FLOATS, member_planes(pass))));
    return rp_count_warps(chain) ? WARP_TILE_WIDTH : TILE_WIDTH;
}

int rp_cpu_count_tiles(const rp_pass *pass, int chain, int width, int height) {
    return rp_divide_up(width, tile_width(pass, &pass->chains[chain])) * rp_divide_up(height, TILE_HEIGHT);
}

static size_t window_row_floats(const rp_chain *chain, int stencil) {
    return (size_t)rp_widest_pixel(chain, stencil) * STRIDE;
}

size_t rp_cpu_scratch_floats(const rp_pass *pass) {
    size_t kept = 0;
    if (member_planes(pass))
        kept = (size_t)member_planes(pass) * tile_width(pass, NULL) +
               (size_t)2 * pass->entry_count * RP_ROW_PIXELS;
    for (const rp_chain *chain = pass->chains; chain < pass->chains + pass->chain_count; chain++) {
        int stencil = rp_find_step(chain, RP_WINDOWED);
        size_t window =
            stencil < 0 ? 0 : (2 * chain->steps[stencil].radius + 1) * window_row_floats(chain, stencil);
        kept = window > kept ? window : kept;
    }
    return (size_t)2 * RP_MAX_CHANNELS * STRIDE + kept + GAP_FLOATS;
}

/* A camera entry's part in a call. */
typedef struct stretch {
    const rp_chain *chain;
    const char *values;
    rp_row_call call;
    int warps;
    bool loads; /* else its first step reads the frame itself */
} stretch;

static stretch stretch_of(const tile_run *run, const rp_tile *entry, int y) {
    const rp_pass_arguments *arguments = run->call.arguments;
    const rp_chain *chain = &run->call.pass->chains[entry->chain];
    stretch own = {chain, arguments->values + entry->values, run->call, rp_count_warps(chain),
                   rp_find_step(chain, RP_SHAPE(GATHER) | RP_SHAPE(PICK)) < 0};
    own.call.camera = entry->camera;
    own.call.y = y;
    own.call.picture = rp_picture_of(&arguments->in, entry->camera);
    return own;
}

/* Up to a piece of the row is left to the loop that takes `at->wanted`. */
static void ask_for(const char *row, int pixel_bytes, const rp_row_call *at) {
    rp_wanted_lines *wanted = at->wanted;
    int lines = pixel_bytes * RP_ROW_PIXELS / CACHE_LINE;
    bool defers = wanted && wanted->count + lines <= RP_COUNT(wanted->first);
    for (int line = 0; defers && line < lines; line++) {
        wanted->first[wanted->count] = row + (size_t)line * CACHE_LINE;
        wanted->pixel_bytes[wanted->count++] = pixel_bytes;
    }
    for (int byte = defers ? PIECE * pixel_bytes : 0; byte < at->count * pixel_bytes; byte += CACHE_LINE)
        rp_fetch_ahead(row + byte);
}

/* Also asks for the row below, which then arrives while this one is worked on. */
static const void *approach(rp_picture from, const rp_row_call *at) {
    const char *first = rp_pixel_address(from, at->x, at->y);
    if (at->y + 1 < at->height)
        ask_for(first + from.pitch, from.channels * RP_TYPE_SIZE(from.type), at);
    return first;
}

static void load(const tile_run *run, rp_picture from, const rp_row_call *at, rp_planes to) {
    run->rows->load(approach(from, at), from.type, from.channels, at->count, to);
}

static void provide_map(const tile_run *run, rp_row_call *call) {
    const rp_step *step = call->step;
    const rp_map_view *view = (const rp_map_view *)call->values - 1;
    const rp_picture map = {view->data, view->pitch, .type = step->type, step->map_channels};
    if (map.type == RP_U16 && map.channels == 1 && rp_has_shape(step->operation, RP_SHAPE(SAMPLE)))
        call->map_counts = approach(map, call);
    else
        load(run, map, call, call->other);
}

static char *stored_address(const rp_row_call *call) {
    const rp_step *step = call->step;
    const rp_table *out = &call->arguments->out[step->output];
    return (char *)out->frames[call->camera] + (size_t)call->y * out->info[call->camera].pitch +
           (size_t)call->x * step->channels * RP_TYPE_SIZE(step->type);
}

static void store(tile_run *run, const rp_row_call *call) {
    const rp_step *step = call->step;
    /* Whatever the padding came to hold must not count as clipped. */
    int inside = call->width - call->x;
    for (int channel = 0; inside < call->count && channel < step->channels; channel++)
        memset(call->row.data + channel * call->row.stride + inside, 0,
               (call->count - inside) * sizeof(float));
    run->clipped += run->rows->store(call, stored_address(call));
}

static void run_step(tile_run *run, stretch *at, int index) {
    const rp_step *step = at->call.step = &at->chain->steps[index];
    at->call.values = at->values + step->offset;
    if (step->operation == RP_STORE) {
        store(run, &at->call);
        return;
    }
    at->call.map_counts = NULL;
    if (step->type)
        provide_map(run, &at->call);
    run->rows->operations[step->operation](&at->call);
}

static void run_steps(tile_run *run, stretch *at, int first, int end) {
    for (int i = first; i < end; i++)
        run_step(run, at, i);
}

/* Reads the frame, and runs the steps before `end`. */
static void run_from_frame(tile_run *run, stretch *at, int end) {
    if (at->warps) {
        run->rows->start_positions(&at->call);
        for (int i = at->warps - 1; i >= 0; i--)
            run_step(run, at, i);
        run->rows->sample(&at->call, rp_choose_sampling(at->chain));
    } else if (at->loads) {
        load(run, at->call.picture, &at->call, at->call.row);
    }
    run_steps(run, at, at->warps, end);
}

static void move_to(stretch *at, int x, int end) {
    at->call.x = x;
    at->call.count = end - x;
}

static void run_points(tile_run *run, const rp_tile *entry) {
    const int right = run->call.x + run->call.count;
    stretch at = stretch_of(run, entry, 0);
    for (at.call.y = run->top; at.call.y < run->bottom; at.call.y++) {
        for (int x = run->call.x; x < right; x += PIECE) {
            move_to(&at, x, MIN(x + PIECE, right));
            run_from_frame(run, &at, at.chain->count);
        }
    }
}

/* The window's copy of row y, at the tile's first column. */
static float *window_row(const tile_run *run, const rp_chain *chain, int stencil, int y) {
    int rows = 2 * chain->steps[stencil].radius + 1;
    return run->kept + (y + rows) % rows * window_row_floats(chain, stencil) + MARGIN;
}

/* Goes on filling a row of the window, as far as the stencil reads it for the pixels x..end-1. */
static void fill_window_row(tile_run *run, stretch *head, int stencil, float *row, int x, int end) {
    const int left = run->call.x, width = run->call.width, last = padded(width);
    move_to(head, x > left ? x + MARGIN : x ? x - MARGIN : 0, MIN(end + MARGIN, last));
    if (head->call.count <= 0)
        return;
    head->call.row.data = row + (head->call.x - left);
    run_from_frame(run, head, stencil);

    const rp_step *step = &head->chain->steps[stencil];
    for (int channel = 0; channel < step->channels; channel++, row += STRIDE) {
        for (int column = -step->radius; !x && column < 0; column++)
            row[column] = row[rp_mirror(column, width)];
        int beyond = MIN(width, left + run->call.count) + step->radius;
        for (int column = width; end + MARGIN >= last && column < beyond; column++)
            row[column - left] = row[rp_mirror(column, width) - left];
    }
}

/* From the stencil on. */
static void run_tail(tile_run *run, stretch *at, int stencil) {
    const int count = at->chain->count;
    if (!at->call.wanted) {
        run_steps(run, at, stencil, count);
        return;
    }
    run_steps(run, at, stencil, count - 2);
    const rp_step *last = at->call.step = &at->chain->steps[count - 1];
    at->call.values = at->values + last->offset;
    run->rows->store_levels(&at->call, at->values + last[-1].offset, stored_address(&at->call));
    at->call.wanted->count = 0;
}

static void run_stencil(tile_run *run, const rp_tile *entry, int stencil) {
    stretch head = stretch_of(run, entry, 0), tail = head;
    const int radius = head.chain->steps[stencil].radius, left = run->call.x, right = left + run->call.count;
    const float *window[2 * RP_MAX_RADIUS + 1] = {0};
    tail.call.window = window;
    rp_wanted_lines wanted = {0};
    tail.call.wanted = rp_stores_levels(&tail.chain->steps[tail.chain->count - 1]) ? &wanted : NULL;
    for (int y = run->top - 2 * radius; y < run->bottom; y++) {
        float *newest = window_row(run, head.chain, stencil, y + radius);
        for (int dy = -RP_MAX_RADIUS; y >= run->top && dy <= RP_MAX_RADIUS; dy++)
            window[RP_MAX_RADIUS + dy] =
                abs(dy) > radius ? newest : window_row(run, head.chain, stencil, y + dy);
        head.call.y = rp_mirror(y + radius, run->call.height);
        head.call.wanted = y < run->top ? NULL : tail.call.wanted;
        tail.call.y = y;
        for (int x = left; x < right; x += PIECE) {
            move_to(&tail, x, MIN(x + PIECE, right));
            fill_window_row(run, &head, stencil, newest, x, x + tail.call.count);
            if (y < run->top)
                continue;
            run_tail(run, &tail, stencil);
            for (int i = 0; i < RP_COUNT(window); i++)
                window[i] += tail.call.count;
        }
    }
}

static void run_merge(tile_run *run, const rp_tile *entry, int y) {
    const rp_pass *pass = run->call.pass;
    const rp_planes row = run->call.row, kept = {run->kept, tile_width(pass, NULL)};
    stretch at = stretch_of(run, entry, y);
    at.call.members = pass->entry_count - 1;
    at.call.spare = kept.data;
    for (const rp_tile *member = pass->entries; member < pass->entries + at.call.members; member++) {
        stretch own = stretch_of(run, member, y);
        run_from_frame(run, &own, own.chain->count);
        for (int channel = 0; channel < at.chain->channels; channel++, at.call.spare += kept.stride)
            memcpy(at.call.spare, row.data + channel * row.stride, at.call.count * sizeof(float));
    }
    at.call.other = kept;
    run_step(run, &at, 0);
    at.call.other = run->call.other;
    run_steps(run, &at, 1, at.chain->count);
}

int64_t rp_cpu_run_tile(const rp_row_functions *rows, const rp_pass *pass, const rp_pass_arguments *arguments,
                        const rp_tile *tile, float *scratch) {
    const rp_entry_header *size = (const rp_entry_header *)(arguments->values + tile->values);
    const rp_chain *chain = &pass->chains[tile->chain];
    const size_t planes = (size_t)RP_MAX_CHANNELS * STRIDE;
    int width = tile_width(pass, chain), across = rp_divide_up(size->width, width),
        left = tile->index % across * width;
    tile_run run = {.rows = rows,
                    .call = {.pass = pass,
                             .arguments = arguments,
                             .bypasses_cache = (int64_t)size->width * size->height *
                                                   (pass->merges ? 1 : pass->entry_count) >
                                               CACHED_PIXELS,
                             .x = left,
                             .count = MIN(width, padded(size->width) - left),
                             .width = size->width,
                             .height = size->height,
                             .row = {scratch, STRIDE},
                             .other = {scratch + planes, STRIDE}},
                    .kept = scratch + 2 * planes,
                    .top = tile->index / across * TILE_HEIGHT};
    run.bottom = MIN(run.top + TILE_HEIGHT, size->height);

    int stencil = rp_find_step(chain, RP_WINDOWED);
    if (stencil >= 0)
        run_stencil(&run, tile, stencil);
    else if (!member_planes(pass))
        run_points(&run, tile);
    else
        for (int y = run.top; y < run.bottom; y++)
            run_merge(&run, tile, y);
#ifdef __SSE2__
    _mm_sfence(); /* for the stores that bypassed the cache */
#endif
    return run.clipped;
}
