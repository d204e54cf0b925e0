/* Splits a pipeline's text into words, the ends of stages and the brackets of branches. */
#ifndef RP_PLAN_WORDS_H
#define RP_PLAN_WORDS_H

#include "core/error.h"

#include <stdbool.h>
#include <stddef.h>

typedef enum rp_word_kind { RP_WORD, RP_BAR, RP_OPEN, RP_CLOSE, RP_NEW_LINE, RP_END_OF_TEXT } rp_word_kind;

/* A place in the text, in bytes. */
typedef struct rp_extent {
    size_t start, length;
} rp_extent;

/* VALUE, key=VALUE or key@camera=VALUE, without their quotes. A part that is not there is NULL. */
typedef struct rp_word {
    rp_word_kind kind;
    rp_extent span;
    const char *key, *camera, *value;
} rp_word;

typedef struct rp_word_reader {
    const char *text;
    size_t position;
    char *store; /* receives the words' parts; needs twice the text's length, plus 2 */
    /* For the caller to keep. A bracket opens a branch only where a stage's name would stand; within a stage,
     * one closes a branch only if that is open and the word has no bracket of its own to close. */
    bool in_stage;
    int open_branches;
} rp_word_reader;

int rp_read_word(rp_word_reader *reader, rp_word *word, rp_error *error);

/* Appends the line that holds `span`, and a line that points at it. */
void rp_point_at(const char *text, rp_extent span, rp_error *error);

/* Ends the message in `error` by pointing at `span`, and returns the refusal's status. */
static inline int rp_refuse_at(const char *text, rp_extent span, rp_error *error) {
    rp_point_at(text, span, error);
    return RP_ERROR_INVALID;
}

#endif
