#include "modules/raw/sensor.h"

#include <string.h>
#include <strings.h>

int rp_refuse_sensor(const char *kind, rp_error *error) {
    return rp_fail(error, RP_ERROR_UNSUPPORTED,
                   "the raw files of %s sensors cannot be read, only those of Bayer and monochrome ones; "
                   "convert it to a linear DNG or a TIFF",
                   kind);
}

int rp_find_bayer(const rp_filter_pattern *pattern, rp_bayer *bayer, rp_error *error) {
    const char(*at)[RP_LARGEST_PATTERN] = pattern->colours;
    bool repeats = pattern->rows % 2 == 0 && pattern->columns % 2 == 0;
    for (int y = 0; y < pattern->rows; y++) {
        for (int x = 0; x < pattern->columns; x++) {
            if (!strchr("RGB", at[y][x]))
                return rp_refuse_sensor("four-colour and CMY", error);
            repeats &= at[y][x] == at[y % 2][x % 2];
        }
    }
    const char cell[] = {at[0][0], at[0][1], at[1][0], at[1][1], '\0'};
    for (*bayer = RP_BAYER_RGGB; repeats && *bayer <= RP_BAYER_BGGR; ++*bayer)
        if (strcasecmp(cell, rp_bayer_name(*bayer)) == 0)
            return RP_OK;
    bool is_quad = pattern->rows == 4 && cell[0] == cell[1] && cell[0] == cell[2];
    return rp_refuse_sensor(pattern->rows == 6 ? "X-Trans"
                            : is_quad          ? "Quad Bayer"
                                               : "such non-Bayer",
                            error);
}
