#include "formats/image/tiff/exif.h"

enum {
    EXPOSURE_TIME = 33434,
    EXIF_DIRECTORY = 34665,
    SENSITIVITY = 34855, /* 16 bits, so 65535 stands for anything higher */
    STANDARD_OUTPUT_SENSITIVITY = 34865,
    ISO_SPEED = 34867,
};

static bool is_wanted(uint16_t tag, const void *user) {
    (void)user;
    return tag == EXPOSURE_TIME || tag == EXIF_DIRECTORY || tag == SENSITIVITY ||
           (tag >= STANDARD_OUTPUT_SENSITIVITY && tag <= ISO_SPEED);
}

static double find_iso(const rp_tiff_directory *tags) {
    double iso = rp_tiff_positive_real(tags, SENSITIVITY);
    if (iso == UINT16_MAX)
        iso = 0;
    for (int tag = ISO_SPEED; iso == 0 && tag >= STANDARD_OUTPUT_SENSITIVITY; tag--)
        iso = rp_tiff_positive_real(tags, tag);
    return iso;
}

rp_tags rp_exif_read_tags(const rp_tiff_header *header, uint64_t offset) {
    rp_tiff_directory found = {0};
    rp_tiff_read_directory(header, offset, is_wanted, NULL, &found);
    rp_tiff_read_directory(header, rp_tiff_number(&found, EXIF_DIRECTORY, 0), is_wanted, NULL, &found);
    rp_tags tags = {.exposure = rp_tiff_positive_real(&found, EXPOSURE_TIME), .iso = find_iso(&found)};
    rp_tiff_directory_free(&found);
    return tags;
}
