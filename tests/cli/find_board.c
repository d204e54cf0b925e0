/* For test_boards.py. Prints a line of JSON for each image, with what rp_target_find makes of it:
 *   find_board BOARD MARKER DICTIONARY IMAGE...
 * MARKER is a fraction of a square, or 0. DICTIONARY may be empty. */
#include "formats/image/format.h"
#include "tools/board/board.h"

#include <stdio.h>
#include <stdlib.h>

static void print_view(const rp_target *target, const rp_target_view *view) {
    printf("{\"mirrored\": %d, \"layout\": %d, \"seen\": [%d, %d], \"dictionary\": \"%s\", \"corners\": [",
           view->is_mirrored, view->layout, view->seen_columns, view->seen_rows,
           view->seen_dictionary ? view->seen_dictionary : "");
    for (int i = 0; i < view->count; i++)
        printf("%s[%d, %.4f, %.4f]", i ? ", " : "", view->corners[i].id, view->corners[i].x,
               view->corners[i].y);
    printf("], \"symmetries\": [");
    for (int symmetry = 0; symmetry < RP_SYMMETRIES; symmetry++) {
        rp_symmetry_kind kind = rp_target_symmetry_kind(target, symmetry);
        printf("%s[%d", symmetry ? ", " : "", kind);
        for (int id = 0; kind != RP_SYMMETRY_NONE && id < rp_target_corner_count(target); id++)
            printf(", %d", rp_target_renumber(target, symmetry, id));
        printf("]");
    }
    printf("]}\n");
}

static int find_in(const rp_target *target, const char *path, rp_error *error) {
    rp_reader *reader;
    RP_TRY(rp_reader_open(path, NULL, &reader, error));
    rp_image image = {0};
    rp_target_view view = {0};
    int status = rp_image_allocate(&image, &rp_reader_info(reader)->layout, error);
    if (status == RP_OK)
        status = rp_reader_read(reader, &image, error);
    if (status == RP_OK)
        status = rp_target_find(target, &image, &view, error);
    if (status == RP_OK)
        print_view(target, &view);
    rp_target_view_free(&view);
    rp_image_free(&image);
    rp_reader_close(reader);
    return status;
}

int main(int count, char **words) {
    if (count < 4)
        return 2;
    rp_error error;
    rp_target target;
    int status =
        rp_target_parse(words[1], 1, strtod(words[2], NULL), *words[3] ? words[3] : NULL, &target, &error);
    for (int i = 4; status == RP_OK && i < count; i++)
        status = find_in(&target, words[i], &error);
    if (status != RP_OK)
        fprintf(stderr, "%s\n", error.message);
    return status == RP_OK ? 0 : 2;
}
