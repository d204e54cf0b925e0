/* The parts that a generated kernel is put together from. A step works on a run of N pixels in a row, in
 * two halves: `fetch` issues its loads and `run` computes, so that a skeleton can have all loads in flight
 * before it waits for the first. */
#ifndef RP_KERNELS_STEPS_CUH
#define RP_KERNELS_STEPS_CUH

#include "kernels/skeletons/tile.cuh"

/* Other steps ask the cache for a pixel that they will load soon, which has so many bytes. */
struct rp_step_without_prefetch {
    static constexpr int prefetched_bytes = 0;
    static RP_METHOD void prefetch(const rp_entry &, rp_place) {
    }
};

struct rp_step_without_loads : rp_step_without_prefetch {
    template <int N> static RP_METHOD rp_nothing fetch(const rp_entry &, rp_place) {
        return {};
    }
};

template <int TYPE, int C> struct rp_load_step {
    template <int N> static RP_METHOD auto fetch(const rp_entry &entry, rp_place place) {
        rp_run<RP_TYPE_SIZE(TYPE), N * C> samples;
        samples.load(place.in(entry.frame, entry.pitch, RP_TYPE_SIZE(TYPE) * C));
        return samples;
    }

    static constexpr int prefetched_bytes = RP_TYPE_SIZE(TYPE) * C;
    static RP_METHOD void prefetch(const rp_entry &entry, rp_place place) {
        rp_prefetch(place.in(entry.frame, entry.pitch, prefetched_bytes));
    }

    template <int COUNT>
    static RP_METHOD auto run(rp_entry &, rp_place, const rp_run<RP_TYPE_SIZE(TYPE), COUNT> &samples,
                              rp_nothing) {
        rp_pixels<COUNT / C, C> pixels;
        RP_UNROLL
        for (int i = 0; i < COUNT; i++)
            pixels.at[i / C][i % C] = samples[i];
        return pixels;
    }
};

template <class Spec> struct rp_step_with_map {
    template <int N> static RP_METHOD auto fetch(const rp_entry &entry, rp_place place) {
        if constexpr (Spec::type) {
            ulonglong2 view = Spec::view(entry.values);
            rp_run<RP_TYPE_SIZE(Spec::type), N * Spec::map_channels> map;
            map.load(place.in((const char *)view.x, view.y, RP_TYPE_SIZE(Spec::type) * Spec::map_channels));
            return map;
        } else {
            return rp_nothing{};
        }
    }

    static constexpr int prefetched_bytes = Spec::type ? RP_TYPE_SIZE(Spec::type) * Spec::map_channels : 0;
    static RP_METHOD void prefetch(const rp_entry &entry, rp_place place) {
        if constexpr (Spec::type)
            rp_prefetch(place.in((const char *)Spec::view(entry.values).x, Spec::view(entry.values).y,
                                 prefetched_bytes));
    }
};

template <class Spec, int N> RP_MATHS int rp_site_of(rp_place place, int pixel, int channel) {
    return Spec::mosaic ? place.odd_row * 2 + (N == 1 ? place.x : pixel) % 2 : channel;
}

template <class Spec> struct rp_sample_step : rp_step_with_map<Spec> {
    /* All but the map and the site. What an operation does not use is never computed or read. */
    static RP_METHOD rp_sample describe(const rp_entry &entry, rp_place place, int pixel, int channel) {
        rp_sample at = {};
        ulonglong2 state = Spec::view(entry.values);
        at.state = (float *)(state.x + ((size_t)place.y * Spec::in + channel) * state.y) + place.x + pixel;
        at.state_stride = state.y / sizeof(float) * Spec::in * entry.height;
        at.inside = place.inside;
        at.x = (float)place.x + pixel;
        at.y = place.y;
        at.run_x = place.x;
        return at;
    }

    template <class Map, int N, int C>
    static RP_METHOD auto run(rp_entry &entry, rp_place place, const Map &map, rp_pixels<N, C> pixels) {
        RP_UNROLL
        for (int i = 0; i < N * C; i++) {
            rp_sample at = describe(entry, place, i / C, i % C);
            at.site = rp_site_of<Spec, N>(place, i / C, i % C);
            if constexpr (Spec::type)
                at.map = map[Spec::map_channels == 1 ? i / C : i];
            float &v = pixels.at[i / C][i % C];
            v = Spec::call(entry.values, v, at);
        }
        return pixels;
    }
};

