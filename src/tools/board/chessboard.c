#include "tools/board/chessboard.h"

bool rp_chessboard_number(const rp_target *target, const rp_lattice *lattice, rp_numbering *numbering) {
    rp_rect core = rp_lattice_core(lattice);
    if (rp_lattice_count_in(lattice, core) < core.width * core.height)
        return false;
    double best = -INFINITY;
    for (int symmetry = 0; symmetry < RP_SYMMETRIES; symmetry++) {
        bool is_transposed = symmetry & RP_TRANSPOSE;
        if (rp_symmetry_mirrors(symmetry) || (is_transposed ? core.height : core.width) != target->columns ||
            (is_transposed ? core.width : core.height) != target->rows)
            continue;
        bool from_right = symmetry & (is_transposed ? RP_REVERSE_Y : RP_REVERSE_X);
        bool from_bottom = symmetry & (is_transposed ? RP_REVERSE_X : RP_REVERSE_Y);
        rp_place start = {core.x + from_right * (core.width - 1), core.y + from_bottom * (core.height - 1)};
        rp_place inward = {from_right ? -1 : 1, from_bottom ? -1 : 1};
        rp_vector row =
            rp_lattice_node(lattice, start.x + !is_transposed * inward.x, start.y + is_transposed * inward.y)
                ->at -
            rp_lattice_node(lattice, start.x, start.y)->at;
        int polarity = rp_lattice_polarity((rp_place){start.x - from_right, start.y - from_bottom});
        double merit = creal(row) / rp_length(row) - 2 * polarity;
        if (merit > best) {
            best = merit;
            *numbering = rp_numbering_through(symmetry, start, (rp_place){0, 0});
        }
    }
    return best > -INFINITY;
}
