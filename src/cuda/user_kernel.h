/* Links, loads and launches a user's kernel. */
#ifndef RP_CUDA_USER_KERNEL_H
#define RP_CUDA_USER_KERNEL_H

#include "cuda/device.h"

int rp_cuda_set_limits(rp_backend *backend, const struct rp_pass *pass, rp_error *error);
int rp_cuda_load_user_kernel(rp_backend *backend, const struct rp_pass *pass, rp_program *program,
                             rp_error *error);
int rp_cuda_launch_user_kernel(rp_backend *backend, const struct rp_pass *pass, const rp_program *program,
                               const struct rp_pass_arguments *arguments, rp_error *error);

#endif
