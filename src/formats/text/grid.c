#include "formats/text/grid.h"

#include "core/grow.h"
#include "formats/text/printed.h"

#include <string.h>

enum { MAX_NUMBERS = 1 << 24 };

static int add_number(rp_grid *grid, size_t column, const rp_sheet *sheet, const char *field,
                      rp_error *error) {
    size_t index = grid->rows * grid->columns + column;
    if (index == MAX_NUMBERS)
        return rp_fail_line(error, sheet->line, "over the limit of 2^24 numbers; use a smaller table");
    double *grown = rp_grow(grid->values, index, &grid->capacity, sizeof *grown);
    if (!grown)
        return rp_fail_memory(error);
    grid->values = grown;
    return rp_sheet_number(sheet, field, &grown[index], error);
}

static int check_unpicked(const rp_grid *grid, const rp_sheet *sheet, const char *field, rp_error *error) {
    double value;
    if (!grid->others_matter || rp_sheet_number(sheet, field, &value, error) != RP_OK ||
        value == (double)grid->rows || value == (double)grid->rows + 1)
        return RP_OK;
    return rp_fail_line(error, sheet->line,
                        "'%.60s' is in a column that would not be used; remove that column, as the rows are "
                        "taken to be evenly spaced",
                        field);
}

static int add_picked(rp_grid *grid, rp_sheet *sheet, rp_error *error) {
    const char *picked[RP_COUNT(grid->picks)] = {0}, *field;
    for (int index = 0; (field = rp_sheet_next_field(sheet)); index++) {
        int column = 0;
        while (column < grid->pick_count && grid->picks[column] != index)
            column++;
        if (column < grid->pick_count)
            picked[column] = field;
        else
            RP_TRY(check_unpicked(grid, sheet, field, error));
    }
    for (int column = 0; column < grid->pick_count; column++) {
        if (!picked[column] || !*picked[column])
            return rp_fail_line(error, sheet->line, "column %d is empty; fill it in, or remove the row",
                                grid->picks[column] + 1);
        RP_TRY(add_number(grid, column, sheet, picked[column], error));
    }
    grid->columns = grid->pick_count;
    grid->rows++;
    return RP_OK;
}

int rp_grid_add_row(rp_grid *grid, rp_sheet *sheet, rp_error *error) {
    if (grid->pick_count)
        return add_picked(grid, sheet, error);
    size_t columns = 0;
    for (const char *field; (field = rp_sheet_next_field(sheet));)
        if (*field)
            RP_TRY(add_number(grid, columns++, sheet, field, error));
    if (!columns)
        return rp_fail_line(error, sheet->line, "the cell is empty; fill it in, or remove the row");
    if (grid->rows && columns != grid->columns)
        return rp_fail_line(error, sheet->line,
                            "%zu number%s, where the rows above have %zu; make the rows equal, with a point "
                            "for decimals",
                            columns, rp_plural(columns), grid->columns);
    grid->columns = columns;
    grid->rows++;
    return RP_OK;
}

/* A row of words above the numbers. */
typedef struct title {
    int line, fields;
    char separator;
    bool holds_number;
} title;

typedef struct preamble {
    rp_header header;
    title last, before;
} preamble;

static bool holds_number(const char *row) {
    for (const char *marks = " \t,;|\""; *row; row += strspn(row, marks)) {
        size_t length = strcspn(row, marks);
        if (strspn(row, "+-.eE0123456789") == length && strcspn(row, "0123456789") < length)
            return true;
        row += length;
    }
    return false;
}

static void note_words(rp_sheet *sheet, const rp_grid_form *form, preamble *top) {
    if (!sheet->is_comment) {
        top->before = top->last;
        top->last =
            (title){sheet->line, rp_sheet_count_fields(sheet), sheet->separator, holds_number(sheet->row)};
    }
    rp_header header = rp_sheet_read_header(sheet, form->roles, form->count);
    if (rp_header_outranks(&header, &top->header))
        top->header = header;
}

/* A first row with a word among its numbers must not vanish as a title. */
static int check_last_title(const preamble *top, const rp_sheet *sheet, rp_error *error) {
    int fields = rp_sheet_count_fields(sheet);
    bool like_data = top->last.fields == fields && top->last.separator == sheet->separator;
    bool below_header = top->before.fields == fields && top->before.separator == sheet->separator;
    if (top->last.holds_number && top->last.line != top->header.line && (like_data || below_header))
        return rp_fail_line(
            error, top->last.line,
            "this row holds both words and numbers; correct it, or if it is a title, start it "
            "with #");
    return RP_OK;
}

int rp_grid_parse(char **text, const rp_grid_form *form, rp_grid *grid, rp_error *error) {
    RP_TRY(rp_make_plain_rows(text, RP_TABLE_OF_VALUES, error));
    rp_sheet sheet = {.rest = *text};
    preamble top = {0};
    bool more;
    while ((more = rp_sheet_next_row(&sheet)) && rp_sheet_row_is_preamble(&sheet, &top.header))
        note_words(&sheet, form ? form : &(rp_grid_form){0}, &top);
    if (!more)
        return rp_fail(error, RP_ERROR_INVALID, "the file holds no numbers; check the path");
    RP_TRY(check_last_title(&top, &sheet, error));
    if (form && rp_header_fits(&top.header, &sheet))
        RP_TRY(form->pick(&top.header, grid, error));
    do {
        if (!sheet.is_comment)
            RP_TRY(rp_grid_add_row(grid, &sheet, error));
    } while (rp_sheet_next_row(&sheet));
    return RP_OK;
}
