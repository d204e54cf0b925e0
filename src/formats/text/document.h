/* YAML, JSON, XML and the other syntaxes of calibrations as one kind of tree. Private to src/formats.
 * Messages have no path. */
#ifndef RP_FORMATS_TEXT_DOCUMENT_H
#define RP_FORMATS_TEXT_DOCUMENT_H

#include "formats/text/grid.h"

enum { RP_MAX_LEVELS = 64, RP_MAX_NODES = 1 << 23 };

typedef enum rp_node_kind { RP_NODE_TEXT, RP_NODE_LIST, RP_NODE_MAPPING } rp_node_kind;

typedef struct rp_node {
    rp_node_kind kind;
    int line;         /* of its key, where it has one */
    const char *key;  /* "" outside a mapping */
    const char *text; /* "" unless it is text */
    bool plain;       /* text without quotes */
    struct rp_node *first, *last, *next;
    int levels, weight; /* its depth and its number of nodes, with aliases written out; 0 while it is open */
    struct rp_node *older; /* the document's nodes, for freeing */
} rp_node;

/* Start zeroed, and free it whatever the status. */
typedef struct rp_document {
    rp_node *root; /* NULL if the text holds nothing */
    rp_node *newest;
    int count;
} rp_document;

/* Makes a node from copies of the strings, as the last child of `parent` unless that is NULL. */
int rp_document_add(rp_document *document, rp_node *parent, rp_node_kind kind, const char *key,
                    const char *text, int line, rp_node **node, rp_error *error);
/* Adds each word of the text to the list. Cuts the text up. */
int rp_document_add_words(rp_document *document, rp_node *list, char *text, const char *separators,
                          rp_error *error);
void rp_document_free(rp_document *document);

typedef struct rp_folded_key {
    char text[64];
} rp_folded_key;
/* In lower case and without spaces, dashes or underscores: cameraMatrix and camera_matrix are one. */
rp_folded_key rp_fold_key(const char *key);

/* The child whose folded key comes first in `names` ("width|imagewidth"); NULL without one, or a mapping. */
const rp_node *rp_node_find(const rp_node *mapping, const char *names);
/* A list, or OpenCV's or ROS's mapping with `data`. */
bool rp_node_is_array(const rp_node *node);

enum { RP_MAX_NODE_NUMBERS = 16 };

typedef struct rp_numbers {
    int count, columns;                 /* `columns` is 0 for a flat list, which states no shape */
    double values[RP_MAX_NODE_NUMBERS]; /* by rows; finite */
} rp_numbers;

int rp_node_numbers(const rp_node *node, rp_numbers *numbers, rp_error *error);
/* Of a grid with too many, only the count. */
rp_numbers rp_numbers_of_grid(const rp_grid *grid);
bool rp_numbers_fit(const rp_numbers *numbers, int rows, int columns);

/* A size from a width and a height, or from one key that holds both; 0 x 0 and no `source` if unstated. */
typedef struct rp_stated_size {
    int width, height;
    const rp_node *source;
} rp_stated_size;
int rp_node_size(const rp_node *width, const rp_node *height, const rp_node *both, rp_stated_size *size,
                 rp_error *error);

/* Puts the node's line and key before the message. */
void rp_node_locate(const rp_node *node, rp_error *error);
#define rp_fail_node(error, node, ...)                                                                       \
    (rp_error_set((error), __VA_ARGS__), rp_node_locate((node), (error)), RP_ERROR_INVALID)

#endif
