/* Matrices as MATLAB and Octave display them: with a common factor, or in blocks of columns. */
#ifndef RP_FORMATS_TEXT_MATLAB_H
#define RP_FORMATS_TEXT_MATLAB_H

#include "formats/text/data_file.h"

bool rp_is_matlab_display(const char *text);
/* Adds a line for each row. */
int rp_add_displayed_rows(const char *text, rp_text *rows, rp_error *error);

#endif
