/* The public call that makes a message or an answer safe for a terminal. */
#include "core/printable.h"

#include <rigpipe/context.h>
#include <string.h>

char *rp_printable(const char *text) {
    rp_text printable = {0};
    rp_text_add_printable(&printable, text, strlen(text));
    return rp_text_finish(&printable);
}
