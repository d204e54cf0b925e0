/* Splits an expression into numbers, names and symbols. */
#ifndef RP_PLAN_EXPRESSION_TOKENS_H
#define RP_PLAN_EXPRESSION_TOKENS_H

#include "plan/words.h"

typedef enum rp_token_kind {
    RP_NUMBER_TOKEN,
    RP_NAME_TOKEN,
    RP_BRACED_TOKEN,
    RP_SYMBOL_TOKEN, /* an operator, a bracket, or any character that starts nothing else */
    RP_END_TOKEN
} rp_token_kind;

/* Stands on one token. Start with only `text` and `word` set. */
typedef struct rp_token_reader {
    const char *text;
    char *word; /* receives the token, without braces; needs the text's length, plus 1 */
    rp_token_kind kind;
    rp_extent span;
    float number;
} rp_token_reader;

int rp_next_token(rp_token_reader *reader, rp_error *error);
/* Where the next token starts. */
const char *rp_after_token(const rp_token_reader *reader);

#endif
