#include "modules/video/turn.h"

static const int32_t *find_matrix(const AVStream *stream) {
#if LIBAVFORMAT_VERSION_INT >= AV_VERSION_INT(60, 15, 100)
    const AVPacketSideData *data = av_packet_side_data_get(
        stream->codecpar->coded_side_data, stream->codecpar->nb_coded_side_data, AV_PKT_DATA_DISPLAYMATRIX);
    return data ? (const int32_t *)data->data : NULL;
#else
    return (const int32_t *)av_stream_get_side_data(stream, AV_PKT_DATA_DISPLAYMATRIX, NULL);
#endif
}

rp_turn rp_find_turn(const AVStream *stream) {
    /* The pixel (x, y) is shown at (m[0] x + m[3] y, m[1] x + m[4] y). */
    const int32_t *m = find_matrix(stream);
    if (m && !m[1] && !m[3])
        return (rp_turn){false, m[0] < 0, m[4] < 0};
    if (m && !m[0] && !m[4])
        return (rp_turn){true, m[3] < 0, m[1] < 0};
    return (rp_turn){0};
}

rp_layout rp_turned_layout(rp_turn turn, rp_layout layout) {
    if (turn.transposes)
        FFSWAP(int, layout.width, layout.height);
    if (layout.bayer == RP_BAYER_NONE)
        return layout;
    /* Where red is says it all. */
    static const rp_bayer by_red[2][2] = {{RP_BAYER_RGGB, RP_BAYER_GRBG}, {RP_BAYER_GBRG, RP_BAYER_BGGR}};
    int red = (int)strcspn(rp_bayer_name(layout.bayer), "r"), x = red % 2, y = red / 2;
    if (turn.transposes)
        FFSWAP(int, x, y);
    layout.bayer = by_red[(turn.reverses_y ? layout.height - 1 - y : y) & 1]
                         [(turn.reverses_x ? layout.width - 1 - x : x) & 1];
    return layout;
}

void rp_turn_image(rp_turn turn, const rp_image *from, const rp_image *to) {
    enum { STRIP = 64 }; /* columns, whose source rows stay in the cache */
    int width = to->layout.width, height = to->layout.height, channels = to->layout.channels;
    ptrdiff_t pitch = (ptrdiff_t)(from->pitch / sizeof(uint16_t));
    ptrdiff_t across = turn.transposes ? pitch : channels, down = turn.transposes ? channels : pitch;
    for (int first = 0; first < width; first += STRIP) {
        for (int y = 0; y < height; y++) {
            const uint16_t *line =
                (const uint16_t *)from->data + down * (turn.reverses_y ? height - 1 - y : y);
            uint16_t *next = (uint16_t *)rp_image_row(to, y) + (ptrdiff_t)first * channels;
            for (int x = first; x < FFMIN(first + STRIP, width); x++)
                for (int channel = 0; channel < channels; channel++)
                    *next++ = line[across * (turn.reverses_x ? width - 1 - x : x) + channel];
        }
    }
}
