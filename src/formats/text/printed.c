#include "formats/text/printed.h"

#include "formats/text/brackets.h"
#include "formats/text/data_frame.h"
#include "formats/text/matlab.h"

#include <stdlib.h>
#include <string.h>

/* Among numbers, that is. After a semicolon, MATLAB's ... only continues the line. */
static bool has_ellipsis(const char *line, size_t length) {
    static const char *const ellipses[] = {"..", "\xe2\x80\xa6", "\xe2\x8b\xae"};
    for (int i = 0; i < RP_COUNT(ellipses); i++) {
        const char *found = memmem(line, length, ellipses[i], strlen(ellipses[i])), *before = found;
        if (!found || memchr(line, '#', found - line) || (found > line && !strchr(" \t,[", found[-1])))
            continue;
        while (before > line && strchr(" \t,", before[-1]))
            before--;
        if (before == line || strchr("0123456789.[]", before[-1]))
            return true;
    }
    return false;
}

int rp_check_unabridged(const char *text, rp_error *error) {
    for (int line = 1; *text; line++) {
        size_t length = strcspn(text, "\n");
        if (has_ellipsis(text, length))
            return rp_fail_line(
                error, line,
                "this print is abbreviated: '...' stands for numbers that are not there; save all "
                "of them, as with numpy.savetxt, to_csv or writematrix");
        text += length + (text[length] != '\0');
    }
    return RP_OK;
}

/* numpy.where gives all the y, and then all the x. */
static bool lists_axes(const char *text, const char *rows) {
    const char *array = strstr(text, "array(");
    int numbers = 1;
    for (rows += strspn(rows, "\n"); *rows && *rows != '\n'; rows++)
        numbers += *rows == ' ';
    return numbers > 3 || (array && strstr(array + 1, "array("));
}

int rp_make_plain_rows(char **text, rp_table_kind kind, rp_error *error) {
    RP_TRY(rp_check_unabridged(*text, error));
    rp_text rows = {0};
    int status = RP_OK;
    bool is_array = rp_add_bracketed_rows(*text, &rows);
    if (is_array && kind == RP_TABLE_OF_PIXELS && rows.data && lists_axes(*text, rows.data))
        status = rp_fail(error, RP_ERROR_INVALID,
                         "this array does not have a row for each pixel; save numpy.column_stack([x, y])");
    if (!is_array) {
        free(rp_text_finish(&rows));
        if (!rp_is_matlab_display(*text)) {
            /* A pixel may well be at 0,1. */
            if (!rp_drop_index(*text) && kind == RP_TABLE_OF_VALUES)
                rp_drop_column_numbers(*text);
            return RP_OK;
        }
        status = rp_add_displayed_rows(*text, &rows, error);
    }
    free(*text);
    *text = rp_text_finish(&rows);
    return *text ? status : rp_fail_memory(error);
}
