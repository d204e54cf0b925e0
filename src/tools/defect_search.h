/* Finds hot and dead pixels in a camera's master dark and flat. */
#ifndef RP_TOOLS_DEFECT_SEARCH_H
#define RP_TOOLS_DEFECT_SEARCH_H

#include "core/image.h"
#include "core/pool.h"
#include "formats/calibration/defect_list.h"

/* In raster order, each pixel once, however many of its channels are at fault. If dark and flat both list a
 * pixel, the dark gives its kind. */
typedef struct rp_defect_list {
    rp_defect *pixels; /* to be freed */
    size_t count;
} rp_defect_list;

/* Both are RP_F32, of one size; the dark's layout gives the Bayer pattern and the white level. `flat` is
 * dark-subtracted, and may be NULL. NaN is never listed. Runs loops on the pool. */
int rp_find_defects(const rp_image *dark, const rp_image *flat, rp_pool *pool, rp_defect_list *found,
                    rp_error *error);

#endif
