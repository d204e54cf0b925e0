/* What one thread computes, by NVIDIA's "Parallel Thread Execution ISA". Approximations are exact here. */
#ifndef RP_EMULATOR_ARITHMETIC_H
#define RP_EMULATOR_ARITHMETIC_H

#include "program.h"

/* The low bits of a register, with their sign if the type has one. */
static inline uint64_t extend(uint64_t value, type as) {
    int spare = (64 - as.bits) % 64;
    return as.kind == 's' ? (uint64_t)((int64_t)(value << spare) >> spare) : value << spare >> spare;
}

/* The first result, from the four sources. The caller sets the rounding mode. */
uint64_t compute(const instruction *it, const uint64_t *sources);
/* The operation that an atomic, a reduction or a predicate names among its modifiers. */
uint64_t combine(const instruction *it, type as, uint64_t a, uint64_t b);

#endif
