/* Two images being aligned: their edges at one level, their overlap, and how far two maps differ. */
#ifndef RP_GEOMETRY_ALIGN_PAIR_H
#define RP_GEOMETRY_ALIGN_PAIR_H

#include "core/pool.h"
#include "geometry/align/edges.h"
#include "geometry/align/model.h"

#include <stdatomic.h>

typedef struct rp_align_pair {
    rp_pyramid reference, moving;
    rp_align_effort effort;
    rp_pool *pool;
    atomic_bool out_of_memory; /* the steps carry on without what they lacked, so check once, at the end */
} rp_align_pair;

typedef struct rp_align_guess {
    rp_transform to_moving; /* from the reference, both at level 0 */
    double correlation;     /* on the level where it was last improved */
} rp_align_guess;

typedef struct rp_edge_pair {
    rp_grey_plane reference, moving;
} rp_edge_pair;

/* How the pair is compared: on which level of the reference, and by which edges. */
typedef struct rp_align_view {
    rp_align_pair *pair;
    rp_transform to_moving;
    int level;
    rp_edge_kind kind;
} rp_align_view;

/* The moving image's window is `margin` wider on each side. `edges` starts zeroed, or is from an earlier
 * call for the same window, whose reference is kept. After true, call rp_edge_pair_free. */
bool rp_edge_pair_in(const rp_align_view *view, rp_rect window, int margin, rp_edge_pair *edges);
void rp_edge_pair_free(rp_edge_pair *edges);
/* Zeroed; NULL, and noted in the pair, if memory ran out. */
void *rp_align_allocate(rp_align_pair *pair, size_t count, size_t size);
/* The bounds of what both images cover, on the view's level; may be empty. */
rp_rect rp_align_overlap(const rp_align_view *view);
/* Cell `index`, in raster order, of a grid that fills `whole`. */
rp_rect rp_rect_cell(rp_rect whole, int across, int down, int64_t index);
/* How far apart the view's map and another put the overlap's corners, at most, in the level's pixels. */
double rp_align_distance(const rp_align_view *view, const rp_transform *other);

#endif
