#include "formats/text/data_file.h"

#include "core/file.h"
#include "formats/text/encoding.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static int fail_open(rp_error *error) {
    return rp_fail(error, RP_ERROR_IO, "cannot read: %s; check the path and its permissions",
                   strerror(errno));
}

int rp_open_data_file(const char *path, FILE **stream, int64_t *size, rp_error *error) {
    struct stat file;
    if (stat(path, &file) != 0)
        return fail_open(error);
    if (!S_ISREG(file.st_mode))
        return rp_fail(error, RP_ERROR_INVALID, "this is a %s; name an ordinary file",
                       S_ISDIR(file.st_mode) ? "folder" : "pipe or device");
    *size = file.st_size;
    *stream = fopen(path, "rbe");
    return *stream ? RP_OK : fail_open(error);
}

/* PowerShell's redirection and Excel's "Unicode text" write UTF-16. */
static int convert_utf16(rp_text *text, rp_error *error) {
    rp_text converted = {0};
    bool supported = rp_text_add_decoded(&converted, text->data, text->length, RP_UTF16);
    free(text->data);
    *text = converted;
    return supported ? RP_OK
                     : rp_fail(error, RP_ERROR_UNSUPPORTED,
                               "this system's iconv cannot read UTF-16; save the file as UTF-8");
}

static int read_bytes(const char *path, rp_text *text, rp_error *error) {
    FILE *stream;
    int64_t size;
    RP_TRY(rp_open_data_file(path, &stream, &size, error));
    char block[16384];
    size_t got = sizeof block;
    while (size <= RP_MAX_TEXT_BYTES && got == sizeof block) {
        got = fread(block, 1, sizeof block, stream);
        rp_text_add(text, block, got);
        size = text->length;
    }
    int status = ferror(stream) ? fail_open(error) : RP_OK;
    fclose(stream);
    if (size > RP_MAX_TEXT_BYTES)
        return rp_fail(error, RP_ERROR_UNSUPPORTED,
                       "the file is over the limit of %d MiB for text; keep only what is needed in it",
                       RP_MAX_TEXT_BYTES >> 20);
    return status;
}

/* Joining files leaves byte order marks in the middle. */
static void drop_marks_and_returns(char *text) {
    char *to = text;
    for (const char *from = text; *from; from++) {
        if (*from == '\xef' && strncmp(from, "\xef\xbb\xbf", 3) == 0)
            from += 2;
        else if (*from != '\r')
            *to++ = *from;
        else if (from[1] != '\n')
            *to++ = '\n';
    }
    *to = '\0';
}

static int check_text(char *text, size_t length, rp_error *error) {
    if (strncmp(text, "PK\3\4", 4) == 0)
        return rp_fail(error, RP_ERROR_UNSUPPORTED,
                       "this is a zip archive, such as .npz or .xlsx; save its content as .npy or as text");
    if (strncmp(text, "MATLAB 5.0", 10) == 0 || strncmp(text, "MATLAB 7.3", 10) == 0 ||
        strncmp(text, "\x89HDF", 4) == 0 || (text[0] == '\x80' && text[1] >= 2 && text[1] <= 5))
        return rp_fail(error, RP_ERROR_UNSUPPORTED,
                       "this is %s, a format that rigpipe does not know; save its content as .npy or as text",
                       *text == 'M'      ? "a MAT-file"
                       : *text == '\x80' ? "a Python pickle"
                                         : "HDF5");
    if (strlen(text) != length)
        return rp_fail(error, RP_ERROR_INVALID,
                       "this is not a text file; check the path, or save it as text");
    drop_marks_and_returns(text);
    return RP_OK;
}

int rp_read_text_or_xml(const char *path, char **text, rp_error *error) {
    rp_text bytes = {0};
    int status = read_bytes(path, &bytes, error);
    if (status == RP_OK && !bytes.failed && bytes.length >= 2 &&
        (memcmp(bytes.data, "\xff\xfe", 2) == 0 || memcmp(bytes.data, "\xfe\xff", 2) == 0))
        status = convert_utf16(&bytes, error);
    size_t length = bytes.length;
    *text = rp_text_finish(&bytes);
    if (status == RP_OK)
        status = *text ? check_text(*text, length, error) : rp_fail_memory(error);
    if (status != RP_OK) {
        free(*text);
        *text = NULL;
    }
    return status;
}

int rp_read_text_file(const char *path, char **text, rp_error *error) {
    RP_TRY(rp_read_text_or_xml(path, text, error));
    if (!rp_is_xml(*text))
        return RP_OK;
    free(*text);
    *text = NULL;
    return rp_fail(error, RP_ERROR_UNSUPPORTED,
                   "XML is not supported here; save it as plain text, or as YAML if it is from OpenCV");
}

int rp_write_text_file(const char *path, rp_text *text, bool overwrite, rp_error *error) {
    char *string = rp_text_finish(text);
    if (!string)
        return rp_name_file(path, rp_fail_memory(error), error);
    int status = rp_write_file(path, string, strlen(string), overwrite, error);
    free(string);
    return status;
}

const char *rp_skip_comments(const char *text) {
    for (text += strspn(text, " \t\n"); *text == '#'; text += strspn(text, " \t\n"))
        text += strcspn(text, "\n");
    return text;
}
