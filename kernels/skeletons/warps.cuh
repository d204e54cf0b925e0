/* The joined kernel for warps. A few positions suggest the box that a tile reads, and the planes are a cache
 * of that. A pixel whose neighbours are not in them asks the source itself, so any warp comes out right. */
#ifndef RP_KERNELS_WARPS_CUH
#define RP_KERNELS_WARPS_CUH

#include "kernels/skeletons/planes.cuh"

/* Some of a tile's units, and their box. */
struct alignas(16) rp_warp_part {
    int left, top, columns, rows, stride, units;
    uint2 usable; /* columns and rows of the box whose neighbours are in it, and in the image */
};

/* A tile has units that are 32 pixels wide, and are numbered down its two columns. A warp takes one at a
 * time. Where the box is too large, as under a turn or a shrinking, fewer are taken at a time. */
template <bool INTERPOLATES, int UNIT_ROWS, class Source, class Tail, class First, class... Later>
struct rp_warp_reader {
    static constexpr int C = Source::channels, UNITS_DOWN = RP_BLOCK_THREADS / 32, UNITS = 2 * UNITS_DOWN;
    static constexpr int HEIGHT = UNITS_DOWN * UNIT_ROWS, PLANE = rp_warp_plane_floats(HEIGHT),
                         MOST_PARTS = 4;

    struct spot {
        int column, row; /* in the image */
        float right, down;
        bool inside, is_number;
    };

    static RP_METHOD spot trace(const rp_entry &result, rp_place place) {
        float x = place.x, y = place.y;
        spot found;
        found.inside = rp_trace_back<First, Later...>(result.values, &x, &y, false);
        found.is_number = x + y == x + y;
        found.inside &= rp_keep_inside(*(const rp_bounds *)(result.values + First::offset), &x, &y);
        float left = rp_floor_biased(x), top = rp_floor_biased(y);
        found.column = rp_unbias(left), found.row = rp_unbias(top);
        found.right = x - (left - RP_BIAS), found.down = y - (top - RP_BIAS);
        return found;
    }

    /* By one warp, from 8x4 positions. */
    static RP_METHOD rp_warp_part find_box(const rp_entry &result, int left, int top, int width, int height) {
        constexpr int NONE = -(1 << 20);
        const int lane = threadIdx.x % 32;
        spot at = trace(result, rp_place_run<1>(result, left + lane % 8 * (width - 1) / 7,
                                                top + lane / 8 * (height - 1) / 3, 0));
        /* Between the positions, an edge may bulge a little. */
        auto first = [&](int whole, float part) {
            return -rp_warp_max(at.is_number ? (INTERPOLATES && part < 0.25f) - whole : NONE);
        };
        auto last = [&](int whole, float part) {
            return rp_warp_max(at.is_number ? whole + (INTERPOLATES ? 1 + (part > 0.75f) : 0) : NONE);
        };
        left = max(first(at.column, at.right), 0) & -RP_CELL_WIDTH;
        top = max(first(at.row, at.down), 0) & -RP_CELL_HEIGHT;
        return {left, top, max(last(at.column, at.right) - left + RP_CELL_WIDTH, 0) & -RP_CELL_WIDTH,
                max(last(at.row, at.down) - top + RP_CELL_HEIGHT, 0) & -RP_CELL_HEIGHT};
    }

    /* Under a warp that keeps rows nearly level, neighbouring threads then meet in no bank, whatever their
     * rows. */
    static RP_METHOD int stride_for(int columns, int rows) {
        const int level = rp_in_cells(columns, 32);
        return INTERPOLATES && columns >= RP_JOINED_WIDTH - 16 && rows <= HEIGHT + 8 && level * rows <= PLANE
                   ? level
                   : rp_plane_stride(columns);
    }

    static RP_METHOD bool fits(rp_warp_part box) {
        return max(box.columns, box.rows) <= RP_MOST_PLANE_COLUMNS && box.stride * box.rows <= PLANE &&
               rp_stencil_floats(box.columns, box.rows) <= rp_warp_stencil_floats(HEIGHT);
    }

