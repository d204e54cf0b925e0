#include "formats/image/tags/radiometry.h"

#include "formats/image/tags/xmp.h"

#include <math.h>
#include <string.h>

enum { MOST_TERMS = (RP_VIGNETTING_DEGREE + 1) * (RP_VIGNETTING_DEGREE + 2) / 2 };

bool rp_tells_radiometry(uint16_t tag) {
    return tag == RP_TAG_XMP || tag == RP_TAG_BLACK_LEVEL || tag == RP_TAG_BITS || tag == RP_TAG_MODEL;
}

static bool is_power(double number) {
    return number >= 0 && number == floor(number);
}

/* The "name" of such a polynomial lists each term's powers of x and y. */
static const char *read_polynomial_in_x_and_y(const char *xmp, rp_radiometry *model) {
    double terms[MOST_TERMS], powers[MOST_TERMS][2];
    int count = rp_xmp_numbers(xmp, "VignettingPolynomial2D", terms, MOST_TERMS);
    if (!count)
        return "VignettingPolynomial";
    if (rp_xmp_numbers(xmp, "VignettingPolynomial2DName", (double *)powers, 2 * MOST_TERMS) != 2 * count)
        return "VignettingPolynomial2DName";
    for (int i = 0; i < count; i++) {
        double of_x = powers[i][0], of_y = powers[i][1];
        if (!is_power(of_x) || !is_power(of_y) || of_x + of_y > RP_VIGNETTING_DEGREE)
            return "VignettingPolynomial2DName";
        model->vignetting[(int)of_y][(int)of_x] += terms[i];
    }
    return NULL;
}

static const char *read_vignetting(const char *xmp, rp_radiometry *model) {
    double terms[RP_VIGNETTING_DEGREE];
    int count = rp_xmp_numbers(xmp, "VignettingPolynomial", terms, RP_VIGNETTING_DEGREE);
    if (!count)
        return read_polynomial_in_x_and_y(xmp, model);
    model->is_radial = true;
    model->vignetting[0][0] = 1;
    memcpy(&model->vignetting[0][1], terms, count * sizeof *terms);
    return rp_xmp_numbers(xmp, "VignettingCenter", model->centre, 2) == 2 ? NULL : "VignettingCenter";
}

/* Returns the tag that it lacks. */
static const char *read_model(const rp_tiff_directory *main, rp_tags *tags) {
    rp_radiometry *model = &tags->radiometry;
    const char *xmp = rp_tiff_text(main, RP_TAG_XMP);
    if (rp_xmp_numbers(xmp, "RadiometricCalibration", model->factors, 3) != 3 || model->factors[0] <= 0)
        return "RadiometricCalibration";
    const rp_tiff_entry *levels = rp_tiff_find_entry(main, RP_TAG_BLACK_LEVEL);
    for (uint64_t i = 0; levels && i < levels->count; i++)
        model->black += rp_tiff_real(main, RP_TAG_BLACK_LEVEL, i) / (double)levels->count;
    if (!levels || !isfinite(model->black))
        return "BlackLevel";
    uint64_t bits = rp_tiff_number(main, RP_TAG_BITS, 0);
    model->full_count = bits && bits < 16 ? 1 << bits : 65536;
    /* Early RedEdge firmware states 1/6329 s for an exposure of 0.274 ms. */
    bool is_misstated =
        fabs(tags->exposure - 1.0 / 6329) < 1e-6 && strcmp(rp_tiff_text(main, RP_TAG_MODEL), "Altum") != 0;
    model->exposure = is_misstated ? 274e-6 : tags->exposure;
    return !tags->exposure ? "ExposureTime" : !tags->iso ? "ISOSpeed" : read_vignetting(xmp, model);
}

void rp_read_radiometry(const rp_tiff_directory *main, rp_tags *tags) {
    tags->radiometry.lacks = read_model(main, tags);
    tags->radiometry.is_whole = !tags->radiometry.lacks;
}
