/* A Y4M header, and the frame after it. */
#include "formats/image/y4m.h"
#include "harness.h"

#include <stdlib.h>
#include <string.h>

void make_seeds(void) {
    static const char *const streams[] = {
        "YUV4MPEG2 W3 H3 F25:1 Ip A1:1 C420jpeg XYSCSS=420JPEG\nlumalumaluuuuvvvv",
        "YUV4MPEG2 W3 H1 F30000:1001 C422p10 XCOLORRANGE=FULL\nyyyyyyuuuuvvvv",
        "YUV4MPEG2 W2 H1 XYSCSS=444\nyyuuvv",
        "YUV4MPEG2 H2 W1 F0:0 Cmono12\nabcd",
    };
    add_text_seeds(streams, RP_COUNT(streams));
}

static void try_frame(const rp_y4m *y4m, const char *bytes) {
    rp_image image;
    rp_error error;
    uint8_t *frame = malloc(y4m->frame_bytes);
    require(frame && rp_image_allocate(&image, &y4m->layout, &error) == RP_OK, "out of memory");
    rp_y4m_unpack(y4m, memcpy(frame, bytes, y4m->frame_bytes), &image);
    for (int y = 0; image.layout.channels == 3 && y < image.layout.height; y++)
        for (int i = 0; i < 3 * image.layout.width; i++)
            require(rp_row_sample(rp_image_row(&image, y), RP_U16, i) <= image.layout.white,
                    "a colour is beyond white");
    rp_image_free(&image);
    free(frame);
}

bool try_input(const char *bytes, size_t size) {
    const char *end = memchr(bytes, '\n', size);
    char *line = end ? strndup(bytes, end - bytes) : NULL;
    rp_y4m y4m;
    rp_error error;
    bool is_read = line && is_accepted(rp_y4m_read_header(line, &y4m, &error), &error, "");
    if (is_read && y4m.frame_bytes < (size_t)(bytes + size - end))
        try_frame(&y4m, end + 1);
    free(line);
    return is_read;
}
