#include "tools/board/board.h"

#include "core/text.h"
#include "tools/board/dictionary.h"

#include <stdlib.h>
#include <strings.h>

enum { MIN_SIDE = 3 }; /* as --board counts */

/* Steps over the digits. -1 without any. */
static long read_count(const char **text) {
    if (!rp_is_digit(**text))
        return -1;
    char *end;
    long count = strtol(*text, &end, 10);
    *text = end;
    return count;
}

static int parse_size(const char *board, rp_target *target, rp_error *error) {
    target->is_charuco = strncasecmp(board, "charuco:", 8) == 0;
    const char *text = target->is_charuco ? board + 8 : board;
    long columns = read_count(&text), rows = -1;
    if (rp_lower(*text) == 'x') {
        text++;
        rows = read_count(&text);
    }
    if (columns < 0 || rows < 0 || *text)
        return rp_fail(error, RP_ERROR_INVALID,
                       "--board '%s' is not a board; give a chessboard's inner corners, as in 9x6, or a "
                       "ChArUco board's squares, as in charuco:5x7",
                       board);
    int most = RP_MAX_TARGET_SQUARES - !target->is_charuco;
    if (columns < MIN_SIDE || rows < MIN_SIDE || columns > most || rows > most)
        return rp_fail(error, RP_ERROR_INVALID, "--board %s: each side must have %d to %d %s", board,
                       MIN_SIDE, most, target->is_charuco ? "squares" : "inner corners");
    target->columns = (int)columns - target->is_charuco;
    target->rows = (int)rows - target->is_charuco;
    return RP_OK;
}

int rp_target_parse(const char *board, double square, double marker, const char *dictionary,
                    rp_target *target, rp_error *error) {
    *target = (rp_target){.square = square};
    RP_TRY(parse_size(board, target, error));
    if (!(square > 0))
        return rp_fail(error, RP_ERROR_INVALID, "--square must be a length above 0, such as 25mm");
    if (!target->is_charuco) {
        if (marker != 0 || dictionary)
            return rp_fail(error, RP_ERROR_INVALID,
                           "--board %s is a chessboard, which has no markers; drop --marker and "
                           "--dictionary, or give a ChArUco board's squares, as in charuco:%dx%d",
                           board, target->columns, target->rows);
        return RP_OK;
    }
    if (!(marker >= 0 && marker < square))
        return rp_fail(error, RP_ERROR_INVALID,
                       "--marker must be above 0 and less than --square, as a marker lies inside a square");
    target->marker = marker / square;
    if (!dictionary)
        return rp_fail(error, RP_ERROR_INVALID,
                       "--board %s needs the --dictionary that its markers are from, such as 4x4_50", board);
    RP_TRY(rp_dictionary_named(dictionary, &target->dictionary, error));
    int markers = rp_target_marker_count(target);
    if (markers > target->dictionary->count)
        return rp_fail(error, RP_ERROR_INVALID,
                       "--board %s has %d markers, but --dictionary %s has only %d; name the one that the "
                       "board was made with",
                       board, markers, dictionary, target->dictionary->count);
    return RP_OK;
}

rp_symmetry_kind rp_target_symmetry_kind(const rp_target *target, int symmetry) {
    if (symmetry == 0)
        return RP_SYMMETRY_TURN;
    if (target->is_charuco || (symmetry & RP_TRANSPOSE && target->columns != target->rows))
        return RP_SYMMETRY_NONE;
    if (rp_symmetry_mirrors(symmetry))
        return RP_SYMMETRY_BEHIND;
    int squares_moved =
        (symmetry & RP_REVERSE_X ? target->columns : 0) + (symmetry & RP_REVERSE_Y ? target->rows : 0);
    return squares_moved % 2 ? RP_SYMMETRY_NEGATIVE : RP_SYMMETRY_TURN;
}

int rp_target_renumber(const rp_target *target, int symmetry, int id) {
    rp_grid_place place = {id % target->columns, id / target->columns};
    place = rp_symmetry_apply(symmetry, place, (rp_grid_place){target->columns - 1, target->rows - 1});
    return place.y * target->columns + place.x;
}
