/* Says when a calibration is not to be trusted, and what to do about it. */
#ifndef RP_TOOLS_RIG_VERDICT_H
#define RP_TOOLS_RIG_VERDICT_H

#include "core/text.h"
#include "tools/rig/bundle.h"

/* How far a calibration has come. */
typedef enum rp_progress { RP_HAS_CORNERS, RP_HAS_LENSES, RP_HAS_POSES } rp_progress;

/* Starts zeroed. Free `findings.data`. */
typedef struct rp_verdict {
    rp_progress progress;
    int failures;
    rp_text findings; /* each is an rp_level as one byte, and a string */
} rp_verdict;

/* Gives the first finding for NULL, and NULL after the last. */
const char *rp_next_finding(const rp_verdict *verdict, const char *finding);

/* In the order of a calibration's steps. */
void rp_judge_sightings(const rp_bundle *bundle, rp_verdict *verdict);
void rp_judge_lenses(const rp_bundle *bundle, rp_verdict *verdict);
void rp_judge_links(const rp_bundle *bundle, rp_verdict *verdict);
void rp_judge_agreement(const rp_bundle *bundle, rp_verdict *verdict);
void rp_judge_precision(const rp_bundle *bundle, rp_verdict *verdict);

#endif
