/* A calibration target, which is a chessboard or a ChArUco board, and what an image shows of it. */
#ifndef RP_TOOLS_BOARD_BOARD_H
#define RP_TOOLS_BOARD_BOARD_H

#include "core/image.h"
#include "geometry/transform.h"
#include "tools/board/symmetry.h"

enum { RP_MAX_TARGET_SQUARES = 64 }; /* along one side */

/* Inner corners have ids row by row, from 0, as in OpenCV. */
typedef struct rp_target {
    int columns, rows; /* of inner corners, also on a ChArUco board */
    double square;     /* a square's side, in the caller's unit */
    bool is_charuco;
    double marker;                          /* a marker's side over a square's; 0 to measure it */
    const struct rp_dictionary *dictionary; /* of the markers */
} rp_target;

/* From --board ("9x6" or "charuco:4x5"), --square, --marker and --dictionary. Both lengths are in one unit.
 * `marker` is 0 and `dictionary` NULL where they were not given. */
int rp_target_parse(const char *board, double square, double marker, const char *dictionary,
                    rp_target *target, rp_error *error);

static inline int rp_target_corner_count(const rp_target *target) {
    return target->columns * target->rows;
}

/* Of a ChArUco board. */
static inline int rp_target_marker_count(const rp_target *target) {
    return (target->columns + 1) * (target->rows + 1) / 2;
}

/* In the board's plane, from corner 0. Seen from the front, x runs right and y down, so z points away. */
static inline rp_position rp_target_position(const rp_target *target, int id) {
    int column = id % target->columns, row = id / target->columns;
    return (rp_position){column * target->square, row * target->square};
}

/* Two cameras may number one chessboard differently. */
typedef enum rp_symmetry_kind {
    RP_SYMMETRY_NONE,     /* it cannot happen: markers, or the board's shape, rule it out */
    RP_SYMMETRY_TURN,     /* the turned board looks the same */
    RP_SYMMETRY_NEGATIVE, /* the turned board looks the same to a camera that sees black as white */
    RP_SYMMETRY_BEHIND,   /* one camera sees the board from behind */
} rp_symmetry_kind;

rp_symmetry_kind rp_target_symmetry_kind(const rp_target *target, int symmetry);
/* The id that a corner has under a symmetry whose kind is not RP_SYMMETRY_NONE. */
int rp_target_renumber(const rp_target *target, int symmetry, int id);

typedef struct rp_target_corner {
    int id;
    double x, y; /* pixel centres are at whole numbers */
} rp_target_corner;

/* Before 4.6, OpenCV began a ChArUco board of an even number of rows with a marker, not a black square. */
typedef enum rp_target_layout {
    RP_LAYOUT_CURRENT,
    RP_LAYOUT_LEGACY,
    /* The part in view fits both. If other views show a legacy board, take 1 from each of this one's ids. */
    RP_LAYOUT_EITHER,
} rp_target_layout;

typedef struct rp_target_view {
    /* In the order of their ids. None if the target was not found. A chessboard is numbered as seen from the
     * front, and lacks at most a fifth of them, which something has spoilt. A ChArUco board has four or more,
     * which are not all in one line. */
    rp_target_corner *corners;
    int count;
    bool is_mirrored; /* a ChArUco board seen from behind; its ids are the true ones */
    rp_target_layout layout;

    /* If it was not found, what was there instead, for advice. */
    int seen_columns, seen_rows; /* the largest grid, counted as --board counts; 0 without one */
    const char *seen_dictionary; /* static: that of its markers, unless it is the target's; or NULL */
} rp_target_view;

/* The image is of any type and scale; several channels are averaged, and NaN is invalid. A target that is not
 * there is still RP_OK. Any number of threads may call it. Free the view also after a failure. */
int rp_target_find(const rp_target *target, const rp_image *image, rp_target_view *view, rp_error *error);
void rp_target_view_free(rp_target_view *view);

#endif
