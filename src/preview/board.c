#include "preview/board.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Seconds for which a request counts as someone looking. */
static const double WATCH_SECONDS = 3;
/* A frame after a pause of this many seconds is always kept, as the next may take as long. */
static const double LONG_PAUSE = 1;

/* The least time between a camera's snapshots, and the share of the run's time that all may take. */
typedef struct pace {
    double interval, share;
} pace;
static const pace WATCHED = {0.06, 0.15}, UNWATCHED = {1, 0.005};

/* Overviews are cut to fit a square of SCREEN_SIDE together, within these sides each. */
enum { SCREEN_SIDE = 1920, LARGEST_OVERVIEW = 1280, SMALLEST_OVERVIEW = 160 };
/* For all pictures at 1:1. Whole frames may take half, which leaves room for windows. */
static const size_t DETAIL_BYTES = (size_t)384 << 20;

int rp_board_init(rp_board *board, const char *const *names, int count, rp_error *error) {
    struct timespec today;
    clock_gettime(CLOCK_REALTIME, &today);
    *board = (rp_board){.run = (int64_t)today.tv_sec * 1000000 + today.tv_nsec / 1000,
                        .visited_at = -INFINITY,
                        .panels = calloc(count, sizeof *board->panels)};
    if (!board->panels)
        return rp_fail_memory(error);
    for (; board->count < count; board->count++) {
        rp_panel *panel = &board->panels[board->count];
        panel->rate = panel->skew = NAN;
        panel->window_asked_at = panel->window_reset_at = panel->offered_at = -INFINITY;
        panel->name = strdup(names[board->count]);
        if (!panel->name)
            return rp_fail_memory(error);
    }
    return RP_OK;
}

static size_t detail_bytes(rp_rect window) {
    return (size_t)window.width * window.height * 4; /* RGB, and whether it is saturated */
}

static void discard(rp_board *board, rp_snapshot *snapshot) {
    if (!snapshot)
        return;
    board->detail_bytes -= detail_bytes(snapshot->detail.source);
    rp_rendition_free(&snapshot->overview);
    rp_rendition_free(&snapshot->detail);
    free(snapshot);
}

void rp_board_release(rp_board *board) {
    for (int i = 0; i < board->count; i++) {
        discard(board, board->panels[i].posted);
        discard(board, board->panels[i].shown);
        free(board->panels[i].name);
    }
    free(board->panels);
}

bool rp_board_watched(const rp_board *board, double now) {
    return now - board->visited_at < WATCH_SECONDS;
}

/* ---- A window travels as one atomic word ---- */

enum { CORNER_BITS = 18, SIDE_BITS = 13 };
_Static_assert(RP_MAX_SIDE <= 1 << CORNER_BITS && RP_MAX_WINDOW_SIDE < 1 << SIDE_BITS, "a window must fit");

static uint64_t pack(rp_rect window) {
    uint64_t corner = (uint64_t)window.x << CORNER_BITS | window.y;
    return (corner << SIDE_BITS | window.width) << SIDE_BITS | window.height;
}

static rp_rect unpack(uint64_t word) {
    uint64_t corner = word >> 2 * SIDE_BITS, side_mask = (1 << SIDE_BITS) - 1;
    return (rp_rect){(int)(corner >> CORNER_BITS), (int)(corner & ((1 << CORNER_BITS) - 1)),
                     (int)(word >> SIDE_BITS & side_mask), (int)(word & side_mask)};
}

static rp_rect enclose(rp_rect a, rp_rect b) {
    int x = (int)fmin(a.x, b.x), y = (int)fmin(a.y, b.y);
    return (rp_rect){x, y, (int)fmax(a.x + a.width, b.x + b.width) - x,
                     (int)fmax(a.y + a.height, b.y + b.height) - y};
}

void rp_board_ask_window(rp_board *board, int camera, rp_rect window, double now) {
    rp_panel *panel = &board->panels[camera];
    /* Recent windows are joined, so that two people can look at different parts. */
    rp_rect both = enclose(window, unpack(panel->packed_window));
    if (now - panel->window_reset_at < WATCH_SECONDS && both.width <= RP_MAX_WINDOW_SIDE &&
        both.height <= RP_MAX_WINDOW_SIDE)
        window = both;
    else
        panel->window_reset_at = now;
    panel->packed_window = pack(window);
    panel->window_asked_at = now;
}

