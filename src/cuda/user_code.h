/* Compiles a user's kernel. It needs no GPU. */
#ifndef RP_CUDA_USER_CODE_H
#define RP_CUDA_USER_CODE_H

#include "cuda/compile.h"
#include "kernels/engine/user_launch.h"
#include "plan/pass.h"

#define RP_USER_KERNEL_NAME "rp_kernel"

static inline const rp_user_launch *rp_user_settings(const rp_pass *pass) {
    return (const rp_user_launch *)(pass->values + pass->entries->values + rp_only_step(pass)->offset);
}

/* The user's text between our declarations. Free the result; NULL if memory ran out. */
char *rp_user_source(const rp_pass *pass);

/* Never from the cache, as the files that it includes may have changed. For a dynamic kernel `code` is PTX
 * that calls the guards, and `guards` is theirs; otherwise that stays empty. Free both in any case. */
int rp_compile_user_kernel(const rp_nvrtc *nvrtc, const rp_pass *pass, const char *source, int architecture,
                           const rp_log *log, rp_code *code, rp_code *guards, rp_error *error);

#endif
