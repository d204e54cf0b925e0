/* Loads and launches kernels. Each source is loaded once. */
#ifndef RP_CUDA_PROGRAMS_H
#define RP_CUDA_PROGRAMS_H

#include "cuda/device.h"

/* Compiles our own source, or finds it in the cache. Safe on any thread. */
int rp_cuda_load_module(rp_backend *backend, const char *source, void **module, rp_error *error);

int rp_cuda_prepare(rp_backend *backend, const struct rp_pass *pass, rp_program **program, rp_error *error);
int rp_cuda_launch(rp_backend *backend, const struct rp_pass *pass, rp_program *program,
                   const struct rp_pass_arguments *arguments, rp_error *error);
int rp_cuda_prepare_joined(rp_backend *backend, const struct rp_pass *passes, int count, rp_program **program,
                           rp_text *tiles, int *tile_count, rp_error *error);
int rp_cuda_launch_joined(rp_backend *backend, const struct rp_pass *passes, int count, rp_program *program,
                          const struct rp_pass_arguments *arguments, rp_error *error);
int rp_cuda_repack(rp_backend *backend, const struct rp_repacking *frames, int count, rp_error *error);
void rp_cuda_free_programs(rp_backend *backend);

#endif
