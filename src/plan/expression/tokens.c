#include "plan/expression/tokens.h"

#include "core/text.h"

#include <float.h>
#include <string.h>

#define DIGITS "0123456789"
#define NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" DIGITS

/* Letters that touch a number count as part of it, so that 2v and 0x10 are refused whole. */
static size_t number_length(const char *start) {
    size_t length = strspn(start, NAME_BYTES ".");
    if (strchr("eE", start[length - 1]) && (start[length] == '+' || start[length] == '-'))
        length += 1 + strspn(start + length + 1, NAME_BYTES ".");
    return length;
}

static size_t symbol_length(const char *start) {
    static const char *const pairs[] = {"**", "<=", ">=", "==", "!=", "&&", "||"};
    for (int i = 0; i < RP_COUNT(pairs); i++)
        if (strncmp(start, pairs[i], 2) == 0)
            return 2;
    size_t length = 1;
    while ((start[0] & 0x80) && (start[length] & 0xc0) == 0x80) /* the rest of a UTF-8 character */
        length++;
    return length;
}

static int read_number(rp_token_reader *reader, rp_error *error) {
    double value;
    if (!rp_parse_number(reader->word, &value)) {
        rp_error_set(error, "'%.60s' is not a finite decimal number, such as 2, 0.5 or 1e-3", reader->word);
        if (strspn(reader->word, DIGITS ".") < strlen(reader->word) && !strpbrk(reader->word, "eE"))
            rp_error_append(error, "; a product needs its *");
        return rp_refuse_at(reader->text, reader->span, error);
    }
    /* 3.4028235e38, as the largest float is usually written, is a little above it. */
    if (value > FLT_MAX * (1 + 0x1p-26) || (value != 0 && (float)value == 0)) {
        rp_error_set(error, "%.60s is outside float32's range, 1e-45 to 3.4e38", reader->word);
        return rp_refuse_at(reader->text, reader->span, error);
    }
    reader->number = (float)value;
    return RP_OK;
}

const char *rp_after_token(const rp_token_reader *reader) {
    const char *end = reader->text + reader->span.start + reader->span.length;
    return end + strspn(end, " \t\r\n");
}

int rp_next_token(rp_token_reader *reader, rp_error *error) {
    const char *start = rp_after_token(reader);
    if (!*start) {
        /* The span stays on the last token, to leave something to point at. */
        reader->kind = RP_END_TOKEN;
        reader->word[0] = '\0';
        return RP_OK;
    }
    size_t length;
    if (*start == '{') {
        reader->kind = RP_BRACED_TOKEN;
        length = strcspn(start, "}") + 1;
        if (!start[length - 1]) {
            rp_error_set(error, "this '{' has no '}'");
            return rp_refuse_at(reader->text, (rp_extent){start - reader->text, 1}, error);
        }
    } else if (strchr(DIGITS ".", *start)) {
        reader->kind = RP_NUMBER_TOKEN;
        length = number_length(start);
    } else {
        length = strspn(start, NAME_BYTES);
        reader->kind = length ? RP_NAME_TOKEN : RP_SYMBOL_TOKEN;
        length = length ? length : symbol_length(start);
    }
    reader->span = (rp_extent){start - reader->text, length};

    size_t brace = reader->kind == RP_BRACED_TOKEN;
    memcpy(reader->word, start + brace, length - 2 * brace);
    reader->word[length - 2 * brace] = '\0';
    return reader->kind == RP_NUMBER_TOKEN ? read_number(reader, error) : RP_OK;
}
