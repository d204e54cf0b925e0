#ifndef RP_KERNELS_TENSOR_H
#define RP_KERNELS_TENSOR_H

#include "kernels/engine/frame_kernel.h"

typedef struct rp_tensor_fill_values {
    unsigned place, rows; /* the camera's in the batch; of a tile */
    int is_half, is_planar;
    float white, invalid;
    float mean[RP_SITES], std[RP_SITES];
} rp_tensor_fill_values;

/* The bits of the nearest float16, ties to even. In integers, as not every CPU has an instruction for it. */
RP_MATHS unsigned short rp_half_of(float v) {
    const int least_normal = (127 - 14) << 23, infinity = 0x7c00;
    int size = (int)(rp_bits_of(v) & 0x7fffffffu), sign = (int)(rp_bits_of(v) >> 16 & 0x8000u);
    /* Floats from 0.5 on count in steps of 2^-24, as subnormal halves do, so the sum does their rounding. */
    int subnormal = (int)(rp_bits_of(rp_float_of(size) + 0.5f) - rp_bits_of(0.5f));
    int normal = (size - ((127 - 15) << 23) + 0xfff + (size >> 13 & 1)) >> 13;
    int is_small = -(size < least_normal);
    int half = (subnormal & is_small) | ((normal < infinity ? normal : infinity) & ~is_small);
    return (unsigned short)(sign | half | (size > 0x7f800000 ? 0x200 : 0));
}

/* One channel of a row. */
typedef struct rp_tensor_line {
    const char *row;
    char *to;
    unsigned width, channel;
} rp_tensor_line;

RP_MATHS void rp_put_number(char *to, rp_u64 index, bool is_half, float v) {
    if (is_half)
        ((unsigned short *)to)[index] = rp_half_of(v);
    else
        ((float *)to)[index] = v;
}

RP_MATHS void rp_convert_line(const rp_tensor_fill_values *values, rp_tensor_line line, int type,
                              bool is_half, rp_u64 channels, rp_u64 step) {
    float white = values->white, mean = values->mean[line.channel], std = values->std[line.channel];
    unsigned invalid = rp_bits_of(values->invalid);
    const char *from = line.row + (rp_u64)line.channel * RP_TYPE_SIZE(type);
    RP_BLOCK_FOR(x, line.width) {
        float v = type == RP_F32 ? ((const float *)from)[x * channels]
                                 : ((const unsigned short *)from)[x * channels];
        unsigned bits = rp_bits_of((v / white - mean) / std);
        rp_put_number(line.to, x * step, is_half,
                      rp_float_of((bits & 0x7fffffffu) > 0x7f800000u ? invalid : bits));
    }
}

/* With constant strides the CPU's compiler vectorises the usual cases. A GPU would only need more registers.
 */
RP_MATHS void rp_convert_by_stride(const rp_tensor_fill_values *values, rp_tensor_line line, int type,
                                   bool is_half, unsigned channels) {
    if (RP_LANES > 1 && channels == 1)
        rp_convert_line(values, line, type, is_half, 1, 1);
    else if (RP_LANES > 1 && channels == 3 && values->is_planar)
        rp_convert_line(values, line, type, is_half, 3, 1);
    else
        rp_convert_line(values, line, type, is_half, channels, values->is_planar ? 1 : channels);
}

RP_MATHS void rp_fill_line(const rp_tensor_fill_values *values, rp_tensor_line line,
                           const rp_frame_info *in) {
    if (!in->present) {
        RP_BLOCK_FOR(x, line.width) {
            rp_put_number(line.to, (rp_u64)x * (values->is_planar ? 1 : in->channels), values->is_half,
                          values->invalid);
        }
    } else if (in->type == RP_F32 && values->is_half) {
        rp_convert_by_stride(values, line, RP_F32, true, in->channels);
    } else if (in->type == RP_F32) {
        rp_convert_by_stride(values, line, RP_F32, false, in->channels);
    } else if (values->is_half) {
        rp_convert_by_stride(values, line, RP_U16, true, in->channels);
    } else {
        rp_convert_by_stride(values, line, RP_U16, false, in->channels);
    }
}

