#include "formats/calibration/unknown.h"

#include "formats/image/format.h"
#include "formats/text/data_file.h"

#include <string.h>

/* Whether a line begins with a word and then a brace. */
static bool opens_block(const char *text) {
    static const char word[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    for (text = rp_skip_comments(text); *text; text = rp_skip_comments(text + strcspn(text, "\n"))) {
        const char *end = text + strspn(text, word);
        if (end > text && end[strspn(end, " \t")] == '{')
            return true;
    }
    return false;
}

const char *rp_guess_foreign_format(const char *path, const char *text) {
    static const struct {
        const char *name, *sign, *extensions;
    } formats[] = {
        {"COLMAP's cameras.txt", "CAMERA_ID, MODEL", NULL},
        {"mrcal's", "'lensmodel'", "cameramodel"},
        {"Middlebury's", "doffs=", NULL},
        {"Hugin's or PTGui's", NULL, "pto|pts"},
        {"OpenPTV's", NULL, "ori|addpar"},
        {"a colour table other than .cube", NULL, "3dl|spi1d|spi3d|csp|vlt|mga|m3d|look"},
    };
    for (int i = 0; i < RP_COUNT(formats); i++)
        if ((formats[i].sign && strstr(text, formats[i].sign)) ||
            (formats[i].extensions && rp_choice_index(formats[i].extensions, rp_extension_of(path)) >= 0))
            return formats[i].name;
    return opens_block(text) ? "Protocol Buffers' text" : NULL;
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
