#include "formats/image/png/filter.h"

#include "formats/image/png/vector.h"

SPECIALISED void subtract_predictions(rp_png_rows rows, rp_png_filter filter, const uint8_t *plain,
                                      const uint8_t *above, uint8_t *to) {
    for (size_t i = 0; i < rows.bytes; i += LANES) {
        vector left = load(plain + i - rows.pixel_bytes), up = load(above + i), prediction = {0};
        if (filter == RP_PNG_SUB)
            prediction = left;
        else if (filter == RP_PNG_UP)
            prediction = up;
        else if (filter == RP_PNG_AVERAGE)
            prediction = average(left, up);
        else if (filter == RP_PNG_PAETH)
            prediction = paeth(left, up, load(above + i - rows.pixel_bytes));
        store(to + i, load(plain + i) - prediction);
    }
}

void rp_png_filter_row(const rp_png_rows *rows, rp_png_filter filter, const uint8_t *plain,
                       const uint8_t *above, uint8_t *filtered) {
    *filtered++ = filter;
    if (filter == RP_PNG_SUB)
        subtract_predictions(*rows, RP_PNG_SUB, plain, above, filtered);
    else if (filter == RP_PNG_UP)
        subtract_predictions(*rows, RP_PNG_UP, plain, above, filtered);
    else if (filter == RP_PNG_AVERAGE)
        subtract_predictions(*rows, RP_PNG_AVERAGE, plain, above, filtered);
    else if (filter == RP_PNG_PAETH)
        subtract_predictions(*rows, RP_PNG_PAETH, plain, above, filtered);
    else
        memcpy(filtered, plain, rows->bytes);
}
