/* A dynamic kernel's calls of malloc and its child launches are linked to these. Their failures would
 * otherwise show only to a thread that asks. */
#include "kernels/engine/faults.h"

extern "C" {

__device__ volatile rp_faults *rp_noted_faults;

__device__ void *rp_guarded_malloc(size_t size) {
    void *memory = malloc(size);
    if (!memory && size) {
        rp_noted_faults->heap_ran_out = 1;
        __threadfence_system();
    }
    return memory;
}

static __device__ void note_launch(int result) {
    if (result) {
        rp_noted_faults->launch_error = result;
        __threadfence_system();
    }
}

__device__ void *rp_guarded___cudaCDP2GetParameterBufferV2(void *kernel, dim3 grid, dim3 block,
                                                           unsigned shared) {
    void *buffer = cudaGetParameterBufferV2(kernel, grid, block, shared);
    if (!buffer)
        note_launch(cudaPeekAtLastError() ? (int)cudaPeekAtLastError() : (int)RP_LAUNCH_QUEUE_FULL);
    return buffer;
}

__device__ cudaError_t rp_guarded___cudaCDP2LaunchDeviceV2(void *buffer, cudaStream_t stream) {
    cudaError_t result = cudaLaunchDeviceV2(buffer, stream);
    note_launch(result);
    return result;
}
}
