/* Lists of defects, curves and cubes. */
#include "formats/calibration/defect_list.h"
#include "formats/calibration/lut.h"
#include "text_files.h"

enum { WIDTH = 2000, HEIGHT = 40 };

void make_seeds(void) {
    static const char *const texts[] = {
        "x,y,kind\n1999,39,hot\n0,7,dead\n",
        "Sensor 4\n\n;\"row\";note;col\n0;39;\"a; b\";1999\n1;7;;0 # faint\n",
        "# y x\n3.9e+01\t1.999e+03\n",
        "gain\n0\n0.25\n1\n",
        "0, 10, 20, 255",
        "B|G|R\n0|0|1\n1|2|3\n",
        "input;output\n64;0,5\n4095;1\n",
        "TITLE \"a, b\"\nLUT_1D_SIZE 2\nDOMAIN_MIN 0 0 -1\nDOMAIN_MAX 1 1 2\n0 0 0\n1 2 3\n",
        "LUT_3D_SIZE 2\nLUT_3D_INPUT_RANGE 0 4\n0 0 0\n1 0 0\n0 1 0\n1 1 0\n0 0 1\n1 0 1\n0 1 1\n1 1 1\n",
    };
    add_text_seeds(texts, RP_COUNT(texts));
}

static int read_defects(const char *path, rp_text *result, rp_error *error) {
    rp_defect *defects;
    size_t count;
    RP_TRY(rp_defect_list_read(path, WIDTH, HEIGHT, &defects, &count, error));
    for (size_t i = 0; i < count; i++) {
        rp_defect pixel = defects[i];
        require(pixel.x >= 0 && pixel.x < WIDTH && pixel.y >= 0 && pixel.y < HEIGHT, "a pixel is outside");
        rp_text_print(result, "%d %d %d\n", pixel.x, pixel.y, pixel.dead);
    }
    free(defects);
    return RP_OK;
}

static int read_lut(const char *path, rp_text *result, rp_error *error) {
    rp_lut_table lut;
    RP_TRY(rp_lut_read(path, &lut, error));
    size_t side = lut.size, entries = lut.kind == RP_LUT_CUBE ? side * side * side : side;
    require(side >= 2 && lut.count == entries * (lut.kind == RP_LUT_POINTS ? 2 : lut.channels),
            "%zu values do not fill a table of size %zu", lut.count, side);
    for (int channel = 0; channel < 3; channel++) {
        float span = lut.high[channel] - lut.low[channel];
        require(span > 0 && isnormal(span), "the inputs span %g, which nothing can be divided by", span);
        add_finite(result, (double[]){lut.low[channel], lut.high[channel]}, 2);
    }
    for (size_t i = 0; i < lut.count; i++)
        add_finite(result, &(double){lut.values[i]}, 1);
    rp_lut_free(&lut);
    return RP_OK;
}

bool try_input(const char *bytes, size_t size) {
    bool is_list = try_text_file(read_defects, bytes, size);
    return try_text_file(read_lut, bytes, size) || is_list;
}