template <class Spec> struct rp_colour_step : rp_step_without_loads {
    template <int N, int C>
    static RP_METHOD auto run(rp_entry &entry, rp_place, rp_nothing, const rp_pixels<N, C> &pixels) {
        rp_pixels<N, Spec::out> result;
        RP_UNROLL
        for (int i = 0; i < N; i++)
            Spec::call(entry.values, pixels.at[i], result.at[i]);
        return result;
    }
};

template <class Spec> struct rp_attach_step : rp_step_with_map<Spec> {
    template <class Map, int N, int C>
    static RP_METHOD auto run(rp_entry &, rp_place, const Map &map, const rp_pixels<N, C> &pixels) {
        rp_pixels<N, C + 1> result;
        RP_UNROLL
        for (int i = 0; i < N; i++) {
            RP_UNROLL
            for (int channel = 0; channel < C; channel++)
                result.at[i][channel] = pixels.at[i][channel];
            result.at[i][C] = map[i];
        }
        return result;
    }
};

/* An invalid sample is not counted. The compiler's own form takes an instruction more. */
RP_MATHS void rp_count_if_changed(unsigned &count, float before, float after, bool is_counted) {
    asm("{ .reg .pred p; setp.ne.b32 p, %3, 0; setp.ne.and.f32 p, %1, %2, p; @p add.u32 %0, %0, 1; }"
        : "+r"(count)
        : "f"(before), "f"(after), "r"((int)is_counted));
}

template <int TYPE, int MODE, int OFFSET, int OUTPUT> struct rp_store_step : rp_step_without_loads {
    static constexpr int mode = MODE, offset = OFFSET;

    /* Gives `write` the samples to store. `is_counted(i)` says whether one lies in the image. */
    template <int COUNT, class IsCounted, class Write>
    static RP_METHOD void encode(rp_entry &entry, const float *v, IsCounted is_counted, Write write) {
        constexpr unsigned largest = TYPE == RP_U8 ? 255 : 65535;
        unsigned samples[COUNT];
        if constexpr (TYPE == RP_F32) {
            RP_UNROLL
            for (int i = 0; i < COUNT; i++)
                samples[i] = rp_bits(rp_canonical(v[i]));
        } else {
            rp_store_values values = *(const rp_store_values *)(entry.values + OFFSET);
            unsigned seen = 0;
            RP_UNROLL
            for (int i = 0; i < COUNT; i++) {
                samples[i] = rp_bits(rp_round(values, MODE, v[i]));
                seen |= samples[i] ^ rp_bits(RP_ROUNDER);
            }
            /* With one call for both ways, this one would first copy every sample. */
            if (!__any_sync(RP_WHOLE_WARP, seen > largest))
                return write(samples);
            RP_UNROLL
            for (int i = 0; i < COUNT; i++) {
                float rounded = rp_from_bits(samples[i]),
                      kept = rp_clamp(rounded, RP_ROUNDER, RP_ROUNDER + largest);
                rp_count_if_changed(entry.clipped, rounded, kept, is_counted(i));
                samples[i] = rp_bits(kept);
            }
        }
        write(samples);
    }

    template <int N, int C>
    static RP_METHOD auto run(rp_entry &entry, rp_place place, rp_nothing, const rp_pixels<N, C> &pixels) {
        encode<N * C>(
            entry, *pixels.at, [&](int i) { return i / C < (place.inside ? entry.width - (int)place.x : 0); },
            [&](const unsigned *samples) { write<N, C>(entry, place, samples); });
        return pixels;
    }

    template <int SPACING, int N, int C, int H>
    static RP_METHOD void finish(rp_entry &entry, rp_rows<SPACING> at, const rp_pixels<N, C> (&runs)[H]) {
        encode<H * N * C>(
            entry, *runs->at,
            [&](int i) { return at.has(entry, i / (N * C)) & (i / C % N < entry.width - at.x); },
            [&](const unsigned *samples) { write<N, C, H>(entry, at, samples); });
    }

    /* BYTE is as for rp_run's pack. */
    template <int N, int C, int BYTE>
    static RP_METHOD void write_to(char *to, bool is_wanted, const unsigned *samples) {
        using Run = rp_run<RP_TYPE_SIZE(TYPE), N * C>;
        Run packed;
        packed.template pack<BYTE>(samples);
        if constexpr (Run::bytes >= 48 && Run::bytes <= RP_TRADED_BYTES && Run::access == 16)
            packed.store_traded(is_wanted ? to : nullptr);
        else if constexpr (Run::access < 8)
            packed.store_if(is_wanted, to);
        else if (is_wanted)
            packed.store(to);
    }

    template <int N, int C, int BYTE = 0>
    static RP_METHOD void write(const rp_entry &entry, rp_place place, const unsigned *samples) {
        write_to<N, C, BYTE>(
            place.in(entry.targets[OUTPUT], entry.target_pitches[OUTPUT], RP_TYPE_SIZE(TYPE) * C),
            place.inside, samples);
    }

    template <int N, int C, int H, int BYTE = 0, int SPACING>
    static RP_METHOD void write(const rp_entry &entry, rp_rows<SPACING> at, const unsigned *samples) {
        const unsigned pitch = entry.target_pitches[OUTPUT];
        char *first =
            rp_place{(unsigned)at.x, (unsigned)at.y}.in(entry.targets[OUTPUT], pitch, RP_TYPE_SIZE(TYPE) * C);
        RP_UNROLL
        for (int i = 0; i < H; i++)
            write_to<N, C, BYTE>(rp_advance(first, pitch, i * SPACING), at.has(entry, i),
                                 samples + i * N * C);
    }
};

