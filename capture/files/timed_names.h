/* Files whose names are timestamps: reads those, and puts them through the time matcher. */
#ifndef RP_CAPTURE_FILES_TIMED_NAMES_H
#define RP_CAPTURE_FILES_TIMED_NAMES_H

#include "capture/files/matching.h"

/* Every key holds a Unix time or a date and time, and these rise within each camera. */
bool rp_has_timed_names(const rp_rig *rig);
int rp_match_timed_names(const rp_rig *rig, rp_matching *matching, rp_error *error);

#endif
