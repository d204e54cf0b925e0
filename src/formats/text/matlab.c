#include "formats/text/matlab.h"

#include "core/grow.h"

#include <stdlib.h>
#include <string.h>

/* The exponent of a line such as "1.0e+03 *"; NULL for any other. */
static const char *factor_in(const char *line) {
    if (strncmp(line, "1.0e", 4) != 0)
        return NULL;
    const char *end = line + 4 + strspn(line + 4, "+-0123456789");
    return end[strspn(end, " ")] == '*' ? line + 3 : NULL;
}

/* The first column of "Columns 5 through 8" or "Column 9"; 0 for any other line. */
static long block_in(const char *line) {
    const char *number = strncmp(line, "Columns ", 8) == 0  ? line + 8
                         : strncmp(line, "Column ", 7) == 0 ? line + 7
                                                            : "";
    char *end;
    long first = strtol(number, &end, 10);
    bool is_heading = end > number && (strchr(":\n", end[strspn(end, " ")]) ||
                                       strncmp(end, " through ", 9) == 0 || strncmp(end, " and ", 5) == 0);
    return is_heading ? first : 0;
}

/* As in "3×3 single matrix" and "1x4 uint16 row vector". */
static bool states_type(const char *line) {
    size_t length = strcspn(line, "\n");
    return rp_is_digit(*line) && (memmem(line, length, " matrix", 7) || memmem(line, length, " vector", 7));
}

/* Moves to the start of the next line's text. */
static const char *next_line(const char *line) {
    line += strcspn(line, "\n");
    return *line ? line + 1 + strspn(line + 1, " \t") : NULL;
}

bool rp_is_matlab_display(const char *text) {
    for (const char *line = text + strspn(text, " \t"); line; line = next_line(line)) {
        if (factor_in(line) || block_in(line) == 1 || states_type(line))
            return true;
        if (rp_is_digit(line[*line == '-']))
            return false;
    }
    return false;
}

/* One block's part of a row. */
typedef struct piece {
    const char *text;
    int line;
} piece;

typedef struct display {
    const char *exponent;
    piece *pieces; /* block by block */
    size_t count, capacity;
    size_t blocks, height;
    long columns, width; /* of the blocks that have ended, and of the latest row */
} display;

static long count_numbers(const char *line) {
    long count = 0;
    for (; *line && *line != '\n'; line += strspn(line, " \t"), count++)
        line += strcspn(line, " \t\n");
    return count;
}

static int end_block(display *shown, int line, rp_error *error) {
    shown->height = shown->blocks++ ? shown->height : shown->count;
    shown->columns += shown->width;
    if (shown->count != shown->blocks * shown->height)
        return rp_fail_line(error, line,
                            "the blocks of columns differ in their rows; copy all of the matrix");
    return RP_OK;
}

static int read_line(display *shown, const char *line, int number, rp_error *error) {
    long block = block_in(line);
    if (block) {
        if (shown->count)
            RP_TRY(end_block(shown, number, error));
        if (block != shown->columns + 1)
            return rp_fail_line(error, number, "column %ld should be next; copy all of the matrix",
                                shown->columns + 1);
    } else if (factor_in(line) && !shown->count) {
        shown->exponent = factor_in(line);
    } else if (!strchr("\n#%", *line) && strncmp(line, ">>", 2) != 0 && !states_type(line) &&
               (shown->count || strchr("+-.0123456789", *line) || strncmp(line, "NaN", 3) == 0 ||
                strncmp(line, "Inf", 3) == 0)) {
        piece *grown = rp_grow(shown->pieces, shown->count, &shown->capacity, sizeof *grown);
        if (!grown)
            return rp_fail_memory(error);
        shown->pieces = grown;
        grown[shown->count++] = (piece){line, number};
        shown->width = count_numbers(line);
    }
    return RP_OK;
}

/* The factor becomes each number's exponent, so that nothing is rounded twice. */
static void add_rows(const display *shown, rp_text *rows) {
    int line = 1;
    for (size_t row = 0; row < shown->height; row++) {
        for (; line < shown->pieces[row].line; line++)
            rp_text_add(rows, "\n", 1);
        for (size_t block = 0; block < shown->blocks; block++) {
            for (const char *at = shown->pieces[block * shown->height + row].text; *at && *at != '\n';) {
                int length = (int)strcspn(at, " \t\n");
                rp_text_print(rows, "%.*s%.*s ", length, at, (int)strcspn(shown->exponent, " *"),
                              shown->exponent);
                at += length + strspn(at + length, " \t");
            }
        }
    }
}

int rp_add_displayed_rows(const char *text, rp_text *rows, rp_error *error) {
    display shown = {.exponent = ""};
    int status = RP_OK, number = 0;
    for (const char *line = text + strspn(text, " \t"); line && status == RP_OK; line = next_line(line))
        status = read_line(&shown, line, ++number, error);
    if (status == RP_OK)
        status = end_block(&shown, number, error);
    if (status == RP_OK)
        add_rows(&shown, rows);
    free(shown.pieces);
    return status;
}
