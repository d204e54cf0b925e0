#include "formats/calibration/defect_list.h"

#include "core/grow.h"
#include "formats/text/printed.h"
#include "formats/text/sheet.h"

#include <math.h>
#include <stdlib.h>

enum { X, Y, KIND, ORDER, COLUMNS };

typedef struct list_reader {
    rp_sheet sheet;
    int width, height;
    rp_header header;
    rp_defect *defects;
    size_t count, capacity;
} list_reader;

static int read_coordinate(const rp_sheet *sheet, const char *field, double *value, rp_error *error) {
    if (!field || !*field)
        return rp_fail_line(error, sheet->line, "a pixel needs both x and y; write them as in 12,34");
    RP_TRY(rp_sheet_number(sheet, field, value, error));
    if (*value != floor(*value))
        return rp_fail_line(error, sheet->line, "'%s' is not a pixel's position; write a plain whole number",
                            field);
    return RP_OK;
}

static int read_defect(list_reader *reader, rp_error *error) {
    const char *fields[COLUMNS] = {NULL, NULL, "", ""}, *field;
    for (int index = 0; (field = rp_sheet_next_field(&reader->sheet)); index++)
        for (int column = 0; column < COLUMNS; column++)
            if (reader->header.columns[column] == index)
                fields[column] = field;
    double x, y;
    RP_TRY(read_coordinate(&reader->sheet, fields[X], &x, error));
    RP_TRY(read_coordinate(&reader->sheet, fields[Y], &y, error));
    if (x < 0 || y < 0 || x >= reader->width || y >= reader->height)
        return rp_fail_line(
            error, reader->sheet.line,
            "pixel %s,%s is outside the %dx%d frame; use this camera's list, with x first and "
            "counting from 0",
            fields[X], fields[Y], reader->width, reader->height);
    rp_defect *grown = rp_grow(reader->defects, reader->count, &reader->capacity, sizeof *grown);
    if (!grown)
        return rp_fail_memory(error);
    reader->defects = grown;
    reader->defects[reader->count++] =
        (rp_defect){x, y, rp_choice_index("dead|cold", fields[KIND]) >= 0, rp_row_order_named(fields[ORDER])};
    return RP_OK;
}

/* Stops on the first pixel's row, if there is one. */
static int read_top(list_reader *reader, bool *more, rp_error *error) {
    static const char *const roles[COLUMNS] = {"x|col|column", "y|row", "kind|type", "fits_rows"};
    rp_sheet *sheet = &reader->sheet;
    int title_line = 0;
    while ((*more = rp_sheet_next_row(sheet)) && rp_sheet_row_is_preamble(sheet, &reader->header)) {
        title_line = sheet->is_comment ? title_line : sheet->line;
        rp_header header = rp_sheet_read_header(sheet, roles, COLUMNS);
        if (header.columns[X] >= 0 && header.columns[Y] >= 0 && rp_header_outranks(&header, &reader->header))
            reader->header = header;
    }
    if (*more ? rp_header_fits(&reader->header, sheet) : reader->header.known)
        return RP_OK;
    reader->header = (rp_header){.columns = {X, Y, KIND, ORDER}};
    return title_line
               ? rp_fail_line(error, title_line, "no columns are named x and y; name them so in a header")
               : RP_OK;
}

static int read_rows(list_reader *reader, rp_error *error) {
    bool more;
    RP_TRY(read_top(reader, &more, error));
    for (; more; more = rp_sheet_next_row(&reader->sheet))
        if (!reader->sheet.is_comment)
            RP_TRY(read_defect(reader, error));
    return RP_OK;
}

int rp_defect_list_read(const char *path, int width, int height, rp_defect **defects, size_t *count,
                        rp_error *error) {
    char *text;
    int status = rp_read_text_file(path, &text, error);
    if (status == RP_OK)
        status = rp_make_plain_rows(&text, RP_TABLE_OF_PIXELS, error);
    list_reader reader = {.sheet.rest = text, .width = width, .height = height};
    if (status == RP_OK)
        status = read_rows(&reader, error);
    free(text);
    if (status != RP_OK)
        free(reader.defects);
    *defects = status == RP_OK ? reader.defects : NULL;
    *count = status == RP_OK ? reader.count : 0;
    return rp_name_file(path, status, error);
}

int rp_defect_list_write(const char *path, const rp_defect *defects, size_t count, rp_row_order order,
                         bool overwrite, rp_error *error) {
    rp_text text = {0};
    rp_text_print(&text, "x,y,kind%s\n", order ? ",fits_rows" : "");
    for (size_t i = 0; i < count; i++)
        rp_text_print(&text, "%d,%d,%s%s%s\n", defects[i].x, defects[i].y, defects[i].dead ? "dead" : "hot",
                      order ? "," : "", order ? rp_row_order_name(order) : "");
    return rp_write_text_file(path, &text, overwrite, error);
}
