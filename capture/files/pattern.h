/* Inputs such as shots/IMG_{frame}_{cam}.tif. Only {cam}, {frame} and * are special, and none spans a slash.
 */
#ifndef RP_CAPTURE_FILES_PATTERN_H
#define RP_CAPTURE_FILES_PATTERN_H

#include "capture/files/rig.h"

bool rp_is_pattern(const char *text);

/* Adds a camera for each value of {cam}; without {cam}, one camera called `name`, which may be NULL. */
int rp_add_pattern(rp_rig *rig, const char *name, const char *pattern, rp_error *error);

#endif
