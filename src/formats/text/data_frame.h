/* The labels that pandas and R put on a table's rows and columns, which would pass for its numbers. */
#ifndef RP_FORMATS_TEXT_DATA_FRAME_H
#define RP_FORMATS_TEXT_DATA_FRAME_H

#include <stdbool.h>

/* Removes, in place, an index, a header that only numbers the columns above it, and the lines that end a
 * print. Lines keep their numbers. Says whether the table had an index. */
bool rp_drop_index(char *text);
/* Removes the header 0,1,2 of a table without an index, where the rows below show that it is none of them. */
void rp_drop_column_numbers(char *text);

#endif
