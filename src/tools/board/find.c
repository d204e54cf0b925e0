/* Finds a target: grows lattices from the saddles of each scale, coarsest first, and numbers them. */
#include "tools/board/board.h"
#include "tools/board/charuco.h"
#include "tools/board/chessboard.h"

#include <stdlib.h>

enum { MIN_SEEN = 9 }; /* nodes of a lattice that is worth a mention */

typedef struct search {
    const rp_target *target;
    rp_target_view *view;
    rp_scales scales;
    rp_lattice lattice;
    int most_seen; /* nodes of the lattice that the view's advice is from */
    rp_target_corner corners[RP_MAX_TARGET_SQUARES * RP_MAX_TARGET_SQUARES];
} search;

static int compare_ids(const void *a, const void *b) {
    return ((const rp_target_corner *)a)->id - ((const rp_target_corner *)b)->id;
}

static bool span_a_plane(const rp_target *target, const rp_target_corner *corners, int count) {
    rp_vector places[3];
    for (int i = 0; i < count; i++) {
        int column = corners[i].id % target->columns, row = corners[i].id / target->columns;
        places[i < 2 ? i : 2] = CMPLX(column, row);
        if (i >= 2 && rp_cross(places[1] - places[0], places[2] - places[0]) != 0)
            return true;
    }
    return false;
}

/* Makes the lattice the view's, if it has more corners. */
static void take_corners(search *s, const rp_numbering *numbering) {
    int count = 0;
    for (const rp_node *node = s->lattice.nodes; node < s->lattice.nodes + s->lattice.count; node++) {
        int id = rp_numbering_id(numbering, s->target, node->place);
        rp_vector at;
        if (id >= 0 && rp_lattice_refine(&s->lattice, node, &at))
            s->corners[count++] = (rp_target_corner){id, creal(at), cimag(at)};
    }
    /* The smallest chessboards must be whole, as clutter can look like most of one. */
    int all = rp_target_corner_count(s->target), needed = s->target->is_charuco ? 4 : all - (all - 9) / 5;
    if (count < needed || count <= s->view->count || !span_a_plane(s->target, s->corners, count))
        return;
    qsort(s->corners, count, sizeof *s->corners, compare_ids);
    for (int i = 0; i < count; i++)
        s->view->corners[i] = s->corners[i];
    *s->view = (rp_target_view){.corners = s->view->corners,
                                .count = count,
                                .is_mirrored = rp_symmetry_mirrors(numbering->symmetry),
                                .layout = numbering->layout};
}

/* Describes a lattice that is not the target, if it is the largest regular one so far. */
static void take_advice(search *s) {
    const rp_target *target = s->target;
    rp_rect core = rp_lattice_core(&s->lattice);
    int count = rp_lattice_count_in(&s->lattice, core);
    bool may_be_board = count >= MIN_SEEN && 4 * count >= 3 * core.width * core.height &&
                        core.width < RP_MAX_TARGET_SQUARES && core.height < RP_MAX_TARGET_SQUARES;
    if (s->view->count || !may_be_board || count <= s->most_seen)
        return;
    s->most_seen = count;
    int symmetry = (core.width > core.height) == (target->columns > target->rows) ? 0 : RP_TRANSPOSE;
    const rp_dictionary *dictionary = rp_charuco_recognise(&s->lattice, &symmetry);
    bool counts_squares = target->is_charuco || dictionary;
    bool is_expected = dictionary && target->is_charuco && dictionary->codes == target->dictionary->codes;
    s->view->seen_columns = (symmetry & RP_TRANSPOSE ? core.height : core.width) + counts_squares;
    s->view->seen_rows = (symmetry & RP_TRANSPOSE ? core.width : core.height) + counts_squares;
    s->view->seen_dictionary = dictionary && !is_expected ? dictionary->name : NULL;
}

static bool is_done(const search *s) {
    return s->view->count == rp_target_corner_count(s->target);
}

static bool search_scale(search *s, const rp_scale *scale) {
    rp_saddles saddles;
    bool ok = rp_saddles_find(&saddles, scale);
    for (size_t i = 0; ok && i < saddles.count && !is_done(s); i++) {
        if (saddles.items[i].is_used || !rp_lattice_grow(&s->lattice, &saddles, &saddles.items[i]) ||
            s->lattice.count <= s->view->count)
            continue;
        rp_numbering numbering;
        if (s->target->is_charuco ? rp_charuco_number(s->target, &s->lattice, &numbering)
                                  : rp_chessboard_number(s->target, &s->lattice, &numbering))
            take_corners(s, &numbering);
        else
            take_advice(s);
    }
    rp_saddles_free(&saddles);
    return ok;
}

/* How far from its edges a square is plain. Markers are seldom much larger than three quarters. */
static double clear_band(const rp_target *target) {
    if (!target->is_charuco)
        return 0.3;
    return fmin((1 - (target->marker > 0 ? target->marker : 0.75)) / 2, 0.15);
}

int rp_target_find(const rp_target *target, const rp_image *image, rp_target_view *view, rp_error *error) {
    *view = (rp_target_view){.corners = calloc(rp_target_corner_count(target), sizeof *view->corners)};
    search *s = calloc(1, sizeof *s);
    if (!view->corners || !s) {
        free(s);
        return rp_fail_memory(error);
    }
    s->target = target;
    s->view = view;
    s->lattice.scales = &s->scales;
    s->lattice.clear = clear_band(target);
    s->lattice.most_mismatch = target->is_charuco ? 0.45 : 0.3; /* markers expose a false lattice */
    bool ok = rp_scales_build(&s->scales, image);
    for (int level = s->scales.count - 1; ok && level >= 0 && !is_done(s); level--)
        ok = search_scale(s, &s->scales.at[level]);
    rp_scales_free(&s->scales);
    free(s);
    return ok ? RP_OK : rp_fail_memory(error);
}

void rp_target_view_free(rp_target_view *view) {
    free(view->corners);
    *view = (rp_target_view){0};
}
