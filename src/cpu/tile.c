#include "cpu/tile.h"

#include "cpu/steps.h"
#include "cpu/turn.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    TILE_HEIGHT = 64,
    WARP_TILE_WIDTH = 256, /* a turned row touches a cache line for each pixel */
    MERGE_FLOATS = 16384,  /* the members' rows should stay in the cache together */
};

/* A pick reads its members itself. */
static int member_planes(const rp_pass *pass) {
    if (!pass->merges)
        return 0;
    const rp_step *merge = rp_merging_chain(pass)->steps;
    return rp_has_shape(merge->operation, RP_SHAPE(PICK)) ? 0 : (pass->entry_count - 1) * merge->channels;
}

static int tile_width(const rp_pass *pass, const rp_chain *chain) {
    if (member_planes(pass))
        return MIN(RP_CPU_TILE_WIDTH, rp_padded(rp_divide_up(MERGE_FLOATS, member_planes(pass))));
    return rp_count_warps(chain) ? WARP_TILE_WIDTH : RP_CPU_TILE_WIDTH;
}

int rp_cpu_count_tiles(const rp_pass *pass, int chain, int width, int height) {
    return rp_divide_up(width, tile_width(pass, &pass->chains[chain])) * rp_divide_up(height, TILE_HEIGHT);
}

static size_t window_row_floats(const rp_chain *chain, int stencil) {
    return (size_t)rp_widest_pixel(chain, stencil) * RP_CPU_STRIDE;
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
        kept = MAX(kept, window);
        if (rp_only_turns(chain))
            kept = MAX(kept, rp_turned_floats(chain, WARP_TILE_WIDTH, TILE_HEIGHT));
    }
    return RP_FREE_FLOATS + kept;
}

static void move_to(rp_stretch *at, int x, int end) {
    at->call.x = x;
    at->call.count = end - x;
}

static void run_points(rp_tile_run *run, const rp_tile *entry) {
    const int right = run->call.x + run->call.count;
    rp_stretch at = rp_stretch_of(run, entry, 0);
    for (at.call.y = run->top; at.call.y < run->bottom; at.call.y++) {
        for (int x = run->call.x; x < right; x += RP_PIECE) {
            move_to(&at, x, MIN(x + RP_PIECE, right));
            rp_run_from_frame(run, &at, at.chain->count);
        }
    }
}

/* The window's copy of row y, at the tile's first column. */
static float *window_row(const rp_tile_run *run, const rp_chain *chain, int stencil, int y) {
    int rows = 2 * chain->steps[stencil].radius + 1;
    return run->kept + (y + rows) % rows * window_row_floats(chain, stencil) + RP_CPU_MARGIN;
}

/* Goes on filling a row of the window, as far as the stencil reads it for the pixels x..end-1. */
static void fill_window_row(rp_tile_run *run, rp_stretch *head, int stencil, float *row, int x, int end) {
    const int left = run->call.x, width = run->call.width, last = rp_padded(width);
    move_to(head, x > left ? x + RP_CPU_MARGIN : x ? x - RP_CPU_MARGIN : 0, MIN(end + RP_CPU_MARGIN, last));
    if (head->call.count <= 0)
        return;
    head->call.row.data = row + (head->call.x - left);
    rp_run_from_frame(run, head, stencil);

    const rp_step *step = &head->chain->steps[stencil];
    for (int channel = 0; channel < step->channels; channel++, row += RP_CPU_STRIDE) {
        for (int column = -step->radius; !x && column < 0; column++)
            row[column] = row[rp_mirror(column, width)];
        int beyond = MIN(width, left + run->call.count) + step->radius;
        for (int column = width; end + RP_CPU_MARGIN >= last && column < beyond; column++)
            row[column - left] = row[rp_mirror(column, width) - left];
    }
}

static void run_stencil(rp_tile_run *run, const rp_tile *entry, int stencil) {
    rp_stretch head = rp_stretch_of(run, entry, 0), tail = head;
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
        for (int x = left; x < right; x += RP_PIECE) {
            move_to(&tail, x, MIN(x + RP_PIECE, right));
            fill_window_row(run, &head, stencil, newest, x, x + tail.call.count);
            if (y < run->top)
                continue;
            rp_run_tail(run, &tail, stencil);
            for (int i = 0; i < RP_COUNT(window); i++)
                window[i] += tail.call.count;
        }
    }
}

static void run_merge(rp_tile_run *run, const rp_tile *entry, int y) {
    const rp_pass *pass = run->call.pass;
    const rp_planes row = run->call.row, kept = {run->kept, tile_width(pass, NULL)};
    rp_stretch at = rp_stretch_of(run, entry, y);
    at.call.members = pass->entry_count - 1;
    at.call.spare = kept.data;
    for (const rp_tile *member = pass->entries; member < pass->entries + at.call.members; member++) {
        rp_stretch own = rp_stretch_of(run, member, y);
        rp_run_from_frame(run, &own, own.chain->count);
        for (int channel = 0; channel < at.chain->channels; channel++, at.call.spare += kept.stride)
            memcpy(at.call.spare, row.data + channel * row.stride, at.call.count * sizeof(float));
    }
    at.call.other = kept;
    rp_run_step(run, &at, 0);
    at.call.other = run->call.other;
    rp_run_steps(run, &at, 1, at.chain->count);
}

int64_t rp_cpu_run_tile(const rp_row_functions *rows, const rp_pass *pass, const rp_pass_arguments *arguments,
                        const rp_tile *tile, float *scratch) {
    const rp_chain *chain = &pass->chains[tile->chain];
    rp_tile_run run = rp_begin_tile(rows, pass, arguments, tile, scratch);
    int width = tile_width(pass, chain), across = rp_divide_up(run.call.width, width);
    run.call.x = tile->index % across * width;
    run.call.count = MIN(width, rp_padded(run.call.width) - run.call.x);
    run.top = tile->index / across * TILE_HEIGHT;
    run.bottom = MIN(run.top + TILE_HEIGHT, run.call.height);

    int stencil = rp_find_step(chain, RP_WINDOWED);
    if (stencil >= 0)
        run_stencil(&run, tile, stencil);
    else if (!member_planes(pass) && rp_only_turns(chain))
        rp_run_turned(&run, tile);
    else if (!member_planes(pass))
        run_points(&run, tile);
    else
        for (int y = run.top; y < run.bottom; y++)
            run_merge(&run, tile, y);
    return rp_end_tile(&run);
}
