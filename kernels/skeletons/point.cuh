/* The skeleton for a chain without neighbours. A tile is a stretch of runs that ignores row ends, so that a
 * narrow frame wastes no threads. */
#ifndef RP_KERNELS_POINT_CUH
#define RP_KERNELS_POINT_CUH

#include "kernels/skeletons/steps.cuh"

/* Each thread takes RUNS runs of N pixels. */
template <int N, int RUNS, class Chain> RP_MATHS void rp_point_tile(rp_entry &entry, int tile) {
    rp_place places[RUNS];
    decltype(Chain::template fetch<N>(entry, places[0])) fetched[RUNS];
    RP_UNROLL
    for (int i = 0; i < RUNS; i++) {
        places[i] = rp_locate_run<N>(entry, (tile * RUNS + i) * RP_BLOCK_THREADS + threadIdx.x);
        fetched[i] = Chain::template fetch<N>(entry, places[i]);
    }
    RP_UNROLL
    for (int i = 0; i < RUNS; i++)
        Chain::run(entry, places[i], fetched[i], rp_nothing{});
}

#endif
