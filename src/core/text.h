/* Growing strings, numbers read the same in every locale, and spelling help. */
#ifndef RP_CORE_TEXT_H
#define RP_CORE_TEXT_H

#include "core/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Starts zeroed. Running out of memory is remembered, so check once, at rp_text_finish. */
typedef struct rp_text {
    char *data;
    size_t length, capacity;
    bool failed;
} rp_text;

void rp_text_add(rp_text *text, const char *bytes, size_t length);
void rp_text_add_zeros(rp_text *text, size_t length);
RP_PRINTF(2) void rp_text_print(rp_text *text, const char *format, ...);
/* Hands the string over, to be freed; NULL if memory ran out. Leaves `text` zeroed. */
char *rp_text_finish(rp_text *text);

/* Both take the whole string or nothing. A number is finite and decimal. */
bool rp_parse_number(const char *text, double *value);
bool rp_parse_integer(const char *text, int64_t *value);

/* Both are for ASCII alone, whatever the locale. */
static inline bool rp_is_digit(int letter) {
    return letter >= '0' && letter <= '9';
}

static inline char rp_lower(char letter) {
    return (char)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
}

/* The position of `word` in a list such as "mean|median", in any letter case; -1 if it is not there. */
int rp_choice_index(const char *choices, const char *word);

/* Finds what a misspelt word most likely meant: start with {.word = typed}, then offer each candidate. */
typedef struct rp_spelling {
    const char *word;
    char best[256]; /* empty while nothing is close */
    size_t distance;
} rp_spelling;

void rp_spelling_offer(rp_spelling *spelling, const char *candidate);
void rp_spelling_offer_choices(rp_spelling *spelling, const char *choices);
/* Appends "; did you mean 'best'?" if there is a best. */
void rp_spelling_suggest(const rp_spelling *spelling, rp_error *error);

typedef struct rp_size_name {
    char text[32];
} rp_size_name;
/* "512 B", "1.5 GiB". */
rp_size_name rp_describe_bytes(size_t bytes);

static inline const char *rp_plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

#endif