    /* As rp_interpolate, which does not touch a neighbour without weight. */
    template <class Corner> static RP_METHOD rp_pixels<1, C> interpolate(spot at, Corner corner) {
        const int beside = at.right > 0, below = at.down > 0;
        rp_pixels<1, C> pixel;
        RP_UNROLL
        for (int c = 0; c < C; c++) {
            float v = corner(0, 0, c);
            if constexpr (INTERPOLATES)
                v = rp_between(rp_between(v, corner(beside, 0, c), at.right),
                               rp_between(corner(0, below, c), corner(beside, below, c), at.right), at.down);
            pixel.at[0][c] = at.inside ? v : rp_invalid();
        }
        return pixel;
    }

    /* For any position. */
    static RP_METHOD rp_pixels<1, C> sample_carefully(rp_entry &source, rp_entry &result, rp_planes box,
                                                      rp_place place) {
        const spot at = trace(result, place);
        const unsigned column = at.column - box.left, row = at.row - box.top;
        const bool hits =
            column < max(box.columns - INTERPOLATES, 0) && row < max(box.rows - INTERPOLATES, 0);
        if (__all_sync(RP_WHOLE_WARP, hits || !at.inside)) {
            const float *first = hits ? box.at(column, row) : box.data;
            return interpolate(
                at, [&](int dx, int dy, int c) { return first[c * box.plane + dy * box.stride + dx]; });
        }
        rp_pixels<1, C> corners[4];
        Source::square(source, at.column, at.row, corners);
        return interpolate(at, [&](int dx, int dy, int c) { return corners[2 * dy + dx].at[0][c]; });
    }

    /* For a whole unit whose positions all have their neighbours among the box's first `usable` columns and
     * rows. False if it is not one, or if it met an invalid sample, which may have had no weight. */
    static RP_METHOD bool sample_quickly(const rp_entry &result, rp_planes box, uint2 usable, rp_place first,
                                         rp_pixels<1, C> (&pixels)[UNIT_ROWS]) {
        /* Added to a position, these leave its column and row in the box in the low bits. */
        const float beside = RP_BIAS - box.left, above = RP_BIAS - box.top;
        const unsigned bias = rp_bits(RP_BIAS);
        unsigned least = ~0u, rightmost = 0, lowest = 0, cells[UNIT_ROWS];
        float right[UNIT_ROWS], down[UNIT_ROWS];
        bool are_usual = true;
        RP_UNROLL
        for (int i = 0; i < UNIT_ROWS; i++) {
            float x = first.x, y = i ? (float)first.y + i : first.y;
            are_usual &= rp_trace_back<First, Later...>(result.values, &x, &y, false);
            const float left = __fadd_rd(x, beside), top = __fadd_rd(y, above);
            const unsigned column = rp_bits(left), row = rp_bits(top);
            right[i] = x - (left - beside), down[i] = y - (top - above);
            least = min(min(least, column), row);
            rightmost = max(rightmost, column), lowest = max(lowest, row);
            cells[i] = row * box.stride + column - bias * (box.stride + 1);
        }
        are_usual &= (least >= bias) & (rightmost < bias + usable.x) & (lowest < bias + usable.y);
        if (!__all_sync(RP_WHOLE_WARP, are_usual))
            return false;
        RP_UNROLL
        for (int i = 0; i < UNIT_ROWS * C; i++) {
            const float *upper = box.data + i % C * box.plane + cells[i / C], *lower = upper + box.stride;
            float &v = pixels[i / C].at[0][i % C] = *upper;
            if constexpr (INTERPOLATES) {
                v = rp_between(rp_between(v, upper[1], right[i / C]),
                               rp_between(*lower, lower[1], right[i / C]), down[i / C]);
                are_usual &= rp_is_valid(v);
            }
        }
        return __all_sync(RP_WHOLE_WARP, are_usual);
    }

