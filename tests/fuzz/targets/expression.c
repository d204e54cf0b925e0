/* The expressions of `expr` and `math`. */
#include "plan/expression/expression.h"
#include "harness.h"
#include "plan/expression/code.h"

#include <stdlib.h>
#include <string.h>

static const char *const NAMES[] = {"v", "x", "y", "cam", "white"};

void make_seeds(void) {
    static const char *const texts[] = {
        "v > 0.98 * white ? nan : v",
        "({v} - {x}) / ({v} + {x})",
        "-v^-3 + +x**0.5 % 2e-3 - 2^3^y",
        "!(v <= 1) && x != y || cam >= 2 && v == pi",
        "clip(min(v, x, y, 3), max(1, 2), where(isnan(v), 0, hypot(x, y)))",
        "sqrt(abs(v)) * sign(x) + floor(y) - ceil(.5) + round(exp(v)) / log(2) + log2(x) + log10(y)",
        "sin(v) + cos(1e9) * tan(x) - atan(y) + atan2(y, x) + pow(v, 7)",
    };
    add_text_seeds(texts, RP_COUNT(texts));
}

/* Both back ends trust that a register is within the count, and is written before it is read. */
static void check_code(const rp_expression *expression) {
    bool written[RP_EXPRESSION_MAX_REGISTERS] = {0};
    require(expression->count > 0 && expression->registers <= RP_EXPRESSION_MAX_REGISTERS,
            "%d instructions in %d registers", expression->count, expression->registers);
    for (int i = 0; i < expression->count; i++) {
        const rp_instruction *step = &expression->instructions[i];
        for (int k = 0; k < RP_COUNT(step->operands); k++) {
            unsigned value = step->operands[k].value;
            if (step->operands[k].kind == RP_REGISTER_OPERAND)
                require(value < RP_EXPRESSION_MAX_REGISTERS && written[value], "register %u is unset", value);
            if (step->operands[k].kind == RP_INPUT_OPERAND)
                require(value < (unsigned)expression->inputs, "there is no input %u", value);
        }
        require(step->target >= 0 && step->target < expression->registers, "no register %d", step->target);
        written[step->target] = true;
    }
}

static void check_bracketed(const char *text, rp_expression_inputs inputs, const rp_expression *bare) {
    rp_text bracketed = {0};
    rp_text_print(&bracketed, "( %s\n)", text);
    rp_expression *again;
    rp_error error;
    if (rp_expression_parse(bracketed.data, inputs, &again, &error) == RP_OK)
        require(rp_expression_equal(bare, again), "brackets around it change its code");
    else
        require(strstr(error.message, "limit"), "in brackets: %s", error.message);
    rp_expression_free(again);
    free(bracketed.data);
}

bool try_input(const char *bytes, size_t size) {
    rp_expression_inputs inputs = {NAMES, RP_COUNT(NAMES), .braced = memchr(bytes, '{', size)};
    rp_expression *expression;
    rp_error error;
    if (!is_accepted(rp_expression_parse(bytes, inputs, &expression, &error), &error, ""))
        return false;
    check_bracketed(bytes, inputs, expression);
    rp_expression_compact_inputs(expression);
    check_code(expression);
    rp_text source = {0};
    rp_expression_write(expression, &source);
    require(strstr(source.data, "return") && !strpbrk(source.data, "{}#\"/"), "odd source: %s", source.data);
    free(source.data);
    rp_expression_free(expression);
    return true;
}
