#include "tools/board/dictionary.h"

#include "core/text.h"
#include "tools/board/marker_codes.h"

#include <strings.h>

const rp_dictionary rp_dictionaries[] = {
    {"4x4_1000", 4, 1000, codes_4x4_1000},
    {"4x4_250", 4, 250, codes_4x4_1000},
    {"4x4_100", 4, 100, codes_4x4_1000},
    {"4x4_50", 4, 50, codes_4x4_1000},
    {"5x5_1000", 5, 1000, codes_5x5_1000},
    {"5x5_250", 5, 250, codes_5x5_1000},
    {"5x5_100", 5, 100, codes_5x5_1000},
    {"5x5_50", 5, 50, codes_5x5_1000},
    {"6x6_1000", 6, 1000, codes_6x6_1000},
    {"6x6_250", 6, 250, codes_6x6_1000},
    {"6x6_100", 6, 100, codes_6x6_1000},
    {"6x6_50", 6, 50, codes_6x6_1000},
    {"7x7_1000", 7, 1000, codes_7x7_1000},
    {"7x7_250", 7, 250, codes_7x7_1000},
    {"7x7_100", 7, 100, codes_7x7_1000},
    {"7x7_50", 7, 50, codes_7x7_1000},
    {"aruco_original", 5, 1024, codes_aruco_original},
    {"aruco_mip_36h12", 6, 250, codes_aruco_mip_36h12},
    {"apriltag_16h5", 4, 30, codes_apriltag_16h5},
    {"apriltag_25h9", 5, 35, codes_apriltag_25h9},
    {"apriltag_36h10", 6, 2320, codes_apriltag_36h10},
    {"apriltag_36h11", 6, 587, codes_apriltag_36h11},
    {0},
};

int rp_dictionary_named(const char *name, const rp_dictionary **dictionary, rp_error *error) {
    const char *bare = strncasecmp(name, "dict_", 5) == 0 ? name + 5 : name;
    for (*dictionary = rp_dictionaries; (*dictionary)->name; ++*dictionary)
        if (rp_choice_index((*dictionary)->name, bare) == 0)
            return RP_OK;
    return rp_fail(error, RP_ERROR_INVALID,
                   "--dictionary '%s' is unknown; there are 4x4_N, 5x5_N, 6x6_N and 7x7_N with N of 50, 100, "
                   "250 or 1000, aruco_original, aruco_mip_36h12, apriltag_16h5, apriltag_25h9, "
                   "apriltag_36h10 and apriltag_36h11",
                   name);
}

uint64_t rp_dictionary_code(const rp_dictionary *dictionary, int id) {
    int length = (dictionary->side * dictionary->side + 3) / 4;
    const char *digits = dictionary->codes + (size_t)id * length;
    uint64_t code = 0;
    for (int i = 0; i < length; i++)
        code = code << 4 | (unsigned)(rp_is_digit(digits[i]) ? digits[i] - '0' : digits[i] - 'a' + 10);
    return code;
}
