/* The tree, and the numbers in it. */
#include "formats/text/document.h"

#include "core/image.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

int rp_document_add(rp_document *document, rp_node *parent, rp_node_kind kind, const char *key,
                    const char *text, int line, rp_node **node, rp_error *error) {
    if (++document->count > RP_MAX_NODES)
        return rp_fail_line(error, line, "over the limit of %d values; remove large arrays", RP_MAX_NODES);
    size_t key_size = strlen(key) + 1, text_size = strlen(text) + 1;
    rp_node *added = malloc(sizeof *added + key_size + text_size);
    if (!added)
        return rp_fail_memory(error);
    char *strings = (char *)(added + 1);
    *added = (rp_node){.kind = kind,
                       .line = line,
                       .key = memcpy(strings, key, key_size),
                       .text = memcpy(strings + key_size, text, text_size),
                       .older = document->newest};
    *node = document->newest = added;
    if (parent) {
        *(parent->last ? &parent->last->next : &parent->first) = added;
        parent->last = added;
    }
    return RP_OK;
}

int rp_document_add_words(rp_document *document, rp_node *list, char *text, const char *separators,
                          rp_error *error) {
    rp_node *added;
    for (const char *word; (word = strsep(&text, separators));)
        if (*word)
            RP_TRY(rp_document_add(document, list, RP_NODE_TEXT, "", word, list->line, &added, error));
    return RP_OK;
}

void rp_document_free(rp_document *document) {
    for (rp_node *node = document->newest, *older; node; node = older) {
        older = node->older;
        free(node);
    }
    *document = (rp_document){0};
}

rp_folded_key rp_fold_key(const char *key) {
    rp_folded_key folded = {{0}};
    for (size_t length = 0; *key && length + 1 < sizeof folded.text; key++)
        if (!strchr(" -_", *key))
            folded.text[length++] = rp_lower(*key);
    return folded;
}

const rp_node *rp_node_find(const rp_node *mapping, const char *names) {
    const rp_node *best = NULL;
    int best_rank = 0;
    for (const rp_node *child = mapping ? mapping->first : NULL; child; child = child->next) {
        int rank = rp_choice_index(names, rp_fold_key(child->key).text);
        if (rank >= 0 && (!best || rank < best_rank)) {
            best = child;
            best_rank = rank;
        }
    }
    return best;
}

bool rp_node_is_array(const rp_node *node) {
    return node->kind == RP_NODE_LIST || rp_node_find(node, "data");
}

void rp_node_locate(const rp_node *node, rp_error *error) {
    rp_error_prepend(error, "line %d: %.100s%s", node->line, node->key, *node->key ? ": " : "");
}

/* `owner` is the node that messages name. */
static int add_numbers(const rp_node *owner, const rp_node *node, rp_numbers *numbers, rp_error *error) {
    if (node->kind == RP_NODE_MAPPING)
        return rp_fail_node(error, owner, "this is not a list of numbers; write one, as in [1, 2, 3]");
    if (node->kind == RP_NODE_TEXT) {
        if (numbers->count == RP_MAX_NODE_NUMBERS)
            return rp_fail_node(error, owner, "over %d numbers are too many; check the key",
                                RP_MAX_NODE_NUMBERS);
        if (rp_parse_number(node->text, &numbers->values[numbers->count++]))
            return RP_OK;
        return rp_fail_node(error, owner,
                            "'%.40s' is not a finite number; write plain numbers (not base64 or a pickled "
                            "array), with commas between them",
                            node->text);
    }
    int row_length = -1;
    for (const rp_node *item = node->first; item; item = item->next) {
        int before = numbers->count;
        RP_TRY(add_numbers(owner, item, numbers, error));
        if (row_length >= 0 && row_length != numbers->count - before)
            return rp_fail_node(error, owner, "its rows differ in length; make them equal");
        row_length = numbers->count - before;
    }
    if (row_length > 1 && row_length < numbers->count)
        numbers->columns = row_length;
    return RP_OK;
}

int rp_node_numbers(const rp_node *node, rp_numbers *numbers, rp_error *error) {
    *numbers = (rp_numbers){0};
    const rp_node *data = rp_node_find(node, "data");
    RP_TRY(add_numbers(node, data ? data : node, numbers, error));
    const rp_node *rows = rp_node_find(node, "rows"), *columns = rp_node_find(node, "cols");
    if (!rows || !columns)
        return RP_OK;
    double height, width;
    if (!rp_parse_number(rows->text, &height) || !rp_parse_number(columns->text, &width) ||
        height * width != numbers->count)
        return rp_fail_node(error, node,
                            "rows and cols say %.20s x %.20s, but data has %d numbers; make them agree",
                            rows->text, columns->text, numbers->count);
    if (height > 1 && width > 1)
        numbers->columns = (int)width;
    return RP_OK;
}

rp_numbers rp_numbers_of_grid(const rp_grid *grid) {
    rp_numbers numbers = {.count = grid->rows * grid->columns,
                          .columns = grid->rows > 1 && grid->columns > 1 ? grid->columns : 0};
    if (numbers.count <= RP_MAX_NODE_NUMBERS)
        memcpy(numbers.values, grid->values, numbers.count * sizeof(double));
    return numbers;
}

bool rp_numbers_fit(const rp_numbers *numbers, int rows, int columns) {
    return numbers->count == rows * columns && (!numbers->columns || numbers->columns == columns);
}

static int take_side(const rp_node *node, double value, int *side, rp_error *error) {
    if (value < 0 || value > RP_MAX_SIDE || value != floor(value))
        return rp_fail_node(error, node, "this is no size in pixels; give a whole number up to %d",
                            RP_MAX_SIDE);
    *side = (int)value;
    return RP_OK;
}

int rp_node_size(const rp_node *width, const rp_node *height, const rp_node *both, rp_stated_size *size,
                 rp_error *error) {
    *size = (rp_stated_size){0};
    if (!width && !height && both && rp_node_find(both, "width"))
        return rp_node_size(rp_node_find(both, "width"), rp_node_find(both, "height"), NULL, size, error);
    const rp_node *source = width ? width : height ? height : both;
    if (!source)
        return RP_OK;
    rp_numbers numbers = {0};
    RP_TRY(width && height ? add_numbers(width, width, &numbers, error)
                           : rp_node_numbers(source, &numbers, error));
    if (width && height)
        RP_TRY(add_numbers(height, height, &numbers, error));
    if (numbers.count != 2 || (numbers.values[0] == 0) != (numbers.values[1] == 0))
        return rp_fail_node(error, source, "a size needs a width and a height; give both");
    RP_TRY(take_side(source, numbers.values[0], &size->width, error));
    RP_TRY(take_side(height ? height : source, numbers.values[1], &size->height, error));
    size->source = size->width ? source : NULL;
    return RP_OK;
}
