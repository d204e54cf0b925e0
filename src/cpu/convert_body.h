/* Between a frame's interleaved samples and planes of floats; part of rows_body.h. The plain loops are
 * written for the compiler to vectorise, which it does once the count of channels is a constant. */
#include "cpu/rows.h"
#include "kernels/engine/store.h"

#include <string.h>

#define EACH_SAMPLE                                                                                          \
    for (int x = 0; x < count; x++)                                                                          \
        for (int channel = 0; channel < channels; channel++)

/* With the intrinsics it is one instruction, of which GCC 12 makes five. */
RP_MATHS rp_vf widen(const uint16_t *counts) {
#if defined(__AVX512F__)
    return rp_to_float((rp_vi)_mm512_cvtepu16_epi32(_mm256_loadu_si256((const __m256i *)counts)));
#elif defined(__AVX2__)
    return rp_to_float((rp_vi)_mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)counts)));
#else
    return rp_to_float(((rp_vi){counts[0], counts[1], counts[2], counts[3]}));
#endif
}

RP_MATHS void load_pixels(const void *restrict from, rp_type type, int channels, int count,
                          float *restrict to, size_t stride) {
    if (type == RP_U16 && channels == 1)
        for (int x = 0; x < count; x += RP_LANES)
            *(rp_vf *)(to + x) = widen((const uint16_t *)from + x);
    else if (type == RP_U16)
        EACH_SAMPLE to[channel * stride + x] = ((const uint16_t *)from)[x * channels + channel];
    else
        EACH_SAMPLE to[channel * stride + x] = ((const float *)from)[x * channels + channel];
}

static void load_row(const void *from, rp_type type, int channels, int count, rp_planes to) {
    if (channels == 1)
        load_pixels(from, type, 1, count, to.data, to.stride);
    else if (channels == 3)
        load_pixels(from, type, 3, count, to.data, to.stride);
    else
        load_pixels(from, type, channels, count, to.data, to.stride);
}

enum { BLOCK_VECTORS = RP_ROW_PIXELS / RP_LANES };

/* RP_ROW_PIXELS of one channel. The low bits of each are the stored sample's. */
typedef union block {
    rp_vi vectors[BLOCK_VECTORS];
    int32_t samples[RP_ROW_PIXELS];
} block;

/* Returns how many samples it clipped. */
RP_MATHS int clip(block *blocks, int channels, int largest) {
    rp_vi clipped = {0};
    for (int channel = 0; channel < channels; channel++) {
        for (int i = 0; i < BLOCK_VECTORS; i++) {
            rp_vf rounded = rp_from_bits(blocks[channel].vectors[i]);
            rp_vf kept = rp_clamp(rounded, RP_ROUNDER, RP_ROUNDER + (float)largest);
            clipped -= rp_abs(rounded - kept) > 0.0f;
            blocks[channel].vectors[i] = rp_bits(kept);
        }
    }
    int total = 0;
    for (int lane = 0; lane < RP_LANES; lane++)
        total += clipped[lane];
    return total;
}

#ifdef __AVX2__
/* The compiler's own shuffles for three bytes a pixel take twice as long. Writes a vector beyond the end. */
RP_MATHS void interleave_rgb8(const block *from, char *to) {
    const __m128i within_quads = _mm_setr_epi8(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0);
    for (int i = 0; i < BLOCK_VECTORS; i++, to += (size_t)3 * RP_LANES) {
        rp_vi pixels = (from[0].vectors[i] & 255) | from[1].vectors[i] << 8 | from[2].vectors[i] << 16;
#ifdef __AVX512F__
        __m512i quads = _mm512_shuffle_epi8((__m512i)pixels, _mm512_broadcast_i32x4(within_quads));
        const __m512i filled = _mm512_setr_epi32(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0);
        _mm512_storeu_si512(to, _mm512_permutexvar_epi32(filled, quads));
#else
        __m256i quads = _mm256_shuffle_epi8((__m256i)pixels, _mm256_broadcastsi128_si256(within_quads));
        _mm256_storeu2_m128i((__m128i *)(to + 12), (__m128i *)to, quads);
#endif
    }
}
#endif

