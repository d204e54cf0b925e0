/* What the targets for text files share. */
#ifndef RP_FUZZ_TEXT_FILES_H
#define RP_FUZZ_TEXT_FILES_H

#include "harness.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Reads the file, and adds all that it found to `result`. */
typedef int text_reader(const char *path, rp_text *result, rp_error *error);

static inline void add_finite(rp_text *result, const double *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        require(isfinite(numbers[i]), "number %zu of the result is %g", i, numbers[i]);
    rp_text_add(result, (const char *)numbers, count * sizeof *numbers);
}

/* With a byte order mark and CRLF, in UTF-8 or in UTF-16 of either byte order. */
static inline void write_windows_form(const char *path, const char *ascii, int form) {
    static const char *const marks[] = {"\xef\xbb\xbf", "\xff\xfe", "\xfe\xff"};
    rp_text file = {0};
    rp_text_print(&file, "%s", marks[form]);
    for (; *ascii; ascii++)
        for (int i = *ascii != '\n'; i < 2; i++)
            rp_text_add(&file, (char[]){0, (char)(i ? *ascii : '\r'), 0} + (form != 2), form ? 2 : 1);
    write_input(path, file.data, file.length);
    free(file.data);
}

static inline bool is_plain_ascii(const char *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        if ((bytes[i] < ' ' || bytes[i] > '~') && bytes[i] != '\n' && bytes[i] != '\t')
            return false;
    return true;
}

/* A refusal must name the file, and a file that is read must read the same as Windows would save it. */
static inline bool try_text_file(text_reader *read_file, const char *bytes, size_t size) {
    rp_text first = {0}, second = {0};
    rp_error error;
    write_input("file", bytes, size);
    bool accepted = is_accepted(read_file("file", &first, &error), &error, "file: ");
    if (accepted && is_plain_ascii(bytes, size)) {
        write_windows_form("file", bytes, size % 3);
        require(read_file("file", &second, &error) == RP_OK, "with a BOM and CRLF: %s", error.message);
        require(first.length == second.length &&
                    (!first.length || memcmp(first.data, second.data, first.length) == 0),
                "a BOM and CRLF change the result");
    }
    free(first.data);
    free(second.data);
    return accepted;
}

#endif
