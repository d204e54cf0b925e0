/* Tables as NumPy, pandas, MATLAB and their kin print them. Messages have no path. */
#ifndef RP_FORMATS_TEXT_PRINTED_H
#define RP_FORMATS_TEXT_PRINTED_H

#include "formats/text/data_file.h"

typedef enum rp_table_kind { RP_TABLE_OF_VALUES, RP_TABLE_OF_PIXELS } rp_table_kind;

/* Refuses a table in which ... stands for numbers that were left out. */
int rp_check_unabridged(const char *text, rp_error *error);

/* Replaces the text by plain rows: without brackets, a common factor, blocks of columns or an index. Each row
 * stays on its line where it can. Other texts stay as they are. Free the text whatever the status. */
int rp_make_plain_rows(char **text, rp_table_kind kind, rp_error *error);

#endif
