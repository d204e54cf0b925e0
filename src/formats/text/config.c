#include "formats/text/config.h"

#include "core/home.h"
#include "formats/text/yaml.h"

#include <stdlib.h>
#include <string.h>

typedef struct config_reader {
    rp_config_setting *setting;
    void *user;
    const rp_node *option; /* being read */
    char key[128];
} config_reader;

static int report(const config_reader *reader, const char *value, int line, rp_error *error) {
    int status = reader->setting(reader->user, reader->key, value, error);
    if (status != RP_OK)
        rp_error_prepend(error, "line %d: ", line);
    return status;
}

/* Releases the text. */
static int report_text(const config_reader *reader, rp_text *text, int line, rp_error *error) {
    char *value = rp_text_finish(text);
    int status = value ? report(reader, value, line, error) : rp_fail_memory(error);
    free(value);
    return status;
}

static int check_text(const config_reader *reader, const rp_node *node, rp_error *error) {
    if (node->kind != RP_NODE_TEXT)
        return rp_fail_line(
            error, node->line,
            "%s: text is needed here; put a value that holds { }, [ ] or a colon in single quotes",
            reader->key);
    if (node->plain && (!*node->text || rp_choice_index("~|null", node->text) >= 0))
        return rp_fail_line(
            error, node->line,
            "%s: there is no value; give one or remove the line, and quote text such as '{cam}'",
            reader->key);
    return RP_OK;
}

static int read_pipeline(const config_reader *reader, const rp_node *node, rp_error *error) {
    if (node->kind != RP_NODE_LIST) {
        RP_TRY(check_text(reader, node, error));
        return report(reader, node->text, node->line, error);
    }
    for (const rp_node *stage = node->first; stage; stage = stage->next) {
        if (stage->kind == RP_NODE_MAPPING)
            return rp_fail_line(error, stage->line,
                                "pipeline: write each stage as on the command line, such as '- gain 2', and "
                                "quote one that holds a colon");
        RP_TRY(check_text(reader, stage, error));
    }
    rp_text stages = {0};
    for (const rp_node *stage = node->first; stage; stage = stage->next)
        rp_text_print(&stages, "%s%s", stage->text, stage->next ? "\n" : "");
    return report_text(reader, &stages, node->line, error);
}

static int read_value(const config_reader *reader, const rp_node *node, rp_error *error) {
    if (node->kind != RP_NODE_MAPPING) {
        RP_TRY(check_text(reader, node, error));
        bool may_be_flag = node == reader->option && node->plain && strcmp(reader->key, "inputs") != 0;
        int word = may_be_flag ? rp_choice_index("true|false|yes|no|on|off", node->text) : -1;
        return report(reader, word < 0 ? node->text : word % 2 ? "false" : "true", node->line, error);
    }
    for (const rp_node *pair = node->first; pair; pair = pair->next) {
        if (strcmp(pair->key, "<<") == 0)
            continue;
        RP_TRY(check_text(reader, pair, error));
        rp_text text = {0};
        rp_text_print(&text, "%s=%s", pair->key, pair->text);
        RP_TRY(report_text(reader, &text, pair->line, error));
    }
    return RP_OK;
}

static int read_option(config_reader *reader, const rp_node *option, rp_error *error) {
    reader->option = option;
    snprintf(reader->key, sizeof reader->key, "%s", option->key + strspn(option->key, "-"));
    for (char *letter = reader->key; *letter; letter++)
        *letter = (char)(*letter == '_' ? '-' : rp_lower(*letter));
    if (strcmp(reader->key, "pipeline") == 0)
        return read_pipeline(reader, option, error);
    if (option->kind != RP_NODE_LIST)
        return read_value(reader, option, error);
    for (const rp_node *item = option->first; item; item = item->next)
        RP_TRY(read_value(reader, item, error));
    return RP_OK;
}

static int read_options(config_reader *reader, const rp_node *root, rp_error *error) {
    if (root->kind != RP_NODE_MAPPING)
        return rp_fail_line(error, root->line,
                            "there are no keys; write one option a line, such as 'bits: 12'");
    for (const rp_node *option = root->first; option; option = option->next) {
        const rp_node *first = rp_node_find(root, rp_fold_key(option->key).text);
        if (first && first != option)
            return rp_fail_node(error, option, "this option is already on line %d; keep only one",
                                first->line);
        RP_TRY(read_option(reader, option, error));
    }
    return RP_OK;
}

int rp_config_read(const char *path, rp_config_setting *setting, void *user, rp_error *error) {
    char *text = NULL, *expanded = rp_expand_home(path);
    rp_document document = {0};
    int status = expanded ? rp_read_text_file(expanded, &text, error) : rp_fail_memory(error);
    free(expanded);
    if (status == RP_OK)
        status = rp_document_parse_yaml(&document, text, RP_YAML_SETTINGS, error);
    if (status == RP_OK && document.root)
        status = read_options(&(config_reader){.setting = setting, .user = user}, document.root, error);
    rp_document_free(&document);
    free(text);
    return rp_name_file(path, status, error);
}
