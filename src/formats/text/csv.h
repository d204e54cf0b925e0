/* Lists as rows of CSV, the same in every locale. */
#ifndef RP_FORMATS_TEXT_CSV_H
#define RP_FORMATS_TEXT_CSV_H

#include "core/columns.h"
#include "core/text.h"

/* Each row begins with the frame and the camera. Those stay text in a spreadsheet, whatever they hold. */
void rp_csv_add_header(rp_text *text, const rp_columns *columns);
void rp_csv_add_rows(rp_text *text, const char *frame, const char *camera, const rp_list *list,
                     const rp_columns *columns);

#endif
