/* What the readers of calibration and settings files share. */
#ifndef RP_FORMATS_TEXT_DATA_FILE_H
#define RP_FORMATS_TEXT_DATA_FILE_H

#include "core/text.h"

#include <stdio.h>

enum { RP_MAX_TEXT_BYTES = 64 << 20 };

/* The messages of these three have no path. */
int rp_open_data_file(const char *path, FILE **stream, int64_t *size, rp_error *error);
/* The text has no byte order mark and no NUL, and its lines end in '\n' alone. UTF-16 becomes UTF-8. XML is
 * refused. Free the text; NULL after a failure. */
int rp_read_text_file(const char *path, char **text, rp_error *error);
int rp_read_text_or_xml(const char *path, char **text, rp_error *error);

/* Writes and releases `text`. The file appears whole or not at all. */
int rp_write_text_file(const char *path, rp_text *text, bool overwrite, rp_error *error);

/* The first character that is neither blank nor in a '#' comment. */
const char *rp_skip_comments(const char *text);

static inline bool rp_is_xml(const char *text) {
    return *rp_skip_comments(text) == '<';
}

/* Puts the path before a failure's message. */
static inline int rp_name_file(const char *path, int status, rp_error *error) {
    if (status != RP_OK)
        rp_error_prepend(error, "%s: ", path);
    return status;
}

#define rp_fail_line(error, line, ...)                                                                       \
    (rp_error_set((error), __VA_ARGS__), rp_error_prepend((error), "line %d: ", (line)), RP_ERROR_INVALID)

#endif
