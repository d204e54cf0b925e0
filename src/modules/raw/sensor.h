/* Which sensors we can develop. */
#ifndef RP_MODULES_RAW_SENSOR_H
#define RP_MODULES_RAW_SENSOR_H

#include "core/image.h"

enum { RP_LARGEST_PATTERN = 16 };

/* A colour filter array's repeating part, with 'R', 'G', 'B' or another letter for each pixel. */
typedef struct rp_filter_pattern {
    int rows, columns;
    char colours[RP_LARGEST_PATTERN][RP_LARGEST_PATTERN];
} rp_filter_pattern;

/* Refuses any other array by its name. */
int rp_find_bayer(const rp_filter_pattern *pattern, rp_bayer *bayer, rp_error *error);
/* `kind` is such as "Foveon". */
int rp_refuse_sensor(const char *kind, rp_error *error);

/* Which of R, Gr, Gb and B a mosaic has at a pixel. */
static inline int rp_colour_at(rp_bayer bayer, int x, int y) {
    return (y % 2 * 2 + x % 2) ^ (int)(bayer - RP_BAYER_RGGB);
}

#endif
