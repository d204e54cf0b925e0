#include "cuda/device.h"

static int report_faults(const rp_program *program, rp_error *error) {
    const volatile rp_faults *faults = program->faults.host;
    if (faults && faults->heap_ran_out)
        return rp_fail(
            error, RP_ERROR_DEVICE,
            "kernel %s: malloc found the device's heap exhausted; raise heap=, or free what it takes",
            program->user_path);
    if (faults && faults->launch_error == RP_LAUNCH_QUEUE_FULL)
        return rp_fail(error, RP_ERROR_DEVICE,
                       "kernel %s: the queue of child launches was full; raise pending=, or launch fewer",
                       program->user_path);
    if (faults && faults->launch_error)
        return rp_fail(
            error, RP_ERROR_DEVICE,
            "kernel %s: a child launch failed with CUDA's error %d; check its grid, block and stream",
            program->user_path, faults->launch_error);
    return RP_OK;
}

static int find_blame(rp_backend *backend, int result, rp_error *error) {
    const cuda_backend *cuda = cuda_of(backend);
    for (const rp_program *program = cuda->programs; program; program = program->next)
        RP_TRY(report_faults(program, error));
    const char *deed = rp_describe_crash(result), *name = "";
    int suspects = 0;
    for (const rp_program *program = cuda->programs; deed && program; program = program->next) {
        if (program->user_path && suspects++)
            rp_error_append(error, " or %s", program->user_path);
        else if (program->user_path)
            rp_error_set(error, "kernel %s", program->user_path);
    }
    if (!suspects)
        return RP_OK;
    cuda->driver->cuGetErrorName(result, &name);
    rp_error_append(
        error,
        " %s (%s); check its indices against launch->info, and its use of `out`; compute-sanitizer shows "
        "the line",
        deed, name);
    return RP_ERROR_DEVICE;
}

int rp_cuda_blame_user_kernels(rp_backend *backend, int result, rp_error *error) {
    int status = find_blame(backend, result, error);
    if (status != RP_OK)
        backend->blames_user_kernel = true;
    return status;
}

int rp_cuda_leave(rp_backend *backend, int result, const char *call, rp_error *error) {
    const rp_driver *driver = cuda_of(backend)->driver;
    void *left;
    int popped = driver->cuCtxPopCurrent(&left);
    if (result == RP_CUDA_ERROR_NOT_READY)
        return RP_AGAIN;
    if (result)
        RP_TRY(rp_cuda_blame_user_kernels(backend, result, error));
    return rp_driver_check(driver, result ? result : popped, result ? call : "cuCtxPopCurrent", error);
}
