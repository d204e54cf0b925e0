/* Opens a run: builds its jobs, checks all that can be checked, and settles which sets it takes. */
#ifndef RP_API_JOB_OPEN_H
#define RP_API_JOB_OPEN_H

#include "api/job.h"

/* As rp_job_open, with options that outlive the job. */
int rp_job_open_with(rp_context *context, const rp_options *options, const char *const *inputs,
                     int input_count, rp_purpose purpose, rp_job **job);

#endif
