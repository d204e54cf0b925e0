/* The 8-bit Y'CbCr of webcams and video, turned into RGB. Each chroma sample serves its pixels as it is. */
#ifndef RP_FORMATS_IMAGE_YUV_H
#define RP_FORMATS_IMAGE_YUV_H

#include "core/image.h"

typedef enum rp_yuv_packing { RP_YUV_PACKED, RP_YUV_SEMI_PLANAR, RP_YUV_PLANAR } rp_yuv_packing;

typedef struct rp_yuv_format {
    const char *names; /* V4L2's FourCC, then any others, each after a | */
    rp_yuv_packing packing;
    bool is_420;       /* a row of chroma serves two rows of pixels */
    bool v_first;      /* before U */
    bool chroma_first; /* before luma, in a packed format */
    bool two_buffers;  /* a camera gives chroma a buffer of its own */
} rp_yuv_format;

typedef enum rp_yuv_matrix { RP_BT601, RP_BT709, RP_BT2020 } rp_yuv_matrix;

typedef struct rp_yuv_coding {
    const rp_yuv_format *format;
    rp_yuv_matrix matrix;
    bool full_range; /* otherwise black is 16 and white 235 */
} rp_yuv_coding;

/* By any of its names, in any letter case; NULL for another name. */
const rp_yuv_format *rp_yuv_find(const char *name);

/* Of the first plane, without padding. */
size_t rp_yuv_row_bytes(const rp_yuv_format *format, int width);
/* The stride of chroma that follows a first plane of this stride; 0 for a packed format. */
size_t rp_yuv_chroma_stride(const rp_yuv_format *format, int width, size_t stride);
/* Of all chroma planes together. */
size_t rp_yuv_chroma_rows(const rp_yuv_format *format, int height);

/* Of a packet that holds such a frame. */
rp_coding rp_yuv_packet(const rp_yuv_coding *coding);

/* Times 2^16; with RP_VIDEO_ROUNDING, as in rp_byte_weights. */
typedef struct rp_yuv_weights {
    int32_t black, luma, red_v, green_u, green_v, blue_u;
} rp_yuv_weights;

rp_yuv_weights rp_weigh_yuv(rp_coding packet);

/* Both fill an RGB image of RP_U16 with values up to 255, or a packet with the frame's own bytes. The second
 * plane holds all chroma. */
void rp_yuv_planes_to_rgb(const rp_yuv_coding *coding, const uint8_t *const planes[2],
                          const size_t strides[2], const rp_image *into);
/* For a frame whose planes follow each other. */
void rp_yuv_to_rgb(const rp_yuv_coding *coding, const uint8_t *frame, size_t stride, const rp_image *into);

#endif
