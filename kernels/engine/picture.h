/* Reading a frame at any position, for warps and gathers. */
#ifndef RP_KERNELS_PICTURE_H
#define RP_KERNELS_PICTURE_H

#include "kernels/engine/maths.h"
#include "kernels/engine/pass.h"

typedef struct rp_picture {
    const char *data;
    unsigned pitch;
    int width, height, type, channels;
} rp_picture;

RP_MATHS rp_picture rp_picture_of(const rp_table *table, int camera) {
    const rp_frame_info *info = &table->info[camera];
    rp_picture whole = {(const char *)table->frames[camera],
                        (unsigned)info->pitch,
                        info->width,
                        info->height,
                        info->type,
                        info->channels};
    return whole;
}

/* Mirrors a position into 0..size-1 without repeating the edge. */
RP_MATHS int rp_mirror(int position, int size) {
    if ((unsigned)position < (unsigned)size)
        return position;
    int period = size > 1 ? 2 * (size - 1) : 1, phase = (position < 0 ? -position : position) % period;
    return phase < size ? phase : period - phase;
}

RP_MATHS const char *rp_pixel_address(rp_picture in, unsigned x, unsigned y) {
    return in.data + (unsigned long long)y * in.pitch +
           (unsigned long long)x * (unsigned)(in.channels * RP_TYPE_SIZE(in.type));
}

RP_MATHS float rp_read_one(const char *pixel, int type, int index) {
#ifdef __CUDACC__
    if (type == RP_F32)
        return __ldg((const float *)pixel + index);
    /* Into a whole register, which the compiler would otherwise mask again. */
    unsigned count;
    asm volatile("ld.global.nc.u16 %0, [%1];" : "=r"(count) : "l"((const unsigned short *)pixel + index));
    return count;
#else
    return type == RP_F32 ? ((const float *)pixel)[index] : ((const unsigned short *)pixel)[index];
#endif
}

/* The addresses of a vector's pixels. */
typedef struct rp_addresses {
    const char *at[RP_LANES];
} rp_addresses;

/* The position must be inside. */
RP_MATHS rp_addresses rp_locate(rp_picture in, rp_vi x, rp_vi y) {
    rp_addresses pixels;
    RP_EACH_LANE pixels.at[lane] = rp_pixel_address(in, RP_LANE(x), RP_LANE(y));
    return pixels;
}

/* Sample `index` from the pixels on, `bytes` further. */
RP_MATHS rp_vf rp_read(rp_picture in, rp_addresses pixels, unsigned bytes, int index) {
    rp_vf v = rp_splat(0.0f);
    if (in.type == RP_F32)
        RP_EACH_LANE RP_LANE(v) = rp_read_one(pixels.at[lane] + bytes, RP_F32, index);
    else
        RP_EACH_LANE RP_LANE(v) = rp_read_one(pixels.at[lane] + bytes, RP_U16, index);
    return v;
}

/* Mirrors both coordinates. */
RP_MATHS rp_vf rp_fetch(rp_picture in, rp_vi x, int y, int channel) {
    RP_EACH_LANE RP_LANE(x) = rp_mirror(RP_LANE(x), in.width);
    return rp_read(in, rp_locate(in, x, rp_splat_index(rp_mirror(y, in.height))), 0, channel);
}

/* The same, faster, where x runs on by one from lane to lane, as a gather's own does. */
RP_MATHS rp_vf rp_fetch_run(rp_picture in, rp_vi x, int y, int channel) {
#ifndef __CUDACC__
    if (x[0] >= 0 && x[0] + RP_LANES <= in.width) {
        typedef unsigned short counts __attribute__((vector_size(2 * RP_LANES), aligned(2)));
        const char *first = rp_pixel_address(in, x[0], rp_mirror(y, in.height));
        if (in.channels == 1 && in.type == RP_F32)
            return *(const rp_unaligned_vf *)first;
        if (in.channels == 1)
            return __builtin_convertvector(__builtin_convertvector(*(const counts *)first, rp_vi), rp_vf);
        rp_addresses pixels;
        RP_EACH_LANE pixels.at[lane] = first + (long)lane * in.channels * RP_TYPE_SIZE(in.type);
        return rp_read(in, pixels, 0, channel);
    }
#endif
    return rp_fetch(in, x, y, channel);
}

/* An image's last column and row. */
typedef struct rp_bounds {
    float x, y;
} rp_bounds;

/* Says whether a position lies in the image, and moves it there in any case. One that rounding has put just
 * outside counts as inside. */
RP_MATHS rp_vm rp_keep_inside(rp_bounds last, rp_vf *x, rp_vf *y) {
    const float slack = 0x1p-8f;
    rp_vf kept_x = rp_clamp(*x, 0.0f, last.x), kept_y = rp_clamp(*y, 0.0f, last.y);
    rp_vm inside = (rp_abs(*x - kept_x) <= slack) & (rp_abs(*y - kept_y) <= slack);
    *x = kept_x;
    *y = kept_y;
    return inside;
}

enum {
    RP_SAMPLE_NEAREST, /* the positions are whole */
    RP_SAMPLE_COUNTS,  /* integers, at least 2x2 */
    RP_SAMPLE_ANY,     /* does not touch a neighbour without weight, which may be invalid or missing */
};

/* Where a position inside the picture takes its samples from. */
typedef struct rp_footprint {
    rp_addresses corners[4];
    rp_vf right, down;
} rp_footprint;

RP_MATHS rp_footprint rp_find_footprint(rp_picture in, int sampling, rp_vf x, rp_vf y) {
    rp_vf left = rp_floor_biased(x), top = rp_floor_biased(y);
    if (sampling == RP_SAMPLE_COUNTS) {
        left = rp_min(left, rp_splat(RP_BIAS + (float)(in.width - 2)));
        top = rp_min(top, rp_splat(RP_BIAS + (float)(in.height - 2)));
    }
    rp_footprint found;
    found.right = x - (left - RP_BIAS);
    found.down = y - (top - RP_BIAS);
    rp_vi x0 = rp_unbias(left), y0 = rp_unbias(top);
    found.corners[0] = found.corners[1] = found.corners[2] = found.corners[3] = rp_locate(in, x0, y0);
    if (sampling == RP_SAMPLE_ANY) {
        rp_vi x1 = x0 + rp_one_where(found.right > 0.0f), y1 = y0 + rp_one_where(found.down > 0.0f);
        found.corners[1] = rp_locate(in, x1, y0);
        found.corners[2] = rp_locate(in, x0, y1);
        found.corners[3] = rp_locate(in, x1, y1);
    }
    return found;
}

RP_MATHS rp_vf rp_between(rp_vf from, rp_vf to, rp_vf share) {
    return rp_fma(to - from, share, from);
}

RP_MATHS rp_vf rp_interpolate(rp_picture in, int sampling, const rp_footprint *at, int channel) {
    rp_vf first = rp_read(in, at->corners[0], 0, channel);
    if (sampling == RP_SAMPLE_NEAREST)
        return first;
    int next = sampling == RP_SAMPLE_COUNTS ? channel + in.channels : channel;
    unsigned below = sampling == RP_SAMPLE_COUNTS ? in.pitch : 0;
    rp_vf upper = rp_between(first, rp_read(in, at->corners[1], 0, next), at->right);
    rp_vf lower = rp_between(rp_read(in, at->corners[2], below, channel),
                             rp_read(in, at->corners[3], below, next), at->right);
    return rp_between(upper, lower, at->down);
}

#endif
