/* Reads a frame at the positions that warps have left; part of rows_body.h. */
#include "cpu/rows.h"
#include "kernels/engine/quads_cpu.h"

enum { MOST_QUADS = 2, ROWS_AHEAD = 4 };
/* The planes of `other`. The last two hold offsets in bytes. */
enum { COLUMN, ROW, INSIDE, RIGHT, DOWN, UPPER, LOWER };

RP_MATHS rp_vf half_of(rp_vi words, int half) {
    typedef uint32_t unsigned_words __attribute__((vector_size(sizeof words)));
    return rp_to_float(half ? (rp_vi)((unsigned_words)words >> 16) : words & 0xffff);
}

/* `count` samples from each lane's offset on. */
RP_MATHS void gather_samples(const char *base, const rp_offset *offsets, rp_type type, int count,
                             rp_vf *samples) {
    rp_vi words[4 * MOST_QUADS];
    rp_gather_quads(base, offsets, words);
    if (count * RP_TYPE_SIZE(type) > RP_QUAD_BYTES)
        rp_gather_quads(base + RP_QUAD_BYTES, offsets, words + 4);
    RP_UNROLL
    for (int i = 0; i < count; i++)
        samples[i] = type == RP_F32 ? rp_from_bits(words[i]) : half_of(words[i / 2], i % 2);
}

/* Fills the planes from RIGHT on. False if a quad would pass the frame's end. It has a loop of its own, as
 * the core cannot look far enough ahead to overlap it with the gathering. */
RP_MATHS bool find_quads(const rp_row_call *call, rp_picture in, int sampling) {
    const rp_planes positions = call->other;
    const int pitch = (int)in.pitch, last = in.height * pitch - MOST_QUADS * RP_QUAD_BYTES;
    rp_vi room = {0}; /* only its sign counts */
    EACH_VECTOR {
        const rp_vf u = *vector_at(positions, COLUMN, x), v = *vector_at(positions, ROW, x);
        const rp_footprint at = rp_find_footprint(in, sampling, u, v);
        rp_vi column = __builtin_convertvector(u, rp_vi), row = __builtin_convertvector(v, rp_vi);
        if (sampling == RP_SAMPLE_COUNTS) {
            column = __builtin_convertvector(rp_at_most(u, (float)(in.width - 2)), rp_vi);
            row = __builtin_convertvector(rp_at_most(v, (float)(in.height - 2)), rp_vi);
        }
        const rp_vi upper = row * pitch + column * (in.channels * RP_TYPE_SIZE(in.type));
        const rp_vi lower =
            upper + (sampling == RP_SAMPLE_COUNTS ? rp_splat_index(pitch) : (at.down > 0.0f) & pitch);
        room |= last - lower;
        *vector_at(positions, UPPER, x) = rp_from_bits(upper);
        if (sampling == RP_SAMPLE_ANY)
            *vector_at(positions, LOWER, x) = rp_from_bits(lower);
        if (sampling != RP_SAMPLE_NEAREST) {
            *vector_at(positions, RIGHT, x) =
                sampling == RP_SAMPLE_COUNTS ? u - rp_to_float(column) : at.right;
            *vector_at(positions, DOWN, x) = sampling == RP_SAMPLE_COUNTS ? v - rp_to_float(row) : at.down;
        }
    }
    return !rp_any(room < 0);
}

/* One of the two rows of rp_interpolate. */
RP_MATHS void sample_along(rp_picture in, int sampling, const char *base, const rp_vf *offsets, rp_vf right,
                           rp_vf *pixel) {
    rp_vf samples[6];
    gather_samples(base, (const rp_offset *)offsets, in.type, 2 * in.channels, samples);
    RP_UNROLL
    for (int channel = 0; channel < in.channels; channel++) {
        rp_vf first = samples[channel], next = samples[in.channels + channel];
        pixel[channel] =
            rp_between(first, sampling == RP_SAMPLE_ANY ? rp_select(right > 0.0f, next, first) : next, right);
    }
}

