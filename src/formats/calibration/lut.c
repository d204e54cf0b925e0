#include "formats/calibration/lut.h"

#include "formats/calibration/unknown.h"
#include "formats/image/npy.h"
#include "formats/text/grid.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_CUBE_SIDE = 256, MAX_CURVE_SIZE = 1 << 20 };

static int take_values(const rp_grid *grid, rp_lut_table *lut, rp_error *error) {
    lut->count = grid->rows * grid->columns;
    lut->values = calloc(lut->count + 1, sizeof *lut->values);
    if (!lut->values)
        return rp_fail_memory(error);
    for (size_t i = 0; i < lut->count; i++) {
        lut->values[i] = (float)grid->values[i];
        if (!isfinite(lut->values[i]))
            return rp_fail(error, RP_ERROR_INVALID, "entry %zu is too large for float32; correct it",
                           i / grid->columns + 1);
    }
    return RP_OK;
}

static int read_arguments(rp_sheet *sheet, const char *keyword, int count, float *values, rp_error *error) {
    int found = 0;
    for (const char *field; (field = rp_sheet_next_field(sheet));) {
        double value;
        if (*field && found++ < count) {
            RP_TRY(rp_sheet_number(sheet, field, &value, error));
            values[found - 1] = (float)value;
        }
    }
    if (found != count)
        return rp_fail_line(error, sheet->line, "%s has %d number%s; give it %d", keyword, found,
                            rp_plural(found), count);
    return RP_OK;
}

static int read_size(rp_sheet *sheet, const char *keyword, rp_lut_kind kind, rp_lut_table *lut,
                     rp_error *error) {
    if (lut->size)
        return rp_fail_line(
            error, sheet->line,
            "%s follows another size; put a shaper and its cube in two files, one for each stage", keyword);
    float size = 0;
    int most = kind == RP_LUT_CUBE ? MAX_CUBE_SIDE : MAX_CURVE_SIZE;
    RP_TRY(read_arguments(sheet, keyword, 1, &size, error));
    if (size < 2 || size > most || size != floorf(size))
        return rp_fail_line(error, sheet->line, "%s is out of range; give a whole number from 2 to %d",
                            keyword, most);
    lut->kind = kind;
    lut->size = (int)size;
    return RP_OK;
}

static int read_keyword(rp_sheet *sheet, rp_lut_table *lut, rp_error *error) {
    enum { TITLE, SIZE_1D, SIZE_3D, DOMAIN_MIN, DOMAIN_MAX, RANGE_1D, RANGE_3D };
    sheet->separator = ' ';
    const char *keyword = rp_sheet_next_field(sheet);
    float range[2] = {0};
    switch (rp_choice_index(
        "TITLE|LUT_1D_SIZE|LUT_3D_SIZE|DOMAIN_MIN|DOMAIN_MAX|LUT_1D_INPUT_RANGE|LUT_3D_INPUT_RANGE",
        keyword)) {
    case TITLE:
        return RP_OK;
    case SIZE_1D:
        return read_size(sheet, keyword, RP_LUT_CURVE, lut, error);
    case SIZE_3D:
        return read_size(sheet, keyword, RP_LUT_CUBE, lut, error);
    case DOMAIN_MIN:
        return read_arguments(sheet, keyword, 3, lut->low, error);
    case DOMAIN_MAX:
        return read_arguments(sheet, keyword, 3, lut->high, error);
    case RANGE_1D:
    case RANGE_3D:
        RP_TRY(read_arguments(sheet, keyword, 2, range, error));
        for (int channel = 0; channel < 3; channel++) {
            lut->low[channel] = range[0];
            lut->high[channel] = range[1];
        }
        return RP_OK;
    default:
        return rp_fail_line(error, sheet->line,
                            "the keyword '%.60s' is not supported; export the table without it", keyword);
    }
}

static int parse_cube(char *text, rp_grid *grid, rp_lut_table *lut, rp_error *error) {
    rp_sheet sheet = {.rest = text};
    while (rp_sheet_next_row(&sheet)) {
        if (sheet.is_comment)
            continue;
        RP_TRY(rp_sheet_row_is_words(&sheet) ? read_keyword(&sheet, lut, error)
                                             : rp_grid_add_row(grid, &sheet, error));
        if (grid->rows && grid->columns != 3)
            return rp_fail_line(error, sheet.line, "an entry needs three numbers; give red, green and blue");
    }
    if (!lut->size)
        return rp_fail(error, RP_ERROR_INVALID, "the table has no size; add LUT_3D_SIZE or LUT_1D_SIZE");
    size_t side = lut->size, entries = lut->kind == RP_LUT_CUBE ? side * side * side : side;
    if (grid->rows != entries)
        return rp_fail(error, RP_ERROR_DATA,
                       "LUT_%dD_SIZE %d needs %zu entries, not %zu; export the table again",
                       lut->kind == RP_LUT_CUBE ? 3 : 1, lut->size, entries, grid->rows);
    for (int channel = 0; channel < 3; channel++)
        if (!isnormal(lut->high[channel] - lut->low[channel]) || lut->high[channel] < lut->low[channel])
            return rp_fail(
                error, RP_ERROR_INVALID,
                "the inputs span no range; put DOMAIN_MAX (or the end of INPUT_RANGE) above its start");
    lut->channels = 3;
    return take_values(grid, lut, error);
}

/* Turns a curve that was written along rows into columns. */
static int transpose_rows(rp_grid *grid, rp_error *error) {
    if (grid->pick_count || grid->rows > 3 || (grid->rows > 1 && grid->columns <= 3))
        return RP_OK;
    double *turned = calloc(grid->rows * grid->columns + 1, sizeof *turned);
    if (!turned)
        return rp_fail_memory(error);
    for (size_t row = 0; row < grid->rows; row++)
        for (size_t column = 0; column < grid->columns; column++)
            turned[column * grid->rows + row] = grid->values[row * grid->columns + column];
    free(grid->values);
    *grid = (rp_grid){.values = turned, .rows = grid->columns, .columns = grid->rows};
    return RP_OK;
}

