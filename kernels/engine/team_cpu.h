/* sweep.h for the CPU: a team is one thread. */
#ifndef RP_KERNELS_TEAM_CPU_H
#define RP_KERNELS_TEAM_CPU_H

#include <string.h>

#define RP_MEMBER 0u
#define RP_MEMBERS 1u
#define RP_TEAM
#define RP_ZEROED                                                                                            \
    { 0 }
#define rp_team_wait() ((void)0)
#define rp_team_sum(own) ((rp_u64)(own))
#define rp_team_max(own) (own)
#define rp_team_before(own) ((void)(own), (rp_u64)0)
#define rp_team_count(counter) (++*(counter))
#define rp_atomic_add(word, more) __atomic_fetch_add(word, more, __ATOMIC_RELAXED)
#define rp_atomic_read(word) __atomic_load_n(word, __ATOMIC_RELAXED)
#define rp_lowest_bit __builtin_ctz
#define rp_highest_bit(word) (31 - __builtin_clz(word))

RP_MATHS bool rp_atomic_replace(unsigned *word, unsigned expected, unsigned wanted) {
    return __atomic_compare_exchange_n(word, &expected, wanted, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

RP_MATHS void rp_atomic_max(unsigned *word, unsigned to) {
    for (unsigned seen = rp_atomic_read(word); seen < to && !rp_atomic_replace(word, seen, to);)
        seen = rp_atomic_read(word);
}

RP_MATHS void rp_atomic_min(unsigned *word, unsigned to) {
    for (unsigned seen = rp_atomic_read(word); seen > to && !rp_atomic_replace(word, seen, to);)
        seen = rp_atomic_read(word);
}

#define RP_REINTERPRET(From, To, value)                                                                      \
    ((union {                                                                                                \
         From from;                                                                                          \
         To to;                                                                                              \
     }){value}                                                                                               \
         .to)
#define rp_bits_of(v) RP_REINTERPRET(float, unsigned, v)
#define rp_float_of(bits) RP_REINTERPRET(unsigned, float, bits)
#define rp_double_of(bits) RP_REINTERPRET(rp_u64, double, bits)

/* Of each half of a word by itself. */
RP_MATHS unsigned rp_pair_min(unsigned a, unsigned b) {
    return ((a < b ? a : b) & 0xffff0000u) | (a << 16 < b << 16 ? a : b) % 0x10000;
}

RP_MATHS unsigned rp_pair_max(unsigned a, unsigned b) {
    return ~rp_pair_min(~a, ~b);
}

typedef struct rp_quad {
    unsigned words[4];
} rp_quad;

RP_MATHS rp_quad rp_load_quad(const rp_quad *from) {
    rp_quad got;
    memcpy(&got, from, sizeof got);
    return got;
}

#endif
