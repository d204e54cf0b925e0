#include "formats/text/brackets.h"

#include <string.h>

static const char name_letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.";

typedef struct array_reader {
    const char *at, *line;
    rp_text *rows;
    int depth, lists; /* all open brackets, and the square ones */
    int breaks;       /* line ends that have been read but not written */
    bool is_in_row;
} array_reader;

static bool starts_number(const char *text) {
    text += *text == '-' || *text == '+';
    return rp_is_digit(text[*text == '.']) || strncasecmp(text, "nan", 3) == 0 ||
           strncasecmp(text, "inf", 3) == 0;
}

static void end_row(array_reader *reader) {
    rp_text_add(reader->rows, "\n", reader->is_in_row);
    reader->breaks -= reader->is_in_row;
    reader->is_in_row = false;
}

static void take_number(array_reader *reader) {
    for (; !reader->is_in_row && reader->breaks > 0; reader->breaks--)
        rp_text_add(reader->rows, "\n", 1);
    size_t length = strcspn(reader->at, " \t\n,;[]()");
    rp_text_add(reader->rows, " ", reader->is_in_row);
    rp_text_add(reader->rows, reader->at, length);
    reader->at += length;
    reader->is_in_row = true;
}

/* MATLAB ends a row with its line. NumPy goes on in the next line, once this one is nearly 75 letters long.
 */
static void take_line_end(array_reader *reader) {
    enum { NEARLY_FULL = 50 };
    const char *last = reader->at;
    while (last > reader->line && strchr(" \t", last[-1]))
        last--;
    reader->breaks++;
    if (reader->lists == 1 && last > reader->line && last[-1] != ',' &&
        reader->at - reader->line < NEARLY_FULL)
        end_row(reader);
    reader->line = ++reader->at;
}

/* array( opens a group, np.float64(0.5) is a number, and dtype=uint16 and shape=(3, 3) are notes. */
static bool take_word(array_reader *reader) {
    const char *end = reader->at + strspn(reader->at, name_letters);
    if (end > reader->at && *end == '=' && reader->depth) {
        reader->at = end[1] == '(' ? end + strcspn(end, ")") : end + strcspn(end, ",)") - 1;
        reader->at += *reader->at != '\0';
        return true;
    }
    if (end == reader->at || *end != '(')
        return false;
    reader->at = end;
    if (!starts_number(end + 1))
        return true;
    reader->at++;
    take_number(reader);
    return *reader->at && *reader->at++ == ')';
}

static bool take_next(array_reader *reader) {
    char mark = *reader->at;
    if (mark == '\n') {
        take_line_end(reader);
    } else if (mark == '#' || mark == '%' || strncmp(reader->at, "...", 3) == 0) {
        reader->at += strcspn(reader->at, "\n");
    } else if (strchr("[(]);, \t", mark)) {
        reader->depth += (mark == '[' || mark == '(') - (mark == ']' || mark == ')');
        reader->lists += (mark == '[') - (mark == ']');
        if (strchr("]);", mark))
            end_row(reader);
        reader->at++;
    } else if (starts_number(reader->at)) {
        take_number(reader);
        return reader->depth > 0;
    } else {
        return take_word(reader);
    }
    return reader->depth >= 0;
}

bool rp_add_bracketed_rows(const char *text, rp_text *rows) {
    array_reader reader = {text, text, .rows = rows};
    /* A label comes first, as in "H =" or "matrix:". */
    while (*reader.at && *reader.at != '[' && *reader.at != '(') {
        if (reader.at == reader.line && starts_number(reader.at + strspn(reader.at, " \t")))
            return false;
        if (*reader.at == '\n')
            take_line_end(&reader);
        else
            reader.at += *reader.at == '#' ? strcspn(reader.at, "\n") : 1;
    }
    bool is_array = *reader.at;
    while (is_array && *reader.at)
        is_array = take_next(&reader);
    return is_array && !reader.depth;
}