enum { INPUT, OUTPUT, RED, GREEN, BLUE, ROLES };

/* A header that names neither all colours nor both input and output leaves the columns as they come. */
static int pick_columns(const rp_header *header, rp_grid *grid, rp_error *error) {
    const int *at = header->columns;
    int colours = (at[RED] >= 0) + (at[GREEN] >= 0) + (at[BLUE] >= 0);
    if (colours == 2)
        return rp_fail_line(error, header->line, "one of the columns R, G and B is missing; add it");
    if (colours == 3 && at[INPUT] >= 0)
        return rp_fail_line(
            error, header->line,
            "R, G and B cannot have a column of inputs; space the rows evenly from 0 to white, "
            "and remove it");
    if (at[INPUT] >= 0 && header->fields == 1)
        return rp_fail_line(error, header->line, "the inputs have no outputs beside them; add them");
    grid->others_matter = colours == 3;
    grid->pick_count = colours == 3 ? 3 : at[INPUT] >= 0 && at[OUTPUT] >= 0 ? 2 : 0;
    memcpy(grid->picks, at + (colours == 3 ? RED : INPUT), sizeof grid->picks);
    return RP_OK;
}

/* A fitted curve overshoots 0..1 a little. Whole numbers are counts however few, as in a table of labels. */
static rp_lut_units find_units(const rp_lut_table *lut, size_t first, size_t step) {
    float least = 0, most = 0;
    bool is_whole = true;
    for (size_t i = first; i < lut->count; i += step) {
        least = fminf(least, lut->values[i]);
        most = fmaxf(most, lut->values[i]);
        is_whole &= lut->values[i] == floorf(lut->values[i]);
    }
    if (least >= -0.25f && most <= 1.25f)
        return RP_LUT_OF_WHITE;
    return is_whole || most - least > 16 ? RP_LUT_IN_COUNTS : RP_LUT_IN_DOUBT;
}

static int finish_points(rp_lut_table *lut, rp_error *error) {
    for (size_t i = 2; i < lut->count; i += 2)
        if (lut->values[i] <= lut->values[i - 2])
            return rp_fail(error, RP_ERROR_INVALID,
                           "the input of point %zu is not above the one before; sort the points by input, or "
                           "if the commas mark decimals, use points",
                           i / 2 + 1);
    if (!isnormal(lut->values[lut->count - 2] - lut->values[0]))
        return rp_fail(error, RP_ERROR_INVALID, "the inputs' range is beyond float32; give them in counts");
    lut->kind = RP_LUT_POINTS;
    lut->input_units = find_units(lut, 0, 2);
    lut->output_units = find_units(lut, 1, 2);
    for (int channel = 0; channel < 3; channel++) {
        lut->low[channel] = lut->values[0];
        lut->high[channel] = lut->values[lut->count - 2];
    }
    return RP_OK;
}

static int make_curve(rp_grid *grid, rp_lut_table *lut, rp_error *error) {
    RP_TRY(transpose_rows(grid, error));
    if (grid->columns > 3 || grid->rows < 2 || grid->rows > MAX_CURVE_SIZE)
        return rp_fail(
            error, RP_ERROR_INVALID,
            "%zu row%s of %zu is no curve; give 2 to %d rows of an output, of input and output, or "
            "of R, G and B",
            grid->rows, rp_plural(grid->rows), grid->columns, MAX_CURVE_SIZE);
    RP_TRY(take_values(grid, lut, error));
    lut->size = (int)grid->rows;
    lut->channels = grid->columns == 3 ? 3 : 1;
    lut->output_units = find_units(lut, 0, 1);
    return grid->columns == 2 ? finish_points(lut, error) : RP_OK;
}

static bool is_cube(const char *path, const char *text) {
    const char *extension = strrchr(path, '.');
    return (extension && strcasecmp(extension, ".cube") == 0) || strcasestr(text, "LUT_1D_SIZE") ||
           strcasestr(text, "LUT_3D_SIZE");
}

static int read_lut(const char *path, char **text, rp_grid *grid, rp_lut_table *lut, rp_error *error) {
    if (rp_is_npy_file(path)) {
        RP_TRY(rp_grid_read_npy(path, grid, error));
    } else {
        RP_TRY(rp_read_text_file(path, text, error));
        if (is_cube(path, *text))
            return parse_cube(*text, grid, lut, error);
        static const char *const roles[ROLES] = {"input|in|x", "output|out|y", "r|red", "g|green", "b|blue"};
        const char *guess = rp_guess_foreign_format(path, *text);
        int status = rp_grid_parse(text, &(rp_grid_form){roles, ROLES, pick_columns}, grid, error);
        if (status != RP_OK)
            return guess ? rp_refuse_unknown_format(guess, "give a .cube file, or columns of numbers", error)
                         : status;
    }
    return make_curve(grid, lut, error);
}

int rp_lut_read(const char *path, rp_lut_table *lut, rp_error *error) {
    *lut = (rp_lut_table){.kind = RP_LUT_CURVE, .high = {1, 1, 1}};
    char *text = NULL;
    rp_grid grid = {0};
    int status = read_lut(path, &text, &grid, lut, error);
    free(grid.values);
    free(text);
    if (status != RP_OK)
        rp_lut_free(lut);
    return rp_name_file(path, status, error);
}

void rp_lut_free(rp_lut_table *lut) {
    free(lut->values);
    *lut = (rp_lut_table){0};
}
