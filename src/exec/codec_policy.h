/* Whether the device's codecs are worth using. For encoders the answer decides the files' bytes, so it
 * follows from the job and the GPU alone, and not from the threads or from timing. */
#ifndef RP_EXEC_CODEC_POLICY_H
#define RP_EXEC_CODEC_POLICY_H

#include "plan/plan.h"

typedef struct rp_codec_choice {
    bool decodes, encodes;
    bool records; /* it compresses for --record-compression */
} rp_codec_choice;

/* One core's seconds for a set's decoding, and for encoding its result, as far as a GPU could take them. */
double rp_spared_reading(const rp_plan_request *request);
double rp_spared_writing(const rp_plan_request *request, const rp_plan *plan);

/* Whether a GPU could be worth using for --record-compression. */
bool rp_may_compress_recording(const rp_plan_request *request);

/* Whether --backend auto does better with the CPU. */
bool rp_is_small_job(const rp_plan_request *request, const rp_plan *plan);
/* The same before there is a plan; false is certain. */
bool rp_may_be_small_job(const rp_plan_request *request);

rp_codec_choice rp_choose_codecs(const rp_plan_request *request, const rp_plan *plan, rp_backend *backend);

#endif
