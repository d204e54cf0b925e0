#include "cuda/user_kernel.h"

#include "cuda/user_code.h"
#include "kernels/engine/stage.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* The limits are the process's, and CUDA fixes the heap at its first use. */
static int raise_limit(rp_backend *backend, int limit, size_t wanted, size_t *granted, const char *option,
                       rp_error *error) {
    size_t present;
    if (wanted <= *granted)
        return RP_OK;
    /* The driver may refuse, or grant less without a word; what counts is the limit afterwards. */
    rp_error ignored;
    (void)CALL_INTO(&ignored, cuCtxSetLimit, limit, wanted);
    RP_TRY(CALL(cuCtxGetLimit, &present, limit));
    if (present < wanted)
        return rp_fail(error, RP_ERROR_INVALID,
                       "%s is more than the GPU grants, or than this process first used; lower it", option);
    *granted = wanted;
    return RP_OK;
}

int rp_cuda_set_limits(rp_backend *backend, const rp_pass *pass, rp_error *error) {
    cuda_backend *cuda = cuda_of(backend);
    const rp_user_launch *settings = rp_user_settings(pass);
    if (!settings->dynamic)
        return RP_OK;
    RP_TRY(raise_limit(backend, RP_CU_LIMIT_MALLOC_HEAP_SIZE, settings->heap_bytes, &cuda->heap_bytes,
                       "heap=", error));
    return raise_limit(backend, RP_CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT, settings->pending,
                       &cuda->pending, "pending=", error);
}

static int link_and_load(rp_backend *backend, void *link, const rp_code *code, const rp_code *guards,
                         rp_program *program, rp_error *error) {
    char runtime[PATH_MAX];
    if (!rp_find_in_toolkit(&cuda_of(backend)->nvrtc, "libcudadevrt.a", runtime))
        return rp_fail(error, RP_ERROR_DEVICE,
                       "dynamic=1 needs libcudadevrt.a; install the CUDA Toolkit, or set CUDA_HOME to it");
    RP_TRY(CALL(cuLinkAddData, link, RP_CU_JIT_INPUT_PTX, code->bytes, code->size, program->user_path, 0,
                NULL, NULL));
    RP_TRY(
        CALL(cuLinkAddData, link, RP_CU_JIT_INPUT_PTX, guards->bytes, guards->size, "guards", 0, NULL, NULL));
    RP_TRY(CALL(cuLinkAddFile, link, RP_CU_JIT_INPUT_LIBRARY, runtime, 0, NULL, NULL));
    void *image;
    size_t size;
    RP_TRY(CALL(cuLinkComplete, link, &image, &size));
    return CALL(cuModuleLoadData, &program->module, image);
}

static int load_dynamic(rp_backend *backend, const rp_code *code, const rp_code *guards, rp_program *program,
                        rp_error *error) {
    char log[2048] = "";
    int options[] = {RP_CU_JIT_ERROR_LOG_BUFFER, RP_CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
                     RP_CU_JIT_GENERATE_LINE_INFO};
    uintptr_t values[] = {(uintptr_t)log, sizeof log, 1};
    void *link, *pointer;
    RP_TRY(CALL(cuLinkCreate, RP_COUNT(options), options, values, &link));
    int status = link_and_load(backend, link, code, guards, program, error);
    FREE(cuLinkDestroy, link);
    /* PTX that is too new is no fault of the kernel's, and has its remedy already. */
    if (status != RP_OK && status != RP_ERROR_UNSUPPORTED && *log)
        return rp_fail(error, RP_ERROR_INVALID, "%s does not link:\n%s", program->user_path, log);
    RP_TRY(status);
    RP_TRY(rp_buffer_reserve(backend, &program->faults, RP_MEMORY_HOST, sizeof(rp_faults), error));
    memset(program->faults.host, 0, sizeof(rp_faults));
    size_t size;
    RP_TRY(CALL(cuModuleGetGlobal, &pointer, &size, program->module, "rp_noted_faults"));
    RP_TRY(backend->ops->copy(backend, RP_QUEUE_UPLOAD, pointer, &program->faults.device, size, error));
    return backend->ops->finish(backend, error);
}

int rp_cuda_load_user_kernel(rp_backend *backend, const rp_pass *pass, rp_program *program, rp_error *error) {
    cuda_backend *cuda = cuda_of(backend);
    if (!(program->user_path = strdup(pass->user_path)))
        return rp_fail_memory(error);
    rp_code code, guards;
    int status = rp_compile_user_kernel(&cuda->nvrtc, pass, program->source, cuda->gpu.architecture,
                                        cuda->log, &code, &guards, error);
    if (status == RP_OK)
        status = guards.bytes ? load_dynamic(backend, &code, &guards, program, error)
                              : CALL(cuModuleLoadData, &program->module, code.bytes);
    free(code.bytes);
    free(guards.bytes);
    RP_TRY(status);
    return CALL(cuModuleGetFunction, &program->function, program->module, RP_USER_KERNEL_NAME);
}

int rp_cuda_launch_user_kernel(rp_backend *backend, const rp_pass *pass, const rp_program *program,
                               const rp_pass_arguments *arguments, rp_error *error) {
    RP_TRY(rp_cuda_blame_user_kernels(backend, 0, error));
    const rp_user_launch *settings = rp_user_settings(pass);
    const unsigned *block = settings->block;
    unsigned grid[3] = {settings->grid[0], settings->grid[1], settings->grid[2]};
    for (int i = 0; !settings->grid[0] && i < pass->entry_count; i++) {
        const rp_entry_header *size = (const rp_entry_header *)(pass->values + pass->entries[i].values);
        grid[0] = MAX(grid[0], rp_divide_up(size->width, block[0]));
        grid[1] = MAX(grid[1], rp_divide_up(size->height, block[1]));
        grid[2] = settings->cameras;
    }
    const void *in = arguments->in.frames, *launch = rp_table_of(settings);
    const void *out = pass->output_count ? arguments->out[0].frames : NULL;
    void *parameters[] = {&in, &out, &launch};
    int status = CALL(cuLaunchKernel, program->function, grid[0], grid[1], grid[2], block[0], block[1],
                      block[2], 0, cuda_of(backend)->streams[RP_QUEUE_COMPUTE], parameters, NULL);
    if (status == RP_ERROR_INVALID)
        rp_error_set(error,
                     "%s cannot be launched as %ux%ux%u blocks of %ux%ux%u threads; change block= or grid=",
                     program->user_path, grid[0], grid[1], grid[2], block[0], block[1], block[2]);
    return status;
}