    static RP_METHOD void run_part(rp_entry &source, rp_entry &result, rp_planes box, uint2 usable,
                                   int2 corner, int first, int count) {
        _Pragma("unroll 1") for (int unit = first + rp_warp_number(); unit < first + count;
                                 unit += RP_BLOCK_THREADS / 32) {
            const int2 at = unit_at(corner, unit);
            const rp_rows<1> rows = {at.x + (int)(threadIdx.x % 32), at.y, result.height,
                                     UNIT_ROWS % 2 && at.y % 2};
            auto place = [&](int i) { return rows.place<1>(result, i); };
            rp_pixels<1, C> pixels[UNIT_ROWS];
            if (at.y >= result.height)
                continue;
            if (__builtin_expect(at.y + UNIT_ROWS > result.height ||
                                     !sample_quickly(result, box, usable, place(0), pixels),
                                 0)) {
                _Pragma("unroll 1") for (int i = 0; i < UNIT_ROWS; i++) {
                    RP_UNROLL
                    for (int k = 1; k < UNIT_ROWS; k++)
                        pixels[k - 1] = pixels[k];
                    pixels[UNIT_ROWS - 1] = sample_carefully(source, result, box, place(i));
                }
            }
            Tail::finish(result, rows, pixels);
        }
    }

    static RP_METHOD int2 unit_at(int2 corner, unsigned unit) {
        return make_int2(corner.x + unit / UNITS_DOWN * 32, corner.y + unit % UNITS_DOWN * UNIT_ROWS);
    }

    /* One warp divides a tile into the largest parts whose boxes fit. */
    static RP_METHOD void divide(const rp_entry &source, const rp_entry &result, int2 corner,
                                 rp_warp_part *parts) {
        _Pragma("unroll 1") for (int unit = 0, count = UNITS; unit < UNITS;) {
            const int2 at = unit_at(corner, unit);
            rp_warp_part part = find_box(result, at.x, at.y, count == UNITS ? RP_JOINED_WIDTH : 32,
                                         min(count, UNITS_DOWN) * UNIT_ROWS);
            part.stride = stride_for(part.columns, part.rows);
            if (!fits(part) && count > UNITS / MOST_PARTS) {
                count /= 2;
                continue;
            }
            if (!fits(part))
                part.columns = part.rows = part.stride = 0;
            part.units = count;
            part.usable = {(unsigned)max(min(part.columns, source.width - part.left) - INTERPOLATES, 0),
                           (unsigned)max(min(part.rows, source.height - part.top) - INTERPOLATES, 0)};
            *parts++ = part;
            unit += count;
        }
    }

    static RP_METHOD void run(rp_entry &source, rp_entry &result, const rp_joined_region &region) {
        /* A region is at most two tiles wide, and has no more tiles than the block has warps. */
        static_assert(RP_BLOCK_THREADS / 32 * MOST_PARTS * sizeof(rp_warp_part) ==
                          RP_WARP_PART_FLOATS * sizeof(float),
                      "the host reserves this much");
        float *store = (float *)rp_joined_store, *planes = store + RP_WARP_PART_FLOATS;
        const int own = rp_warp_number();
        divide(source, result,
               make_int2(region.left + own % 2 * RP_JOINED_WIDTH, region.top + own / 2 * HEIGHT),
               (rp_warp_part *)store + own * MOST_PARTS);
        __syncthreads();
        rp_each_tile(region, [&](int left, int top) {
            const rp_warp_part *part =
                (const rp_warp_part *)store +
                ((unsigned)(top - region.top) / HEIGHT * 2 + (left > region.left)) * MOST_PARTS;
            _Pragma("unroll 1") for (int unit = 0; unit < UNITS; unit += part++->units) {
                const rp_planes box = {part->left, part->top,    part->columns, part->rows,
                                       PLANE,      part->stride, planes};
                if (box.rows)
                    Source::template fill<RP_USES_PLANES>(source, box, planes + C * PLANE);
                run_part(source, result, box, part->usable, make_int2(left, top), unit, part->units);
            }
        });
    }
};

#endif
