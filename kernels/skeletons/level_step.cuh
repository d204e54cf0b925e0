/* A curve and the 8-bit store that ends the chain, as one step; see level_table.h. Integer instructions run
 * at half the rate of floats, so the helpers spare some. */
#ifndef RP_KERNELS_LEVEL_STEP_CUH
#define RP_KERNELS_LEVEL_STEP_CUH

#include "kernels/engine/level_table.h"
#include "kernels/skeletons/steps.cuh"

/* table[bits >> 16]. One dot product shifts and scales the index. */
RP_MATHS unsigned rp_level_entry(const unsigned *table, unsigned bits) {
#if __CUDA_ARCH__ >= 610
    unsigned offset; /* NVRTC 12.2 lacks __dp2a_lo */
    asm("dp2a.lo.u32.u32 %0, %1, 0x400, 0;" : "=r"(offset) : "r"(bits));
    return *(const unsigned *)((const char *)table + offset);
#else
    return table[bits >> 16];
#endif
}

RP_MATHS bool rp_is_still_sure(bool sure, unsigned sum) {
#if __CUDA_ARCH__ >= 700 && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1202
    int result;
    asm("{ .reg .pred p; .reg .b32 unused; setp.ne.b32 p, %1, 0;"
        "  lop3.and.b32 unused|p, %2, %3, 0, 0xc0, p; selp.b32 %0, 1, 0, p; }"
        : "=r"(result)
        : "r"((int)sure), "r"(sum), "n"((int)RP_LEVEL_DISTANCE_BITS));
    return result;
#else
    return sure & !RP_LEVEL_IS_IN_DOUBT(sum);
#endif
}

/* In two chains, so that fewer instructions wait for each other. */
template <int COUNT> RP_MATHS bool rp_are_sure(const unsigned *sums) {
    bool sure[2] = {true, true};
    RP_UNROLL
    for (int i = 0; i < COUNT; i++)
        sure[i % 2] = rp_is_still_sure(sure[i % 2], sums[i]);
    return sure[0] & sure[1];
}

template <class Values, float (*POSITION)(const Values *, float), class Spec, class Store>
struct rp_level_step : rp_step_without_loads {
    /* Few enough to stay in registers until it is known whether any is in doubt. */
    static constexpr int GROUP = 12;

    static RP_METHOD const rp_store_values *store_values(const rp_entry &entry) {
        return (const rp_store_values *)(entry.values + Store::offset);
    }

    /* Computes the curve for one sample in doubt, unless the thread is `sure`; gives whether it is now. The
     * planner sees to it that an invalid sample is never in doubt. */
    template <int COUNT>
    static RP_METHOD bool settle_one(const rp_entry &entry, const float *v, unsigned *sums, bool sure) {
        float doubtful = v[0];
        RP_UNROLL
        for (int i = 1; i < COUNT; i++)
            doubtful = RP_LEVEL_IS_IN_DOUBT(sums[i]) ? v[i] : doubtful;
        float rounded =
            rp_round(*store_values(entry), Store::mode, Spec::call(entry.values, doubtful, rp_sample{}));
        unsigned settled = rp_bits(rounded) << 24 | RP_LEVEL_DISTANCE_BITS;
        doubtful = sure ? rp_invalid() : doubtful;
        sure = true;
        RP_UNROLL
        for (int i = 0; i < COUNT; i++) {
            sums[i] = v[i] == doubtful ? settled : sums[i];
            sure = rp_is_still_sure(sure, sums[i]);
        }
        return sure;
    }

    template <int COUNT>
    static RP_METHOD void look_up(const rp_entry &entry, const float *v, unsigned *sums) {
        const unsigned *table = (const unsigned *)(store_values(entry) + 1) - RP_FIRST_LEVEL_ENTRY;
        RP_UNROLL
        for (int i = 0; i < COUNT; i++) {
            unsigned bits =
                rp_bits(POSITION((const Values *)(entry.values + Spec::offset), v[i]) + RP_LEVEL_BIAS);
            sums[i] = rp_level_entry(table, bits) + bits;
        }
        for (bool sure = rp_are_sure<COUNT>(sums); !__all_sync(RP_WHOLE_WARP, sure);)
            sure = settle_one<COUNT>(entry, v, sums, sure);
    }

    template <int COUNT>
    static RP_METHOD void look_up_all(const rp_entry &entry, const float *v, unsigned (&sums)[COUNT]) {
        constexpr int AT_ONCE = COUNT % GROUP ? COUNT : GROUP;
        RP_UNROLL
        for (int first = 0; first < COUNT; first += AT_ONCE)
            look_up<AT_ONCE>(entry, v + first, sums + first);
    }

    template <int N, int C>
    static RP_METHOD auto run(rp_entry &entry, rp_place place, rp_nothing, const rp_pixels<N, C> &pixels) {
        unsigned sums[N * C];
        look_up_all(entry, *pixels.at, sums);
        Store::template write<N, C, 3>(entry, place, sums);
        return rp_nothing{};
    }

    template <int SPACING, int N, int C, int H>
    static RP_METHOD void finish(rp_entry &entry, rp_rows<SPACING> at, const rp_pixels<N, C> (&runs)[H]) {
        unsigned sums[H * N * C];
        look_up_all(entry, *runs->at, sums);
        Store::template write<N, C, H, 3>(entry, at, sums);
    }
};

#endif
