/* Lists as rows of CSV, the same in every locale. */
#ifndef RP_FORMATS_TEXT_CSV_H
#define RP_FORMATS_TEXT_CSV_H

#include "core/columns.h"
#include "core/packing.h"

/* The columns that say where a row is from. */
typedef enum rp_csv_origin {
    RP_CSV_FRAME,         /* the frame and the camera come first */
    RP_CSV_FRAME_AND_SET, /* and the set last */
    RP_CSV_SET,           /* only the set, first */
} rp_csv_origin;

void rp_csv_add_header(rp_text *text, const rp_columns *columns, rp_csv_origin origin);
/* The frame and the camera stay text in a spreadsheet, whatever they hold. Both are NULL for RP_CSV_SET. */
void rp_csv_add_rows(rp_text *text, const char *frame, const char *camera, const rp_list *list,
                     const rp_columns *columns);
/* Adds such rows, with the set's number where `origin` has it. */
void rp_csv_add_with_set(rp_text *text, rp_bytes rows, int64_t set, rp_csv_origin origin);

/* Whether the file begins with all that the older one holds, so that replacing that loses nothing. The older
 * one may lack the column `set`. */
bool rp_csv_extends(const char *path, const char *older_path);

#endif
