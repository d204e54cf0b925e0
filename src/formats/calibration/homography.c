#include "formats/calibration/homography.h"

#include "core/image.h"
#include "formats/calibration/unknown.h"
#include "formats/calibration/version.h"
#include "formats/image/npy.h"
#include "formats/text/brackets.h"
#include "formats/text/matlab.h"
#include "formats/text/sections.h"
#include "formats/text/xml.h"
#include "formats/text/yaml.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

static int take_matrix(const rp_numbers *numbers, rp_homography *homography, rp_error *error) {
    if (!rp_numbers_fit(numbers, 3, 3) && !rp_numbers_fit(numbers, 2, 3))
        return rp_fail(
            error, RP_ERROR_INVALID,
            "these %d numbers are not a homography; give 3 rows of 3, or 2 rows of 3 for an affine one",
            numbers->count);
    memcpy(homography->matrix, numbers->values, numbers->count * sizeof(double));
    double inverse[9];
    if (!rp_matrix_invert(homography->matrix, inverse))
        return rp_fail(error, RP_ERROR_INVALID,
                       "the matrix is singular; fit it again, from points that are not on one line");
    return RP_OK;
}

static int take_grid(const rp_grid *grid, rp_homography *homography, rp_error *error) {
    rp_numbers numbers = rp_numbers_of_grid(grid);
    return take_matrix(&numbers, homography, error);
}

static int find_matrix(const rp_node *root, const rp_node **matrix, rp_error *error) {
    *matrix = root && rp_node_is_array(root) ? root : rp_node_find(root, "homography|homographymatrix");
    const rp_node *short_name = rp_node_find(root, "h");
    if (!*matrix && short_name && short_name->kind != RP_NODE_TEXT)
        *matrix = short_name;
    if (*matrix)
        return RP_OK;
    for (const rp_node *child = root ? root->first : NULL; child; child = child->next) {
        rp_numbers numbers;
        if (rp_node_numbers(child, &numbers, error) != RP_OK ||
            !(rp_numbers_fit(&numbers, 3, 3) || (numbers.count == 6 && numbers.columns == 3)))
            continue;
        if (*matrix)
            return rp_fail_node(error, child,
                                "this and %.100s could both be the homography; name the right one H",
                                (*matrix)->key);
        *matrix = child;
    }
    if (!*matrix)
        return rp_fail(error, RP_ERROR_INVALID,
                       "no key holds a 3x3 matrix of finite numbers; put one under H");
    if (rp_choice_index("cameramatrix|k", rp_fold_key((*matrix)->key).text) >= 0)
        return rp_fail_node(error, *matrix,
                            "this describes a lens; use undistort, or put a homography under H");
    return RP_OK;
}

static int take_document(const rp_node *root, rp_homography *homography, rp_error *error) {
    const rp_node *matrix;
    rp_numbers numbers;
    RP_TRY(rp_check_calibration_version(root, error));
    RP_TRY(find_matrix(root, &matrix, error));
    RP_TRY(rp_node_numbers(matrix, &numbers, error));
    if (take_matrix(&numbers, homography, error) != RP_OK) {
        rp_node_locate(matrix, error);
        return RP_ERROR_INVALID;
    }
    rp_stated_size size;
    RP_TRY(rp_node_size(rp_node_find(root, "outputwidth|width"), rp_node_find(root, "outputheight|height"),
                        rp_node_find(root, "outputsize"), &size, error));
    if (size.source && rp_check_size(size.width, size.height, 1, error) != RP_OK) {
        rp_node_locate(size.source, error);
        return RP_ERROR_INVALID;
    }
    homography->width = size.width;
    homography->height = size.height;
    RP_TRY(rp_node_size(rp_node_find(root, "inputwidth"), rp_node_find(root, "inputheight"),
                        rp_node_find(root, "inputsize"), &size, error));
    homography->input_width = size.width;
    homography->input_height = size.height;
    return RP_OK;
}

