/* The steps of an alignment: a coarse search, refinement, and the verdict. */
#ifndef RP_TOOLS_ALIGN_STEPS_H
#define RP_TOOLS_ALIGN_STEPS_H

#include "tools/align_edges.h"
#include "tools/align_fit.h"

#include <stdatomic.h>

typedef struct rp_align_pair {
    rp_pyramid reference, moving;
    rp_pool *pool;
    atomic_bool out_of_memory; /* the steps carry on without what they lacked, so check once, at the end */
} rp_align_pair;

typedef struct rp_align_guess {
    rp_transform to_moving; /* from the reference, both at level 0 */
    double correlation;     /* on the level where it was last improved */
} rp_align_guess;

/* ---- align_pair.c ---- */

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

/* The moving image's window is `margin` wider on each side. After true, call rp_edge_pair_free. */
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

/* ---- align_search.c ---- */

enum { RP_ALIGN_GUESSES = 12 };

typedef struct rp_align_guesses {
    rp_align_guess at[RP_ALIGN_GUESSES];
    int count, level;
} rp_align_guesses;

/* Tries every shift on a coarse level, unless the model is a shift also at several angles and scales. `scale`
 * is the expected number of the moving image's pixels to one of the reference's. */
rp_align_guesses rp_align_search(rp_align_pair *pair, rp_align_model model, double scale);
/* Best first; equals keep their order. */
void rp_align_rank(rp_align_guess *guesses, int count);

/* ---- align_refine.c ---- */

/* Climbs from the view's map to the nearest peak of correlation, until a step is under `tolerance` pixels. */
rp_align_guess rp_align_refine(rp_align_view view, rp_align_model model, double tolerance);

/* ---- align_verdict.c ---- */

/* As rp_alignment's. */
double rp_align_score(rp_align_pair *pair, const rp_transform *to_moving);
/* Whether the parts of the overlap, each on its own, match best where the map puts them. */
bool rp_align_parts_agree(const rp_align_view *view);

#endif
