/* ROS's names for the layouts of pixels. */
#ifndef RP_MODULES_BAGS_ENCODING_H
#define RP_MODULES_BAGS_ENCODING_H

#include "formats/image/number_types.h"
#include "formats/image/yuv.h"

typedef struct rp_encoding {
    rp_number_type number;
    int stored_channels, channels; /* they differ by an alpha, which is left out */
    bool is_blue_first;
    rp_bayer bayer;
    const rp_yuv_format *yuv; /* or NULL */
} rp_encoding;

/* False for a name that is not known. */
bool rp_find_encoding(const char *name, rp_encoding *encoding);

#endif
