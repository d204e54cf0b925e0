#include "plan/expression/code.h"

#include "core/grow.h"

/* Products round once for each factor, which stays within 1 ppm up to here. */
enum { MAX_WHOLE_POWER = 8 };

#define ENTRY(name, operands) {#name, operands},
const rp_operator_entry rp_operator_entries[RP_OPERATOR_COUNT] = {RP_OPERATORS(ENTRY)};

rp_operand rp_constant_operand(float value) {
    return (rp_operand){RP_CONSTANT_OPERAND, rp_bits(rp_splat(value))[0]};
}

static rp_operand fold(const rp_instruction *instruction) {
    rp_vf a = rp_constant_vector(instruction->operands[0]), b = rp_constant_vector(instruction->operands[1]),
          c = rp_constant_vector(instruction->operands[2]);
#define FOLD(name, operands)                                                                                 \
    case RP_OPERATOR_##name:                                                                                 \
        return rp_constant_operand(rp_op_##name(RP_OPERANDS_##operands(a, b, c))[0]);
    switch (instruction->operation) {
        RP_OPERATORS(FOLD)
    default:
        return rp_constant_operand(NAN);
    }
}

static int append(rp_expression *expression, rp_instruction instruction, rp_operand *result,
                  rp_error *error) {
    rp_instruction *grown =
        rp_grow(expression->instructions, expression->count, &expression->capacity, sizeof *grown);
    if (!grown)
        return rp_fail_memory(error);
    expression->instructions = grown;
    expression->instructions[expression->count++] = instruction;
    expression->waiting = instruction.target + 1;
    if (expression->registers < expression->waiting)
        expression->registers = expression->waiting;
    *result = (rp_operand){RP_REGISTER_OPERAND, instruction.target};
    return RP_OK;
}

/* Partial products go to `spare`, because `base` may be in `target` and is needed to the end. */
static int append_products(rp_expression *expression, rp_operand base, int power, int target, int spare,
                           rp_operand *result, rp_error *error) {
    *result = base;
    if (power == 1)
        return RP_OK;
    rp_operand part;
    RP_TRY(append_products(expression, base, power % 2 ? power - 1 : power / 2, spare, spare, &part, error));
    rp_instruction product = {RP_OPERATOR_multiply, target, {part, power % 2 ? base : part}};
    return append(expression, product, result, error);
}

static int append_power(rp_expression *expression, rp_instruction general, rp_operand *result,
                        rp_error *error) {
    rp_operand base = general.operands[0], exponent = general.operands[1];
    float power = exponent.kind == RP_CONSTANT_OPERAND ? rp_constant_vector(exponent)[0] : NAN;
    int target = general.target;
    if (power == 0.5f)
        return append(expression, (rp_instruction){RP_OPERATOR_sqrt, target, {base}}, result, error);
    if (power != floorf(power) || power == 0 || fabsf(power) > MAX_WHOLE_POWER)
        return append(expression, general, result, error);
    if (power < 0) {
        rp_instruction reciprocal = {RP_OPERATOR_divide, target, {rp_constant_operand(1), base}};
        RP_TRY(append(expression, reciprocal, &base, error));
    }
    return append_products(expression, base, (int)fabsf(power), target, target + 1, result, error);
}

int rp_expression_apply(rp_expression *expression, rp_operator operation, const rp_operand operands[3],
                        rp_operand *result, rp_error *error) {
    rp_instruction instruction = {.operation = operation, .target = expression->waiting};
    bool constant = true;
    for (int i = 0; i < rp_operator_entries[operation].operands; i++) {
        instruction.operands[i] = operands[i];
        instruction.target -= operands[i].kind == RP_REGISTER_OPERAND;
        constant &= operands[i].kind == RP_CONSTANT_OPERAND;
    }
    if (constant) {
        *result = fold(&instruction);
        return RP_OK;
    }
    return (operation == RP_OPERATOR_pow ? append_power : append)(expression, instruction, result, error);
}

int rp_expression_finish(rp_expression *expression, rp_operand result, rp_error *error) {
    if (result.kind == RP_REGISTER_OPERAND)
        return RP_OK;
    return append(expression, (rp_instruction){RP_OPERATOR_copy, 0, {result}}, &result, error);
}
