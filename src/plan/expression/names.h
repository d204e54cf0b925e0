/* What the name that a reader stands on means in an expression. */
#ifndef RP_PLAN_EXPRESSION_NAMES_H
#define RP_PLAN_EXPRESSION_NAMES_H

#include "plan/expression/code.h"
#include "plan/expression/expression.h"
#include "plan/expression/tokens.h"

int rp_find_function(const rp_token_reader *reader, rp_operator *function, rp_error *error);
/* An input or a constant. */
int rp_find_value(const rp_token_reader *reader, rp_expression_inputs inputs, rp_operand *value,
                  rp_error *error);

#endif
