/* A white that nobody stated is only the container's. Where a result depends on white, the first frames must
 * show it. */
#ifndef RP_PLAN_WHITE_H
#define RP_PLAN_WHITE_H

#include "plan/plan.h"
#include "plan/request.h"

/* Integers that reach this share of their container show that it is their white. */
#define RP_TOP_QUARTER 0.75f

/* Adds a frame to the survey, unless its white is stated. */
void rp_survey_frame(rp_sample_range *survey, const rp_image *frame);
/* The RP_SHOWN_ bits of what it has seen. */
unsigned rp_shown_whites(const rp_sample_range *survey);

/* As in rp_plan_request. */
float rp_shown_share(const rp_sample_range *survey);
/* As in rp_setup. */
double rp_likely_white(const rp_plan_request *request, const rp_layout *layout);

/* An input's layout as the plan takes it: with the white that the request's frames have shown. */
rp_layout rp_planned_input(const rp_plan_request *request, const rp_layout *given);

/* Refuses a layout whose white will not do, and then sets the request's `lacks_white`. */
int rp_check_white(const rp_plan_request *request, rp_plan *plan, const rp_layout *layout, rp_white_need need,
                   rp_error *error);

#endif
