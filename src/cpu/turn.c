#include "cpu/turn.h"

#include "kernels/parts/move.h"

#include <string.h>
#include <sys/param.h>

enum { ROWS_AHEAD = 8 };

bool rp_only_turns(const rp_chain *chain) {
    for (int i = 0; i < rp_count_warps(chain); i++)
        if (chain->steps[i].operation != RP_OP_move)
            return false;
    return rp_transposes(chain);
}

/* The odd cache line keeps the rows off each other's cache sets. */
static size_t turned_pitch(const rp_chain *chain, int width) {
    return (size_t)width * chain->channels * RP_TYPE_SIZE(chain->type) + RP_CACHE_LINE;
}

size_t rp_turned_floats(const rp_chain *chain, int width, int height) {
    return turned_pitch(chain, width) * height / sizeof(float);
}

/* Where the result's pixel (x, y) lies in the frame, in bytes. */
static int64_t source_offset(const rp_stretch *at, int x, int y) {
    rp_vf u = rp_splat((float)x), v = rp_splat((float)y);
    for (int i = at->warps - 1; i >= 0; i--) {
        const rp_step *step = &at->chain->steps[i];
        rp_move((const rp_move_values *)(at->values + step->offset), step->mode, &u, &v);
    }
    const rp_picture in = at->call.picture;
    return (int64_t)RP_FIRST_LANE(v) * in.pitch +
           (int64_t)RP_FIRST_LANE(u) * in.channels * RP_TYPE_SIZE(in.type);
}

typedef struct turning {
    const char *from;
    int64_t across, down; /* bytes in the frame, for a step in the result */
    char *to;
    size_t pitch;
    int width, height;
} turning;

static inline __attribute__((always_inline)) void turn(turning job, int bytes) {
    for (int x = 0; x < job.width; x++) {
        const char *column = job.from + x * job.across;
        for (int y = 0; x + ROWS_AHEAD < job.width && y < job.height; y += MAX(1, RP_CACHE_LINE / bytes))
            __builtin_prefetch(column + ROWS_AHEAD * job.across + y * job.down);
        for (int y = 0; y < job.height; y++)
            memcpy(job.to + y * job.pitch + (size_t)x * bytes, column + y * job.down, bytes);
    }
}

/* The usual pixels get loops of their own, in which a copy is no call. */
static void turn_pixels(turning job, int bytes) {
    if (bytes == 2)
        turn(job, 2);
    else if (bytes == 4)
        turn(job, 4);
    else if (bytes == 6)
        turn(job, 6);
    else if (bytes == 12)
        turn(job, 12);
    else
        turn(job, bytes);
}

void rp_run_turned(rp_tile_run *run, const rp_tile *entry) {
    rp_stretch at = rp_stretch_of(run, entry, run->top);
    const rp_picture in = at.call.picture;
    const int64_t first = source_offset(&at, at.call.x, run->top);
    const turning job = {.from = in.data + first,
                         .across = source_offset(&at, at.call.x + 1, run->top) - first,
                         .down = source_offset(&at, at.call.x, run->top + 1) - first,
                         .to = (char *)run->kept,
                         .pitch = turned_pitch(at.chain, at.call.count),
                         .width = MIN(at.call.count, at.call.width - at.call.x),
                         .height = run->bottom - run->top};
    turn_pixels(job, in.channels * RP_TYPE_SIZE(in.type));
    for (const char *row = job.to; at.call.y < run->bottom; at.call.y++, row += job.pitch) {
        run->rows->load(row, in.type, in.channels, at.call.count, at.call.row);
        rp_run_steps(run, &at, at.warps, at.chain->count);
    }
}