RP_MATHS void sample_by_quads(rp_picture in, int sampling, rp_planes positions, int x, rp_vf *pixel) {
    const rp_vf *upper = vector_at(positions, UPPER, x);
    /* Most warps go on below; the hardware does not foresee that from a tile's short rows. */
    for (int byte = 0; byte < RP_LANES * in.channels * RP_TYPE_SIZE(in.type); byte += RP_CACHE_LINE)
        rp_fetch_ahead(in.data + *(const rp_offset *)upper + (size_t)ROWS_AHEAD * in.pitch + byte);
    if (sampling == RP_SAMPLE_NEAREST) {
        gather_samples(in.data, (const rp_offset *)upper, in.type, in.channels, pixel);
        return;
    }
    const rp_vf right = *vector_at(positions, RIGHT, x), down = *vector_at(positions, DOWN, x);
    rp_vf below[3];
    sample_along(in, sampling, in.data, upper, right, pixel);
    if (sampling == RP_SAMPLE_COUNTS)
        sample_along(in, sampling, in.data + in.pitch, upper, right, below);
    else
        sample_along(in, sampling, in.data, vector_at(positions, LOWER, x), right, below);
    RP_UNROLL
    for (int channel = 0; channel < in.channels; channel++)
        pixel[channel] = rp_between(pixel[channel], below[channel], down);
}

static void sample_by_lanes(const rp_row_call *call, int sampling) {
    const rp_picture in = call->picture;
    EACH_VECTOR {
        const rp_vm inside = *vector_at(call->other, INSIDE, x) > 0.0f;
        const rp_footprint at = rp_find_footprint(in, sampling, *vector_at(call->other, COLUMN, x),
                                                  *vector_at(call->other, ROW, x));
        for (int channel = 0; channel < in.channels; channel++)
            *vector_at(call->row, channel, x) =
                rp_any(inside) ? rp_select(inside, rp_interpolate(in, sampling, &at, channel), rp_invalid())
                               : rp_invalid();
    }
}

RP_MATHS void sample_as(const rp_row_call *call, int sampling, rp_type type, int channels) {
    rp_picture in = call->picture;
    in.type = type;
    in.channels = channels;
    if (!find_quads(call, in, sampling)) {
        sample_by_lanes(call, sampling);
        return;
    }
    const rp_planes positions = call->other, row = call->row;
    EACH_VECTOR {
        const rp_vf inside = *vector_at(positions, INSIDE, x);
        rp_vf pixel[3] = {{0}};
        if (rp_any(inside > 0.0f))
            sample_by_quads(in, sampling, positions, x, pixel);
        for (int channel = 0; channel < channels; channel++)
            *vector_at(row, channel, x) = rp_if_at_most(inside, 0.0f, rp_invalid(), pixel[channel]);
    }
}

RP_MATHS void sample_pixels(const rp_row_call *call, int sampling, int channels) {
    const bool has_floats = call->picture.type == RP_F32;
    if (sampling == RP_SAMPLE_COUNTS)
        sample_as(call, RP_SAMPLE_COUNTS, RP_U16, channels);
    else if (sampling == RP_SAMPLE_NEAREST && has_floats)
        sample_as(call, RP_SAMPLE_NEAREST, RP_F32, channels);
    else if (sampling == RP_SAMPLE_NEAREST)
        sample_as(call, RP_SAMPLE_NEAREST, RP_U16, channels);
    else
        sample_as(call, RP_SAMPLE_ANY, RP_F32, channels);
}

static void sample_row(const rp_row_call *call, int sampling) {
    const rp_picture in = call->picture;
    bool takes_quads =
        (int64_t)in.height * in.pitch <= INT32_MAX && (sampling != RP_SAMPLE_ANY || in.type == RP_F32);
    if (takes_quads && in.channels == 1)
        sample_pixels(call, sampling, 1);
    else if (takes_quads && in.channels == 3)
        sample_pixels(call, sampling, 3);
    else
        sample_by_lanes(call, sampling);
}
