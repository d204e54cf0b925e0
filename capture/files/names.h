/* File names as text: their parts, their numbers and their natural order. Numbers stay digits throughout,
 * so that their length does not matter. */
#ifndef RP_CAPTURE_FILES_NAMES_H
#define RP_CAPTURE_FILES_NAMES_H

#include "core/text.h"

/* A piece of a longer string. Print it with "%.*s" and RP_SPAN. */
typedef struct rp_span {
    const char *text;
    size_t length;
} rp_span;

#define RP_SPAN(span) (int)(span).length, (span).text

rp_span rp_span_of(const char *text);
bool rp_span_equal(rp_span a, rp_span b);
/* Terminated, and cut to fit `size`. */
void rp_span_copy(rp_span span, char *to, size_t size);

static inline const char *rp_span_end(rp_span span) {
    return span.text + span.length;
}

static inline rp_span rp_span_between(const char *start, const char *end) {
    return (rp_span){start, (size_t)(end - start)};
}

static inline bool rp_is_letter(char letter) {
    return rp_lower(letter) >= 'a' && rp_lower(letter) <= 'z';
}

static inline bool rp_is_separator(char letter) {
    return letter == '_' || letter == '-' || letter == '.' || letter == ' ';
}

/* The base name without its extension. A number is no extension: cam1.10001 is all stem. */
rp_span rp_stem(const char *path);
/* All before the base name. */
rp_span rp_folder_of(const char *path);

/* The digits from `start` on, before `limit`; there may be none. */
rp_span rp_digits_at(const char *start, const char *limit);
/* The digits after a point at `start`; if there are none, an empty span at `start`. */
rp_span rp_fraction_at(const char *start, const char *limit);

/* Natural order, in which numbers count by their value: 2 is before 10, and 01 equals 1. */
int rp_compare_keys(rp_span a, rp_span b);
/* The same, but the digits after a number's point are a fraction: 10.25 is before 10.5. */
int rp_compare_decimal_keys(rp_span a, rp_span b);
/* Natural order, in which only identical names are equal. */
int rp_compare_names(const char *a, const char *b);

/* A name of 255 bytes holds no more than this. */
enum { RP_MAX_NAME_NUMBERS = 128 };

typedef struct rp_name_numbers {
    int count;
    rp_span at[RP_MAX_NAME_NUMBERS];
} rp_name_numbers;

/* The runs of digits in `name`, from left to right. */
void rp_find_numbers(rp_span name, rp_name_numbers *numbers);
/* The likeliest frame number where no other name helps: the longest, and of equals the last. */
int rp_longest_number(const rp_name_numbers *numbers);

#endif
