#include "arithmetic.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static double as_real(uint64_t bits, type as) {
    union {
        uint64_t bits;
        float single;
        double twice;
    } value = {bits};
    if (as.bits != 16)
        return as.bits == 32 ? value.single : value.twice;
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                                 : ldexp(fraction + (exponent ? 1024 : 0), (exponent ? exponent : 1) - 25);
    return bits & 0x8000 ? -size : size;
}

static uint64_t half_of(double value) {
    int exponent = fabs(value) < 0x1p-14 ? -14 : ilogb(value);
    uint64_t size =
        exponent > 15 ? 0x7c00 : ((uint64_t)(exponent + 14) << 10) + lrint(ldexp(fabs(value), 10 - exponent));
    return isnan(value) ? 0x7fff : (signbit(value) ? 0x8000 : 0) | size;
}

/* Doubles have room enough that rounding twice changes no sum, product, quotient or root of floats. */
static uint64_t bits_of(double value, type as) {
    float single = (float)value;
    uint64_t bits = 0;
    if (as.bits == 16)
        return half_of(value);
    if (as.bits == 32 && isnan(value))
        return 0x7fffffff;
    as.bits == 32 ? memcpy(&bits, &single, sizeof single) : memcpy(&bits, &value, sizeof value);
    return bits;
}

static double saturated(const instruction *it, double value) {
    return !HAS(it, sat) ? value : value > 0 ? fmin(value, 1) : 0;
}

static double extreme(const instruction *it, double a, double b) {
    if (isnan(a) || isnan(b))
        return HAS(it, NaN) ? NAN : isnan(a) ? b : a;
    bool is_less = a < b || (a == b && signbit(a));
    return is_less == (it->opcode == OP_min) ? a : b;
}

static double compute_real(const instruction *it, double a, double b, double c) {
    switch (it->opcode) {
    case OP_add:
        return a + b;
    case OP_sub:
        return a - b;
    case OP_mul:
        return a * b;
    case OP_mad:
    case OP_fma:
        return it->type.bits == 32 ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c);
    case OP_div:
        return a / b;
    case OP_abs:
        return fabs(a);
    case OP_neg:
        return -a;
    case OP_min:
    case OP_max:
        return extreme(it, a, b);
    case OP_copysign:
        return copysign(b, a);
    case OP_rcp:
        return 1 / a;
    case OP_sqrt:
        return sqrt(a);
    case OP_rsqrt:
        return 1 / sqrt(a);
    case OP_ex2:
        return exp2(a);
    case OP_lg2:
        return log2(a);
    default:
        abort();
    }
}

static bool is_less(type as, uint64_t a, uint64_t b) {
    return as.kind == 's' ? (int64_t)a < (int64_t)b : a < b;
}

uint64_t combine(const instruction *it, type as, uint64_t a, uint64_t b) {
    a = extend(a, as);
    b = extend(b, as);
    if (HAS(it, add))
        return as.kind == 'f' ? bits_of(as_real(a, as) + as_real(b, as), as) : a + b;
    if (HAS(it, min) || HAS(it, max))
        return is_less(as, a, b) == HAS(it, min) ? a : b;
    return HAS(it, and) ? a & b : HAS(it, or) ? a | b : HAS(it, xor) ? a ^ b : b;
}

static bool compare(const instruction *it, uint64_t a, uint64_t b) {
    bool less = is_less(it->type, a, b), equal = a == b;
    if (it->type.kind == 'f') {
        double x = as_real(a, it->type), y = as_real(b, it->type);
        if (isnan(x) || isnan(y))
            return HAS(it, equ) | HAS(it, neu) | HAS(it, ltu) | HAS(it, leu) | HAS(it, gtu) | HAS(it, geu) |
                   HAS(it, nan);
        less = x < y;
        equal = x == y;
    }
    bool differs = HAS(it, ne) | HAS(it, neu), at_most = HAS(it, le) | HAS(it, leu),
         at_least = HAS(it, ge) | HAS(it, geu);
    return HAS(it, num) || (equal  ? HAS(it, eq) || HAS(it, equ) || at_most || at_least
                            : less ? HAS(it, lt) || HAS(it, ltu) || at_most || differs
                                   : HAS(it, gt) || HAS(it, gtu) || at_least || differs);
}

/* x86's long double holds every 64-bit integer, and so does Arm's. */
static uint64_t convert(const instruction *it, uint64_t source) {
    type to = it->type, from = it->source_type;
    source = extend(source, from);
    if (to.kind != 'f' && from.kind != 'f' && !HAS(it, sat))
        return extend(source, to);
    long double value = from.kind == 'f'   ? (long double)as_real(source, from)
                        : from.kind == 's' ? (long double)(int64_t)source
                                           : (long double)source;
    if (HAS(it, rni) | HAS(it, rzi) | HAS(it, rmi) | HAS(it, rpi))
        value = nearbyintl(value);
    if (to.kind == 'f')
        return bits_of(saturated(it, to.bits == 32 ? (float)value : (double)value), to);
    long double top = ldexpl(1, to.bits - (to.kind == 's'));
    value = isnan(value) ? 0 : fminl(fmaxl(value, to.kind == 's' ? -top : 0), top - 1);
    return to.kind == 's' ? (uint64_t)(int64_t)value : (uint64_t)value;
}

