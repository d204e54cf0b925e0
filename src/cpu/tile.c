#include "cpu/tile.h"

#include <string.h>

enum {
    TILE_WIDTH = 2048, /* a page of samples, which the processor fetches ahead by itself */
    TILE_HEIGHT = 64,
    WARP_TILE_WIDTH = 256,  /* a turned row touches a cache line for each pixel */
    MERGE_FLOATS = 16384,   /* the members' rows should stay in the cache together */
    MARGIN = RP_ROW_PIXELS, /* on either side of a stencil's rows; the least that a row function takes */
    STRIDE = TILE_WIDTH + 2 * MARGIN + 16, /* the odd cache line keeps planes off each other's cache sets */
};

typedef struct tile_run {
    const rp_row_functions *rows;
    rp_row_call call; /* what is the same for all of the tile's calls; `row` and `other` are free planes */
    float *kept;      /* a stencil's window, or the members' rows */
    int top, bottom;
    int64_t clipped;
} tile_run;

static int least(int a, int b) {
    return a < b ? a : b;
}

static int padded(int width) {
    return rp_divide_up(width, RP_ROW_PIXELS) * RP_ROW_PIXELS;
}

/* A pick reads its members itself. */
static int member_planes(const rp_pass *pass) {
    const rp_step *merge = pass->merges ? rp_merging_chain(pass)->steps : NULL;
    return merge && !rp_has_shape(merge->operation, RP_SHAPE(PICK)) ? (pass->lane_count - 1) * merge->channels
                                                                    : 0;
}

static int tile_width(const rp_pass *pass, const rp_chain *chain) {
    if (member_planes(pass))
        return least(TILE_WIDTH, padded(rp_divide_up(MERGE_FLOATS, member_planes(pass))));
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
               (size_t)2 * pass->lane_count * RP_ROW_PIXELS;
    for (const rp_chain *chain = pass->chains; chain < pass->chains + pass->chain_count; chain++) {
        int stencil = rp_find_step(chain, RP_WINDOWED);
        size_t window =
            stencil < 0 ? 0 : (2 * chain->steps[stencil].radius + 1) * window_row_floats(chain, stencil);
        kept = window > kept ? window : kept;
    }
    return (size_t)2 * RP_MAX_CHANNELS * STRIDE + kept;
}

/* A lane's part in a call. */
typedef struct stretch {
    const rp_chain *chain;
    const char *values;
    rp_row_call call;
} stretch;

static stretch stretch_of(const tile_run *run, const rp_tile *lane, int y) {
    const rp_pass_arguments *arguments = run->call.arguments;
    const rp_frame_info *frame = &arguments->in.info[lane->camera];
    stretch own = {&run->call.pass->chains[lane->chain], arguments->values + lane->values, run->call};
    own.call.camera = lane->camera;
    own.call.y = y;
    own.call.picture = (rp_picture){(const char *)arguments->in.frames[lane->camera],
                                    frame->pitch,
                                    frame->width,
                                    frame->height,
                                    frame->type,
                                    frame->channels};
    return own;
}

static void load(const tile_run *run, rp_picture from, const rp_row_call *at, rp_planes to) {
    run->rows->load(rp_pixel_address(from, at->x, at->y), from.type, from.channels, at->count, to);
}

static void store(tile_run *run, const rp_row_call *call) {
    const rp_step *step = call->step;
    /* Whatever the padding came to hold must not count as clipped. */
    int inside = call->width - call->x;
    for (int channel = 0; inside < call->count && channel < step->channels; channel++)
        memset(call->row.data + channel * call->row.stride + inside, 0,
               (call->count - inside) * sizeof(float));
    const rp_table *out = &call->arguments->out[step->output];
    char *to = (char *)out->frames[call->camera] + (size_t)call->y * out->info[call->camera].pitch +
               (size_t)call->x * step->channels * step->type;
    run->clipped += run->rows->store(call, to);
}

static void run_step(tile_run *run, stretch *at, int index) {
    const rp_step *step = at->call.step = &at->chain->steps[index];
    at->call.values = at->values + step->offset;
    if (step->operation == RP_STORE) {
        store(run, &at->call);
        return;
    }
    if (step->type) {
        const rp_map_view *view = (const rp_map_view *)at->call.values - 1;
        load(run, (rp_picture){view->data, view->pitch, .type = step->type, step->map_channels}, &at->call,
             at->call.other);
    }
    run->rows->operations[step->operation](&at->call);
}

static void run_steps(tile_run *run, stretch *at, int first, int end) {
    for (int i = first; i < end; i++)
        run_step(run, at, i);
}

