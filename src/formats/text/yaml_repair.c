#include "formats/text/yaml_repair.h"

#include "formats/text/encoding.h"

#include <stdlib.h>
#include <string.h>

static const char key_letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-";
static const char no_break_space[] = "\xc2\xa0"; /* comes with text copied from a web page */

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static bool is_blank(char letter) {
    return letter == ' ' || letter == '\t';
}

/* Copies a key and its colon, if the text starts with them, with the space that YAML needs after that. */
static const char *copy_key(rp_text *out, const char *text) {
    size_t length = strspn(text, key_letters);
    if (!length || text[length] != ':')
        return text;
    rp_text_add(out, text, length + 1);
    text += length + 1;
    if (starts_with(text, no_break_space))
        text += strlen(no_break_space);
    if (!is_blank(*text))
        rp_text_add(out, " ", 1);
    return text;
}

static void copy_calibration(rp_text *out, const char *line, const char *end) {
    bool quoted = false, key_may_start = true;
    for (const char *at = line; at < end;) {
        bool after_blank = at == line || is_blank(at[-1]);
        if (!quoted && after_blank && (*at == '#' || starts_with(at, "//")))
            return;
        const char *after_key = key_may_start ? copy_key(out, at) : at;
        key_may_start = !quoted && (strchr("{,", *at) || (key_may_start && is_blank(*at)));
        if (after_key > at) {
            at = after_key;
            continue;
        }
        quoted ^= *at == '"' && (at == line || at[-1] != '\\');
        rp_text_add(out, at++, 1);
    }
}

static bool starts_with_placeholder(const char *text) {
    return starts_with(text, "{cam}") || starts_with(text, "{frame}") || starts_with(text, "{name}") ||
           starts_with(text, "{set}");
}

static void copy_quoted(rp_text *out, const char *text, const char *end) {
    while (is_blank(end[-1]))
        end--;
    rp_text_add(out, "'", 1);
    for (; text < end; text++)
        rp_text_add(out, *text == '\'' ? "''" : text, *text == '\'' ? 2 : 1);
    rp_text_add(out, "'", 1);
}

/* Where the line's comment starts, or its end. */
static const char *find_comment(const char *line, const char *end) {
    char quote = '\0';
    for (const char *at = line; at < end; at++) {
        bool starts_word = at == line || is_blank(at[-1]);
        if (!quote && starts_word && *at == '#')
            return at;
        if (quote && *at == quote)
            quote = '\0';
        else if (!quote && (starts_word || strchr("[,=", at[-1])) && strchr("'\"", *at))
            quote = *at;
    }
    return end;
}

/* Values must stay as typed, so only a line's start and its comment are touched. */
static void copy_setting(rp_text *out, const char *line, const char *end, bool indented) {
    const char *comment = find_comment(line, end), *key_end = line + strspn(line, key_letters);
    const char *value = starts_with(line, "- ") ? line + 1 : *key_end == ':' ? key_end + 1 : NULL;
    const char *at = indented ? line : copy_key(out, line);
    if (value)
        value += strspn(value, " \t");
    if (value && starts_with_placeholder(value)) {
        rp_text_add(out, at, value - at);
        copy_quoted(out, value, comment);
        return;
    }
    rp_text_add(out, at, comment - at);
    if (comment < end)
        rp_text_add_decoded(out, comment, end - comment, RP_UTF8);
}

char *rp_yaml_repair(const char *text, rp_yaml_dialect dialect) {
    rp_text out = {0};
    while (*text) {
        const char *start = text, *end = text + strcspn(text, "\n");
        for (; is_blank(*text); text++)
            rp_text_add(&out, "    ", *text == '\t' ? 4 : 1);
        if (starts_with(text, "%YAML") || starts_with(text, "// "))
            text = end;
        if (dialect == RP_YAML_CALIBRATION)
            copy_calibration(&out, text, end);
        else
            copy_setting(&out, text, end, text > start);
        rp_text_add(&out, end, *end != '\0');
        text = end + (*end != '\0');
    }
    if (dialect == RP_YAML_SETTINGS)
        return rp_text_finish(&out);
    /* libyaml takes only valid UTF-8, and a stray byte in a calibration's note or name does no harm. */
    rp_text valid = {.failed = out.failed};
    rp_text_add_decoded(&valid, out.data, out.length, RP_UTF8);
    free(out.data);
    return rp_text_finish(&valid);
}
