#include "tools/board/chessboard.h"

/* A glint or a shadow's edge may hide a few corners, but each outer line must be certain. */
static bool is_filled(const rp_lattice *lattice, rp_rect core) {
    const rp_rect sides[] = {{core.x, core.y, core.width, 1},
                             {core.x, core.y + core.height - 1, core.width, 1},
                             {core.x, core.y, 1, core.height},
                             {core.x + core.width - 1, core.y, 1, core.height}};
    for (int i = 0; i < RP_COUNT(sides); i++)
        if (2 * rp_lattice_count_in(lattice, sides[i]) <= sides[i].width * sides[i].height)
            return false;
    return true;
}

bool rp_chessboard_number(const rp_target *target, const rp_lattice *lattice, rp_numbering *numbering) {
    rp_rect core = rp_lattice_core(lattice);
    rp_patch middle;
    if (!is_filled(lattice, core) || !rp_lattice_patch(lattice, core.x + (core.width - 1) / 2.0,
                                                       core.y + (core.height - 1) / 2.0, &middle))
        return false;
    double best = -INFINITY;
    for (int symmetry = 0; symmetry < RP_SYMMETRIES; symmetry++) {
        bool is_transposed = symmetry & RP_TRANSPOSE;
        if (rp_symmetry_mirrors(symmetry) || (is_transposed ? core.height : core.width) != target->columns ||
            (is_transposed ? core.width : core.height) != target->rows)
            continue;
        bool from_right = symmetry & (is_transposed ? RP_REVERSE_Y : RP_REVERSE_X);
        bool from_bottom = symmetry & (is_transposed ? RP_REVERSE_X : RP_REVERSE_Y);
        rp_grid_place start = {core.x + from_right * (core.width - 1),
                               core.y + from_bottom * (core.height - 1)};
        rp_vector row = (symmetry & RP_REVERSE_X ? -1 : 1) * (is_transposed ? middle.v : middle.u);
        int polarity = rp_lattice_polarity((rp_grid_place){start.x - from_right, start.y - from_bottom});
        double merit = creal(row) / rp_length(row) - 2 * polarity;
        if (merit > best) {
            best = merit;
            *numbering = rp_numbering_through(symmetry, start, (rp_grid_place){0, 0});
        }
    }
    return best > -INFINITY;
}
