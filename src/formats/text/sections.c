/* TOML's numbers, strings and arrays are also YAML's. So each line is respelled, and libyaml parses them. */
#include "formats/text/sections.h"

#include "formats/text/yaml.h"

#include <stdlib.h>
#include <string.h>

static bool is_assignment(const char *line) {
    return *line != '=' && line[strcspn(line, "=:[{#\n")] == '=';
}

bool rp_begins_with_assignment(const char *text) {
    for (text = rp_skip_comments(text); *text == '[' || *text == ';';)
        text = rp_skip_comments(text + strcspn(text, "\n"));
    return is_assignment(text);
}

/* `depth` counts the open brackets, as an array may go on over several lines. */
static void copy_values(rp_text *out, const char *at, int *depth) {
    for (char quote = '\0'; *at && *at != '\n' && (quote || !strchr("#;", *at)); at++) {
        if (quote)
            quote = *at == quote && at[-1] != '\\' ? '\0' : quote;
        else if (*at == '"' || *at == '\'')
            quote = *at;
        else
            *depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
        bool assigns = !quote && *at == '=';
        rp_text_add(out, assigns ? ": " : at, 1 + assigns);
    }
}

static void copy_section_name(rp_text *out, const char *line, int number) {
    rp_text_add(out, "\"", 1);
    for (const char *at = line + strspn(line, "[ \t"); !strchr("]\n", *at); at++)
        rp_text_add(out, at, !strchr("\"'\\ \t", *at));
    if (line[1] == '[') /* the tables of an array share their name */
        rp_text_print(out, " of line %d", number);
    rp_text_add(out, "\":", 2);
}

static int respell(const char *text, rp_text *out, rp_error *error) {
    bool is_in_section = false;
    int depth = 0, opened = 0;
    for (int number = 1; *text; number++) {
        const char *line = text + strspn(text, " \t"), *end = line + strcspn(line, "\n");
        if (depth <= 0 && *line == '[') {
            copy_section_name(out, line, number);
            is_in_section = true;
        } else if (depth > 0 || is_assignment(line)) {
            opened = depth > 0 ? opened : number;
            rp_text_add(out, "  ", depth > 0 ? 2 : is_in_section);
            copy_values(out, line, &depth);
        } else if (!strchr("#;\n", *line)) {
            return rp_fail_line(error, number, "this is neither a [section] nor key = value; make it one");
        }
        rp_text_add(out, "\n", 1);
        text = end + (*end != '\0');
    }
    return depth > 0 ? rp_fail_line(error, opened, "a bracket is never closed; add the missing one") : RP_OK;
}

int rp_document_parse_sections(rp_document *document, const char *text, rp_error *error) {
    rp_text out = {0};
    int status = respell(text, &out, error);
    char *yaml = rp_text_finish(&out);
    if (status == RP_OK)
        status =
            yaml ? rp_document_parse_yaml(document, yaml, RP_YAML_CALIBRATION, error) : rp_fail_memory(error);
    free(yaml);
    return status;
}
