#include "tools/board/charuco.h"

#include "tools/board/markers.h"

/* Of a marker over its square, for a board whose --marker is absent or wrong. */
static const double SIZES[] = {0.75, 0.68, 0.82, 0.61, 0.54, 0.47, 0.89};

static int bit_errors(uint64_t a, uint64_t b) {
    return __builtin_popcountll(a ^ b);
}

static int tolerated_errors(const rp_dictionary *dictionary) {
    return dictionary->side * dictionary->side / 10;
}

/* Markers fill the white squares row by row. Square (x, y) has corner (x, y) at its bottom right. */
static rp_grid_place square_of_marker(const rp_target *target, rp_target_layout layout, int id) {
    int columns = target->columns + 1, y = (2 * id + (layout != RP_LAYOUT_LEGACY)) / columns;
    int x = 2 * id - y * columns;
    return (rp_grid_place){x + ((x + y + (layout != RP_LAYOUT_LEGACY)) & 1), y};
}

/* -1 if the square is black or off the board. */
static int marker_of_square(const rp_target *target, rp_target_layout layout, rp_grid_place square) {
    bool is_on_board =
        square.x >= 0 && square.y >= 0 && square.x <= target->columns && square.y <= target->rows;
    bool is_white = (square.x + square.y) % 2 == (layout != RP_LAYOUT_LEGACY);
    return is_on_board && is_white ? (square.y * (target->columns + 1) + square.x) / 2 : -1;
}

static rp_grid_place square_on_board(const rp_numbering *numbering, rp_grid_place square) {
    rp_grid_place corner = rp_numbering_apply(numbering, square);
    return (rp_grid_place){corner.x + !(numbering->symmetry & RP_REVERSE_X),
                           corner.y + !(numbering->symmetry & RP_REVERSE_Y)};
}

typedef struct proposal {
    rp_numbering numbering;
    int matches; /* markers that are where it expects them; 0 if too much speaks against it */
} proposal;

/* Each marker that is recognised proposes a numbering, and the others vote on it. */
typedef struct ballot {
    const rp_target *target;
    rp_rect core; /* of the lattice */
    const rp_markers *markers;
    proposal best[2]; /* of the current and the legacy layout */
    int rival;        /* the most matches of any other numbering */
} ballot;

static int count_matches(const ballot *b, const rp_numbering *numbering) {
    const rp_dictionary *dictionary = b->target->dictionary;
    int matches = 0, conflicts = 0;
    for (const rp_marker *marker = b->markers->at; marker < b->markers->at + b->markers->count; marker++) {
        int id =
            marker_of_square(b->target, numbering->layout, square_on_board(numbering, marker->square->place));
        int errors =
            id < 0 ? 64 : bit_errors(marker->codes[numbering->symmetry], rp_dictionary_code(dictionary, id));
        matches += errors <= tolerated_errors(dictionary);
        conflicts += errors > 3 * tolerated_errors(dictionary) && marker->square->is_enclosed;
    }
    rp_grid_place first = {b->core.x, b->core.y},
                  last = {first.x + b->core.width - 1, first.y + b->core.height - 1};
    bool fits =
        rp_numbering_id(numbering, b->target, first) >= 0 && rp_numbering_id(numbering, b->target, last) >= 0;
    return fits && matches >= 2 && 4 * conflicts <= matches ? matches : 0;
}

static bool is_same(const rp_numbering *a, const rp_numbering *b) {
    return a->symmetry == b->symmetry && a->shift.x == b->shift.x && a->shift.y == b->shift.y;
}

/* Weighs the numbering under which this marker has this id. */
static void propose(ballot *b, const rp_marker *marker, int id, int symmetry, rp_target_layout layout) {
    proposal offer = {{symmetry, {0, 0}, layout}, 0}, *best = &b->best[layout];
    rp_grid_place is = square_on_board(&offer.numbering, marker->square->place);
    rp_grid_place should_be = square_of_marker(b->target, layout, id);
    offer.numbering.shift = (rp_grid_place){should_be.x - is.x, should_be.y - is.y};
    if (best->matches && is_same(&offer.numbering, &best->numbering))
        return;
    offer.matches = count_matches(b, &offer.numbering);
    int beaten = offer.matches > best->matches ? best->matches : offer.matches;
    if (beaten > b->rival)
        b->rival = beaten;
    if (offer.matches > best->matches)
        *best = offer;
}

