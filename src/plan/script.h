/* A script is a pipeline as typed: its stages and their options, checked as far as that needs no cameras. */
#ifndef RP_PLAN_SCRIPT_H
#define RP_PLAN_SCRIPT_H

#include "core/text.h"
#include "plan/stages.h"
#include "plan/words.h"

enum { RP_MAX_STAGES = 256, RP_MAX_PIPELINE_BYTES = 1 << 20 };

typedef struct rp_setting {
    int option;         /* its place among the stage's options */
    const char *camera; /* NULL for all */
    rp_argument argument;
    rp_extent span;
    char *strings; /* its own, if it was changed after parsing */
} rp_setting;

/* One use of a stage. */
typedef struct rp_invocation {
    int stage;
    int input; /* the position of the stage whose images it takes; -1 for the pipeline's input */
    int depth; /* how many branches it lies in */
    int opens; /* how many of those begin with it */
    rp_extent span, only_span;
    const char *only; /* NULL for all cameras */
    rp_setting *settings;
    int setting_count;
} rp_invocation;

static inline const rp_stage *rp_stage_of(const rp_invocation *invocation) {
    return rp_stage_entries[invocation->stage].stage;
}

typedef struct rp_script {
    char *text, *words;
    bool is_copy;                        /* it has been changed, and borrows those */
    rp_invocation stages[RP_MAX_STAGES]; /* in the order of the text */
    int count;
} rp_script;

/* NULL is the empty pipeline. */
int rp_script_parse(const char *text, rp_script **script, rp_error *error);
void rp_script_free(rp_script *script); /* NULL is allowed */

/* The position of the main chain's last stage, whose images are the result; -1 if it has none. */
int rp_script_last(const rp_script *script);
/* Whether the stage follows an END in its chain, and so is a second job's. */
bool rp_is_handed_off(const rp_script *script, int position);
bool rp_script_has_lists(const rp_script *script);
/* Appends it in one spelling: without its comments, spacing and quotes. */
void rp_script_print(const rp_script *script, rp_text *text);

typedef struct rp_selection {
    int count, cameras[RP_MAX_CAMERAS];
} rp_selection;

/* The index of the camera whose name begins the list, up to one of the separators; or a negative status. */
int rp_camera_at(const char *list, const char *separators, const char *const *names, int count,
                 rp_error *error);
/* The cameras that the stage is for, in the order of only= if it has that. Refuses a name that is not among
 * them. */
int rp_select_cameras(const rp_script *script, const rp_invocation *invocation, const char *const *names,
                      int count, rp_selection *selected, rp_error *error);
/* For a stage after which only its own cameras go on. */
void rp_note_left_out(const rp_invocation *invocation, const rp_selection *selected, const char *const *names,
                      int count, const rp_log *log);
/* The one for just this camera, or with NULL for all; NULL if there is none. */
const rp_setting *rp_find_setting(const rp_invocation *invocation, int option, const char *camera);
/* As typed for the camera, which may be NULL, or else for all; NULL if it is not given. */
const char *rp_setting_text(const rp_invocation *invocation, const char *option, const char *camera);

/* The defaults, overlaid with the settings for all, and those with the ones for `camera`. */
int rp_resolve_arguments(const rp_invocation *invocation, const char *camera,
                         rp_argument arguments[RP_MAX_OPTIONS], rp_error *error);

/* How many of a camera's earlier frames can bear on the stage's result, at most; RP_ENDLESS if all. */
int64_t rp_stage_history(const rp_invocation *invocation);

#endif
