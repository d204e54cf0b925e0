/* Builds the tree from libyaml's events, so that depth is limited while parsing. */
#include "formats/text/yaml.h"

#ifdef RP_HAVE_YAML

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

typedef struct yaml_reader {
    yaml_parser_t parser;
    yaml_event_t event;
    const char *text;
    rp_document *document;
    void *anchors; /* a search tree of nodes whose key is the anchor and whose `first` is what it names */
    rp_error *error;
} yaml_reader;

static int compare_keys(const void *a, const void *b) {
    return strcmp(((const rp_node *)a)->key, ((const rp_node *)b)->key);
}

static void keep_node(void *node) {
    (void)node;
}

static int event_line(const yaml_reader *reader) {
    return (int)reader->event.start_mark.line + 1;
}

static int fail_syntax(const yaml_reader *reader) {
    const yaml_parser_t *parser = &reader->parser;
    if (parser->error == YAML_MEMORY_ERROR)
        return rp_fail_memory(reader->error);
    if (parser->error == YAML_READER_ERROR) {
        int line = 1;
        for (size_t i = 0; i < parser->problem_offset && reader->text[i]; i++)
            line += reader->text[i] == '\n';
        return rp_fail_line(reader->error, line, "%s; save the file as UTF-8 text", parser->problem);
    }
    rp_error_set(reader->error, "line %zu: this is not valid YAML or JSON: %s", parser->problem_mark.line + 1,
                 parser->problem);
    if (parser->context)
        rp_error_append(reader->error, " %s from line %zu", parser->context, parser->context_mark.line + 1);
    rp_error_append(reader->error, "; check the brackets and the indents (all tabs or all spaces), and put a "
                                   "value that holds any of { } * : in single quotes, as in '{cam}.png'");
    return RP_ERROR_INVALID;
}

static int advance(yaml_reader *reader) {
    yaml_event_delete(&reader->event);
    return yaml_parser_parse(&reader->parser, &reader->event) ? RP_OK : fail_syntax(reader);
}

static int remember_anchor(yaml_reader *reader, const yaml_char_t *name, rp_node *node) {
    if (!name)
        return RP_OK;
    rp_node *anchor;
    RP_TRY(rp_document_add(reader->document, NULL, RP_NODE_TEXT, (const char *)name, "", node->line, &anchor,
                           reader->error));
    rp_node **found = tsearch(anchor, &reader->anchors, compare_keys);
    if (!found)
        return rp_fail_memory(reader->error);
    (*found)->first = node;
    return RP_OK;
}

/* The node keeps its own key and place, and shares the rest. */
static void share_content(rp_node *node, const rp_node *source) {
    node->kind = source->kind;
    node->text = source->text;
    node->plain = source->plain;
    node->first = source->first;
    node->levels = source->levels;
    node->weight = source->weight;
}

static int resolve_alias(yaml_reader *reader, rp_node *node) {
    const char *name = (const char *)reader->event.data.alias.anchor;
    rp_node **found = tfind(&(rp_node){.key = name}, &reader->anchors, compare_keys);
    if (!found)
        return rp_fail_node(reader->error, node,
                            "no anchor is named '%.60s'; quote a value that starts with *", name);
    if (!(*found)->first->weight)
        return rp_fail_node(reader->error, node,
                            "the alias *%.60s is inside what it names; write the value out", name);
    share_content(node, (*found)->first);
    return RP_OK;
}

static int check_unique(yaml_reader *reader, const rp_node *mapping, void **keys) {
    for (const rp_node *child = mapping->first; child; child = child->next) {
        const rp_node **found = tsearch(child, keys, compare_keys);
        if (!found)
            return rp_fail_memory(reader->error);
        if (*found != child)
            return rp_fail_node(reader->error, child, "this key is already on line %d; keep only one",
                                (*found)->line);
    }
    return RP_OK;
}

/* YAML's merge key: the mapping gains the pairs of `source` that it lacks. */
static int merge(yaml_reader *reader, rp_node *mapping, const rp_node *source, void **keys) {
    for (const rp_node *child = source->first; child; child = child->next) {
        rp_node *copy;
        if (source->kind == RP_NODE_LIST) {
            RP_TRY(merge(reader, mapping, child, keys));
        } else if (!tfind(child, keys, compare_keys)) {
            RP_TRY(rp_document_add(reader->document, mapping, child->kind, "", "", child->line, &copy,
                                   reader->error));
            copy->key = child->key;
            share_content(copy, child);
            if (!tsearch(copy, keys, compare_keys))
                return rp_fail_memory(reader->error);
        }
    }
    return RP_OK;
}

static int finish_mapping(yaml_reader *reader, rp_node *mapping) {
    void *keys = NULL;
    int status = check_unique(reader, mapping, &keys);
    const rp_node **merged = tfind(&(rp_node){.key = "<<"}, &keys, compare_keys);
    if (status == RP_OK && merged)
        status = merge(reader, mapping, *merged, &keys);
    tdestroy(keys, keep_node);
    return status;
}

static int fail_depth(const yaml_reader *reader) {
    return rp_fail_line(reader->error, event_line(reader), "nested beyond the limit of %d levels; flatten it",
                        RP_MAX_LEVELS);
}

