/* What a frame says of the way from its counts to a picture. */
#ifndef RP_CORE_COLOUR_TAGS_H
#define RP_CORE_COLOUR_TAGS_H

#include "core/error.h"

/* The steps on that way, as bits. */
enum {
    RP_BLACK = 1,
    RP_SHADING = 2,
    RP_GAINS = 4,
    RP_MATRIX = 8,
    RP_OTHER_SCALING = 16, /* no frame states it, but after it the black level is another */
};

enum { RP_SHADING_SIDE = 64 };

/* Gains at the points of a grid, which are interpolated bilinearly. Beyond the grid they stay as at its edge.
 */
typedef struct rp_shading_map {
    int points[2];                                     /* across and down; from 2 to RP_SHADING_SIDE */
    double origin[2], step[2];                         /* in the frame's pixels */
    float gains[RP_SHADING_SIDE * RP_SHADING_SIDE][4]; /* row by row, without gaps; for R, Gr, Gb and B */
} rp_shading_map;

/* Zeroed, the frame says nothing. */
typedef struct rp_colour_tags {
    unsigned stated;               /* which of the next four hold */
    double black[4];               /* of R, Gr, Gb and B, in counts before any --shift */
    const rp_shading_map *shading; /* it belongs to the frame, or to the reader that gave the tags */
    double gains[3];               /* that make the light's colour neutral */
    double matrix[9];              /* from balanced colours to linear sRGB */
    int orientation;               /* as in EXIF, from 1 to 8 */
} rp_colour_tags;

/* Gives the tags a copy of their shading, if they have any. It goes to `room`, which starts as NULL, serves
 * for one frame after another, and is the caller's to free. */
int rp_keep_shading(rp_colour_tags *tags, rp_shading_map **room, rp_error *error);

#endif
