/* The 8-bit Y'CbCr of webcams, turned into RGB. Each chroma sample serves its pixels as it is. */
#ifndef RP_FORMATS_IMAGE_YUV_H
#define RP_FORMATS_IMAGE_YUV_H

#include "core/image.h"

typedef enum rp_yuv_order { RP_YUYV, RP_UYVY, RP_NV12 } rp_yuv_order;
typedef enum rp_yuv_matrix { RP_BT601, RP_BT709, RP_BT2020 } rp_yuv_matrix;

typedef struct rp_yuv_coding {
    rp_yuv_order order;
    rp_yuv_matrix matrix;
    bool full_range; /* otherwise black is 16 and white 235 */
} rp_yuv_coding;

/* Fills an RGB image of RP_U16 with values up to 255. Only NV12 has a second plane. */
void rp_yuv_to_rgb(const rp_yuv_coding *coding, const uint8_t *const planes[2], const size_t strides[2],
                   const rp_image *into);

#endif
