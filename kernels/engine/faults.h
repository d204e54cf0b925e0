/* What the guards of a dynamic kernel note, in host memory, where it outlasts a crash of the kernel. */
#ifndef RP_KERNELS_FAULTS_H
#define RP_KERNELS_FAULTS_H

typedef struct rp_faults {
    int heap_ran_out;
    int launch_error; /* a cudaError_t */
} rp_faults;

/* cudaErrorLaunchPendingCountExceeded */
enum { RP_LAUNCH_QUEUE_FULL = 69 };

#endif
