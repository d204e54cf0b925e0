/* Fits one path to a pattern. Only {cam}, {frame} and * are special, and none spans a slash. */
#ifndef RP_CAPTURE_FILES_PATTERN_FIT_H
#define RP_CAPTURE_FILES_PATTERN_FIT_H

#include "capture/files/fields.h"

/* What {frame} takes. */
typedef enum rp_frame_form {
    RP_FRAME_NUMBER, /* all of a number or time */
    RP_FRAME_DIGITS, /* as many digits as it can, also where other digits touch them */
    RP_FRAME_TEXT,
} rp_frame_form;

/* The values of {cam} and {frame}: pieces of the path, which are empty where the pattern lacks the field. */
typedef struct rp_pattern_fields {
    rp_span camera, frame;
} rp_pattern_fields;

bool rp_span_holds(rp_span text, const char *part);
bool rp_has_wildcard(rp_span text);
/* Serves also for one name of a path, and that part of a pattern. The pattern is within PATH_MAX. */
bool rp_pattern_fits(rp_span pattern, const char *path, rp_frame_form form, rp_name_style style,
                     rp_pattern_fields *fields);

#endif
