#include "plan/expression/expression.h"

#include "plan/expression/code.h"

#include <stdlib.h>
#include <string.h>

void rp_expression_free(rp_expression *expression) {
    if (expression)
        free(expression->instructions);
    free(expression);
}

/* Returns whether any operand was input `from`. */
static bool renumber(rp_instruction *instructions, int count, int from, int to) {
    bool found = false;
    for (int i = 0; i < 3 * count; i++) {
        rp_operand *operand = &instructions[i / 3].operands[i % 3];
        if (operand->kind == RP_INPUT_OPERAND && operand->value == from) {
            operand->value = to;
            found = true;
        }
    }
    return found;
}

bool rp_expression_uses(const rp_expression *expression, int input) {
    for (int i = 0; i < 3 * expression->count; i++) {
        rp_operand operand = expression->instructions[i / 3].operands[i % 3];
        if (operand.kind == RP_INPUT_OPERAND && operand.value == input)
            return true;
    }
    return false;
}

int rp_expression_compact_inputs(rp_expression *expression) {
    int used = 0;
    for (int input = 0; input < expression->inputs; input++)
        used += renumber(expression->instructions, expression->count, input, used);
    expression->inputs = used;
    return used;
}

bool rp_expression_equal(const rp_expression *a, const rp_expression *b) {
    return a->count == b->count &&
           memcmp(a->instructions, b->instructions, a->count * sizeof *a->instructions) == 0;
}

static void write_operand(rp_operand operand, rp_text *source) {
    if (operand.kind == RP_CONSTANT_OPERAND)
        rp_text_print(source, "rp_from_bits((int)0x%08x)", (unsigned)operand.value);
    else
        rp_text_print(source, operand.kind == RP_INPUT_OPERAND ? "in[%d]" : "r%d", operand.value);
}

void rp_expression_write(const rp_expression *expression, rp_text *source) {
    bool declared[RP_EXPRESSION_MAX_REGISTERS] = {0};
    for (int i = 0; i < expression->count; i++) {
        const rp_instruction *instruction = &expression->instructions[i];
        const rp_operator_entry *entry = &rp_operator_entries[instruction->operation];
        if (i == expression->count - 1)
            rp_text_print(source, "    return ");
        else
            rp_text_print(source, "    %sr%d = ", declared[instruction->target] ? "" : "float ",
                          instruction->target);
        declared[instruction->target] = true;
        rp_text_print(source, "rp_op_%s(", entry->name);
        for (int k = 0; k < entry->operands; k++) {
            write_operand(instruction->operands[k], source);
            rp_text_print(source, k + 1 < entry->operands ? ", " : ");\n");
        }
    }
}
