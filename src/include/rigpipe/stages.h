/* The stages' descriptors, as `rigpipe stages` prints them. */
#ifndef RIGPIPE_STAGES_H
#define RIGPIPE_STAGES_H

#include <rigpipe/context.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct rp_stage_info {
    size_t size;
    const char *name;
    const char *group;   /* a heading; the stages of one are neighbours */
    const char *summary; /* all texts are ASCII, with `code` in backticks */
    const char *details; /* paragraphs, with a \n between them; may be empty */
    int option_count;
} rp_stage_info;

typedef struct rp_stage_option_info {
    size_t size;
    const char *name;  /* "value" for the bare VALUE */
    const char *takes; /* its value, as in a usage line */
    const char *help;
    const char *default_value; /* NULL if there is none */
    double min, max;           /* of each of its numbers; both 0 if it takes none */
    int required;
    int per_camera; /* it may be given as key@CAM=VALUE */
} rp_stage_option_info;

/* Both count from 0, and return RP_END past the last. The strings are static. */
RP_API int rp_stage_at(int stage, rp_stage_info *info);
RP_API int rp_stage_option_at(int stage, int option, rp_stage_option_info *info);
/* The stage's index; or RP_ERROR_INVALID, with a message that suggests a name. */
RP_API int rp_stage_find(rp_context *context, const char *name);

#ifdef __cplusplus
}
#endif

#endif
