/* Reads a frame at the positions that warps have left; part of rows_body.h. */
#include "cpu/rows.h"
#include "kernels/engine/quads_cpu.h"

enum { MOST_QUADS = 2, ROWS_AHEAD = 4 };

/* `count` samples from each lane's offset on. */
RP_MATHS void gather_samples(const char *base, rp_vi offsets, rp_type type, int count, rp_vf *samples) {
    rp_vi words[4 * MOST_QUADS];
    rp_gather_quads(base, offsets, words);
    if (count * RP_TYPE_SIZE(type) > RP_QUAD_BYTES)
        rp_gather_quads(base + RP_QUAD_BYTES, offsets, words + 4);
    RP_UNROLL
    for (int i = 0; i < count; i++)
        samples[i] =
            type == RP_F32 ? rp_from_bits(words[i]) : rp_to_float(words[i / 2] >> 16 * (i % 2) & 0xffff);
}

/* As rp_interpolate. False, and nothing is done, if a quad would pass the frame's end. */
RP_MATHS bool sample_by_quads(rp_picture in, int sampling, rp_vf x, rp_vf y, rp_vf *pixel) {
    const rp_footprint at = rp_find_footprint(in, sampling, x, y);
    const int pitch = (int)in.pitch, channels = in.channels;
    const rp_vi upper = __builtin_convertvector(y - at.down, rp_vi) * pitch +
                        __builtin_convertvector(x - at.right, rp_vi) * (channels * RP_TYPE_SIZE(in.type));
    const rp_vi lower =
        upper + (sampling == RP_SAMPLE_COUNTS ? rp_splat_index(pitch) : (at.down > 0.0f) & pitch);
    if (rp_any(lower > in.height * pitch - MOST_QUADS * RP_QUAD_BYTES))
        return false;
    rp_vf rows[2][6];
    const int row_count = sampling == RP_SAMPLE_NEAREST ? 1 : 2;
    /* Most warps go on below; the hardware does not foresee that from a tile's short rows. */
    rp_fetch_ahead(in.data + upper[0] + (size_t)ROWS_AHEAD * pitch);
    RP_UNROLL
    for (int row = 0; row < row_count; row++) {
        gather_samples(in.data, row ? lower : upper, in.type,
                       sampling == RP_SAMPLE_NEAREST ? channels : 2 * channels, rows[row]);
        if (sampling == RP_SAMPLE_NEAREST)
            break;
        RP_UNROLL
        for (int channel = 0; channel < channels; channel++) {
            rp_vf first = rows[row][channel], next = rows[row][channels + channel];
            rows[row][channel] = rp_between(
                first, sampling == RP_SAMPLE_ANY ? rp_select(at.right > 0.0f, next, first) : next, at.right);
        }
    }
    RP_UNROLL
    for (int channel = 0; channel < channels; channel++)
        pixel[channel] = sampling == RP_SAMPLE_NEAREST
                             ? rows[0][channel]
                             : rp_between(rows[0][channel], rows[1][channel], at.down);
    return true;
}

static void sample_vector(const rp_row_call *call, int sampling, int x) {
    const rp_picture in = call->picture;
    const rp_vm inside = *vector_at(call->other, 2, x) > 0.0f;
    const rp_footprint at =
        rp_find_footprint(in, sampling, *vector_at(call->other, 0, x), *vector_at(call->other, 1, x));
    for (int channel = 0; channel < in.channels; channel++)
        *vector_at(call->row, channel, x) =
            rp_select(inside, rp_interpolate(in, sampling, &at, channel), rp_invalid());
}

RP_MATHS void sample_as(const rp_row_call *call, int sampling, rp_type type, int channels) {
    rp_picture in = call->picture;
    in.type = type;
    in.channels = channels;
    const rp_planes positions = call->other, row = call->row;
    EACH_VECTOR {
        rp_vm inside = *vector_at(positions, 2, x) > 0.0f;
        rp_vf pixel[3] = {{0}};
        if (rp_any(inside) &&
            !sample_by_quads(in, sampling, *vector_at(positions, 0, x), *vector_at(positions, 1, x), pixel)) {
            sample_vector(call, sampling, x);
            continue;
        }
        for (int channel = 0; channel < channels; channel++)
            *vector_at(row, channel, x) = rp_select(inside, pixel[channel], rp_invalid());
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
        EACH_VECTOR sample_vector(call, sampling, x);
}
