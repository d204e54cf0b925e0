/* What a plan is made for: a pipeline, the cameras' layouts, and the use of the result. */
#ifndef RP_PLAN_REQUEST_H
#define RP_PLAN_REQUEST_H

#include "core/frameset.h"
#include "plan/maps.h"
#include "plan/script.h"

/* The range of the samples in frames whose white nobody stated. */
typedef struct rp_sample_range {
    float least_float, greatest_float;
    float greatest_share; /* of integers, in their container */
    float enough_share;   /* once that is reached, no more integers need be read */
} rp_sample_range;

enum { RP_SHOWN_FLOATS = 1, RP_SHOWN_COUNTS = 2 };

typedef struct rp_plan_request {
    const rp_script *pipeline;
    const rp_options *options;
    const char *const *names;
    const rp_layout
        *layouts; /* a width of 0: the camera has given no frame yet; a coding: it gives packets */
    int camera_count;
    const rp_frame *frames; /* the set whose tags stages may read; NULL if there is none yet */
    bool has_start;
    int64_t start;       /* the earliest rp_frame_time in the first set that had one */
    rp_type origin;      /* the type that the default output follows; 0 for each camera's own */
    rp_type result_type; /* 0 for each camera's default */
    bool writes_result;  /* to files or a stream, */
    const struct rp_format *result_format;        /* of this format; NULL if the user names none */
    const struct rp_format *const *input_formats; /* by camera; it or any of them may be NULL */
    bool drops_result; /* nothing will read it, so it need not be copied from where it last was */
    bool lends_result; /* only the host will read it, so it may be the input itself */
    bool is_live;      /* its frames will not wait */
    bool is_for_gpu;   /* as in rp_setup */
    bool may_decode;   /* the source's frames may be decoded on the device, as the host will not read them */
    double reading_seconds; /* of a set, as in rp_camera */
    int64_t set_count;      /* where the CPU may take them all in the GPU's place; else 0 */
    rp_maps *maps;          /* must outlive the plan */
    rp_pool *pool;
    const rp_log *log;             /* may be NULL */
    rp_memory_files *memory_files; /* may be NULL */

    /* Passes the first set's frames to rp_survey_frame (white.h). NULL if they cannot be seen beforehand. */
    void (*survey)(void *user, rp_sample_range *survey);
    void *survey_user;
    unsigned shown_whites; /* RP_SHOWN_ bits: for which inputs the survey has shown white */
    float shown_share; /* of their container, which integers of the surveyed depth fill; 0 before a survey */
    bool *lacks_white; /* set if the plan is refused for a white that nobody stated; may be NULL */

    /* Runs the stages that lead to stage number `position` on frames that are all white, and gives each
     * camera's result as floats, for the caller to free, also after a failure. May be NULL. */
    int (*dry_run)(const struct rp_plan_request *request, int position, rp_image *results, rp_error *error);
} rp_plan_request;

/* The time that its set was matched by, or else the one in its file. False if it has neither. */
static inline bool rp_frame_time(const rp_frame *frame, int64_t *time) {
    *time = frame->has_time ? frame->tags.time : frame->tags.taken;
    return frame->present && (frame->has_time || *time);
}

static inline bool rp_has_packets(const rp_plan_request *request) {
    for (int camera = 0; camera < request->camera_count; camera++)
        if (request->layouts[camera].coding != RP_PIXELS)
            return true;
    return false;
}

#endif
