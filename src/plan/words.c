#include "plan/words.h"

#include <stdbool.h>
#include <string.h>

#define BLANKS " \t\v\f"
#define LINE_ENDS "\r\n"
#define KEY_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_-"

static bool ends_word(char c) {
    return !c || strchr(BLANKS LINE_ENDS "|#", c);
}

/* A list may have blanks around its commas. */
static bool list_goes_on(const char *at) {
    const char *next = at + strspn(at, BLANKS);
    return !ends_word(*next) && (at[-1] == ',' || *next == ',');
}

/* Copies up to the word's end, or an unquoted `stop`. NULL if a quote is left open. */
static const char *read_part(rp_word_reader *reader, char stop) {
    const char *at = reader->text + reader->position;
    char *part = reader->store;
    bool quoted = false;
    int brackets = 0;
    for (; *at && !strchr(LINE_ENDS, *at); at++) {
        brackets += quoted ? 0 : (*at == '(') - (*at == ')');
        if (brackets < 0 && reader->open_branches)
            break;
        if (*at == '"' && !(quoted && at[1] == '"'))
            quoted = !quoted;
        else if (*at == '"')
            *reader->store++ = *at++;
        else if (quoted || (!ends_word(*at) && *at != stop))
            *reader->store++ = *at;
        else if (strchr(BLANKS, *at) && list_goes_on(at))
            at += strspn(at, BLANKS) - 1;
        else
            break;
    }
    *reader->store++ = '\0';
    reader->position = at - reader->text;
    return quoted ? NULL : part;
}

/* Reads `key=` or `key@camera=`, if the word begins so. */
static void read_key(rp_word_reader *reader, rp_word *word) {
    const char *start = reader->text + reader->position;
    size_t length = strspn(start, KEY_LETTERS);
    if (!length || (start[length] != '=' && start[length] != '@'))
        return;
    rp_word_reader trial = *reader;
    const char *key = read_part(&trial, start[length]), *camera = NULL;
    if (start[length] == '@') {
        trial.position++;
        camera = read_part(&trial, '=');
    }
    if (trial.text[trial.position] != '=')
        return;
    trial.position++;
    word->key = key;
    word->camera = camera;
    *reader = trial;
}

int rp_read_word(rp_word_reader *reader, rp_word *word, rp_error *error) {
    const char *text = reader->text;
    reader->position += strspn(text + reader->position, BLANKS);
    if (text[reader->position] == '#')
        reader->position += strcspn(text + reader->position, LINE_ENDS);
    *word = (rp_word){.span = {reader->position, 1}};
    char first = text[reader->position];
    if (ends_word(first)) {
        word->kind = !first ? RP_END_OF_TEXT : first == '|' ? RP_BAR : RP_NEW_LINE;
        reader->position += first != '\0';
        return RP_OK;
    }
    if (reader->in_stage ? first == ')' && reader->open_branches : first == '(' || first == ')') {
        word->kind = first == '(' ? RP_OPEN : RP_CLOSE;
        reader->position++;
        return RP_OK;
    }
    read_key(reader, word);
    word->value = read_part(reader, '\0');
    word->span.length = reader->position - word->span.start;
    if (!word->value)
        return rp_fail(error, RP_ERROR_INVALID, "a double quote is not closed");
    return RP_OK;
}

static bool continues_character(char byte) {
    return (byte & 0xc0) == 0x80;
}

static void underline(const char *from, const char *to, char mark, rp_error *error) {
    for (const char *at = from; at < to; at++)
        if (at == from || !continues_character(*at))
            rp_error_append(error, "%c", *at == '\t' ? '\t' : mark);
}

void rp_point_at(const char *text, rp_extent span, rp_error *error) {
    enum { CONTEXT = 60 };
    const char *start = text + span.start, *first = start, *last = start;
    while (first > text && !strchr(LINE_ENDS, first[-1]) &&
           (start - first < CONTEXT || continues_character(*first)))
        first--;
    while (*last && !strchr(LINE_ENDS, *last) && (last - start < CONTEXT || continues_character(*last)))
        last++;
    if (strpbrk(text, "\n")) {
        int line = 1;
        for (const char *at = text; at < start; at++)
            line += *at == '\n';
        rp_error_append(error, " (line %d)", line);
    }
    rp_error_append(error, "\n    %.*s\n    ", (int)(last - first), first);
    underline(first, start, ' ', error);
    underline(start, (size_t)(last - start) < span.length ? last : start + span.length, '^', error);
}
