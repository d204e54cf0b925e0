/* All that decides what a job writes, apart from its frames, as a list of names and values. What only decides
 * how fast, such as the back end, is left out. So are defaults, so that a new option spoils no old state. */
#ifndef RP_CHECKPOINT_SETTINGS_H
#define RP_CHECKPOINT_SETTINGS_H

#include "api/job.h"
#include "checkpoint/packing.h"

/* How the files that stages read go in. A stamp is the size and the time of change, and costs nothing. */
typedef enum rp_file_detail { RP_BY_STAMP, RP_BY_CONTENT, RP_WITHOUT_FILES } rp_file_detail;

void rp_describe_settings(const rp_job *job, rp_file_detail detail, rp_text *settings);
/* Refuses a difference, and names it. */
int rp_compare_settings(rp_bytes before, rp_bytes now, rp_error *error);

#endif
