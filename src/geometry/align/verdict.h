/* Whether a fit can be trusted, and its score. */
#ifndef RP_GEOMETRY_ALIGN_VERDICT_H
#define RP_GEOMETRY_ALIGN_VERDICT_H

#include "geometry/align/pair.h"

/* Defined at `score` in rp_alignment. */
double rp_align_score(rp_align_pair *pair, const rp_transform *to_moving);
/* Whether the parts of the overlap, each on its own, match best where the map puts them. */
bool rp_align_parts_agree(const rp_align_view *view);

#endif
