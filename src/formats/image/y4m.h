/* YUV4MPEG2: a line that describes the frames, and then each frame's planes after a line of its own. */
#ifndef RP_FORMATS_IMAGE_Y4M_H
#define RP_FORMATS_IMAGE_Y4M_H

#include "core/image.h"

#define RP_Y4M_SIGNATURE "YUV4MPEG2 "

typedef struct rp_y4m {
    rp_layout layout;
    int bits;
    bool halves_width, halves_height; /* for chroma */
    bool is_full_range;
    double rate;        /* frames a second; 0 if it is not stated */
    size_t frame_bytes; /* without the frame's line */
} rp_y4m;

/* Lines are given without their newline. */
int rp_y4m_read_header(const char *line, rp_y4m *y4m, rp_error *error);
/* RP_OK for a frame's line. RP_AGAIN for a header of such frames again, as where streams were joined. */
int rp_y4m_read_marker(const rp_y4m *y4m, const char *line, rp_error *error);
/* In which its frames can stay packets; RP_PIXELS if they cannot. */
rp_coding rp_y4m_packet(const rp_y4m *y4m);
/* `frame` is aligned for its samples. The image may be such a packet. */
void rp_y4m_unpack(const rp_y4m *y4m, const uint8_t *frame, const rp_image *into);

#endif
