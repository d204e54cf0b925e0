/* Arrays in brackets: from NumPy's print and repr, Python's lists, MATLAB's mat2str and OpenCV's <<. */
#ifndef RP_FORMATS_TEXT_BRACKETS_H
#define RP_FORMATS_TEXT_BRACKETS_H

#include "core/text.h"

/* Adds a line for each row. False if the text, after any label, is not wholly such an array; `rows` may then
 * hold a part. */
bool rp_add_bracketed_rows(const char *text, rp_text *rows);

#endif
