/* NumPy's arrays: as frames, as plain numbers, as maps, as curves and as homographies. */
#include "formats/image/npy.h"
#include "formats/calibration/homography.h"
#include "formats/calibration/lut.h"
#include "formats/calibration/remap.h"
#include "formats/text/grid.h"
#include "image_files.h"

#include <math.h>

#define PATH "1.npy"

static void add_array(int version, const char *type, bool fortran_order, const char *shape, int bytes) {
    rp_text header = {0}, file = {0};
    rp_text_print(&header, "{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }    \n", type,
                  fortran_order ? "True" : "False", shape);
    rp_text_print(&file, "\x93NUMPY");
    rp_text_add(&file, (char[]){(char)version, 0, (char)header.length, 0, 0, 0}, version == 1 ? 4 : 6);
    rp_text_add(&file, header.data, header.length);
    for (int i = 0; i < bytes; i++)
        rp_text_add(&file, &(char){(char)(0x30 + i * i % 19)}, 1);
    add_seed(file.data, file.length);
    free(header.data);
    free(file.data);
}

void make_seeds(void) {
    add_array(1, "<u2", false, "3, 5", 30);
    add_array(1, ">u2", true, "2, 3, 3", 36);
    add_array(2, "|u1", false, "2, 2, 17", 68);
    add_array(3, "<f4", false, "2, 3, 2", 48);
    add_array(1, ">f8", true, "3, 3", 72);
    add_array(1, "<f2", true, "2, 2, 1, 17", 136);
    add_array(1, "<i8", false, "4,", 32);
    add_array(1, "|b1", false, "2, 2, 2, 3", 24);
    add_array(1, ">i4", false, "", 4);
}

static bool try_as_numbers(void) {
    rp_npy_shape shape;
    float *narrow;
    rp_error error;
    if (!is_accepted(rp_npy_read_floats(PATH, MAX_SAMPLES, &shape, &narrow, &error), &error, PATH))
        return false;
    rp_grid grid = {0};
    bool is_grid = rp_grid_read_npy(PATH, &grid, &error) == RP_OK;
    for (size_t i = 0; is_grid && i < shape.count; i++)
        require(narrow[i] == (float)grid.values[i] || fabs(narrow[i] / grid.values[i] - 1) < 2e-7,
                "value %zu is %g as a double, and %g as a float", i, grid.values[i], narrow[i]);
    free(grid.values);
    free(narrow);
    return true;
}

static void try_as_calibration(void) {
    rp_image map;
    rp_lut_table lut;
    rp_homography homography;
    rp_error error;
    if (is_accepted(rp_remap_read(PATH, &map, &error), &error, PATH))
        rp_image_free(&map);
    if (is_accepted(rp_lut_read(PATH, &lut, &error), &error, PATH))
        rp_lut_free(&lut);
    is_accepted(rp_homography_read(PATH, &homography, &error), &error, PATH);
}

bool try_input(const char *bytes, size_t size) {
    if (*bytes != '\x93')
        return false;
    write_input(PATH, bytes, size);
    bool accepted = try_as_numbers();
    try_as_calibration();
    for (int page = 0; page < MAX_PAGES && try_page(PATH, page, &rp_format_npy); page++)
        accepted = true;
    return accepted;
}
