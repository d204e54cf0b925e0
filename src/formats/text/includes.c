#include "formats/text/includes.h"

#include <string.h>

/* Comments and continued lines count as blanks. */
static const char *skip_blanks(const char *code) {
    for (;;) {
        code += strspn(code, " \t");
        const char *comment_end = strncmp(code, "/*", 2) == 0 ? strstr(code + 2, "*/") : NULL;
        if (!comment_end && strncmp(code, "\\\n", 2) != 0)
            return code;
        code = (comment_end ? comment_end : code) + 2;
    }
}

const char *rp_next_include(const char *code) {
    while ((code = strchr(code, '#'))) {
        code = skip_blanks(code + 1);
        if (strncmp(code, "include", strlen("include")) == 0)
            return skip_blanks(code + strlen("include"));
    }
    return NULL;
}
