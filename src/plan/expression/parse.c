/* Recursive descent. Runs of operators are loops, so only nesting takes stack, and nesting is limited. */
#include "plan/expression/names.h"

#include <stdlib.h>
#include <string.h>

typedef struct parser {
    rp_token_reader reader;
    rp_expression_inputs inputs;
    rp_expression *expression;
    rp_error *error;
    int level;
} parser;

typedef enum precedence { EITHER, BOTH, COMPARISON, SUM, PRODUCT, UNARY } precedence;

typedef struct infix {
    const char *symbol;
    precedence binding;
    rp_operator operation;
} infix;

static const infix INFIXES[] = {
    {"||", EITHER, RP_OPERATOR_either},
    {"&&", BOTH, RP_OPERATOR_both},
    {"<", COMPARISON, RP_OPERATOR_less},
    {"<=", COMPARISON, RP_OPERATOR_less_or_equal},
    {">", COMPARISON, RP_OPERATOR_greater},
    {">=", COMPARISON, RP_OPERATOR_greater_or_equal},
    {"==", COMPARISON, RP_OPERATOR_equal},
    {"!=", COMPARISON, RP_OPERATOR_unequal},
    {"+", SUM, RP_OPERATOR_add},
    {"-", SUM, RP_OPERATOR_subtract},
    {"*", PRODUCT, RP_OPERATOR_multiply},
    {"/", PRODUCT, RP_OPERATOR_divide},
    {"%", PRODUCT, RP_OPERATOR_modulo},
};

static int parse_choice(parser *p, rp_operand *result);

static bool stands_on(const parser *p, const char *symbol) {
    return p->reader.kind == RP_SYMBOL_TOKEN && strcmp(p->reader.word, symbol) == 0;
}

static int advance(parser *p) {
    return rp_next_token(&p->reader, p->error);
}

static int refuse_token(const parser *p, const char *expected) {
    static const char *const habits[][2] = {{"=", "=="},  {"&", "&&"}, {"and", "&&"}, {"|", "||"},
                                            {"or", "||"}, {"~", "!"},  {"mod", "%"},  {"if", "c ? a : b"}};
    const rp_token_reader *reader = &p->reader;
    if (reader->kind == RP_END_TOKEN)
        rp_error_set(p->error, "expected %s, but the expression ends", expected);
    else
        rp_error_set(p->error, "expected %s, not '%.60s'", expected, reader->word);
    for (int i = 0; i < RP_COUNT(habits); i++)
        if (strcmp(habits[i][0], reader->word) == 0)
            rp_error_append(p->error, "; write %s", habits[i][1]);
    return rp_refuse_at(reader->text, reader->span, p->error);
}

/* Steps over the symbol that opens a level, and parses what follows with `rule`. */
static int parse_deeper(parser *p, int (*rule)(parser *, rp_operand *), rp_operand *result) {
    if (p->level == RP_EXPRESSION_MAX_LEVELS) {
        rp_error_set(p->error, "the expression is nested deeper than the limit of %d levels",
                     RP_EXPRESSION_MAX_LEVELS);
        return rp_refuse_at(p->reader.text, p->reader.span, p->error);
    }
    p->level++;
    RP_TRY(advance(p));
    RP_TRY(rule(p, result));
    p->level--;
    return RP_OK;
}

static int apply(parser *p, rp_operator operation, const rp_operand operands[3], rp_operand *result) {
    return rp_expression_apply(p->expression, operation, operands, result, p->error);
}

static int parse_call(parser *p, rp_operand *result) {
    rp_extent name = p->reader.span;
    rp_operator function = RP_OPERATOR_copy;
    RP_TRY(rp_find_function(&p->reader, &function, p->error));
    RP_TRY(advance(p));
    const rp_operator_entry *entry = &rp_operator_entries[function];
    bool open_ended = function == RP_OPERATOR_min || function == RP_OPERATOR_max;

    rp_operand operands[3] = {0};
    int count = 0;
    do {
        if (open_ended && count == 2) {
            RP_TRY(apply(p, function, operands, &operands[0]));
            count = 1;
        }
        RP_TRY(parse_deeper(p, parse_choice, &operands[count++]));
    } while (stands_on(p, ",") && (open_ended || count < entry->operands));

    if (!stands_on(p, ",") && !stands_on(p, ")"))
        return refuse_token(p, count < entry->operands ? "an operator or ','" : "an operator or ')'");
    if (stands_on(p, ",") || count < entry->operands) {
        rp_error_set(p->error, "%s takes %d%s argument%s", entry->name, entry->operands,
                     open_ended ? " or more" : "", rp_plural(entry->operands));
        return rp_refuse_at(p->reader.text, name, p->error);
    }
    return apply(p, function, operands, result);
}

