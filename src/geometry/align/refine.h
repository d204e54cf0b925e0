/* The second step of alignment: improves a guess on one level. */
#ifndef RP_GEOMETRY_ALIGN_REFINE_H
#define RP_GEOMETRY_ALIGN_REFINE_H

#include "geometry/align/model.h"
#include "geometry/align/pair.h"

/* Climbs from the view's map to the nearest peak of correlation, until a step is under `tolerance` pixels. */
rp_align_guess rp_align_refine(rp_align_view view, rp_align_model model, double tolerance);

#endif
