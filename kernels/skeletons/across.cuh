/* The skeleton for a pass that merges cameras: each thread reads the same run of every member. */
#ifndef RP_KERNELS_ACROSS_CUH
#define RP_KERNELS_ACROSS_CUH

#include "kernels/skeletons/gather.cuh"

/* A merge gives one sample; `member(number, channel)` gives it the members' at that pixel. */
template <class Spec> struct rp_across_step {
    static constexpr int out = Spec::out;

    template <int COUNT, class Member>
    static RP_METHOD float run(const rp_entry &entry, Member member, int channel) {
        float v[COUNT], spare[COUNT];
        RP_UNROLL_CAMERAS
        for (int i = 0; i < COUNT; i++) {
            v[i] = member(i, channel);
            if constexpr (Spec::in > Spec::out)
                spare[i] = member(i, Spec::in - 1);
        }
        return Spec::call(entry.values, v, spare, COUNT);
    }
};

template <class Spec> struct rp_stack_step {
    static constexpr int out = Spec::out;

    template <int COUNT, class Member>
    static RP_METHOD float run(const rp_entry &, Member member, int channel) {
        return member(channel / Spec::in, channel % Spec::in);
    }
};

/* The chains that members take, in the order of their numbers. */
template <class First, class... Others> struct rp_heads {
    template <int N> static RP_METHOD auto read(rp_entry &entry, rp_place place, int chain) {
        if constexpr (sizeof...(Others) > 0)
            if (chain > 0)
                return rp_heads<Others...>::template read<N>(entry, place, chain - 1);
        return First::run(entry, place, First::template fetch<N>(entry, place), rp_nothing{});
    }

    template <int N> static RP_METHOD auto read(const rp_pass_arguments &pass, rp_place place, int member) {
        rp_tile tile = rp_read_tile(pass.members + member);
        rp_entry entry(pass, tile);
        return read<N>(entry, place, tile.chain);
    }
};

template <int N, int COUNT, class Heads, class Merge, class Tail>
RP_MATHS void rp_across_tile(rp_entry &entry, int tile) {
    rp_place place = rp_locate_run<N>(entry, tile * RP_BLOCK_THREADS + threadIdx.x);
#ifdef RP_MANY_CAMERAS
    /* Read anew for each channel, which bounds the local memory. */
    auto pixels_of = [&](int member) { return Heads::template read<N>(entry.pass, place, member); };
#else
    decltype(Heads::template read<N>(entry.pass, place, 0)) members[COUNT];
    RP_UNROLL
    for (int member = 0; member < COUNT; member++)
        members[member] = Heads::template read<N>(entry.pass, place, member);
    auto pixels_of = [&](int member) { return members[member]; };
#endif
    rp_pixels<N, Merge::out> merged;
    RP_UNROLL
    for (int i = 0; i < N * Merge::out; i++) {
        auto sample_of = [&](int member, int channel) {
            return pixels_of(member).at[i / Merge::out][channel];
        };
        merged.at[i / Merge::out][i % Merge::out] =
            Merge::template run<COUNT>(entry, sample_of, i % Merge::out);
    }
    rp_finish<Tail>(entry, place, merged);
}

#endif
