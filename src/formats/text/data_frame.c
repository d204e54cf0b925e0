#include "formats/text/data_frame.h"

#include "formats/text/data_file.h"

#include <string.h>

static const char marks[] = ",;\t|";

static char *line_after(char *line) {
    line += strcspn(line, "\n");
    return line + (*line != '\0');
}

/* The first line from here on that holds more than separators or a comment; the text's end if there is none.
 */
static char *find_row(char *line) {
    while (*line && strchr("#\n", line[strspn(line, " ,;\t|\"")]))
        line = line_after(line);
    return line;
}

static char *next_row(char *line) {
    return find_row(line_after(line));
}

static void blank_line(char *line) {
    memset(line, ' ', strcspn(line, "\n"));
}

/* `separator` is a space for any run of blanks. Gives the next field's start, or the line's end. */
static char *skip_field(char *field, char separator) {
    field += separator == ' ' ? strspn(field, " \t") : 0;
    field += strcspn(field, (char[]){separator, '\n', separator == ' ' ? '\t' : '\0', '\0'});
    return separator == ' ' ? field + strspn(field, " \t") : field + (*field == separator);
}

static int count_fields(char *line, char separator) {
    int count = 0;
    for (; *line && *line != '\n'; line = skip_field(line, separator))
        count++;
    return count;
}

static bool is_whole_number(const char *field, char separator, long number) {
    field += strspn(field, " \"");
    char text[32];
    double value;
    snprintf(text, sizeof text, "%.*s", (int)strcspn(field, (char[]){separator, ' ', '\t', '"', '\n', '\0'}),
             field);
    return rp_parse_number(text, &value) && value == (double)number;
}

static bool numbers_columns(char *field, char separator) {
    long column = 0;
    for (; *field && *field != '\n'; field = skip_field(field, separator))
        if (!is_whole_number(field, separator, column++))
            return false;
    return column > 0;
}

static bool numbers_rows(char *row, char separator) {
    for (long number = !is_whole_number(row, separator, 0); *row; row = next_row(row))
        if (!is_whole_number(row, separator, number++))
            return false;
    return true;
}

static void drop_first_fields(char *text, char separator) {
    char *to = text;
    for (char *line = text, *next, *row = find_row(text); *line; line = next) {
        next = line_after(line);
        char *kept = line == row ? skip_field(line, separator) : line;
        size_t length = strcspn(kept, "\n");
        bool ends_line = kept[length] == '\n';
        row = line == row ? find_row(next) : row;
        /* A row of missing values must not vanish as an empty line. */
        bool is_missing = kept - line >= 2 && strspn(kept, " ,;\t|") >= length;
        memmove(to, is_missing ? "\"\"" : kept, is_missing ? 2 : length);
        to += is_missing ? 2 : length;
        /* In a lone column, the semicolon still shows that 0,5 is one number. */
        if (separator == ';' && kept > line && !is_missing)
            *to++ = ';';
        if (ends_line)
            *to++ = '\n';
    }
    *to = '\0';
}

/* A print may end in "[3 rows x 2 columns]", and that of a Series ends in "Name: gain, dtype: float64". Says
 * whether it was a Series. */
static bool drop_footer(char *text) {
    char *last = NULL;
    for (char *row = find_row(text); *row; row = next_row(row))
        last = row;
    bool is_series = last && strstr(last, "dtype: ") && !rp_is_digit(last[strspn(last, " ")]);
    if (is_series || (last && *last == '[' && strstr(last, " rows x ")))
        blank_line(last);
    return is_series;
}

static bool starts_with_number(const char *row) {
    row += strspn(row, " \t\"");
    return rp_is_digit(row[*row == '-']);
}

/* The header is a cell short, or its first cell is empty. An index that does not count the rows may hold the
 * inputs of one or three columns of outputs, and then stays. */
