/* The public calls that read a job's results. */
#include "api/job_open.h"
#include "api/sets/caller_sink.h"
#include "core/system.h"

#include <stdlib.h>

struct rp_source {
    rp_job *job;
    bool started;
};

int rp_source_open(rp_context *context, const char *const *inputs, int input_count, rp_source **source) {
    if (!(*source = calloc(1, sizeof **source)))
        return rp_fail_memory(&context->error);
    int status =
        rp_job_open_with(context, &context->options, inputs, input_count, RP_FOR_CALLER, &(*source)->job);
    if (status != RP_OK) {
        free(*source);
        *source = NULL;
    }
    return status;
}

int rp_source_read(rp_source *source, int milliseconds, rp_set **set) {
    const int64_t slice = 5 * RP_MILLISECOND;
    int64_t deadline = milliseconds < 0 ? INT64_MAX : rp_now_ns() + milliseconds * RP_MILLISECOND;
    source->started = true;
    for (;;) {
        /* Asked first, so that a set which was offered just before the end is not missed. */
        int outcome = rp_job_wait(source->job, 0);
        int64_t left = outcome == RP_AGAIN ? deadline - rp_now_ns() : 0;
        if ((*set = rp_caller_sink_take(source->job->caller, left < slice ? left : slice)))
            return RP_OK;
        if (left <= slice)
            return outcome;
    }
}

rp_job *rp_source_job(rp_source *source) {
    return source->job;
}

void rp_source_close(rp_source *source) {
    if (!source)
        return;
    rp_job *job = source->job;
    rp_caller_sink_shut(job->caller);
    if (source->started && job->outcome == RP_AGAIN) {
        rp_job_stop(job);
        int outcome = rp_job_wait(job, -1);
        if (outcome < 0 && outcome != RP_ERROR_INCOMPLETE)
            rp_log_write(&job->context->log, RP_FAILURE, "%s", job->error.message);
    }
    rp_job_close(job);
    free(source);
}
