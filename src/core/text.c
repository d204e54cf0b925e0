#include "core/text.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static bool make_room(rp_text *text, size_t extra) {
    size_t needed = text->length + extra + 1;
    if (!text->failed && (!text->data || needed > text->capacity)) {
        char *grown = realloc(text->data, 2 * needed);
        text->failed = !grown;
        if (grown) {
            text->data = grown;
            text->capacity = 2 * needed;
        }
    }
    return !text->failed;
}

void rp_text_add(rp_text *text, const char *bytes, size_t length) {
    if (!make_room(text, length))
        return;
    memcpy(text->data + text->length, bytes, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void rp_text_add_zeros(rp_text *text, size_t length) {
    if (!make_room(text, length))
        return;
    memset(text->data + text->length, 0, length + 1);
    text->length += length;
}

void rp_text_print(rp_text *text, const char *format, ...) {
    /* Most pieces fit the room that is there, and are formatted once. */
    for (size_t needed = 64; make_room(text, needed);) {
        size_t room = text->capacity - text->length;
        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf(text->data + text->length, room, format, arguments);
        va_end(arguments);
        text->failed = length < 0;
        needed = length;
        if (!text->failed && needed < room) {
            text->length += needed;
            return;
        }
        text->data[text->length] = '\0';
    }
}

char *rp_text_finish(rp_text *text) {
    rp_text_add(text, "", 0);
    char *result = text->data;
    if (text->failed) {
        free(result);
        result = NULL;
    }
    *text = (rp_text){0};
    return result;
}

bool rp_parse_number(const char *text, double *value) {
    if (!*text || text[strspn(text, "+-.0123456789eE")])
        return false;
    /* The program that links us may have chosen a locale with a decimal comma. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return false;
    char *end;
    *value = strtod_l(text, &end, plain);
    freelocale(plain);
    return !*end && isfinite(*value);
}

bool rp_parse_integer(const char *text, int64_t *value) {
    if (!*text || text[strspn(text, "+-0123456789")])
        return false;
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return !*end && errno == 0;
}

int rp_choice_index(const char *choices, const char *word) {
    for (int index = 0; *choices; index++) {
        const char *letter = word;
        for (; *letter && *choices != '|' && rp_lower(*choices) == rp_lower(*letter); letter++)
            choices++;
        if (!*letter && (!*choices || *choices == '|'))
            return index;
        while (*choices && *choices++ != '|')
            continue;
    }
    return -1;
}

enum { LONGEST_WORD = 63 };

static bool same_letter(char a, char b) {
    return rp_lower(a) == rp_lower(b);
}

/* Insertions, deletions, changes and swaps of neighbours. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    unsigned char cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            size_t best = i + j;
            if (i && j)
                best = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1,
                           cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[a_length][b_length];
}

static void offer(rp_spelling *spelling, const char *candidate, size_t length) {
    size_t typed = strlen(spelling->word);
    if (typed > LONGEST_WORD || length > LONGEST_WORD)
        return;
    size_t distance = edit_distance(spelling->word, typed, candidate, length);
    bool abbreviated = typed >= 3 && typed < length && strncasecmp(spelling->word, candidate, typed) == 0;
    bool close = abbreviated || (distance <= 1 + typed / 4 && distance < length);
    if (close && (!spelling->best[0] || distance < spelling->distance)) {
        snprintf(spelling->best, sizeof spelling->best, "%.*s", (int)length, candidate);
        spelling->distance = distance;
    }
}

void rp_spelling_offer(rp_spelling *spelling, const char *candidate) {
    offer(spelling, candidate, strlen(candidate));
}

void rp_spelling_offer_choices(rp_spelling *spelling, const char *choices) {
    while (*choices) {
        size_t length = strcspn(choices, "|");
        offer(spelling, choices, length);
        choices += length + (choices[length] == '|');
    }
}

void rp_spelling_suggest(const rp_spelling *spelling, rp_error *error) {
    if (spelling->best[0])
        rp_error_append(error, "; did you mean '%s'?", spelling->best);
}

rp_size_name rp_describe_bytes(size_t bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    double amount = (double)bytes;
    int unit = 0;
    for (; amount >= 1024 && unit + 1 < RP_COUNT(units); unit++)
        amount /= 1024;
    rp_size_name name;
    snprintf(name.text, sizeof name.text, "%.*f %s", unit ? 1 : 0, amount, units[unit]);
    return name;
}
