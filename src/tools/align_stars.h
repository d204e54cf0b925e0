/* Finds an image's stars on the host, with the kernels that `register` runs on the device. */
#ifndef RP_TOOLS_ALIGN_STARS_H
#define RP_TOOLS_ALIGN_STARS_H

#include "core/image.h"
#include "core/pool.h"
#include "geometry/align/stars.h"

int rp_find_stars(const rp_image *image, rp_pool *pool, rp_star_field *stars, rp_error *error);

#endif