RP_MATHS void interleave(const block *restrict from, rp_type type, int channels, void *restrict to) {
    const int count = RP_ROW_PIXELS;
#ifdef __AVX2__
    if (type == RP_U8 && channels == 3) {
        interleave_rgb8(from, to);
        return;
    }
#endif
    if (type == RP_U8)
        EACH_SAMPLE((uint8_t *)to)[x * channels + channel] = (uint8_t)from[channel].samples[x];
    else if (type == RP_U16)
        EACH_SAMPLE((uint16_t *)to)[x * channels + channel] = (uint16_t)from[channel].samples[x];
    else
        EACH_SAMPLE((int32_t *)to)[x * channels + channel] = from[channel].samples[x];
}

/* With AVX, stores are put together in the cache, and then delivered. */
RP_MATHS void *staging_for(const rp_row_call *call, void *to) {
    return RP_LANES > 4 ? call->other.data : to;
}

/* Both addresses are multiples of RP_ROW_PIXELS. */
RP_MATHS void deliver(const rp_row_call *call, const char *staged, char *to) {
    const int bytes = call->count * call->step->channels * RP_TYPE_SIZE(call->step->type);
#ifdef __AVX2__
    if (call->bypasses_cache) {
        for (int i = 0; i < bytes; i += sizeof(__m256i))
            _mm256_stream_si256((__m256i *)(to + i), _mm256_load_si256((const __m256i *)(staged + i)));
        return;
    }
#endif
    if (staged != to)
        memcpy(to, staged, bytes);
}

RP_MATHS int store_pixels(const rp_row_call *call, rp_type type, int channels, int mode, char *to) {
    const rp_store_values values = *(const rp_store_values *)call->values;
    const rp_planes from = call->row;
    const int count = call->count, bytes = RP_ROW_PIXELS * channels * RP_TYPE_SIZE(type);
    const int largest = type == RP_U8 ? 255 : 65535;
    int clipped = 0;
    for (int x = 0; x < count; x += RP_ROW_PIXELS, to += bytes) {
        block blocks[RP_MAX_CHANNELS];
        rp_vi seen = {0};
        for (int channel = 0; channel < channels; channel++) {
            const rp_vf *plane = (const rp_vf *)(from.data + channel * from.stride + x);
            for (int i = 0; i < BLOCK_VECTORS; i++) {
                rp_vi bits =
                    rp_bits(type == RP_F32 ? rp_canonical(plane[i]) : rp_round(values, mode, plane[i]));
                seen |= bits ^ rp_bits(rp_splat(RP_ROUNDER));
                blocks[channel].vectors[i] = bits;
            }
        }
        if (type != RP_F32 && rp_any((seen & ~largest) != 0))
            clipped += clip(blocks, channels, largest);
        interleave(blocks, type, channels, to);
    }
    return clipped;
}

RP_MATHS int store_as(const rp_row_call *call, rp_type type, int mode, void *to) {
    if (call->step->channels == 1)
        return store_pixels(call, type, 1, mode, to);
    if (call->step->channels == 3)
        return store_pixels(call, type, 3, mode, to);
    return store_pixels(call, type, call->step->channels, mode, to);
}

/* Only the types and modes that the planner pairs. */
static int convert_row(const rp_row_call *call, void *to) {
    if (call->step->mode == RP_SCALE_EXACTLY)
        return store_as(call, RP_U8, RP_SCALE_EXACTLY, to);
    if (call->step->mode == RP_MARK_VALID)
        return store_pixels(call, RP_U8, call->step->channels, RP_MARK_VALID, to);
    if (call->step->type == RP_U8)
        return store_as(call, RP_U8, RP_SCALE_ONCE, to);
    if (call->step->mode == RP_SCALE_ONCE)
        return store_as(call, RP_U16, RP_SCALE_ONCE, to);
    if (call->step->type == RP_U16)
        return store_as(call, RP_U16, RP_KEEP_COUNTS, to);
    return store_as(call, RP_F32, RP_KEEP_COUNTS, to);
}

static int store_row(const rp_row_call *call, void *to) {
    char *staged = staging_for(call, to);
    int clipped = convert_row(call, staged);
    deliver(call, staged, to);
    return clipped;
}
