/* One camera's spots as lines of sight, the point that several of those meet in, and a grid for finding the
 * spot near a pixel. */
#ifndef RP_GEOMETRY_SIGHTS_H
#define RP_GEOMETRY_SIGHTS_H

#include "geometry/rig.h"

#include <rigpipe/lists.h>

typedef struct rp_spot_view {
    rp_rig_camera camera;
    const rp_spot *spots;
    int count;
} rp_spot_view;

/* A point at v from the camera appears at an offset of to_pixels v / (direction . v) from the spot. That is
 * exact to first order for any lens, so a fit needs no lens model. */
typedef struct rp_sight {
    double pixel[2];
    const double *origin;
    double direction[3], to_pixels[2][3];
    double spread; /* the largest angle that a pixel spans here, in radians */
    bool is_used;
    struct rp_sight_match *lender; /* the match that has it, if that would give it up */
} rp_sight;

typedef struct rp_sights {
    const rp_rig_camera *camera;
    double origin[3];
    rp_sight *all;
    int count;

    double reach; /* of a search, in pixels */
    double corner[2], cells_per_pixel;
    int cells[2];
    int *first_in_cell, *next_in_cell; /* chains of indices, which end in -1 */
} rp_sights;

/* Leaves out spots that have no position, or no ray. False if memory ran out; free it in either case. */
bool rp_sights_init(rp_sights *sights, const rp_spot_view *view, double reach);
void rp_sights_free(rp_sights *sights);

/* The sight nearest to where the point appears, of those that are unused or on offer; NULL if none is within
 * reach. */
rp_sight *rp_find_sight(const rp_sights *sights, const double point[3]);

typedef struct rp_meeting {
    double point[3];
    double squares, worst; /* the sum and the largest of the squared offsets */
    int worst_sight;
} rp_meeting;

/* Moves the point one Gauss-Newton step towards the least offsets. False if it lies behind a camera, or the
 * sights are parallel. */
bool rp_refine_meeting(rp_sight *const *sights, int count, rp_meeting *meeting);

#endif