template <class A, class B> struct rp_pair {
    A first;
    B rest;
};

/* Steps in a row are a step again. */
template <class First, class... Rest> struct rp_chain {
    template <int N> static RP_METHOD auto fetch(const rp_entry &entry, rp_place place) {
        auto first = First::template fetch<N>(entry, place);
        auto rest = rp_chain<Rest...>::template fetch<N>(entry, place);
        return rp_pair<decltype(first), decltype(rest)>{first, rest};
    }

    static constexpr int prefetched_bytes = First::prefetched_bytes > rp_chain<Rest...>::prefetched_bytes
                                                ? First::prefetched_bytes
                                                : rp_chain<Rest...>::prefetched_bytes;
    static RP_METHOD void prefetch(const rp_entry &entry, rp_place place) {
        First::prefetch(entry, place);
        rp_chain<Rest...>::prefetch(entry, place);
    }

    template <class Fetched, class Pixels>
    static RP_METHOD auto run(rp_entry &entry, rp_place place, const Fetched &fetched, const Pixels &pixels) {
        return rp_chain<Rest...>::run(entry, place, fetched.rest,
                                      First::run(entry, place, fetched.first, pixels));
    }

    /* For a chain that ends in a store, whose checks and addresses then serve several runs. */
    template <int SPACING, class Pixels, int H>
    static RP_METHOD void finish(rp_entry &entry, rp_rows<SPACING> at, const Pixels (&runs)[H]) {
        auto step = [&](int i) {
            const rp_place place = at.template place<Pixels::count>(entry, i);
            return First::run(entry, place, First::template fetch<Pixels::count>(entry, place), runs[i]);
        };
        decltype(step(0)) results[H];
        RP_UNROLL
        for (int i = 0; i < H; i++)
            results[i] = step(i);
        rp_chain<Rest...>::finish(entry, at, results);
    }
};

template <class Last> struct rp_chain<Last> : Last {};

/* Both halves at once, for the steps that follow a stencil or a merge. */
template <class Chain, class Pixels>
RP_MATHS void rp_finish(rp_entry &entry, rp_place place, const Pixels &pixels) {
    Chain::run(entry, place, Chain::template fetch<Pixels::count>(entry, place), pixels);
}

#endif
