/* Thins a long video's shots to those that differ most. */
#ifndef RP_TOOLS_RIG_PICK_H
#define RP_TOOLS_RIG_PICK_H

#include "tools/rig/bundle.h"

/* A shot stays if one of its cameras, or one pair of them, still has fewer. */
enum { RP_VIEWS_A_CAMERA = 80, RP_VIEWS_A_PAIR = 20 };

int rp_pick_shots(rp_bundle *bundle, rp_error *error);

#endif
