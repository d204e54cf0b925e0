#include "core/printable.h"

#include "core/file.h"

#include <stdlib.h>
#include <unistd.h>

/* The length of the character at `at`. A byte that is no UTF-8 stands for itself, as in Latin-1. */
static size_t decode(const uint8_t *at, size_t size, unsigned *code) {
    static const unsigned least[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t length = *at >= 0xf8 ? 1 : *at >= 0xf0 ? 4 : *at >= 0xe0 ? 3 : *at >= 0xc0 ? 2 : 1, used = 1;
    for (*code = *at & 0x7f >> length; used < length && used < size && (at[used] & 0xc0) == 0x80; used++)
        *code = *code << 6 | (at[used] & 0x3f);
    if (length > 1 && used == length && *code >= least[length])
        return length;
    *code = *at;
    return 1;
}

static bool steers(unsigned code) {
    return (code < ' ' && code != '\n' && code != '\t') || (code >= 0x7f && code <= 0x9f) || code == 0x61c ||
           code == 0x200e || code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

void rp_text_add_printable(rp_text *text, const char *bytes, size_t size) {
    for (size_t at = 0, length; at < size; at += length) {
        unsigned code;
        length = decode((const uint8_t *)bytes + at, size - at, &code);
        if (steers(code))
            rp_text_print(text, "\\u%04x", code);
        else
            rp_text_add(text, bytes + at, length);
    }
}

int rp_write_text(int descriptor, const char *name, const char *bytes, size_t size, rp_error *error) {
    if (!isatty(descriptor))
        return rp_write_all(descriptor, name, bytes, size, error);
    rp_text text = {0};
    rp_text_add_printable(&text, bytes, size);
    int status =
        text.failed ? rp_fail_memory(error) : rp_write_all(descriptor, name, text.data, text.length, error);
    free(text.data);
    return status;
}
