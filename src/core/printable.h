/* Keeps names from steering a terminal. */
#ifndef RP_CORE_PRINTABLE_H
#define RP_CORE_PRINTABLE_H

#include "core/text.h"

/* Adds the bytes, with each control character and each mark that changes the direction of writing spelt as in
 * JSON: \u001b. Tabs and line feeds stay. */
void rp_text_add_printable(rp_text *text, const char *bytes, size_t size);

/* As rp_write_all. A terminal gets the printable spelling, and a pipe or file the bytes. */
int rp_write_text(int descriptor, const char *name, const char *bytes, size_t size, rp_error *error);

#endif
