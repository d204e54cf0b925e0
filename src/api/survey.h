/* Shows the planner the first frames, for a white that nobody stated; see rp_plan_request's `survey`. */
#ifndef RP_API_SURVEY_H
#define RP_API_SURVEY_H

#include "plan/request.h"

/* `user` is an rp_capture that can rewind, and has not begun. A frame that cannot be read shows nothing. */
void rp_survey_source(void *user, rp_sample_range *survey);
/* Of an rp_set. */
void rp_survey_set(void *set, rp_sample_range *survey);

#endif
