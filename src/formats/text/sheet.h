/* Rows of fields, as people and spreadsheets write them. Private to src/formats. Messages have no path. */
#ifndef RP_FORMATS_TEXT_SHEET_H
#define RP_FORMATS_TEXT_SHEET_H

#include "formats/text/data_file.h"

/* Start with {.rest = text}. Reading cuts the text up. */
typedef struct rp_sheet {
    char *rest, *row; /* what is unread of the text, and of the current row */
    int line;
    char separator;  /* the row's: semicolon, tab, comma, bar or space */
    bool is_comment; /* the row began with '#', which is dropped. NumPy writes its headers so */
    char usual;      /* a separator that a header has shown, or 0 */
    char decimal;    /* the decimal mark of the text's unambiguous numbers, or 0 */
} rp_sheet;

/* Moves to the next row that holds anything. */
bool rp_sheet_next_row(rp_sheet *sheet);
/* Without the quotes and spaces around it; NULL after the row's last. */
char *rp_sheet_next_field(rp_sheet *sheet);
/* Whether the unread row is a title or a header, rather than data. */
bool rp_sheet_row_is_words(const rp_sheet *sheet);
/* Of the unread row, not counting empty ones. */
int rp_sheet_count_fields(const rp_sheet *sheet);
/* Takes a decimal comma too, unless it might separate thousands. */
int rp_sheet_number(const rp_sheet *sheet, const char *field, double *value, rp_error *error);

enum { RP_MAX_ROLES = 5 };

/* What a row of words says of the columns. */
typedef struct rp_header {
    int line;
    int columns[RP_MAX_ROLES]; /* by role; -1 where there is none */
    int fields, known;         /* how many it has, and how many of those name a role */
    bool may_be_prose;
} rp_header;

/* Reads the row. Each role lists its names, the best first: "x|col". */
rp_header rp_sheet_read_header(rp_sheet *sheet, const char *const *roles, int count);
/* Whether a later row is the likelier header. `earlier` may be zeroed. */
bool rp_header_outranks(const rp_header *later, const rp_header *earlier);
/* Whether the header belongs to the unread row, and is not a sentence that happens to hold column names. */
bool rp_header_fits(const rp_header *header, const rp_sheet *sheet);
/* Whether the unread row comes before the data, given the likeliest header so far. */
bool rp_sheet_row_is_preamble(const rp_sheet *sheet, const rp_header *header);

#endif