/* It also runs for a camera that the set lacks, whose part of the batch would otherwise be an older set's. */
RP_MATHS void rp_tensor_fill(const rp_tensor_fill_values *values, const rp_frame_tile *at) {
    rp_band band = rp_band_of(at, values->rows);
    rp_u64 width = at->info.width, height = at->info.height, channels = at->info.channels;
    rp_u64 bytes = values->is_half ? 2 : 4;
    char *image = (char *)at->pass->out[0].frames[0] + values->place * width * height * channels * bytes;
    for (unsigned row = 0; row < band.rows; row++) {
        rp_u64 y = (rp_u64)at->tile * values->rows + row;
        for (unsigned channel = 0; channel < channels; channel++) {
            rp_u64 first =
                values->is_planar ? (channel * height + y) * width : y * width * channels + channel;
            rp_tensor_line line = {band.first + (rp_u64)row * at->info.pitch, image + first * bytes,
                                   (unsigned)width, channel};
            rp_fill_line(values, line, &at->info);
        }
    }
}

#ifdef RP_HOST_HALF
#include "kernels/parts/by_channel.h"

static int set_up_tensor(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    enum { TILE_PIXELS = 2048 }; /* few, as a network's small frames must still fill a GPU */
    const rp_layout *layout = &phase->layout;
    rp_tensor_fill_values *values = phase->values;
    *values = (rp_tensor_fill_values){.place = setup->place_in_batch,
                                      .rows = rp_divide_up(TILE_PIXELS, layout->width),
                                      .is_half = strcmp(rp_option(setup, "type")->text, "f16") == 0,
                                      .is_planar = strcmp(rp_option(setup, "layout")->text, "nchw") == 0,
                                      .white = (float)layout->white,
                                      .invalid = rp_option(setup, "invalid")->choice ? NAN : 0};
    RP_TRY(rp_take_by_channel(setup, "mean", layout, values->mean, error));
    RP_TRY(rp_take_by_channel(setup, "std", layout, values->std, error));
    phase->operation = RP_OP_tensor_fill;
    phase->tiles = rp_divide_up(layout->height, values->rows);
    phase->white_need = RP_NEEDS_WHITE_OF_FLOATS;
    phase->batch = (rp_batch_form){values->is_half, values->is_planar};
    return RP_OK;
}

static const rp_stage rp_tensor_stage = {
    .group = RP_GROUP_OTHER,
    .makes_batch = true,
    .summary = "Makes a network's input: (v / white - mean) / std of all cameras, in one contiguous batch.",
    .details =
        "It is the last stage, and its cameras must be equal in size and channels. `only=` chooses them "
        "and their order. For the ways out, see tensors.md.",
    .options = {{"mean", "A,B,C", "one for all channels, or one for each", .fallback = "0",
                 RP_ANY_NUMBERS(RP_LIST_UP_TO(RP_MAX_CHANNELS))},
                {"std", "A,B,C", "one for all channels, or one for each", .fallback = "1",
                 .counts = RP_LIST_UP_TO(RP_MAX_CHANNELS), .min = 1e-12, .max = 1e12},
                {"type", "f16|f32", "float16 or float32", .fallback = "f16", .choices = "f16|f32",
                 .for_all = true, .is_fixed = true},
                {"layout", "nchw|nhwc", "the axes: camera, channel, row and column", .fallback = "nchw",
                 .choices = "nchw|nhwc", .for_all = true, .is_fixed = true},
                {"invalid", "zero|nan", "what stands for an invalid sample, and for an absent camera",
                 .fallback = "zero", .choices = "zero|nan"}},
    .values_size = sizeof(rp_tensor_fill_values),
    .effect = RP_ONLY_READS,
    .set_up = set_up_tensor,
};
#endif

#endif