/* An array that a program printed may have a colon in its label, but is no YAML. */
static bool is_printed(const char *text) {
    rp_text rows = {0};
    bool is_array = rp_add_bracketed_rows(text, &rows);
    free(rows.data);
    const char *bracket = strpbrk(text, "[(");
    return rp_is_matlab_display(text) ||
           (is_array && (!strchr(bracket, ',') || strchr(bracket, ';') || strchr(bracket, '(')));
}

static bool is_yaml(const char *text) {
    if (is_printed(text))
        return false;
    if (*rp_skip_comments(text) == '[' && strstr(text, "],"))
        return true;
    for (text = rp_skip_comments(text); *text; text = rp_skip_comments(text + strcspn(text, "\n")))
        if (text[strcspn(text, ":#\n")] == ':' || strncmp(text, "- ", 2) == 0)
            return true;
    return false;
}

static int read_text(char **text, rp_grid *grid, rp_document *document, rp_homography *homography,
                     rp_error *error) {
    if (rp_is_xml(*text)) {
        RP_TRY(rp_document_parse_xml(document, *text, error));
    } else if (is_yaml(*text)) {
        RP_TRY(rp_document_parse_yaml(document, *text, RP_YAML_CALIBRATION, error));
    } else {
        RP_TRY(rp_grid_parse(text, NULL, grid, error));
        return take_grid(grid, homography, error);
    }
    return take_document(document->root, homography, error);
}

static int read_file(const char *path, char **text, rp_grid *grid, rp_document *document,
                     rp_homography *homography, rp_error *error) {
    if (rp_is_npy_file(path)) {
        RP_TRY(rp_grid_read_npy(path, grid, error));
        return take_grid(grid, homography, error);
    }
    RP_TRY(rp_read_text_or_xml(path, text, error));
    const char *guess = rp_guess_foreign_format(path, *text);
    if (*rp_skip_comments(*text) == '[' && rp_begins_with_assignment(*text))
        guess = "TOML or INI";
    int status = read_text(text, grid, document, homography, error);
    return status != RP_OK && guess
               ? rp_refuse_unknown_format(
                     guess, "give the matrix as YAML, JSON, XML, rows of numbers or .npy", error)
               : status;
}

int rp_homography_read(const char *path, rp_homography *homography, rp_error *error) {
    *homography = (rp_homography){.matrix = RP_MATRIX_IDENTITY};
    char *text = NULL;
    rp_grid grid = {0};
    rp_document document = {0};
    int status = read_file(path, &text, &grid, &document, homography, error);
    rp_document_free(&document);
    free(grid.values);
    free(text);
    return rp_name_file(path, status, error);
}

int rp_homography_write(const char *path, const rp_homography *homography, bool overwrite, rp_error *error) {
    double inverse[9];
    if (!rp_matrix_invert(homography->matrix, inverse))
        return rp_fail(error, RP_ERROR_INVALID, "%s: the homography is singular or not finite; fit it again",
                       path);
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return rp_name_file(path, rp_fail_memory(error), error);
    locale_t previous = uselocale(plain);
    rp_text text = {0};
    rp_text_print(&text, "%%YAML:1.0\n---\nrigpipe_format: %d\n", RP_CALIBRATION_VERSION);
    if (homography->width && homography->height)
        rp_text_print(&text, "width: %d\nheight: %d\n", homography->width, homography->height);
    if (homography->input_width && homography->input_height)
        rp_text_print(&text, "input_width: %d\ninput_height: %d\n", homography->input_width,
                      homography->input_height);
    rp_text_print(&text, "H: !!opencv-matrix\n   rows: 3\n   cols: 3\n   dt: d\n   data: [ ");
    for (int i = 0; i < 9; i++)
        rp_text_print(&text, "%.16e%s", homography->matrix[i],
                      i == 8       ? " ]\n"
                      : i % 3 == 2 ? ",\n           "
                                   : ", ");
    uselocale(previous);
    freelocale(plain);
    return rp_write_text_file(path, &text, overwrite, error);
}
