/* The joined kernel for warps. A few positions suggest the box that a tile reads, and the planes are a cache
 * of that. A pixel whose neighbours are not in them asks the source itself, so any warp comes out right. */
#ifndef RP_KERNELS_WARPS_CUH
#define RP_KERNELS_WARPS_CUH

#include "kernels/skeletons/planes.cuh"

struct alignas(16) rp_warp_part {
    int left, top, columns; /* of its box */
    short rows, units;
};

/* A tile has units of 32x4 pixels, which are numbered down its two columns. A warp takes one at a time. Where
 * the box is too large, as under a turn or a shrinking, fewer are taken at a time. */
template <bool INTERPOLATES, class Source, class Tail, class First, class... Later> struct rp_warp_reader {
    static constexpr int C = Source::channels, UNIT_ROWS = 4, FEWEST_UNITS = 4;
    static constexpr int UNITS_DOWN = RP_JOINED_HEIGHT / UNIT_ROWS, UNITS = 2 * UNITS_DOWN;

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
    static RP_METHOD rp_planes find_box(const rp_entry &result, int left, int top, int width, int height) {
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
                max(last(at.row, at.down) - top + RP_CELL_HEIGHT, 0) & -RP_CELL_HEIGHT, RP_WARP_PLANE_FLOATS};
    }

    /* Under a warp that keeps rows nearly level, neighbouring threads then meet in no bank, whatever their
     * rows.
     */
    static RP_METHOD int stride_for(int columns, int rows) {
        const int level = rp_in_cells(columns, 32);
        return INTERPOLATES && columns >= RP_JOINED_WIDTH - 16 && rows <= RP_JOINED_HEIGHT + 8 &&
                       level * rows <= RP_WARP_PLANE_FLOATS
                   ? level
                   : rp_plane_stride(columns);
    }

    static RP_METHOD bool fits(rp_planes box) {
        return max(box.columns, box.rows) <= RP_MOST_PLANE_COLUMNS &&
               box.stride * box.rows <= RP_WARP_PLANE_FLOATS &&
               rp_stencil_floats(box.columns, box.rows) <= RP_WARP_STENCIL_FLOATS;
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

    /* For a position with its neighbours among the box's first `usable` columns and rows. False if it is not
     * one, or if it met an invalid sample, which may have had no weight. */
    static RP_METHOD bool sample_quickly(const rp_entry &result, rp_planes box, uint2 usable, rp_place place,
                                         rp_pixels<1, C> *pixel) {
        float x = place.x, y = place.y, total = 0;
        bool is_usual = rp_trace_back<First, Later...>(result.values, &x, &y, false);
        const float left = rp_floor_biased(x), top = rp_floor_biased(y);
        const unsigned column = rp_bits(left) - (rp_bits(RP_BIAS) + box.left),
                       row = rp_bits(top) - (rp_bits(RP_BIAS) + box.top);
        is_usual &= (column < usable.x) & (row < usable.y);
        const float *upper = is_usual ? box.at(column, row) : box.data, *lower = upper + box.stride;
        const float right = x - (left - RP_BIAS), down = y - (top - RP_BIAS);
        RP_UNROLL
        for (int c = 0; c < C; c++, upper += box.plane, lower += box.plane) {
            float v = *upper;
            if constexpr (INTERPOLATES)
                v = rp_between(rp_between(v, upper[1], right), rp_between(*lower, lower[1], right), down);
            pixel->at[0][c] = v;
            total = c ? total + v : v;
        }
        return is_usual & (!INTERPOLATES || rp_is_valid(total));
    }

    static RP_METHOD void run_part(rp_entry &source, rp_entry &result, rp_planes box, int2 corner, int first,
                                   int count) {
        const uint2 usable = {(unsigned)max(min(box.columns, source.width - box.left) - INTERPOLATES, 0),
                              (unsigned)max(min(box.rows, source.height - box.top) - INTERPOLATES, 0)};
        _Pragma("unroll 1") for (int unit = first + rp_warp_number(); unit < first + count;
                                 unit += RP_BLOCK_THREADS / 32) {
            const int2 at = unit_at(corner, unit);
            auto place = [&](int i) {
                return rp_place_run<1>(result, at.x + threadIdx.x % 32, at.y + i, i % 2);
            };
            rp_pixels<1, C> pixels[UNIT_ROWS];
            bool are_usual = true;
            RP_UNROLL
            for (int i = 0; i < UNIT_ROWS; i++)
                are_usual &= sample_quickly(result, box, usable, place(i), &pixels[i]);
            if (__builtin_expect(!__all_sync(RP_WHOLE_WARP, are_usual), 0)) {
                _Pragma("unroll 1") for (int i = 0; i < UNIT_ROWS; i++) {
                    RP_UNROLL
                    for (int k = 1; k < UNIT_ROWS; k++)
                        pixels[k - 1] = pixels[k];
                    pixels[UNIT_ROWS - 1] = sample_carefully(source, result, box, place(i));
                }
            }
            RP_UNROLL
            for (int i = 0; i < UNIT_ROWS; i++)
                rp_finish<Tail>(result, place(i), pixels[i]);
        }
    }

    static RP_METHOD int2 unit_at(int2 corner, unsigned unit) {
        return make_int2(corner.x + unit / UNITS_DOWN * 32, corner.y + unit % UNITS_DOWN * UNIT_ROWS);
    }

    /* One warp divides a tile into the largest parts whose boxes fit. */
    static RP_METHOD void divide(const rp_entry &result, int2 corner, rp_warp_part *parts) {
        _Pragma("unroll 1") for (int unit = 0, count = UNITS; unit < UNITS;) {
            const int2 at = unit_at(corner, unit);
            const rp_planes box = find_box(result, at.x, at.y, count == UNITS ? RP_JOINED_WIDTH : 32,
                                           min(count, UNITS_DOWN) * UNIT_ROWS);
            if (!fits(box) && count > FEWEST_UNITS) {
                count /= 2;
                continue;
            }
            *parts++ = {box.left, box.top, fits(box) ? box.columns : 0, (short)(fits(box) ? box.rows : 0),
                        (short)count};
            unit += count;
        }
    }

    static RP_METHOD void run(rp_entry &source, rp_entry &result, const rp_joined_region &region) {
        /* A region is at most two tiles wide, and has no more tiles than the block has warps. */
        constexpr int MOST_PARTS = UNITS / FEWEST_UNITS;
        static_assert(RP_BLOCK_THREADS / 32 * MOST_PARTS * sizeof(rp_warp_part) ==
                          RP_WARP_PART_FLOATS * sizeof(float),
                      "the host reserves this much");
        rp_warp_part *all_parts = (rp_warp_part *)rp_joined_store;
        const int own = rp_warp_number();
        divide(result,
               make_int2(region.left + own % 2 * RP_JOINED_WIDTH, region.top + own / 2 * RP_JOINED_HEIGHT),
               all_parts + own * MOST_PARTS);
        __syncthreads();
        rp_each_tile(region, [&](int left, int top) {
            const rp_warp_part *part =
                all_parts + ((top - region.top) / RP_JOINED_HEIGHT * 2 + (left > region.left)) * MOST_PARTS;
            _Pragma("unroll 1") for (int unit = 0; unit < UNITS; unit += part++->units) {
                rp_planes box = {part->left,           part->top,
                                 part->columns,        part->rows,
                                 RP_WARP_PLANE_FLOATS, stride_for(part->columns, part->rows)};
                box.data += RP_WARP_PART_FLOATS;
                if (unit)
                    __syncthreads();
                if (box.rows)
                    Source::fill(source, box, box.at(0, 0, C));
                run_part(source, result, box, make_int2(left, top), unit, part->units);
            }
        });
    }
};

#endif
