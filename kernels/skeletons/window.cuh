/* What the stencil skeletons share, and the one for any radius and channels. */
#ifndef RP_KERNELS_WINDOW_CUH
#define RP_KERNELS_WINDOW_CUH

#include "kernels/skeletons/level_step.cuh"

/* A block takes one chain, so all chains share this. */
static __shared__ float4 rp_tile_store[RP_TILE_BYTES / sizeof(float4)];

template <class Spec, bool BY_CHANNEL> struct rp_window_step {
    static constexpr int radius = Spec::radius, channels = Spec::in, out_channels = Spec::out;

    /* N pixels from `first` on. */
    template <int N>
    static RP_METHOD auto run(const rp_entry &entry, const float *first, int row_floats, int plane,
                              bool odd_row, bool odd_column = false) {
        rp_pixels<N, Spec::out> result;
        RP_UNROLL
        for (int i = 0; i < N; i++) {
            rp_window window = {{}, plane, odd_row, i % 2 != odd_column, i % 2 == odd_column};
            RP_UNROLL
            for (int dy = -radius; dy <= radius; dy++)
                window.rows[RP_MAX_RADIUS + dy] = first + dy * row_floats + i;
            if constexpr (BY_CHANNEL) {
                RP_UNROLL
                for (int channel = 0; channel < Spec::out; channel++)
                    result.at[i][channel] = Spec::call(entry.values, window, channel);
            } else {
                Spec::call(entry.values, window, result.at[i]);
            }
        }
        return result;
    }
};

template <class Spec> using rp_stencil_step = rp_window_step<Spec, false>;
template <class Spec> using rp_filter_step = rp_window_step<Spec, true>;

/* The steps before the stencil fill a plane for each channel, pixel by pixel. Each thread then takes 2x2
 * pixels, so that a mosaic's colours are known at compile time. */
template <int VALUE_BYTES, int WIDTH, int HEIGHT, class Head, class Stencil, class Tail>
RP_MATHS void rp_window_tile(rp_entry &entry, unsigned tile) {
    constexpr int R = Stencil::radius, ROW = WIDTH + 2 * R, PLANE = ROW * (HEIGHT + 2 * R), AT_ONCE = 4;
    float *planes = (float *)rp_tile_store;
    unsigned across = (entry.width + WIDTH - 1u) / WIDTH;
    int left = tile % across * WIDTH, top = tile / across * HEIGHT;

    _Pragma("unroll 1") for (int first = 0; first < PLANE; first += AT_ONCE * RP_BLOCK_THREADS) {
        rp_place places[AT_ONCE];
        decltype(Head::template fetch<1>(entry, places[0])) fetched[AT_ONCE];
        RP_UNROLL
        for (int i = 0; i < AT_ONCE; i++) {
            unsigned index = min(first + i * RP_BLOCK_THREADS + threadIdx.x, PLANE - 1u);
            unsigned y = rp_mirror(top - R + (int)(index / ROW), entry.height);
            places[i] = {(unsigned)rp_mirror(left - R + (int)(index % ROW), entry.width), y, y % 2 == 1};
            fetched[i] = Head::template fetch<1>(entry, places[i]);
        }
        RP_UNROLL
        for (int i = 0; i < AT_ONCE; i++) {
            auto pixel = Head::run(entry, places[i], fetched[i], rp_nothing{});
            unsigned index = first + i * RP_BLOCK_THREADS + threadIdx.x;
            RP_UNROLL
            for (int channel = 0; channel < Stencil::channels; channel++)
                if (index < PLANE)
                    planes[channel * PLANE + index] = pixel.at[0][channel];
        }
    }
    rp_share_values<VALUE_BYTES>(entry);

    int warp_first = __shfl_sync(RP_WHOLE_WARP, threadIdx.x & ~31, 0);
    _Pragma("unroll 1") for (int first = warp_first; first < WIDTH * HEIGHT / 4; first += RP_BLOCK_THREADS) {
        unsigned cell = first + threadIdx.x % 32, x = cell % (WIDTH / 2) * 2, y = cell / (WIDTH / 2) * 2;
        const float *corner = planes + (y + R) * ROW + x + R;
        decltype(Stencil::template run<2>(entry, corner, ROW, PLANE, false)) results[] = {
            Stencil::template run<2>(entry, corner, ROW, PLANE, false),
            Stencil::template run<2>(entry, corner + ROW, ROW, PLANE, true)};
        RP_UNROLL
        for (int i = 0; i < 2; i++)
            rp_finish<Tail>(entry, rp_place_run<2>(entry, left + x, top + y + i, i), results[i]);
    }
}

#endif
