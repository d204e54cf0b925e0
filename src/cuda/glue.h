/* Writes a pass's kernel: a few lines that hand its chains to the skeletons in kernels/skeletons. It is made
 * of the registry's names, numbers and parsed expressions; nothing that a user typed reaches it. */
#ifndef RP_CUDA_GLUE_H
#define RP_CUDA_GLUE_H

#include "cuda/joining.h"

#define RP_KERNEL_NAME "rp_pass"

/* The kernel that brings callers' frames into our rows. */
extern const char rp_repacking_source[];

/* Not for a user's kernel. Free the result; NULL if memory ran out. */
char *rp_glue_source(const rp_pass *pass);
char *rp_joined_source(const rp_joining *joining);

#endif