static const proposal *winner_of(const ballot *b) {
    return &b->best[b->best[RP_LAYOUT_LEGACY].matches > b->best[RP_LAYOUT_CURRENT].matches];
}

static bool decide(const ballot *b, rp_numbering *numbering) {
    const proposal *current = &b->best[RP_LAYOUT_CURRENT], *legacy = &b->best[RP_LAYOUT_LEGACY];
    const proposal *winner = winner_of(b);
    if (winner->matches <= b->rival)
        return false;
    *numbering = winner->numbering;
    if (legacy->matches != current->matches)
        return true;
    /* With an odd number of columns, the layouts differ only at the sides, and by a shift of one square. */
    rp_numbering shifted = legacy->numbering;
    shifted.shift.x++;
    numbering->layout = RP_LAYOUT_EITHER;
    return b->target->columns % 2 == 0 && is_same(&shifted, numbering);
}

static ballot vote(const rp_target *target, rp_rect core, const rp_markers *markers) {
    ballot b = {.target = target, .core = core, .markers = markers};
    for (int id = 0; markers->count >= 2 && id < rp_target_marker_count(target); id++) {
        uint64_t code = rp_dictionary_code(target->dictionary, id);
        for (const rp_marker *marker = markers->at; marker < markers->at + markers->count; marker++) {
            for (int symmetry = 0; symmetry < RP_SYMMETRIES; symmetry++) {
                if (bit_errors(marker->codes[symmetry], code) > tolerated_errors(target->dictionary))
                    continue;
                propose(&b, marker, id, symmetry, RP_LAYOUT_CURRENT);
                if (target->rows % 2)
                    propose(&b, marker, id, symmetry, RP_LAYOUT_LEGACY);
            }
        }
    }
    return b;
}

/* Of the markers that are exactly among the dictionary's first `ids`, the most that have one symmetry. */
static int count_known(const rp_dictionary *dictionary, int ids, const rp_markers *markers, int *symmetry) {
    int counts[RP_SYMMETRIES] = {0};
    for (int id = 0; id < ids; id++) {
        uint64_t code = rp_dictionary_code(dictionary, id);
        for (int s = 0; s < RP_SYMMETRIES; s++) {
            bool is_there = false;
            for (int i = 0; i < markers->count; i++)
                is_there |= markers->at[i].codes[s] == code;
            counts[s] += is_there;
        }
    }
    *symmetry = 0;
    for (int s = 1; s < RP_SYMMETRIES; s++)
        if (counts[s] > counts[*symmetry])
            *symmetry = s;
    return counts[*symmetry];
}

bool rp_charuco_number(const rp_target *target, const rp_lattice *lattice, rp_numbering *numbering) {
    rp_squares squares;
    rp_markers markers;
    rp_squares_list(lattice, &squares);
    ballot best = {.target = target};
    int most_known = 0, symmetry;
    for (int i = target->marker > 0 ? -1 : 0; i < RP_COUNT(SIZES); i++) {
        rp_markers_read(&squares, target->dictionary->side, i < 0 ? target->marker : SIZES[i], &markers);
        int known = count_known(target->dictionary, rp_target_marker_count(target), &markers, &symmetry);
        most_known = known > most_known ? known : most_known;
        ballot b = vote(target, rp_lattice_core(lattice), &markers);
        if (winner_of(&b)->matches > winner_of(&best)->matches)
            best = b;
    }
    /* On a board of another width, a row or two of the markers still agree. */
    return 4 * winner_of(&best)->matches >= 3 * most_known && decide(&best, numbering);
}

const rp_dictionary *rp_charuco_recognise(const rp_lattice *lattice, int *symmetry) {
    rp_squares squares;
    rp_markers markers;
    rp_squares_list(lattice, &squares);
    const rp_dictionary *best = NULL;
    int most = 2, upright = 0;
    for (const rp_dictionary *dictionary = rp_dictionaries; dictionary->name; dictionary++) {
        if (dictionary > rp_dictionaries && dictionary->codes == dictionary[-1].codes)
            continue;
        for (int i = 0; i < RP_COUNT(SIZES); i++) {
            rp_markers_read(&squares, dictionary->side, SIZES[i], &markers);
            int known =
                markers.count > most ? count_known(dictionary, dictionary->count, &markers, &upright) : 0;
            if (known > most && 2 * known > markers.count) {
                most = known;
                best = dictionary;
                *symmetry = upright;
            }
        }
    }
    return best;
}
