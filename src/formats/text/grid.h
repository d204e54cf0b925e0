/* Tables of numbers, from the rows of a sheet. Messages have no path. */
#ifndef RP_FORMATS_TEXT_GRID_H
#define RP_FORMATS_TEXT_GRID_H

#include "formats/text/sheet.h"

/* Start zeroed, and free `values` whatever the status. */
typedef struct rp_grid {
    double *values; /* by rows; finite */
    size_t rows, columns, capacity;
    int picks[3], pick_count; /* the fields that become its columns; with none, all that are not empty */
    bool others_matter;       /* a field that is not picked may hold a number only to count the rows */
} rp_grid;

/* How a header chooses a grid's columns. */
typedef struct rp_grid_form {
    const char *const *roles;
    int count;
    int (*pick)(const rp_header *header, rp_grid *grid, rp_error *error);
} rp_grid_form;

/* Adds the unread row, which must be as long as those before it. */
int rp_grid_add_row(rp_grid *grid, rp_sheet *sheet, rp_error *error);
/* A whole table of numbers, after any titles and header, or as a program printed it. Without a form, all
 * columns are taken. The text may be replaced; free it whatever the status. */
int rp_grid_parse(char **text, const rp_grid_form *form, rp_grid *grid, rp_error *error);

#endif
