/* What the run posts and the server's one thread reads. They share only atomics, so neither can hold up the
 * other. Times are rp_now's. */
#ifndef RP_PREVIEW_BOARD_H
#define RP_PREVIEW_BOARD_H

#include "preview/figures.h"
#include "preview/rendition.h"

#include <stdatomic.h>

enum { RP_MAX_WINDOW_SIDE = 4096 };

/* What is kept of one frame. It never changes once it is posted. */
typedef struct rp_snapshot {
    int64_t serial; /* counts the camera's snapshots, from 1 */
    rp_layout layout;
    rp_rendition overview;
    rp_rendition detail; /* at 1:1; zeroed if nobody asked, or if the overview is at 1:1 already */
} rp_snapshot;

typedef struct rp_panel {
    char *name;
    _Atomic int state;
    _Atomic int64_t frames, drops;
    _Atomic double rate, skew;

    /* From the run to the server. Whoever exchanges a snapshot out owns it. */
    rp_snapshot *_Atomic posted;
    /* From the server to the run. */
    _Atomic uint64_t packed_window;
    _Atomic double window_asked_at;

    /* Used only by the run's thread that has set `offering`. */
    atomic_bool offering;
    int64_t serial;
    double offered_at, taken_at, cost;

    /* Used only by the server. */
    rp_snapshot *shown;
    double window_reset_at;
} rp_panel;

typedef struct rp_board {
    int count;
    rp_panel *panels;
    int64_t run; /* tells this run from an earlier one on the same port */
    atomic_bool ended;
    _Atomic double visited_at;
    _Atomic double resting_until; /* no optional snapshot is taken before this time */
    _Atomic int cameras_offered;
    _Atomic size_t detail_bytes;
} rp_board;

/* Release the board also after a failure. */
int rp_board_init(rp_board *board, const char *const *names, int count, rp_error *error);
void rp_board_release(rp_board *board);

/* Whether a page has called lately. */
bool rp_board_watched(const rp_board *board, double now);

/* For the run. */
void rp_board_offer(rp_board *board, int camera, const rp_image *image, bool last, double now);
void rp_board_update(rp_board *board, int camera, const rp_preview_figures *figures);

/* For the server. The snapshot is NULL before the first, and valid until the next call for its camera. */
const rp_snapshot *rp_board_latest(rp_board *board, int camera);
/* Asks for this part of the coming frames at 1:1. Its corner is below RP_MAX_SIDE. */
void rp_board_ask_window(rp_board *board, int camera, rp_rect window, double now);

#endif
