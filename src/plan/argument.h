/* Checks one option's text against its stage's description of it. */
#ifndef RP_PLAN_ARGUMENT_H
#define RP_PLAN_ARGUMENT_H

#include "kernels/engine/descriptor.h"

/* The argument borrows `text`. */
int rp_parse_argument(const rp_stage_option *option, const char *text, rp_argument *argument,
                      rp_error *error);

/* Appends "FILE" or "kappa=K". */
void rp_append_usage(const rp_stage_option *option, rp_error *error);

#endif