static int parse_value(parser *p, rp_operand *result) {
    const rp_token_reader *reader = &p->reader;
    if (reader->kind == RP_NUMBER_TOKEN) {
        *result = rp_constant_operand(reader->number);
    } else if (reader->kind == RP_NAME_TOKEN && *rp_after_token(reader) == '(') {
        RP_TRY(parse_call(p, result));
    } else if (reader->kind == RP_NAME_TOKEN || reader->kind == RP_BRACED_TOKEN) {
        RP_TRY(rp_find_value(reader, p->inputs, result, p->error));
    } else if (stands_on(p, "(")) {
        RP_TRY(parse_deeper(p, parse_choice, result));
        if (!stands_on(p, ")"))
            return refuse_token(p, "an operator or ')'");
    } else {
        return refuse_token(p, "a number, a name or '('");
    }
    return advance(p);
}

/* Powers are parsed here too: -a^b is -(a^b), and a^-b^c is a^(-(b^c)). */
static int parse_unary(parser *p, rp_operand *result) {
    if (stands_on(p, "+"))
        return parse_deeper(p, parse_unary, result);
    rp_operand operands[3] = {0};
    if (stands_on(p, "-") || stands_on(p, "!")) {
        rp_operator operation = stands_on(p, "-") ? RP_OPERATOR_negate : RP_OPERATOR_is_zero;
        RP_TRY(parse_deeper(p, parse_unary, &operands[0]));
        return apply(p, operation, operands, result);
    }
    RP_TRY(parse_value(p, result));
    if (!stands_on(p, "^") && !stands_on(p, "**"))
        return RP_OK;
    operands[0] = *result;
    RP_TRY(parse_deeper(p, parse_unary, &operands[1]));
    return apply(p, RP_OPERATOR_pow, operands, result);
}

static const infix *infix_here(const parser *p, precedence binding) {
    for (const infix *entry = INFIXES; entry < INFIXES + RP_COUNT(INFIXES); entry++)
        if (entry->binding == binding && stands_on(p, entry->symbol))
            return entry;
    return NULL;
}

static int parse_infixes(parser *p, precedence binding, rp_operand *result) {
    if (binding == UNARY)
        return parse_unary(p, result);
    RP_TRY(parse_infixes(p, binding + 1, result));
    for (const infix *entry; (entry = infix_here(p, binding));) {
        rp_operand operands[3] = {*result};
        RP_TRY(advance(p));
        RP_TRY(parse_infixes(p, binding + 1, &operands[1]));
        RP_TRY(apply(p, entry->operation, operands, result));
        /* C and Python read a < b < c differently, so either reading would surprise someone. */
        if (binding == COMPARISON && infix_here(p, binding)) {
            rp_error_set(p->error, "comparisons do not chain: write a < b && b < c, or add brackets");
            return rp_refuse_at(p->reader.text, p->reader.span, p->error);
        }
    }
    return RP_OK;
}

static int parse_choice(parser *p, rp_operand *result) {
    RP_TRY(parse_infixes(p, EITHER, result));
    if (!stands_on(p, "?"))
        return RP_OK;
    rp_operand operands[3] = {*result};
    RP_TRY(parse_deeper(p, parse_choice, &operands[1]));
    if (!stands_on(p, ":"))
        return refuse_token(p, "an operator or ':'");
    RP_TRY(parse_deeper(p, parse_choice, &operands[2]));
    return apply(p, RP_OPERATOR_where, operands, result);
}

static int parse_all(parser *p) {
    rp_operand result = {0};
    RP_TRY(advance(p));
    RP_TRY(parse_choice(p, &result));
    if (p->reader.kind != RP_END_TOKEN)
        return refuse_token(p, "an operator");
    p->expression->inputs = p->inputs.count;
    return rp_expression_finish(p->expression, result, p->error);
}

int rp_expression_parse(const char *text, rp_expression_inputs inputs, rp_expression **expression,
                        rp_error *error) {
    *expression = NULL;
    size_t length = strlen(text);
    if (length > RP_EXPRESSION_MAX_BYTES)
        return rp_fail(error, RP_ERROR_INVALID, "the expression has %zu bytes, and the limit is %s", length,
                       rp_describe_bytes(RP_EXPRESSION_MAX_BYTES).text);
    char *word = malloc(length + 1);
    rp_expression *made = calloc(1, sizeof *made);
    parser p = {.reader = {.text = text, .word = word}, .inputs = inputs, .expression = made, .error = error};
    int status = word && made ? parse_all(&p) : rp_fail_memory(error);
    free(word);
    if (status == RP_OK)
        *expression = made;
    else
        rp_expression_free(made);
    return status;
}
