/* Lists as rows of CSV, the same in every locale. */
#ifndef RP_FORMATS_TEXT_CSV_H
#define RP_FORMATS_TEXT_CSV_H

#include "core/columns.h"
#include "core/packing.h"

/* Each row begins with the frame and the camera. Those stay text in a spreadsheet, whatever they hold. */
void rp_csv_add_header(rp_text *text, const rp_columns *columns, bool with_set);
void rp_csv_add_rows(rp_text *text, const char *frame, const char *camera, const rp_list *list,
                     const rp_columns *columns);
/* Adds such rows, each with a last column that holds the set's number. */
void rp_csv_add_with_set(rp_text *text, rp_bytes rows, int64_t set);

/* Whether the file begins with all that the older one holds, so that replacing that loses nothing. The older
 * one may lack the column `set`. */
bool rp_csv_extends(const char *path, const char *older_path);

#endif
