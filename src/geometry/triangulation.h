/* Points in space from the spots that a rig's cameras see, matched by their geometry alone. */
#ifndef RP_GEOMETRY_TRIANGULATION_H
#define RP_GEOMETRY_TRIANGULATION_H

#include "core/text.h"
#include "geometry/sights.h"

enum { RP_MAX_VIEWS = 64 };

/* Appends an rp_point for each match of `least_cameras` or more, in which no spot is further than `tolerance`
 * pixels from where the point appears. Each spot serves once. `points->failed` tells if memory ran out. */
void rp_triangulate(const rp_spot_view *views, int count, double tolerance, int least_cameras,
                    rp_text *points);

#endif