static uint64_t multiply(const instruction *it, uint64_t a, uint64_t b) {
    __extension__ typedef __int128 huge;
    if (!HAS(it, hi))
        return a * b;
    huge product = it->type.kind == 's' ? (huge)(int64_t)a * (int64_t)b : (huge)a * b;
    return (uint64_t)(product >> it->type.bits);
}

static uint64_t permute(uint64_t bytes, uint64_t choices) {
    uint64_t result = 0;
    for (int i = 0; i < 4; i++, choices >>= 4) {
        uint64_t byte = bytes >> (choices & 7) * 8 & 255;
        result |= (choices & 8 ? byte / 128 * 255 : byte) << 8 * i;
    }
    return result;
}

static uint64_t dot(const instruction *it, int terms, uint64_t a, uint64_t b) {
    type first = {it->type.kind, (uint8_t)(32 / terms), false}, second = {it->source_type.kind, 8, false};
    uint64_t sum = 0;
    for (int i = 0; i < terms; i++)
        sum += extend(a >> first.bits * i, first) * extend(b >> (8 * i + (HAS(it, hi) ? 16 : 0)), second);
    return sum;
}

static uint64_t low_bits(uint64_t count) {
    return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

static uint64_t compute_bits(const instruction *it, type as, uint64_t a, uint64_t b, uint64_t c, uint64_t d) {
    uint64_t result = 0;
    int length = a ? 64 - __builtin_clzll(a) : 0;
    switch (it->opcode) {
    case OP_lop3:
        for (int i = 0; i < 8; i++)
            result |= d >> i & 1 ? (i & 4 ? a : ~a) & (i & 2 ? b : ~b) & (i & 1 ? c : ~c) : 0;
        return result;
    case OP_shf:
        c = HAS(it, clamp) && c > 31 ? 32 : c % 32;
        return HAS(it, l) ? (b << 32 | a) << c >> 32 : (b << 32 | a) >> c;
    case OP_bfe:
        return c ? extend(a >> b % 64, (type){as.kind, (uint8_t)c, false}) : 0;
    case OP_bfi:
        result = low_bits(d) << c % 64;
        return (b & ~result) | (a << c % 64 & result);
    case OP_bfind:
        return !a ? UINT32_MAX : (uint32_t)(HAS(it, shiftamt) ? as.bits - length : length - 1);
    case OP_brev:
        for (int i = 0; i < as.bits; i++)
            result = result << 1 | (a >> i & 1);
        return result;
    case OP_clz:
        return as.bits - length;
    case OP_popc:
        return __builtin_popcountll(a);
    case OP_prmt:
        return permute(b << 32 | a, c);
    case OP_dp2a:
    case OP_dp4a:
        return dot(it, it->opcode == OP_dp2a ? 2 : 4, a, b) + c;
    default:
        abort();
    }
}

static uint64_t compute_integer(const instruction *it, type as, const uint64_t *sources) {
    uint64_t a = extend(sources[0], as), b = extend(sources[1], as), shift = (uint32_t)sources[1];
    switch (it->opcode) {
    case OP_add:
        return a + b;
    case OP_sub:
        return a - b;
    case OP_mul:
        return multiply(it, a, b);
    case OP_mad:
        return multiply(it, a, b) + sources[2];
    case OP_div:
        return !b ? UINT64_MAX : as.kind == 's' ? (uint64_t)((int64_t)a / (int64_t)b) : a / b;
    case OP_rem:
        return !b ? UINT64_MAX : as.kind == 's' ? (uint64_t)((int64_t)a % (int64_t)b) : a % b;
    case OP_abs:
        return (int64_t)a < 0 ? -a : a;
    case OP_neg:
        return -a;
    case OP_min:
    case OP_max:
        return is_less(as, a, b) == (it->opcode == OP_min) ? a : b;
    case OP_and:
        return a & b;
    case OP_or:
        return a | b;
    case OP_xor:
        return a ^ b;
    case OP_not:
        return extend(~a, as);
    case OP_shl:
        return shift < as.bits ? a << shift : 0;
    case OP_shr:
        return as.kind == 's' ? (uint64_t)((int64_t)a >> (shift < 63 ? shift : 63))
               : shift < 64   ? a >> shift
                              : 0;
    default:
        return compute_bits(it, as, a, b, extend(sources[2], as), extend(sources[3], as));
    }
}

uint64_t compute(const instruction *it, const uint64_t *sources) {
    const type as = it->type, half = {'u', 16, false};
    if (it->opcode == OP_selp)
        return sources[sources[2] & 1 ? 0 : 1];
    if (it->opcode == OP_setp)
        return combine(it, (type){'b', 1, false}, sources[2],
                       compare(it, extend(sources[0], as), extend(sources[1], as)));
    if (it->opcode == OP_cvt)
        return convert(it, sources[0]);
    if (as.kind == 'f')
        return bits_of(saturated(it, compute_real(it, as_real(sources[0], as), as_real(sources[1], as),
                                                  as_real(sources[2], as))),
                       as);
    if (!as.is_pair)
        return compute_integer(it, as, sources);
    const uint64_t upper[4] = {sources[0] >> 16, sources[1] >> 16};
    return extend(compute_integer(it, as, sources), half) | compute_integer(it, as, upper) << 16;
}
