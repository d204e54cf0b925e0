/* What an expression is parsed into: a list of instructions, whose last one gives the result. */
#ifndef RP_PLAN_EXPRESSION_CODE_H
#define RP_PLAN_EXPRESSION_CODE_H

#include "core/error.h"
#include "kernels/engine/operators.h"

#include <stddef.h>

/* Each level of nesting keeps at most 7 registers waiting: two arguments, and a left operand for each
 * precedence. */
enum { RP_EXPRESSION_MAX_BYTES = 65536, RP_EXPRESSION_MAX_LEVELS = 128, RP_EXPRESSION_MAX_REGISTERS = 1024 };

#define RP_OPERATOR_ID(name, operands) RP_OPERATOR_##name,
typedef enum rp_operator { RP_OPERATORS(RP_OPERATOR_ID) RP_OPERATOR_COUNT } rp_operator;

typedef struct rp_operator_entry {
    const char *name;
    int operands;
} rp_operator_entry;
extern const rp_operator_entry rp_operator_entries[RP_OPERATOR_COUNT];

/* RP_OPERANDS_2(a, b, c) is a, b. */
#define RP_OPERANDS_1(a, b, c) a
#define RP_OPERANDS_2(a, b, c) a, b
#define RP_OPERANDS_3(a, b, c) a, b, c

typedef enum rp_operand_kind { RP_CONSTANT_OPERAND, RP_INPUT_OPERAND, RP_REGISTER_OPERAND } rp_operand_kind;

typedef struct rp_operand {
    rp_operand_kind kind;
    int32_t value; /* a constant's bits, or the number of the input or register */
} rp_operand;

typedef struct rp_instruction {
    rp_operator operation;
    int target;             /* a register, perhaps an operand's */
    rp_operand operands[3]; /* those past the operator's count are zeroed */
} rp_instruction;

typedef struct rp_expression {
    rp_instruction *instructions;
    int count;
    size_t capacity;
    int registers, inputs;
    int waiting; /* while it is built: registers form a stack, of this height */
} rp_expression;

rp_operand rp_constant_operand(float value);

RP_MATHS rp_vf rp_constant_vector(rp_operand constant) {
    return rp_from_bits(constant.value + (rp_vi){0});
}

/* Appends an operation on the latest results, which it uses up. Constants are worked out at once. */
int rp_expression_apply(rp_expression *expression, rp_operator operation, const rp_operand operands[3],
                        rp_operand *result, rp_error *error);
/* Makes sure that an instruction gives `result`. */
int rp_expression_finish(rp_expression *expression, rp_operand result, rp_error *error);

#endif
