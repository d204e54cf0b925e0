#include "modules/bags/encoding.h"

#include "core/text.h"

#include <string.h>

/* Moves past the first of `words` that the text starts with, and gives its index; -1 if none does. */
static int take_word(const char **text, const char *words) {
    for (int index = 0; *words; index++) {
        size_t length = strcspn(words, "|");
        if (strncasecmp(*text, words, length) == 0) {
            *text += length;
            return index;
        }
        words += length + (words[length] == '|');
    }
    return -1;
}

/* mono8, bgra16, bayer_rggb8 */
static bool find_named(const char *name, rp_encoding *encoding) {
    enum { MONO, RGBA, BGRA, RGB, BGR, BAYER };
    int kind = take_word(&name, "mono|rgba|bgra|rgb|bgr|bayer_");
    int pattern = kind == BAYER ? take_word(&name, "rggb|grbg|gbrg|bggr") : 0;
    int depth = rp_choice_index("8|16", name), channels = kind == MONO || kind == BAYER ? 1 : 3;
    *encoding = (rp_encoding){{'u', .bytes = depth + 1},
                              channels + (kind == RGBA || kind == BGRA),
                              channels,
                              kind == BGR || kind == BGRA,
                              .bayer = kind == BAYER ? (rp_bayer)(RP_BAYER_RGGB + pattern) : RP_BAYER_NONE};
    return kind >= 0 && pattern >= 0 && depth >= 0;
}

/* OpenCV's types, such as 16UC1. Three 8-bit channels are in OpenCV's order, as ROS's viewers take them. */
static bool find_numbered(const char *name, rp_encoding *encoding) {
    static const char kinds[] = "uiuiifff", bytes[] = {1, 1, 2, 2, 4, 2, 4, 8};
    int type = take_word(&name, "8UC|8SC|16UC|16SC|32SC|16FC|32FC|64FC");
    int64_t channels = 1;
    if (type < 0 || (*name && !rp_parse_integer(name, &channels)) || channels < 1 ||
        channels > RP_MAX_CHANNELS)
        return false;
    *encoding = (rp_encoding){{kinds[type], .bytes = bytes[type]},
                              (int)channels,
                              (int)channels,
                              .is_blue_first = type == 0 && channels == 3};
    return true;
}

bool rp_find_encoding(const char *name, rp_encoding *encoding) {
    static const char *const fourccs[] = {"UYVY", "UYVY", "YUYV", "YUYV", "NV12", "NV21"};
    int yuv = rp_choice_index("yuv422|uyvy|yuv422_yuy2|yuyv|nv12|nv21", name);
    if (yuv < 0)
        return find_named(name, encoding) || find_numbered(name, encoding);
    *encoding = (rp_encoding){{'u', .bytes = 1}, 3, 3, .yuv = rp_yuv_find(fourccs[yuv])};
    return true;
}