/* ---- Snapshots ---- */

static bool take_detail(rp_board *board, rp_snapshot *snapshot, const rp_image *image, rp_rect window,
                        size_t limit) {
    size_t bytes = detail_bytes(window);
    if (!bytes)
        return false;
    if (atomic_fetch_add(&board->detail_bytes, bytes) + bytes <= limit &&
        rp_rendition_take(&snapshot->detail, image, window, 1))
        return true;
    board->detail_bytes -= bytes;
    return false;
}

static int overview_step(const rp_layout *layout, int cameras) {
    double side = fmax(SMALLEST_OVERVIEW, fmin(LARGEST_OVERVIEW, SCREEN_SIDE / sqrt(cameras)));
    return (int)ceil(fmax(layout->width, layout->height) / side);
}

/* If memory is short, the page keeps the picture before. */
static void post(rp_board *board, rp_panel *panel, const rp_image *image, bool keep_whole, double now) {
    rp_rect whole = {0, 0, image->layout.width, image->layout.height};
    int step = overview_step(&image->layout, board->count);
    rp_snapshot *snapshot = calloc(1, sizeof *snapshot);
    if (!snapshot || !rp_rendition_take(&snapshot->overview, image, whole, step)) {
        free(snapshot);
        return;
    }
    snapshot->serial = ++panel->serial;
    snapshot->layout = image->layout;
    bool complete = step == 1 || (keep_whole && take_detail(board, snapshot, image, whole, DETAIL_BYTES / 2));
    if (!complete && now - panel->window_asked_at < WATCH_SECONDS)
        take_detail(board, snapshot, image, rp_rect_overlap(whole, unpack(panel->packed_window)),
                    DETAIL_BYTES);
    discard(board, atomic_exchange(&panel->posted, snapshot));
}

/* CPU time, as a busy machine would stretch the wall time. */
static double thread_seconds(void) {
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

/* Each camera may use an equal part of the time share. `resting_until` also spreads the cameras' snapshots
 * over several sets, so that no one set is delayed by all; it allows twice the share, so that every camera
 * that is due gets a turn. */
static bool is_due(const rp_board *board, const rp_panel *panel, const pace *allowed, double now) {
    double wait = fmax(allowed->interval, panel->cost * board->cameras_offered / allowed->share);
    return now - panel->taken_at >= wait && now >= board->resting_until;
}

void rp_board_offer(rp_board *board, int camera, const rp_image *image, bool last, double now) {
    rp_panel *panel = &board->panels[camera];
    if (atomic_exchange(&panel->offering, true))
        return;
    double before = panel->offered_at;
    panel->offered_at = now;
    bool first = isinf(before), watched = rp_board_watched(board, now);
    bool stays = last || (!first && now - before >= LONG_PAUSE);
    if (first)
        board->cameras_offered++;
    if (first || stays || is_due(board, panel, watched ? &WATCHED : &UNWATCHED, now)) {
        double start = thread_seconds();
        /* A picture that may be the last is kept whole, since no later frame may come to fill a window. */
        post(board, panel, image, last || (stays && watched), now);
        panel->taken_at = now;
        /* A forced snapshot costs more than a usual one, so it does not delay the next. */
        panel->cost = first || stays ? 0 : thread_seconds() - start;
        board->resting_until = fmax(board->resting_until, before) + panel->cost / (2 * WATCHED.share);
    }
    panel->offering = false;
}

void rp_board_update(rp_board *board, int camera, const rp_preview_figures *figures) {
    rp_panel *panel = &board->panels[camera];
    panel->frames = figures->frames;
    panel->drops = figures->drops;
    panel->rate = figures->rate;
    panel->skew = figures->skew;
    panel->state = figures->state;
}

const rp_snapshot *rp_board_latest(rp_board *board, int camera) {
    rp_panel *panel = &board->panels[camera];
    rp_snapshot *fresh = atomic_exchange(&panel->posted, NULL);
    if (fresh) {
        discard(board, panel->shown);
        panel->shown = fresh;
    }
    return panel->shown;
}
