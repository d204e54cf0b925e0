/* What a run and a probe found, and its JSON form. */
#ifndef RP_API_REPORT_H
#define RP_API_REPORT_H

#include "capture/source.h"
#include "core/text.h"
#include "exec/engine.h"
#include "ring/statistics.h"

typedef struct rp_run_report {
    const rp_engine *engine;
    rp_counts counts;
    int ring_sets;
    int64_t late_allocations; /* after start-up */
    const char *error;        /* NULL if all was done */
    rp_statistics *statistics;
    int ranks;                   /* 0 outside a team */
    const int64_t *helpers_sets; /* by rank */
    int64_t helpers_launches;
} rp_run_report;

typedef struct rp_camera_survey {
    int64_t frames;
    float min, max; /* of the finite samples; min > max if there are none */
    bool changes;   /* some frame's layout differs from the first's */
} rp_camera_survey;

typedef struct rp_survey {
    const rp_capture *source;
    rp_camera_survey *cameras;
    int64_t sets, incomplete_sets, frames_unmatched, frames_failed;
} rp_survey;

/* Says in a few lines what became of a live run's frames. */
void rp_report_live(rp_statistics *statistics, const rp_capture *source, const rp_log *log);

/* Refuses `option` in a build without Jansson. */
int rp_need_json(const char *option, rp_error *error);
void rp_report_json(const rp_run_report *report, rp_text *text);
/* Refuses if the path has a file that is neither empty nor a report. */
int rp_check_earlier_report(const char *path, rp_error *error);
bool rp_is_report_of_other_shard(const char *path, const rp_shard *own);
void rp_survey_json(const rp_survey *survey, rp_text *text);

#endif
