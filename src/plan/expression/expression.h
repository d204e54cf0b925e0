/* The expressions of `expr` and `math`: parsed once, then run on the CPU or written into a kernel. */
#ifndef RP_PLAN_EXPRESSION_EXPRESSION_H
#define RP_PLAN_EXPRESSION_EXPRESSION_H

#include "core/text.h"

typedef struct rp_expression rp_expression;

/* The names that an expression may use. Input i is names[i], written bare, or as {name} if `braced`. */
typedef struct rp_expression_inputs {
    const char *const *names;
    int count;
    bool braced;
} rp_expression_inputs;

/* A refusal points at the place in `text`. */
int rp_expression_parse(const char *text, rp_expression_inputs inputs, rp_expression **expression,
                        rp_error *error);
void rp_expression_free(rp_expression *expression); /* NULL is allowed */

bool rp_expression_uses(const rp_expression *expression, int input);
/* Renumbers the inputs that it uses from 0, in their order, and returns how many there are. */
int rp_expression_compact_inputs(rp_expression *expression);
bool rp_expression_equal(const rp_expression *a, const rp_expression *b);

/* Writes CUDA statements that compute it from `const float *in` and end in a return. They need
 * kernels/engine/operators.h, and hold nothing that the user typed. */
void rp_expression_write(const rp_expression *expression, rp_text *source);

#endif
