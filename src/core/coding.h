/* How a frame's bytes hold its samples. With any coding but RP_PIXELS the frame is a packet, which only the
 * plan's first node reads. All of these take a fixed number of bytes, and none can fail to decode. */
#ifndef RP_CORE_CODING_H
#define RP_CORE_CODING_H

#include <stdbool.h>

/* One of the kinds below; for Y'CbCr, with any of the flags. */
typedef unsigned rp_coding;

enum {
    RP_PIXELS,
    RP_PLAIN_BYTES,
    RP_BGR_BYTES,
    RP_BIG_ENDIAN_WORDS,
    RP_MIPI10, /* a group holds each sample's top 8 bits in a byte, and then all their low bits */
    RP_MIPI12,
    RP_MIPI14,
    RP_STREAM10, /* one stream of bits, the lowest first */
    RP_STREAM12,
    RP_STREAM14,
    RP_GIGE10, /* two samples' top 8 bits lie around a byte, whose halves hold their low bits */
    RP_GIGE12,
    /* 8-bit Y'CbCr, in which two pixels side by side share their chroma. */
    RP_YUYV,
    RP_UYVY,
    RP_CHROMA_PAIRS,  /* the rows of luma are followed by rows of U and V in turn, at the same pitch */
    RP_CHROMA_PLANES, /* they are followed by U's rows and then V's, at half the pitch */
    RP_CODING_KINDS
};

enum {
    RP_V_FIRST = 1 << 8,       /* U and V change places */
    RP_HALF_HEIGHT = 1 << 9,   /* a row of chroma serves two rows of pixels */
    RP_FULL_RANGE = 1 << 10,   /* otherwise black is 16 and white 235 */
    RP_BT709_MATRIX = 1 << 11, /* without one of these two, it is BT.601's */
    RP_BT2020_MATRIX = 1 << 12,
    RP_VIDEO_ROUNDING = 1 << 13, /* of RP_CHROMA_PLANES: as formats/image/ycbcr_bytes.c rounds, not yuv.c */
};

static inline int rp_coding_kind(rp_coding coding) {
    return (int)(coding & 0xff);
}

/* Whether rows of chroma follow those of luma. */
static inline bool rp_has_chroma_rows(rp_coding coding) {
    return rp_coding_kind(coding) >= RP_CHROMA_PAIRS;
}

#endif
