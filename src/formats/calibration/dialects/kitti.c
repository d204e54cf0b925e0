/* KITTI's files. calib_cam_to_cam.txt describes each camera twice: as it is (S_00, K_00, D_00, R_00, T_00),
 * and rectified (S_rect_00, R_rect_00, P_rect_00). The benchmarks' files have only P0 to P3, rectified. */
#include "formats/calibration/dialects/dialects.h"

#include "geometry/matrix.h"

#include <string.h>

enum { CAMERAS = 4 };

static const char blanks[] = " \t";

bool rp_is_kitti(const char *text) {
    for (text = rp_skip_comments(text); *text; text = rp_skip_comments(text + strcspn(text, "\n"))) {
        size_t length = strcspn(text, ": \t\n");
        const char *value = text + length + strspn(text + length, ": \t");
        if (rp_is_digit(*value) && length >= 2 && rp_is_digit(text[length - 1]) &&
            ((length == 2 && *text == 'P') || strncmp(text, "P_rect_0", 8) == 0 ||
             strncmp(text, "K_0", 3) == 0)) {
            value += strcspn(value, " \t\n");
            value += strspn(value, blanks);
            if (rp_is_digit(*value) || *value == '-')
                return true;
        }
    }
    return false;
}

int rp_document_parse_kitti(rp_document *document, char *text, rp_error *error) {
    enum { MOST_KEYS = 1024 };
    RP_TRY(rp_document_add(document, NULL, RP_NODE_MAPPING, "", "", 1, &document->root, error));
    for (int number = 1, keys = 0; text; number++) {
        char *line = strsep(&text, "\n");
        line += strspn(line, blanks);
        line[strcspn(line, "#")] = '\0';
        const char *key = strsep(&line, ": \t");
        if (!line)
            continue;
        if (++keys > MOST_KEYS)
            return rp_fail_line(error, number, "over the limit of %d keys; keep the cameras'", MOST_KEYS);
        const rp_node *earlier = rp_node_find(document->root, rp_fold_key(key).text);
        if (earlier && strchr("KP", *key))
            return rp_fail_line(error, number, "'%.60s' is already on line %d; keep only one", key,
                                earlier->line);
        rp_node *list;
        RP_TRY(rp_document_add(document, document->root, RP_NODE_LIST, key, "", number, &list, error));
        RP_TRY(rp_document_add_words(document, list, line, ": \t", error));
    }
    return RP_OK;
}

static void restate_raw(const rp_node *root, const char *number, rp_restatement *out) {
    static const char *const keys[][2] = {
        {"s", "resolution"},        {"k", "K"},    {"d", "D"}, {"r", "rotation"}, {"t", "translation"},
        {"rrect", "rectification"}, {"prect", "P"}};
    for (int i = 0; i < RP_COUNT(keys); i++)
        rp_restate_node(out, keys[i][1], rp_find_joined(root, keys[i][0], number));
}

static void restate_rectified(const rp_node *projection, const rp_node *size, rp_restatement *out) {
    rp_numbers numbers = {0};
    if (out->status == RP_OK)
        out->status = rp_node_numbers(projection, &numbers, out->error);
    if (out->status == RP_OK && numbers.count != 12)
        out->status = rp_fail_node(out->error, projection, "these %d numbers are not a projection; give 12",
                                   numbers.count);
    const double *p = numbers.values;
    rp_restate_numbers(out, "K", (double[]){p[0], p[1], p[2], p[4], p[5], p[6], p[8], p[9], p[10]}, 9);
    rp_restate_numbers(out, "D", NULL, 0);
    rp_restate_numbers(out, "rectification", (double[])RP_MATRIX_IDENTITY, 9);
    rp_restate_node(out, "P", projection);
    rp_restate_node(out, "resolution", size);
}

static bool is_size_of_frames(const rp_node *size, rp_restatement *out) {
    return size && size->first && rp_restated_number(out, size->first) == out->width &&
           rp_restated_number(out, size->first->next) == out->height;
}

void rp_restate_kitti(const rp_node *root, rp_restatement *out) {
    for (int camera = 0; camera < CAMERAS; camera++) {
        char name[] = "image_00", *number = name + 6;
        number[1] = (char)('0' + camera);
        const rp_node *matrix = rp_find_joined(root, "k", number);
        const rp_node *projection = rp_find_joined(root, "prect", number);
        projection = projection ? projection : rp_find_joined(root, "p", number + 1);
        if (matrix && (!projection || is_size_of_frames(rp_find_joined(root, "s", number), out))) {
            rp_restate_camera(out, name, matrix->line);
            restate_raw(root, number, out);
        } else if (projection) {
            rp_restate_camera(out, name, projection->line);
            restate_rectified(projection, rp_find_joined(root, "srect", number), out);
        }
    }
}
