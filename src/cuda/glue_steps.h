/* Writes steps as the types that the skeletons take. */
#ifndef RP_CUDA_GLUE_STEPS_H
#define RP_CUDA_GLUE_STEPS_H

#include "plan/pass.h"

#define RP_NEXT_PART ",\n            "

void rp_write_spec(rp_text *source, const rp_step *step);
void rp_write_step(rp_text *source, const rp_step *step);
/* Steps first..end-1; from the first, with the reading. */
void rp_write_chain(rp_text *source, const rp_chain *chain, int first, int end);
/* What the passes' steps call. Their expressions are numbered through. */
void rp_write_operations(rp_text *source, const rp_pass *passes, int count);

#endif