static int read_node(yaml_reader *reader, rp_node *parent, const rp_node *key, int level, rp_node **node);

static int read_children(yaml_reader *reader, rp_node *node, int level) {
    if (level > RP_MAX_LEVELS)
        return fail_depth(reader);
    int levels = 0, weight = 0;
    for (;;) {
        RP_TRY(advance(reader));
        if (reader->event.type == YAML_SEQUENCE_END_EVENT || reader->event.type == YAML_MAPPING_END_EVENT)
            break;
        rp_node *key = NULL, *child;
        if (node->kind == RP_NODE_MAPPING) {
            RP_TRY(read_node(reader, NULL, NULL, level + 1, &key));
            if (key->kind != RP_NODE_TEXT)
                return rp_fail_line(reader->error, key->line, "a key must be plain text; put it in quotes");
            RP_TRY(advance(reader));
        }
        RP_TRY(read_node(reader, node, key, level + 1, &child));
        levels = child->levels > levels ? child->levels : levels;
        weight += child->weight;
        if (level + levels > RP_MAX_LEVELS)
            return fail_depth(reader);
        if (weight > RP_MAX_NODES)
            return rp_fail_node(reader->error, child,
                                "aliases expand beyond the limit of %d values; use fewer", RP_MAX_NODES);
    }
    node->levels = levels + 1;
    node->weight = weight + 1;
    return node->kind == RP_NODE_MAPPING ? finish_mapping(reader, node) : RP_OK;
}

/* Reads the value that starts at the current event. */
static int read_node(yaml_reader *reader, rp_node *parent, const rp_node *key, int level, rp_node **node) {
    const yaml_event_t *event = &reader->event;
    bool scalar = event->type == YAML_SCALAR_EVENT, list = event->type == YAML_SEQUENCE_START_EVENT;
    const char *text = scalar ? (const char *)event->data.scalar.value : "";
    if (scalar && strlen(text) != event->data.scalar.length)
        return rp_fail_line(reader->error, event_line(reader), "\\0 cannot be in a value; use single quotes");
    RP_TRY(rp_document_add(reader->document, parent,
                           scalar ? RP_NODE_TEXT
                           : list ? RP_NODE_LIST
                                  : RP_NODE_MAPPING,
                           "", text, key ? key->line : event_line(reader), node, reader->error));
    (*node)->key = key ? key->text : "";
    if (event->type == YAML_ALIAS_EVENT)
        return resolve_alias(reader, *node);
    if (scalar) {
        (*node)->plain = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
        (*node)->weight = 1;
        return remember_anchor(reader, event->data.scalar.anchor, *node);
    }
    RP_TRY(remember_anchor(
        reader, list ? event->data.sequence_start.anchor : event->data.mapping_start.anchor, *node));
    return read_children(reader, *node, level);
}

/* OpenCV starts a new document when it appends to a file, and ROS ends a message with an empty one. */
static int join_document(yaml_reader *reader, rp_node *added) {
    rp_node *root = reader->document->root;
    if (added->kind != RP_NODE_LIST && !added->first && !*added->text)
        return RP_OK;
    if (!root) {
        reader->document->root = added;
        return RP_OK;
    }
    if (root->kind != RP_NODE_MAPPING || added->kind != RP_NODE_MAPPING || !added->last)
        return rp_fail_line(reader->error, added->line, "a second document starts here; keep only one");
    root->last->next = added->first;
    root->last = added->last;
    return RP_OK;
}

static int read_stream(yaml_reader *reader) {
    do {
        RP_TRY(advance(reader));
        if (reader->event.type == YAML_DOCUMENT_START_EVENT) {
            rp_node *root;
            tdestroy(reader->anchors, keep_node);
            reader->anchors = NULL;
            RP_TRY(advance(reader));
            RP_TRY(read_node(reader, NULL, NULL, 1, &root));
            RP_TRY(join_document(reader, root));
        }
    } while (reader->event.type != YAML_STREAM_END_EVENT);
    rp_node *root = reader->document->root;
    return root && root->kind == RP_NODE_MAPPING ? finish_mapping(reader, root) : RP_OK;
}

int rp_document_parse_yaml(rp_document *document, const char *text, rp_yaml_dialect dialect,
                           rp_error *error) {
    char *repaired = rp_yaml_repair(text, dialect);
    yaml_reader reader = {.text = repaired, .document = document, .error = error};
    if (!repaired || !yaml_parser_initialize(&reader.parser)) {
        free(repaired);
        return rp_fail_memory(error);
    }
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)repaired, strlen(repaired));
    int status = read_stream(&reader);
    tdestroy(reader.anchors, keep_node);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    free(repaired);
    return status;
}

#else

int rp_document_parse_yaml(rp_document *document, const char *text, rp_yaml_dialect dialect,
                           rp_error *error) {
    (void)document, (void)text, (void)dialect;
    return rp_fail(error, RP_ERROR_UNSUPPORTED,
                   "YAML and JSON need libyaml, which this build lacks; install libyaml-dev and build again");
}

#endif
