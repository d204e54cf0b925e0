#include "cpu/steps.h"

#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { CACHED_SAMPLES = 8 << 20 }; /* a larger set does not stay in the last cache */

rp_tile_run rp_begin_tile(const rp_row_functions *rows, const rp_pass *pass,
                          const rp_pass_arguments *arguments, const rp_tile *entry, float *scratch) {
    const rp_entry_header *size = rp_entry_size(arguments, entry);
    const rp_chain *chain = &pass->chains[entry->chain];
    int64_t samples = (int64_t)size->width * size->height * chain->steps[chain->count - 1].channels *
                      (pass->merges ? 1 : pass->entry_count);
    return (rp_tile_run){.rows = rows,
                         .call = {.pass = pass,
                                  .arguments = arguments,
                                  .bypasses_cache = samples > CACHED_SAMPLES,
                                  .width = size->width,
                                  .height = size->height,
                                  .row = {scratch, RP_CPU_STRIDE},
                                  .other = {scratch + RP_FREE_FLOATS / 2, RP_CPU_STRIDE},
                                  .window_plane = RP_CPU_STRIDE},
                         .kept = scratch + RP_FREE_FLOATS};
}

int64_t rp_end_tile(const rp_tile_run *run) {
#ifdef __SSE2__
    _mm_sfence(); /* for the stores that bypassed the cache */
#endif
    return run->clipped;
}

rp_stretch rp_stretch_of(const rp_tile_run *run, const rp_tile *entry, int y) {
    const rp_pass_arguments *arguments = run->call.arguments;
    const rp_chain *chain = &run->call.pass->chains[entry->chain];
    rp_stretch own = {chain, arguments->values + entry->values, run->call, rp_count_warps(chain),
                      rp_find_step(chain, RP_SHAPE(GATHER) | RP_SHAPE(PICK)) < 0};
    own.call.camera = entry->camera;
    own.call.y = y;
    own.call.picture = rp_picture_of(&arguments->in, entry->camera);
    return own;
}

/* Up to a piece of the row is left to the loop that takes `at->wanted`. */
static void ask_for(const char *row, int pixel_bytes, const rp_row_call *at) {
    rp_wanted_lines *wanted = at->wanted;
    int lines = pixel_bytes * RP_ROW_PIXELS / RP_CACHE_LINE;
    bool defers = wanted && wanted->count + lines <= RP_COUNT(wanted->first);
    for (int line = 0; defers && line < lines; line++) {
        wanted->first[wanted->count] = row + (size_t)line * RP_CACHE_LINE;
        wanted->pixel_bytes[wanted->count++] = pixel_bytes;
    }
    for (int byte = defers ? RP_PIECE * pixel_bytes : 0; byte < at->count * pixel_bytes;
         byte += RP_CACHE_LINE)
        rp_fetch_ahead(row + byte);
}

/* Also asks for the row below, which then arrives while this one is worked on. */
static const void *approach(rp_picture from, const rp_row_call *at) {
    const char *first = rp_pixel_address(from, at->x, at->y);
    if (at->y + 1 < at->height)
        ask_for(first + from.pitch, from.channels * RP_TYPE_SIZE(from.type), at);
    return first;
}

static void load(const rp_tile_run *run, rp_picture from, const rp_row_call *at, rp_planes to) {
    run->rows->load(approach(from, at), from.type, from.channels, at->count, to);
}

static void provide_map(const rp_tile_run *run, rp_row_call *call) {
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

static void store(rp_tile_run *run, const rp_row_call *call) {
    const rp_step *step = call->step;
    /* Whatever the padding came to hold must not count as clipped. */
    int inside = call->width - call->x;
    for (int channel = 0; inside < call->count && channel < step->channels; channel++)
        memset(call->row.data + channel * call->row.stride + inside, 0,
               (call->count - inside) * sizeof(float));
    run->clipped += run->rows->store(call, stored_address(call));
}

void rp_run_step(rp_tile_run *run, rp_stretch *at, int index) {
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

void rp_run_steps(rp_tile_run *run, rp_stretch *at, int first, int end) {
    for (int i = first; i < end; i++)
        rp_run_step(run, at, i);
}

void rp_run_from_frame(rp_tile_run *run, rp_stretch *at, int end) {
    if (at->warps) {
        run->rows->start_positions(&at->call);
        for (int i = at->warps - 1; i >= 0; i--)
            rp_run_step(run, at, i);
        run->rows->sample(&at->call, rp_choose_sampling(at->chain));
    } else if (at->loads) {
        load(run, at->call.picture, &at->call, at->call.row);
    }
    rp_run_steps(run, at, at->warps, end);
}

void rp_run_tail(rp_tile_run *run, rp_stretch *at, int first) {
    const int count = at->chain->count;
    if (!at->call.wanted) {
        rp_run_steps(run, at, first, count);
        return;
    }
    rp_run_steps(run, at, first, count - 2);
    const rp_step *last = at->call.step = &at->chain->steps[count - 1];
    at->call.values = at->values + last->offset;
    run->rows->store_levels(&at->call, at->values + last[-1].offset, stored_address(&at->call));
    at->call.wanted->count = 0;
}
