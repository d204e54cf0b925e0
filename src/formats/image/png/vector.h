/* Vectors of 16 bytes, which every x86-64 and aarch64 processor has, and PNG's predictors on them. */
#ifndef RP_FORMATS_IMAGE_PNG_VECTOR_H
#define RP_FORMATS_IMAGE_PNG_VECTOR_H

#include <stdint.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { LANES = 16 };
typedef uint8_t vector __attribute__((vector_size(LANES)));

/* For functions whose sizes must be constants where they are called. */
#define SPECIALISED static inline __attribute__((always_inline))

/* Lane i takes lane `pick(i, n)` of the 32 that `a` and `b` have between them. */
#define EACH_LANE(pick, n)                                                                                   \
    pick(0, n), pick(1, n), pick(2, n), pick(3, n), pick(4, n), pick(5, n), pick(6, n), pick(7, n),          \
        pick(8, n), pick(9, n), pick(10, n), pick(11, n), pick(12, n), pick(13, n), pick(14, n), pick(15, n)
#ifdef __clang__
#define SHUFFLE(a, b, pick, n) __builtin_shufflevector((a), (b), EACH_LANE(pick, n))
#else
#define SHUFFLE(a, b, pick, n) __builtin_shuffle((a), (b), (vector){EACH_LANE(pick, n)})
#endif

static inline vector load(const uint8_t *from) {
    vector value;
    memcpy(&value, from, sizeof value);
    return value;
}

static inline void store(uint8_t *to, vector value) {
    memcpy(to, &value, sizeof value);
}

static inline vector choose(vector mask, vector set, vector clear) {
    return (mask & set) | (~mask & clear);
}

static inline vector smaller(vector a, vector b) {
#ifdef __SSE2__
    return (vector)_mm_min_epu8((__m128i)a, (__m128i)b);
#else
    return choose((vector)(a < b), a, b);
#endif
}

static inline vector distance(vector a, vector b) {
    vector least = smaller(a, b);
    return (a - least) | (b - least);
}

static inline vector average(vector left, vector up) {
    return (left & up) + ((left ^ up) >> 1);
}

/* The neighbour nearest to left + up - corner, without widening. Where left and up lie on one side of the
 * corner, it is the farthest, so 255 serves for its distance. Otherwise their steps from it partly cancel. */
static inline vector paeth(vector left, vector up, vector corner) {
    vector to_left = distance(up, corner), to_up = distance(left, corner);
    vector one_side = (vector)((smaller(left, corner) == corner) == (smaller(up, corner) == corner));
    vector to_corner = distance(to_left, to_up) | one_side;
    vector nearer = smaller(to_left, to_up);
    return choose((vector)(smaller(nearer, to_corner) == nearer),
                  choose((vector)(nearer == to_left), left, up), corner);
}

#endif
