/* Before anything is written: refuses a CSV file that would lose data or cannot be made. */
#ifndef RP_RUN_LISTING_CHECKS_H
#define RP_RUN_LISTING_CHECKS_H

#include "run/job.h"

/* Once all of the job's legs are planned. */
int rp_check_listings(rp_job *job, rp_error *error);

#endif
