/* Decides which frames form a set: by key, by position or by time. */
#ifndef RP_CAPTURE_FILES_MATCHER_H
#define RP_CAPTURE_FILES_MATCHER_H

#include "capture/files/matching.h"

/* Matches a keyed rig as its options ask, and warns of cameras that never meet another. */
int rp_match_frames(const rp_rig *rig, rp_matching *matching, rp_error *error);
void rp_matching_free(rp_matching *matching);

#endif
