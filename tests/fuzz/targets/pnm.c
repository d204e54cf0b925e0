/* PBM, PGM and PPM, as text and as bytes. */
#include "image_files.h"

void make_seeds(void) {
    static const char *const files[] = {
        "P1\n# bits\n3 2\n1 0 1\n010\n",
        "P2 2 2 1000\n0 1000\n# note\n17\t999\n",
        "P3\r\n1 2\r\n255\r\n1 2 3\r\n253 254 255\r\n",
        "P4 10 2\n\xaa\x80\x55\x40",
        "P5 3 2 255\nabcdef",
        "P5\n#a\n2 #b\n1\n4095\n\x04\xf0\x0f\xff",
        "P6 1 2 65535\n0123456789ab",
        "P6 2 1 127\nrgbRGB",
        "P5 2 1 255\nabP2 1 1 9 3\nP5 1 1 255\nc",
    };
    add_text_seeds(files, RP_COUNT(files));
}

bool try_input(const char *bytes, size_t size) {
    if (*bytes != 'P')
        return false;
    write_input("file.pnm", bytes, size);
    return try_frames("file.pnm", &rp_format_pnm) > 0;
}
