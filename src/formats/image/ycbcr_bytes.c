/* In 16-bit integers with 6 fractional bits, which is within 0.05 of the exact value, and the same on every
 * processor. */
#include "formats/image/ycbcr_bytes.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

static inline int16_t scale(int16_t value, int16_t weight) {
    return (int16_t)(((value * weight >> 14) + 1) >> 1);
}

static inline uint16_t to_count(int value) {
    value = value < 0 ? 0 : value >> 6;
    return value > UINT8_MAX ? UINT8_MAX : value;
}

static inline void convert_pixel(rp_byte_weights by, int y, int u, int v, uint16_t *rgb) {
    int gray = scale((int16_t)((y - by.black) * 128), by.luma) + 32;
    int16_t blue = (int16_t)((u - 128) * 256), red = (int16_t)((v - 128) * 256);
    rgb[0] = to_count(gray + scale(red, by.red_v));
    rgb[1] = to_count(gray - scale(blue, by.green_u) - scale(red, by.green_v));
    rgb[2] = to_count(gray + scale(blue, by.blue_u));
}

#ifdef __x86_64__
#define WITH_AVX2 __attribute__((target("avx2")))

/* Eight samples, each twice, less 128 and times 256. */
WITH_AVX2 static inline __m256i load_chroma(const uint8_t *from) {
    __m128i samples = _mm_xor_si128(_mm_loadl_epi64((const __m128i *)from), _mm_set1_epi8(INT8_MIN));
    return _mm256_slli_epi16(_mm256_cvtepu8_epi16(_mm_unpacklo_epi8(samples, samples)), 8);
}

WITH_AVX2 static inline __m256i times(__m256i values, int16_t weight) {
    return _mm256_mulhrs_epi16(values, _mm256_set1_epi16(weight));
}

/* Each half of the sources holds eight pixels' bytes. These are eight of their 24 samples, from `first` on.
 */
#define FROM_RED_GREEN(i) ((i) % 3 == 2 ? -1 : (i) / 3 + (i) % 3 * 8), -1
#define FROM_BLUE(i) ((i) % 3 == 2 ? (i) / 3 : -1), -1
#define EIGHT(pick, i)                                                                                       \
    pick(i), pick((i) + 1), pick((i) + 2), pick((i) + 3), pick((i) + 4), pick((i) + 5), pick((i) + 6),       \
        pick((i) + 7)
#define PICK(source, pick, first)                                                                            \
    _mm256_shuffle_epi8(source, _mm256_broadcastsi128_si256(_mm_setr_epi8(EIGHT(pick, first))))
#define INTERLEAVED(red_green, blue, first)                                                                  \
    (PICK(red_green, FROM_RED_GREEN, first) | PICK(blue, FROM_BLUE, first))

/* Gives the number of pixels that it has done. */
WITH_AVX2 static size_t convert_with_avx2(rp_byte_weights by, const uint8_t *luma, const uint8_t *u_row,
                                          const uint8_t *v_row, uint16_t *rgb, size_t width) {
    size_t x = 0;
    for (__m256i *to = (__m256i *)rgb; x + 16 <= width; x += 16, to += 3) {
        __m256i y = _mm256_cvtepu8_epi16(_mm_loadu_si128((const __m128i *)(luma + x)));
        y = _mm256_slli_epi16(_mm256_sub_epi16(y, _mm256_set1_epi16(by.black)), 7);
        y = _mm256_add_epi16(times(y, by.luma), _mm256_set1_epi16(32));
        __m256i u = load_chroma(u_row + x / 2), v = load_chroma(v_row + x / 2);
        __m256i red = _mm256_srai_epi16(_mm256_adds_epi16(y, times(v, by.red_v)), 6);
        __m256i green = _mm256_srai_epi16(
            _mm256_sub_epi16(y, _mm256_add_epi16(times(u, by.green_u), times(v, by.green_v))), 6);
        __m256i blue = _mm256_srai_epi16(_mm256_adds_epi16(y, times(u, by.blue_u)), 6);
        __m256i red_green = _mm256_packus_epi16(red, green);
        blue = _mm256_packus_epi16(blue, blue);
        __m256i a = INTERLEAVED(red_green, blue, 0), b = INTERLEAVED(red_green, blue, 8),
                c = INTERLEAVED(red_green, blue, 16);
        _mm256_storeu_si256(to, _mm256_permute2x128_si256(a, b, 0x20));
        _mm256_storeu_si256(to + 1, _mm256_permute2x128_si256(c, a, 0x30));
        _mm256_storeu_si256(to + 2, _mm256_permute2x128_si256(b, c, 0x31));
    }
    return x;
}
#endif

void rp_convert_byte_row(rp_byte_weights by, const void *const planes[3], uint16_t *restrict rgb,
                         size_t width) {
    const uint8_t *y = planes[0], *u = planes[1], *v = planes[2];
    size_t x = 0;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        x = convert_with_avx2(by, y, u, v, rgb, width);
#endif
    for (size_t pair = x / 2; pair < width / 2; pair++) {
        convert_pixel(by, y[2 * pair], u[pair], v[pair], rgb + 6 * pair);
        convert_pixel(by, y[2 * pair + 1], u[pair], v[pair], rgb + 6 * pair + 3);
    }
    if (width % 2)
        convert_pixel(by, y[width - 1], u[width / 2], v[width / 2], rgb + 3 * (width - 1));
}
