#include "formats/calibration/dialects/restate.h"

#include <locale.h>

const rp_node *rp_find_joined(const rp_node *mapping, const char *start, const char *end) {
    char key[64];
    snprintf(key, sizeof key, "%s%s", start, end);
    return rp_node_find(mapping, key);
}

double rp_restated_number(rp_restatement *out, const rp_node *node) {
    double number = 0;
    if (out->status == RP_OK && node && !rp_parse_number(node->text, &number))
        out->status = rp_fail_node(out->error, node, "'%.40s' is not a finite number; write one, as in 0.25",
                                   node->text);
    return number;
}

/* NULL after a failure. */
static rp_node *add(rp_restatement *out, rp_node *parent, rp_node_kind kind, const char *key,
                    const char *text, int line) {
    rp_node *node = NULL;
    if (out->status == RP_OK)
        out->status = rp_document_add(out->document, parent, kind, key, text, line ? line : parent->line,
                                      &node, out->error);
    return node;
}

void rp_restate_camera(rp_restatement *out, const char *name, int line) {
    if (!out->root)
        out->root = add(out, NULL, RP_NODE_MAPPING, "", "", 1);
    out->camera = add(out, out->root, RP_NODE_MAPPING, name, "", line);
}

void rp_restate_node(rp_restatement *out, const char *key, const rp_node *node) {
    rp_node *copy = node ? add(out, out->camera, node->kind, key, node->text, node->line) : NULL;
    if (copy)
        copy->first = node->first;
}

void rp_restate_numbers(rp_restatement *out, const char *key, const double *numbers, int count) {
    rp_node *list = add(out, out->camera, RP_NODE_LIST, key, "", 0);
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) {
        out->status = rp_fail_memory(out->error);
        return;
    }
    locale_t before = uselocale(plain);
    for (int i = 0; i < count; i++) {
        char text[32];
        snprintf(text, sizeof text, "%.17g", numbers[i]);
        add(out, list, RP_NODE_TEXT, "", text, 0);
    }
    uselocale(before);
    freelocale(plain);
}

void rp_restate_lens(rp_restatement *out, const rp_node *mapping, const char *prefix, bool is_fisheye) {
    static const char *const keys[2][12] = {
        {"fx", "fy", "cx", "cy", "k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6"},
        {"fx", "fy", "cx", "cy", "k1", "k2", "k3", "k4"}};
    double numbers[12] = {0};
    for (int i = 0; i < 12 && keys[is_fisheye][i]; i++) {
        const rp_node *node = rp_find_joined(mapping, prefix, keys[is_fisheye][i]);
        if (!node && i < 4 && out->status == RP_OK)
            out->status =
                rp_fail_line(out->error, out->camera->line, "this camera has no %s; add it", keys[0][i]);
        numbers[i] = rp_restated_number(out, node);
    }
    rp_restate_numbers(out, "intrinsics", numbers, 4);
    rp_restate_numbers(out, "distortion", numbers + 4, 8);
    add(out, out->camera, RP_NODE_TEXT, "model", is_fisheye ? "fisheye" : "pinhole", 0);
}
