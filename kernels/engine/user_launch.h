/* The values of the shape USER begin with this. It tells the CUDA back end how to build and launch the kernel
 * in the file that the stage's option names. The kernel's rp_launch lies at the start of the work memory. */
#ifndef RP_KERNELS_USER_LAUNCH_H
#define RP_KERNELS_USER_LAUNCH_H

typedef struct rp_user_launch {
    unsigned block[3], grid[3]; /* a grid of zeros covers the largest frame, with a layer for each camera */
    unsigned cameras;
    unsigned has_camera_params; /* some camera has parameters of its own, so the kernel must read them */
    unsigned dynamic, pending;
    unsigned long long heap_bytes;
} rp_user_launch;

#endif
