/* A module of PTX, parsed. Every operand is a register: numbers, labels and the addresses of variables are
 * registers with a first value. Parameters lie in each thread's local memory. */
#ifndef RP_EMULATOR_PROGRAM_H
#define RP_EMULATOR_PROGRAM_H

#include "core/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* clang-format off */
#define OPCODES(X)                                                                                           \
    X(mov) X(add) X(sub) X(mul) X(mad) X(fma) X(div) X(rem) X(abs) X(neg) X(min) X(max) X(copysign) X(rcp)   \
    X(sqrt) X(rsqrt) X(ex2) X(lg2) X(and) X(or) X(xor) X(not) X(lop3) X(shl) X(shr) X(shf) X(bfe) X(bfi)     \
    X(bfind) X(brev) X(clz) X(popc) X(prmt) X(dp2a) X(dp4a) X(setp) X(selp) X(cvt) X(cvta) X(ld) X(st)       \
    X(atom) X(red) X(prefetch) X(membar) X(fence) X(nanosleep) X(shfl) X(vote) X(redux) X(bar) X(barrier) X(bra) X(call)  \
    X(ret) X(exit) X(trap)

/* The words after an opcode. Those that are not listed are refused. */
#define MODIFIERS(X)                                                                                         \
    X(global) X(shared) X(local) X(param) X(const) X(to) X(rn) X(rz) X(rm) X(rp) X(rni) X(rzi) X(rmi) X(rpi) \
    X(sat) X(NaN) X(lo) X(hi) X(wide) X(eq) X(ne) X(lt) X(le) X(gt) X(ge) X(equ) X(neu) X(ltu) X(leu) X(gtu) \
    X(geu) X(num) X(nan) X(and) X(or) X(xor) X(add) X(min) X(max) X(cas) X(exch) X(up) X(down) X(bfly)       \
    X(idx) X(all) X(any) X(ballot) X(warp) X(l) X(r) X(clamp) X(shiftamt) X(volatile) X(approx) X(red)
/* clang-format on */

#define OPCODE_NUMBER(name) OP_##name,
#define MODIFIER_NUMBER(name) MODIFIER_##name,
typedef enum opcode { OPCODES(OPCODE_NUMBER) } opcode;
enum { MODIFIERS(MODIFIER_NUMBER) };
#define HAS(instruction, name) ((instruction)->modifiers >> MODIFIER_##name & 1)

typedef struct type {
    char kind; /* b, u, s or f; a predicate is b with one bit */
    uint8_t bits;
    bool is_pair; /* two such in one word */
} type;

enum { LANES = 32, MAX_OPERANDS = 20, MAX_PARAMETERS = 8 };

typedef struct instruction {
    opcode opcode;
    uint64_t modifiers;
    type type, source_type;
    int guard; /* a predicate's register, or 0 */
    bool is_negated, is_dropped;
    int operands[MAX_OPERANDS], count;
    int results;    /* how many registers the first operand has */
    int64_t offset; /* of the address in brackets */
    int line;
} instruction;

/* The first registers. A function has its address, the address to return to, and then those of its result and
 * its parameters in registers of its own. */
enum { ZERO, TID, NTID = TID + 3, CTAID = NTID + 3, NCTAID = CTAID + 3, LANEID = NCTAID + 3, OWN_REGISTERS };
enum { RETURN_ADDRESS = 1, FIRST_ARGUMENT };

typedef struct program {
    instruction *code;
    size_t length, code_room;
    uint64_t *first_values;
    size_t registers, register_room;
    int entry;
    struct {
        unsigned offset, size;
    } parameters[MAX_PARAMETERS];
    int parameter_count;
    unsigned shared_bytes, local_bytes;
    unsigned most_dynamic_bytes; /* of shared memory, which follow the others */
    void *globals;
} program;

/* The other kernels in the text are left out. */
int parse_program(const char *text, const char *kernel, program *parsed, rp_error *error);
void free_program(program *parsed);

#endif
