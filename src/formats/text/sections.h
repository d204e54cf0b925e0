/* Text of [sections] and `key = value` lines: INI, and TOML as calibration tools write it. */
#ifndef RP_FORMATS_TEXT_SECTIONS_H
#define RP_FORMATS_TEXT_SECTIONS_H

#include "formats/text/document.h"

/* Whether its first line, apart from comments and sections' names, is an assignment. */
bool rp_begins_with_assignment(const char *text);
/* Each section is a mapping under its whole name; dots do not nest. */
int rp_document_parse_sections(rp_document *document, const char *text, rp_error *error);

#endif
