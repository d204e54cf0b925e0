#include "formats/calibration/unknown.h"

#include "formats/image/format.h"
#include "formats/text/data_file.h"

#include <string.h>

/* Whether a line begins with a word and then `mark`. */
static bool has_assignment(const char *text, char mark) {
    static const char word[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    for (text = rp_skip_comments(text); *text; text = rp_skip_comments(text + strcspn(text, "\n"))) {
        const char *end = text + strspn(text, word), *found = end + strspn(end, " \t");
        if (end > text && *found == mark &&
            (mark == '{' || !strchr("\n", found[1 + strspn(found + 1, " \t")])))
            return true;
    }
    return false;
}

const char *rp_guess_foreign_format(const char *path, const char *text) {
    static const struct {
        const char *name, *sign, *extensions;
    } formats[] = {
        {"COLMAP's cameras.txt", "CAMERA_ID, MODEL", NULL},
        {"KITTI's", "calib_time:", NULL},
        {"KITTI's", "\nP1: ", NULL},
        {"mrcal's", "'lensmodel'", "cameramodel"},
        {"Middlebury's", "doffs=", NULL},
        {"a ZED camera's", "[LEFT_CAM_", NULL},
        {"Hugin's or PTGui's", NULL, "pto|pts"},
        {"OpenPTV's", NULL, "ori|addpar"},
        {"a colour table other than .cube", NULL, "3dl|spi1d|spi3d|csp|vlt|mga|m3d|look"},
        {"TOML", NULL, "toml"},
    };
    for (int i = 0; i < RP_COUNT(formats); i++) {
        const char *sign = formats[i].sign ? strstr(text, formats[i].sign) : NULL;
        /* OpenCV's P1 is a matrix, and KITTI's a row of bare numbers. */
        if ((sign && (*sign != '\n' || rp_is_digit(sign[strlen(formats[i].sign)]))) ||
            (formats[i].extensions && rp_choice_index(formats[i].extensions, rp_extension_of(path)) >= 0))
            return formats[i].name;
    }
    if (*rp_skip_comments(text) == '[' && !strcasestr(text, "[image]") && has_assignment(text, '='))
        return "TOML, or INI other than ROS's";
    return has_assignment(text, '{') ? "Protocol Buffers' text" : NULL;
}

bool rp_begins_as_yaml(const char *text) {
    text = rp_skip_comments(text);
    return strchr("%{/", *text) || strncmp(text, "--", 2) == 0 || strncmp(text, "- ", 2) == 0 ||
           (*text == '[' && strchr(text, '{')) || text[strcspn(text, ":=\n")] == ':';
}

int rp_refuse_unknown_format(const char *guess, const char *remedy, rp_error *error) {
    return rp_fail(error, RP_ERROR_UNSUPPORTED,
                   "this is not a calibration format that rigpipe knows%s%s%s; %s",
                   guess ? " (it looks like " : "", guess ? guess : "", guess ? ")" : "", remedy);
}
