/* The joined kernel that sums each colour site. It needs no planes: a warp's rows are all odd or all even, so
 * each thread keeps its sums in registers. */
#ifndef RP_KERNELS_SUMS_CUH
#define RP_KERNELS_SUMS_CUH

#include "kernels/skeletons/planes.cuh"

template <class Source, class Tail, class Spec> struct rp_sum_reader {
    using Chain = typename Source::chain;
    static constexpr int C = Source::channels, N = RP_SUM_WIDTH / 32, WARPS = RP_BLOCK_THREADS / 32;
    static constexpr int SITES = Spec::mosaic ? 2 : C, AT_ONCE = C == 1 ? 4 : 2;

    static RP_METHOD void run(rp_entry &source, rp_entry &result, const rp_joined_region &region) {
        const int warp = rp_warp_number();
        unsigned sums[SITES] = {}, counts[SITES] = {};
        _Pragma("unroll 1") for (int left = region.left; left < region.right; left += RP_SUM_WIDTH) {
            const int x = left + threadIdx.x % 32 * N;
            _Pragma("unroll 1") for (int y = region.top + warp; y < region.bottom; y += AT_ONCE * WARPS) {
                rp_place places[AT_ONCE];
                decltype(Chain::template fetch<N>(source, places[0])) fetched[AT_ONCE];
                RP_UNROLL
                for (int i = 0; i < AT_ONCE; i++) {
                    places[i] = rp_place_inside<N>(source, x, y + i * WARPS);
                    places[i].odd_row = warp % 2;
                    fetched[i] = Chain::template fetch<N>(source, places[i]);
                }
                RP_UNROLL
                for (int i = 0; i < AT_ONCE; i++) {
                    const auto run = Chain::run(source, places[i], fetched[i], rp_nothing{});
                    const int pixels = y + i * WARPS < region.bottom ? region.right - x : 0;
                    RP_UNROLL
                    for (int k = 0; k < N * C; k++) {
                        const float v = k / C < pixels ? run.at[k / C][k % C] : rp_invalid();
                        sums[k % SITES] += Spec::call_tile_form(result.values, v);
                        counts[k % SITES] += rp_is_valid(v);
                    }
                }
            }
        }
        rp_site_sums *all = (rp_site_sums *)rp_table_of(result.values + Spec::offset);
        RP_UNROLL
        for (int i = 0; i < SITES; i++) {
            const unsigned long long sum = rp_warp_sum(sums[i]), count = rp_warp_sum(counts[i]);
            const int site = Spec::mosaic ? warp % 2 * 2 + i : i;
            if (threadIdx.x % 32 == 0) {
                atomicAdd(&all->sums[site], sum);
                atomicAdd(&all->counts[site], count);
            }
        }
    }
};

#endif
