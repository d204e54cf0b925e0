/* What all of a generated kernel's parts share: a camera's entry in the pass, and runs of pixels. */
#ifndef RP_KERNELS_TILE_CUH
#define RP_KERNELS_TILE_CUH

#include "kernels/engine/geometry.h"
#include "kernels/engine/stage.h"
#include "kernels/engine/store.h"
#include "kernels/skeletons/memory.cuh"

/* Lets a template call an operation's function. */
#define RP_OPERATION(name)                                                                                   \
    struct name##_operation {                                                                                \
        template <class... Rest> static RP_METHOD auto call(const char *values, Rest... rest) {              \
            return rp_##name((const rp_##name##_values *)values, rest...);                                   \
        }                                                                                                    \
        template <class... Rest> static RP_METHOD auto call_tile_form(const char *values, Rest &&...rest) {  \
            return rp_##name##_tile((const rp_##name##_values *)values, rest...);                            \
        }                                                                                                    \
    }

/* An rp_step, as constants. */
template <class Operation, int MODE, int OFFSET, int IN, int OUT, int MOSAIC, int RADIUS, int TYPE,
          int MAP_CHANNELS>
struct rp_spec {
    static constexpr int mode = MODE, offset = OFFSET, in = IN, out = OUT, mosaic = MOSAIC, radius = RADIUS,
                         type = TYPE, map_channels = MAP_CHANNELS;

    template <class... Rest> static RP_METHOD auto call(const char *values, Rest... rest) {
        return Operation::call(values + OFFSET, MODE, rest...);
    }

    template <class... Rest> static RP_METHOD auto call_tile_form(const char *values, Rest &&...rest) {
        return Operation::call_tile_form(values + OFFSET, +MODE, rest...);
    }

    static RP_METHOD ulonglong2 view(const char *values) {
        return *(const ulonglong2 *)(values + OFFSET - sizeof(rp_map_view));
    }
};

RP_MATHS rp_tile rp_read_tile(const rp_tile *tile) {
    int4 fields = __ldg((const int4 *)tile);
    return {fields.x, fields.y, fields.z, fields.w};
}

/* All of a block's loads wait for its tile, so it asks the cache for that of a block that will start soon. */
RP_MATHS rp_tile rp_own_tile(const rp_pass_arguments &pass) {
    constexpr unsigned AHEAD = 512;
    rp_tile tile = rp_read_tile(pass.tiles + blockIdx.x);
    if (threadIdx.x == 0 && blockIdx.x + AHEAD < gridDim.x)
        rp_prefetch(pass.tiles + blockIdx.x + AHEAD);
    return tile;
}

/* Loads in any case, so that this load leaves together with the entry's. */
RP_MATHS bool rp_is_absent(const rp_pass_arguments &pass, int camera) {
    int present = __ldg(&(pass.presence ? pass.presence : pass.in.info)[camera].present);
    return pass.presence && !present;
}

RP_MATHS char *rp_frame_of(const rp_table &table, int camera) {
    return (char *)__ldg((const unsigned long long *)table.frames + camera);
}

RP_MATHS unsigned rp_warp_sum(unsigned own) {
    for (int distance = 16; distance; distance /= 2)
        own += __shfl_xor_sync(RP_WHOLE_WARP, own, distance);
    return own;
}

struct rp_entry {
    const rp_pass_arguments &pass;
    int camera;
    const char *values, *frame;
    unsigned pitch;
    int width, height; /* of what the chain gives */
    char *targets[RP_MAX_STORES];
    unsigned target_pitches[RP_MAX_STORES];
    unsigned clipped = 0;

    RP_METHOD rp_entry(const rp_pass_arguments &arguments, const rp_tile &tile)
        : pass(arguments), camera(tile.camera), values(arguments.values + tile.values),
          frame(rp_frame_of(arguments.in, camera)), pitch(__ldg(&arguments.in.info[camera].pitch)) {
        int2 size = __ldg((const int2 *)values);
        width = size.x;
        height = size.y;
        RP_UNROLL
        for (int i = 0; i < RP_MAX_STORES; i++) {
            targets[i] = rp_frame_of(arguments.out[i], camera);
            target_pitches[i] = __ldg(&arguments.out[i].info[camera].pitch);
        }
    }

    RP_METHOD rp_picture picture(int type, int channels) const {
        const rp_frame_info *info = pass.in.info + camera;
        return {frame, pitch, __ldg(&info->width), __ldg(&info->height), type, channels};
    }

    /* The factor puts neighbouring blocks' counters in different cache lines. */
    RP_METHOD void report_clipping() {
        if (!__any_sync(RP_WHOLE_WARP, clipped))
            return;
        unsigned total = rp_warp_sum(clipped);
        if (threadIdx.x % 32 == 0)
            atomicAdd(pass.clipped + blockIdx.x * 17 % RP_CLIP_COUNTERS, (unsigned long long)total);
    }
};

static __shared__ uint4 rp_tile_values[RP_VALUE_BYTES / sizeof(uint4)];

/* In shared memory the values have fixed addresses, and so take no registers until they are needed. Also
 * waits for the tile to be filled. */
template <int VALUE_BYTES> RP_MATHS void rp_share_values(rp_entry &entry) {
    RP_UNROLL
    for (int first = 0; first < VALUE_BYTES / sizeof(uint4); first += RP_BLOCK_THREADS)
        if (first + threadIdx.x < VALUE_BYTES / sizeof(uint4))
            rp_tile_values[first + threadIdx.x] = __ldg((const uint4 *)entry.values + first + threadIdx.x);
    entry.values = (const char *)rp_tile_values;
    __syncthreads();
}

/* Where a run begins. A thread with nothing to do repeats another's run, and stores nothing. */
struct rp_place {
    unsigned x, y;
    bool odd_row, inside;

    template <class Byte> RP_METHOD Byte *in(Byte *image, unsigned pitch, unsigned pixel_bytes) const {
        return rp_advance(image + x * pixel_bytes, y, pitch);
    }
};

/* The run of N pixels at x, y, which may lie outside. */
template <int N> RP_MATHS rp_place rp_place_run(const rp_entry &entry, int x, int y, bool odd_row) {
    return {(unsigned)min(x, (entry.width - 1) & -N), (unsigned)min(y, entry.height - 1), odd_row,
            x < entry.width && y < entry.height};
}

/* Where runs lie below each other, SPACING rows apart. Those from `bottom` on are not stored. */
template <int SPACING> struct rp_rows {
    int x, y, bottom;
    bool odd_row;

    RP_METHOD bool has(const rp_entry &entry, int i) const {
        return i * SPACING < (x < entry.width ? bottom - y : 0);
    }

    template <int N> RP_METHOD rp_place place(const rp_entry &entry, int i) const {
        rp_place own = rp_place_run<N>(entry, x, y + i * SPACING, odd_row != i * SPACING % 2);
        own.inside = has(entry, i);
        return own;
    }
};

/* Run number `index` of a frame, counted along its rows. */
template <int N> RP_MATHS rp_place rp_locate_run(const rp_entry &entry, unsigned index) {
    unsigned per_row = (entry.width + N - 1) / N, y = index / per_row;
    return {(index - y * per_row) * N, min(y, entry.height - 1u), y % 2 == 1, y < entry.height};
}

template <int N, int C> struct rp_pixels {
    static constexpr int count = N, channels = C;
    float at[N][C];
};

struct rp_nothing {};

#endif
