/* What stages ask of a map. */
#ifndef RP_PLAN_MAP_FACTS_H
#define RP_PLAN_MAP_FACTS_H

#include "kernels/engine/descriptor.h"

rp_map_facts rp_measure_map(const rp_image *image);

#endif
