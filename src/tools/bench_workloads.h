/* What the benchmark times: whole jobs, each stage alone, or the user's pipeline. */
#ifndef RP_TOOLS_BENCH_WORKLOADS_H
#define RP_TOOLS_BENCH_WORKLOADS_H

#include "tools/bench_rig.h"

typedef struct rp_workload {
    char name[32];
    rp_bench_shape shape;
    const char *stages;
    rp_type result; /* 0 for the default depth */
    enum {
        RP_BENCH_ON_DEVICE,
        RP_BENCH_CHANGING,  /* the same, with other gains for `wb` in every set */
        RP_BENCH_TAGGED,    /* the same, with other tags in every frame */
        RP_BENCH_STREAMING, /* from host memory to host memory */
    } manner;
    bool is_users; /* otherwise each @ in `stages` stands for the rig's folder */
} rp_workload;

enum { RP_MAX_WORKLOADS = 256 };

/* With a pipeline in the options, the words name the kinds of frames to run it on. Without, each is a
 * workload's name or a stage's. Returns how many it listed. */
int rp_choose_workloads(const rp_options *options, const char *const *words, int word_count,
                        rp_workload chosen[RP_MAX_WORKLOADS], rp_error *error);

#endif