/* Reads the frame, and runs the steps before `end`. */
static void run_from_frame(tile_run *run, stretch at, int end) {
    int warps = rp_count_warps(at.chain);
    if (warps) {
        run->rows->start_positions(&at.call);
        for (int i = warps - 1; i >= 0; i--)
            run_step(run, &at, i);
        run->rows->sample(&at.call, rp_choose_sampling(at.chain));
    } else if (rp_find_step(at.chain, RP_SHAPE(GATHER) | RP_SHAPE(PICK)) < 0) {
        load(run, at.call.picture, &at.call, at.call.row);
    }
    run_steps(run, &at, warps, end);
}

/* The window's copy of row y, at the tile's first column. */
static float *window_row(const tile_run *run, const rp_chain *chain, int stencil, int y) {
    int rows = 2 * chain->steps[stencil].radius + 1;
    return run->kept + (y + rows) % rows * window_row_floats(chain, stencil) + MARGIN;
}

static void fill_window_row(tile_run *run, const rp_tile *lane, int stencil, int y) {
    int left = run->call.x, right = left + run->call.count, width = run->call.width;
    stretch at = stretch_of(run, lane, rp_mirror(y, run->call.height));
    float *row = window_row(run, at.chain, stencil, y);
    at.call.x = left ? left - MARGIN : 0;
    at.call.count = least(right + MARGIN, padded(width)) - at.call.x;
    at.call.row.data = row + (at.call.x - left);
    run_from_frame(run, at, stencil);

    const rp_step *step = &at.chain->steps[stencil];
    for (int channel = 0; channel < step->channels; channel++, row += STRIDE) {
        for (int x = -step->radius; !left && x < 0; x++)
            row[x] = row[rp_mirror(x, width)];
        for (int x = width; x < least(width, right) + step->radius; x++)
            row[x - left] = row[rp_mirror(x, width) - left];
    }
}

static void run_stencil(tile_run *run, const rp_tile *lane, const rp_chain *chain, int stencil) {
    int radius = chain->steps[stencil].radius;
    for (int y = run->top - radius; y < run->top + radius; y++)
        fill_window_row(run, lane, stencil, y);
    for (int y = run->top; y < run->bottom; y++) {
        fill_window_row(run, lane, stencil, y + radius);
        const float *window[2 * RP_MAX_RADIUS + 1];
        for (int dy = -RP_MAX_RADIUS; dy <= RP_MAX_RADIUS; dy++)
            window[RP_MAX_RADIUS + dy] =
                window_row(run, chain, stencil, dy < -radius || dy > radius ? y : y + dy);
        stretch at = stretch_of(run, lane, y);
        at.call.window = window;
        run_steps(run, &at, stencil, chain->count);
    }
}

static void run_merge(tile_run *run, const rp_tile *lane, int y) {
    const rp_pass *pass = run->call.pass;
    const rp_planes row = run->call.row, kept = {run->kept, tile_width(pass, NULL)};
    stretch at = stretch_of(run, lane, y);
    at.call.members = pass->lane_count - 1;
    at.call.spare = kept.data;
    for (const rp_tile *member = pass->lanes; member < pass->lanes + at.call.members; member++) {
        run_from_frame(run, stretch_of(run, member, y), pass->chains[member->chain].count);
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
    const rp_lane_header *size = (const rp_lane_header *)(arguments->values + tile->values);
    const rp_chain *chain = &pass->chains[tile->chain];
    const size_t planes = (size_t)RP_MAX_CHANNELS * STRIDE;
    int width = tile_width(pass, chain), across = rp_divide_up(size->width, width),
        left = tile->index % across * width;
    tile_run run = {.rows = rows,
                    .call = {.pass = pass,
                             .arguments = arguments,
                             .x = left,
                             .count = least(width, padded(size->width) - left),
                             .width = size->width,
                             .height = size->height,
                             .row = {scratch, STRIDE},
                             .other = {scratch + planes, STRIDE}},
                    .kept = scratch + 2 * planes,
                    .top = tile->index / across * TILE_HEIGHT};
    run.bottom = least(run.top + TILE_HEIGHT, size->height);

    int stencil = rp_find_step(chain, RP_WINDOWED);
    if (stencil >= 0)
        run_stencil(&run, tile, chain, stencil);
    for (int y = run.top; stencil < 0 && y < run.bottom; y++) {
        if (member_planes(pass))
            run_merge(&run, tile, y);
        else
            run_from_frame(&run, stretch_of(&run, tile, y), chain->count);
    }
    return run.clipped;
}
