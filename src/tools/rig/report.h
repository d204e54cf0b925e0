/* A calibration as one web page, which has no scripts and loads nothing. */
#ifndef RP_TOOLS_RIG_REPORT_H
#define RP_TOOLS_RIG_REPORT_H

#include "tools/rig/verdict.h"

/* The caller sees to it that numbers are printed with a point. */
void rp_print_rig_report(const rp_bundle *bundle, const rp_verdict *verdict, rp_text *page);

#endif
