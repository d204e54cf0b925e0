/* Inputs such as shots/IMG_{frame}_{cam}.tif. */
#ifndef RP_CAPTURE_FILES_PATTERN_H
#define RP_CAPTURE_FILES_PATTERN_H

#include "capture/files/rig.h"

bool rp_is_pattern(const char *text);

/* Adds a camera for each value of {cam}; without {cam}, one camera called `name`, which may be NULL. */
int rp_add_pattern(rp_rig *rig, const char *name, const char *pattern, rp_error *error);

/* How many of the files the pattern would read; 0 if it would be refused. The rig is left as it is. */
size_t rp_try_pattern(const rp_rig *rig, const char *pattern, const rp_file_list *files);

#endif
