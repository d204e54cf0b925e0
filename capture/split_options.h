/* What --split asks for, and which options are then for a whole frame and which for a part. */
#ifndef RP_CAPTURE_SPLIT_OPTIONS_H
#define RP_CAPTURE_SPLIT_OPTIONS_H

#include "core/options.h"

typedef struct rp_split_part {
    char *name;
    char *whole; /* the camera that it is cut from; NULL for the input's only one */
} rp_split_part;

typedef struct rp_split_options {
    const rp_options *given;
    rp_split_part *parts; /* those of each camera from left to right */
    int count;
    rp_options for_wholes; /* for the source that is cut; it borrows from the given ones */
} rp_split_options;

/* Free them also after a failure. */
int rp_split_options_read(rp_split_options *split, const rp_options *given, rp_error *error);
void rp_split_options_free(rp_split_options *split);

bool rp_is_part_of(const rp_split_part *part, const char *whole);
int rp_count_parts(const rp_split_options *split, const char *whole);

/* The options of the whole frame, but for the levels and the pattern that are given for the part by name. */
rp_camera_options rp_options_for_part(const rp_split_options *split, const rp_camera_options *whole,
                                      const char *name);

#endif
