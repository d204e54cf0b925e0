/* What a user's kernel may do, judged on the host by the words in its source. Each answer errs towards yes.
 */
#ifndef RP_KERNELS_PARTS_HABITS_H
#define RP_KERNELS_PARTS_HABITS_H

#ifdef RP_HOST_HALF
#include "formats/text/data_file.h"
#include "formats/text/includes.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct rp_habits {
    bool counts_sets; /* it reads launch->set, or keeps a variable from one launch to the next */
    bool reads_camera_params;
} rp_habits;

static bool is_name_byte(char c) {
    return isalnum((unsigned char)c) || c == '_';
}

/* The next place, from `at` on, where it stands as a whole word; or NULL. */
static const char *find_word(const char *code, const char *at, const char *word) {
    while ((at = strstr(at, word)) && ((at > code && is_name_byte(at[-1])) || is_name_byte(at[strlen(word)])))
        at++;
    return at;
}

static bool reads_member(const char *code, const char *member) {
    for (const char *at = code; (at = find_word(code, at, member)); at++) {
        const char *before = at;
        while (before > code && isspace((unsigned char)before[-1]))
            before--;
        if (before > code && strchr(">.", before[-1]))
            return true;
    }
    return false;
}

static bool has_word_before(const char *code, const char *at, const char *end, const char *word) {
    const char *found = find_word(code, at, word);
    return found && found < end;
}

/* Neither a function, nor what is constant or lasts only as long as a block. */
static bool declares_variable(const char *code, const char *specifier) {
    for (const char *at = code; (at = find_word(code, at, specifier)); at++) {
        const char *end = at + strcspn(at, "(;=[");
        bool is_constant = has_word_before(code, at, end, "constexpr") ||
                           (has_word_before(code, at, end, "const") && !memchr(at, '*', end - at));
        if (*end != '(' && !is_constant && !has_word_before(code, at, end, "__shared__"))
            return true;
    }
    return false;
}

/* A macro may name one too. */
static bool includes_own_header(const char *code) {
    while ((code = rp_next_include(code)))
        if (*code != '<')
            return true;
    return false;
}

static rp_habits rp_find_habits(const char *path) {
    char *code;
    rp_error unused;
    if (rp_read_text_file(path, &code, &unused) != RP_OK)
        return (rp_habits){true, true};
    bool includes = includes_own_header(code);
    rp_habits found = {includes || reads_member(code, "set") || declares_variable(code, "__device__") ||
                           declares_variable(code, "__managed__") || declares_variable(code, "static"),
                       includes || reads_member(code, "camera_params")};
    free(code);
    return found;
}
#endif

#endif