static bool drop_index_below(char *header) {
    char *row = next_row(header), *names = header;
    char separator = row[strcspn(row, ",;\t|\n")];
    separator = (char)(separator && separator != '\n' ? separator : ' ');
    size_t label = strncmp(header, "\"\"", 2) == 0          ? 2
                   : strncmp(header, "Unnamed: 0", 10) == 0 ? 10
                                                            : strspn(header, " ");
    if (separator != ' ' && header[label] == separator)
        names += label + 1;
    else if (*header != '"' && (separator != ' ' || *header != ' '))
        return false;
    int columns = count_fields(names, separator);
    bool lacks_last_cell = *row && separator != ' ' && row[strcspn(row, "\n") - 1] == separator &&
                           count_fields(row, separator) == columns;
    bool is_numbered = numbers_columns(names, separator);
    if (!*row || count_fields(row, separator) + lacks_last_cell != columns + 1 ||
        (!is_numbered && starts_with_number(names)))
        return false;
    bool drops = columns == 2 || numbers_rows(row, separator);
    if (drops) {
        drop_first_fields(line_after(header), separator);
        memmove(header, names, strlen(names) + 1);
    }
    /* R calls a lone column x, whatever it holds. */
    if (is_numbered || strncmp(header, "\"x\"\n", 4) == 0)
        blank_line(header);
    return true;
}

/* Where the columns have been moved, the one without a name may be the last. */
static bool drop_last_index(char *header) {
    size_t length = strcspn(header, "\n");
    char separator = header[length - 1], *first = next_row(header);
    if (!strchr(marks, separator) || starts_with_number(header) || !*first)
        return false;
    int columns = count_fields(header, separator);
    for (int is_dropping = 0; is_dropping < 2; is_dropping++) {
        long number = 0;
        for (char *row = first; *row; row = next_row(row)) {
            char *field = row;
            for (int i = 0; i < columns; i++)
                field = skip_field(field, separator);
            if (!is_whole_number(field, separator, number++))
                return false;
            if (is_dropping)
                blank_line(field);
        }
    }
    return true;
}

bool rp_drop_index(char *text) {
    if (drop_footer(text) && starts_with_number(find_row(text)) && numbers_rows(find_row(text), ' ')) {
        drop_first_fields(text, ' ');
        return true;
    }
    char *header = find_row(text);
    while (*header && !starts_with_number(header) && !strchr(marks, *header) &&
           !starts_with_number(next_row(header)))
        header = next_row(header);
    if (!*header || !drop_index_below(header))
        return *header && drop_last_index(header);
    /* A table that was read and saved again has two. */
    if (strncmp(header, "Unnamed: 0", 10) == 0)
        drop_index_below(header);
    return true;
}

static bool all_have_points(char *row, char separator) {
    for (; *row; row = next_row(row))
        for (char *field = row, *next; *field && *field != '\n'; field = next) {
            next = skip_field(field, separator);
            if (!memchr(field, '.', next - field) && !memchr(field, 'e', next - field))
                return false;
        }
    return true;
}

void rp_drop_column_numbers(char *text) {
    char *header = find_row(text), *row = next_row(header);
    char separator = (char)(header[0] && header[1] && strchr(marks, header[1]) ? header[1] : ' ');
    int columns = count_fields(header, separator), rows = 0;
    if (*header != '0' || strcspn(header, "\n") > strcspn(header, ".eE") || !*row || columns > 3 ||
        !numbers_columns(header, separator))
        return;
    for (char *at = row; *at; at = next_row(at))
        rows++;
    bool starts_at_zero = *row == '0' && strchr(",;\t| \n", row[strspn(row, "0.")]);
    bool are_floats = all_have_points(row, separator);
    /* A curve does not begin twice, and a matrix has no fourth row. */
    if (columns == 1   ? starts_at_zero && are_floats
        : columns == 2 ? starts_at_zero
                       : are_floats || rows == 3 || (starts_at_zero && rows > 3))
        blank_line(header);
}
