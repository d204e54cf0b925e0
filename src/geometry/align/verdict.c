#include "geometry/align/verdict.h"

#include <stdlib.h>

enum { SCORE_TILE = 256 };

/* The overlap is cut into up to PARTS x PARTS. A part agrees if it correlates well, and better than it does
 * NUDGE pixels away in each of eight directions. Correlation alone proves little: unrelated scenes reach a
 * high one with a horizon each. */
enum { PARTS = 6, LEAST_PART_SIDE = 16, NUDGE = 4, LEAST_AGREEING = 5 };
static const double LEAST_CORRELATION = 0.4;
static const double LEAST_SHARE_OF_PARTS = 0.25, LEAST_SHARE_OF_DETAIL = 0.6;

typedef struct cell {
    rp_moments sums;
    bool is_peak;
} cell;

typedef struct grid {
    rp_align_view view;
    rp_rect whole;
    int across, down;
    int nudge; /* 0 where peaks do not matter */
    cell *cells;
} grid;

static void measure_cell(void *user, int64_t index, int seat) {
    (void)seat;
    const grid *work = user;
    rp_rect window = rp_rect_cell(work->whole, work->across, work->down, index);
    rp_edge_pair edges = {0};
    if (!rp_edge_pair_in(&work->view, window, work->nudge, &edges))
        return;
    cell *part = &work->cells[index];
    *part = (cell){rp_moments_of(&edges.reference, &edges.moving, work->nudge, work->nudge, 1), true};
    for (int i = 0; work->nudge > 0 && i < 9; i++) {
        rp_moments nudged =
            rp_moments_of(&edges.reference, &edges.moving, i % 3 * work->nudge, i / 3 * work->nudge, 1);
        if (rp_moments_correlation(&nudged) > rp_moments_correlation(&part->sums))
            part->is_peak = false;
    }
    rp_edge_pair_free(&edges);
}

/* The number of cells, which are to be freed. */
static int measure_cells(grid *work) {
    int count = work->across * work->down;
    work->cells = rp_align_allocate(work->view.pair, count, sizeof *work->cells);
    if (!work->cells)
        return 0;
    rp_pool_share(work->view.pair->pool, count, measure_cell, work);
    return count;
}

double rp_align_score(rp_align_pair *pair, const rp_transform *to_moving) {
    const rp_grey_plane *reference = &pair->reference.levels[0];
    int left = reference->width / 5, top = reference->height / 5;
    rp_rect centre = {left, top, reference->width * 4 / 5 - left, reference->height * 4 / 5 - top};
    grid work = {.view = {pair, *to_moving, 0, RP_EDGES_SMOOTH},
                 .whole = centre,
                 .across = centre.width / SCORE_TILE + 1,
                 .down = centre.height / SCORE_TILE + 1};
    rp_moments sums = {0};
    for (int i = 0, count = measure_cells(&work); i < count; i++)
        rp_moments_add(&sums, &work.cells[i].sums);
    free(work.cells);
    return rp_moments_correlation(&sums);
}

static int parts_along(int length) {
    return (int)fmax(1, fmin(PARTS, (double)length / LEAST_PART_SIDE));
}

bool rp_align_parts_agree(const rp_align_view *view) {
    rp_rect overlap = rp_align_overlap(view);
    grid work = {*view, overlap, parts_along(overlap.width), parts_along(overlap.height), NUDGE, NULL};
    int parts = 0, agreeing = 0;
    double detail = 0,
           agreeing_detail = 0; /* parts are weighted by detail, so that an empty sky does not count */
    for (int i = 0, count = measure_cells(&work); i < count; i++) {
        const cell *part = &work.cells[i];
        double weight = sqrt(rp_moments_spread(&part->sums));
        if (part->sums.count < LEAST_PART_SIDE * LEAST_PART_SIDE / 2.0 || weight == 0)
            continue;
        parts++;
        detail += weight;
        if (part->is_peak && rp_moments_correlation(&part->sums) >= LEAST_CORRELATION) {
            agreeing++;
            agreeing_detail += weight;
        }
    }
    free(work.cells);
    return agreeing >= LEAST_AGREEING && agreeing >= LEAST_SHARE_OF_PARTS * parts &&
           agreeing_detail >= LEAST_SHARE_OF_DETAIL * detail;
}
