/* Runs the sweeps of kernels/engine/sweep.h on the CPU. */
#ifndef RP_CPU_SWEEPS_H
#define RP_CPU_SWEEPS_H

#include "plan/pass.h"

void rp_cpu_sweep_tile(const rp_pass *pass, const rp_pass_arguments *arguments, const rp_tile *tile);

#endif
