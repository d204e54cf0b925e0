#include "formats/image/tags/placing.h"

#include "core/hash.h"

#include <math.h>
#include <string.h>

/* A quarter turn or a mirror, which takes (x, y) to (xx x + xy y, yx x + yy y). */
typedef struct turn {
    int xx, xy, yx, yy;
} turn;

/* From the stored image to the shown one, for the orientations 1 to 8. */
static const turn orientations[] = {{1, 0, 0, 1}, {-1, 0, 0, 1}, {-1, 0, 0, -1}, {1, 0, 0, -1},
                                    {0, 1, 1, 0}, {0, -1, 1, 0}, {0, -1, -1, 0}, {0, 1, -1, 0}};

static turn after(turn second, turn first) {
    return (turn){second.xx * first.xx + second.xy * first.yx, second.xx * first.xy + second.xy * first.yy,
                  second.yx * first.xx + second.yy * first.yx, second.yx * first.xy + second.yy * first.yy};
}

/* Whoever turns the samples just as the tag asks wants them upright. Any other turn or flip is meant for the
 * picture that a viewer showed. */
void rp_correct_orientation(rp_tiff_directory *tags, const rp_placement *placement) {
    uint64_t number = rp_tiff_number(tags, RP_TAG_ORIENTATION, 0);
    rp_tiff_remove_entry(tags, RP_TAG_ORIENTATION);
    if (number < 1 || number > RP_COUNT(orientations))
        return;
    turn shown = orientations[number - 1];
    const int(*to)[2] = placement->turn;
    if (to[0][0] || to[0][1]) {
        turn back = {to[0][0], to[0][1], to[1][0], to[1][1]}, move = {back.xx, back.yx, back.xy, back.yy};
        shown = memcmp(&move, &shown, sizeof move) == 0 ? orientations[0] : after(move, after(shown, back));
    }
    for (int i = 0; i < RP_COUNT(orientations); i++)
        if (memcmp(&orientations[i], &shown, sizeof shown) == 0)
            rp_tiff_add_entry(tags, RP_TAG_ORIENTATION, RP_TAG_SHORT, 1, &(uint16_t){i + 1});
}

/* From a position in the image to one on the map. False if the tags give none, as with control points. */
static bool read_map_matrix(const rp_tiff_directory *tags, double matrix[2][3]) {
    bool has_matrix = rp_tiff_find_entry(tags, RP_TAG_GEO_MATRIX), is_whole = true;
    for (int row = 0; row < 2; row++) {
        if (has_matrix) {
            for (int column = 0; column < 3; column++)
                matrix[row][column] = rp_tiff_real(tags, RP_TAG_GEO_MATRIX, 4 * row + column + (column == 2));
        } else {
            double step = (row ? -1 : 1) * rp_tiff_real(tags, RP_TAG_GEO_SCALE, row);
            matrix[row][row] = step;
            matrix[row][!row] = 0;
            matrix[row][2] = rp_tiff_real(tags, RP_TAG_GEO_TIE_POINTS, 3 + row) -
                             step * rp_tiff_real(tags, RP_TAG_GEO_TIE_POINTS, row);
        }
        is_whole &= isfinite(matrix[row][0] + matrix[row][1] + matrix[row][2]);
    }
    return is_whole;
}

/* The position of the first pixel's centre: 0 if the keys call pixels points, and else 0.5. */
static double first_centre(const rp_tiff_directory *tags) {
    enum { KEY_WORDS = 4, RASTER_TYPE = 1025, PIXEL_IS_POINT = 2 };
    const rp_tiff_entry *keys = rp_tiff_find_entry(tags, RP_TAG_GEO_KEYS);
    for (uint64_t i = KEY_WORDS; keys && i < keys->count; i += KEY_WORDS)
        if (rp_tiff_number(tags, RP_TAG_GEO_KEYS, i) == RASTER_TYPE)
            return rp_tiff_number(tags, RP_TAG_GEO_KEYS, i + 3) == PIXEL_IS_POINT ? 0 : 0.5;
    return 0.5;
}

/* More programs read a scale and a tie point than a matrix, so a map with north up gets those. */
static void add_map_matrix(rp_tiff_directory *tags, const double x[3], const double y[3], double z_scale) {
    if (x[0] > 0 && x[1] == 0 && y[0] == 0 && y[1] < 0) {
        rp_tiff_add_entry(tags, RP_TAG_GEO_SCALE, RP_TAG_DOUBLE, 3, (const double[]){x[0], -y[1], z_scale});
        rp_tiff_add_entry(tags, RP_TAG_GEO_TIE_POINTS, RP_TAG_DOUBLE, 6,
                          (const double[]){0, 0, 0, x[2], y[2], 0});
    } else {
        const double matrix[16] = {x[0], x[1], 0, x[2], y[0], y[1], 0, y[2], [10] = z_scale, [15] = 1};
        rp_tiff_add_entry(tags, RP_TAG_GEO_MATRIX, RP_TAG_DOUBLE, 16, matrix);
    }
}

void rp_correct_map_position(rp_tiff_directory *tags, const rp_placement *placement) {
    double before[2][3], now[2][3], z_scale = fmax(rp_tiff_real(tags, RP_TAG_GEO_SCALE, 2), 0);
    bool is_known =
        placement && placement->is_moved && !placement->is_warped && read_map_matrix(tags, before);
    rp_tiff_remove_entry(tags, RP_TAG_GEO_SCALE);
    rp_tiff_remove_entry(tags, RP_TAG_GEO_TIE_POINTS);
    rp_tiff_remove_entry(tags, RP_TAG_GEO_MATRIX);
    if (!is_known) {
        for (int tag = RP_TAG_GEO_KEYS; tag <= RP_TAG_GEO_TEXTS; tag++)
            rp_tiff_remove_entry(tags, tag);
        return;
    }
    const double(*to)[3] = placement->to_camera;
    double centre = first_centre(tags), corner[2];
    for (int row = 0; row < 2; row++)
        corner[row] = to[row][2] + centre * (1 - to[row][0] - to[row][1]);
    for (int row = 0; row < 2; row++) {
        for (int column = 0; column < 2; column++)
            now[row][column] = before[row][0] * to[0][column] + before[row][1] * to[1][column];
        now[row][2] = before[row][0] * corner[0] + before[row][1] * corner[1] + before[row][2];
    }
    add_map_matrix(tags, now[0], now[1], z_scale);
}

uint64_t rp_hash_map_position(const rp_tiff_directory *tags) {
    double matrix[2][3];
    if (!read_map_matrix(tags, matrix))
        return 0;
    uint64_t hash = RP_HASH_START;
    for (int i = 0; i < 6; i++)
        hash = rp_hash(hash, &(double){matrix[i / 3][i % 3] + 0.0}, sizeof(double)); /* -0 is 0 */
    return hash;
}

bool rp_tells_geometry(uint16_t tag) {
    return tag == RP_TAG_ORIENTATION || tag == RP_TAG_FOCAL_LENGTH || tag == RP_TAG_FOCAL_LENGTH_ON_FILM ||
           (tag >= RP_TAG_FOCAL_PLANE_X && tag <= RP_TAG_FOCAL_PLANE_UNIT) || tag == RP_TAG_GEO_SCALE ||
           tag == RP_TAG_GEO_TIE_POINTS || tag == RP_TAG_GEO_MATRIX ||
           (tag >= RP_TAG_GEO_KEYS && tag <= RP_TAG_GEO_TEXTS);
}
