#include "cuda/programs.h"

#include "cuda/glue.h"
#include "cuda/user_code.h"
#include "cuda/user_kernel.h"
#include "kernels/engine/geometry.h"
#include "kernels/engine/repack.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

int rp_cuda_load_module(rp_backend *backend, const char *source, void **module, rp_error *error) {
    cuda_backend *cuda = cuda_of(backend);
    rp_code code;
    RP_TRY(rp_compile(&cuda->nvrtc, source, cuda->gpu.architecture, cuda->log, &code, error));
    int status = CALL(cuModuleLoadData, module, code.bytes);
    free(code.bytes);
    return status;
}

static int load_program(rp_backend *backend, rp_program *program, rp_error *error) {
    RP_TRY(rp_cuda_load_module(backend, program->source, &program->module, error));
    return CALL(cuModuleGetFunction, &program->function, program->module, RP_KERNEL_NAME);
}

static void free_program(rp_backend *backend, rp_program *program) {
    if (program->module)
        FREE(cuModuleUnload, program->module);
    rp_buffer_release(backend, &program->faults);
    free(program->user_path);
    free(program->source);
    free(program);
}

void rp_cuda_free_programs(rp_backend *backend) {
    for (rp_program *program = atomic_exchange(&cuda_of(backend)->programs, NULL), *next; program;
         program = next) {
        next = program->next;
        free_program(backend, program);
    }
}

static bool serves(const rp_program *program, const char *source, const rp_pass *user) {
    return strcmp(program->source, source) == 0 &&
           (!user || strcmp(program->user_path, user->user_path) == 0);
}

/* Takes the source over. `user` is the pass, if the kernel is a user's. */
static int find_or_load(rp_backend *backend, char *source, const rp_pass *user, rp_program **program,
                        rp_error *error) {
    cuda_backend *cuda = cuda_of(backend);
    if (!source)
        return rp_fail_memory(error);
    for (*program = cuda->programs; *program && !serves(*program, source, user);)
        *program = (*program)->next;
    rp_program *fresh = *program ? NULL : calloc(1, sizeof *fresh);
    if (!fresh) {
        free(source);
        return *program ? RP_OK : rp_fail_memory(error);
    }
    fresh->source = source;
    int status =
        user ? rp_cuda_load_user_kernel(backend, user, fresh, error) : load_program(backend, fresh, error);
    if (status != RP_OK) {
        free_program(backend, fresh);
        return status;
    }
    fresh->next = cuda->programs;
    cuda->programs = *program = fresh;
    return RP_OK;
}

int rp_cuda_prepare(rp_backend *backend, const rp_pass *pass, rp_program **program, rp_error *error) {
    if (!pass->user_source)
        return find_or_load(backend, rp_glue_source(pass), NULL, program, error);
    RP_TRY(rp_cuda_set_limits(backend, pass, error));
    return find_or_load(backend, rp_user_source(pass), pass, program, error);
}

int rp_cuda_launch(rp_backend *backend, const rp_pass *pass, rp_program *program,
                   const rp_pass_arguments *arguments, rp_error *error) {
    if (pass->user_source)
        return rp_cuda_launch_user_kernel(backend, pass, program, arguments, error);
    void *parameters[] = {(void *)arguments};
    return CALL(cuLaunchKernel, program->function, arguments->tile_count, 1, 1, RP_BLOCK_THREADS, 1, 1, 0,
                cuda_of(backend)->streams[RP_QUEUE_COMPUTE], parameters, NULL);
}

int rp_cuda_prepare_joined(rp_backend *backend, const rp_pass *passes, int count, rp_program **program,
                           rp_text *tiles, int *tile_count, rp_error *error) {
    /* The compiler may take a little static shared memory of its own. */
    const int room = cuda_of(backend)->gpu.shared_bytes - 1024;
    rp_joining joining;
    if (!rp_find_joining(passes, count, room, &joining))
        return RP_AGAIN;
    RP_TRY(find_or_load(backend, rp_joined_source(&joining), NULL, program, error));
    (*program)->sizes = joining.sizes;
    (*program)->shared_room = room - rp_joined_value_bytes(&joining);
    rp_list_regions(&joining, cuda_of(backend)->gpu.multiprocessors, tiles);
    *tile_count = (int)(tiles->length / sizeof(rp_joined_region));
    return CALL(cuFuncSetAttribute, (*program)->function, RP_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                (*program)->shared_room);
}

int rp_cuda_launch_joined(rp_backend *backend, const rp_pass *passes, int count, rp_program *program,
                          const rp_pass_arguments *arguments, rp_error *error) {
    const int bytes = rp_joined_bytes(passes, count, program->sizes);
    if (bytes > program->shared_room)
        return RP_AGAIN;
    void *parameters[] = {(void *)arguments, (void *)&arguments[count - 1]};
    return CALL(cuLaunchKernel, program->function, arguments[count - 1].tile_count, 1, 1, RP_BLOCK_THREADS, 1,
                1, bytes, cuda_of(backend)->streams[RP_QUEUE_COMPUTE], parameters, NULL);
}

int rp_cuda_repack(rp_backend *backend, const rp_repacking *frames, int count, rp_error *error) {
    enum { MOST_ROWS = 1024 };
    cuda_backend *cuda = cuda_of(backend);
    if (!cuda->repacker)
        RP_TRY(find_or_load(backend, strdup(rp_repacking_source), NULL, &cuda->repacker, error));
    rp_repackings batch = {0};
    int samples = 0, rows = 0;
    for (int i = 0; i < count; i++) {
        batch.frames[i] = frames[i];
        samples = MAX(samples, frames[i].width * frames[i].channels);
        rows = MAX(rows, frames[i].height);
    }
    void *parameters[] = {&batch};
    return CALL(cuLaunchKernel, cuda->repacker->function, rp_divide_up(samples, RP_BLOCK_THREADS),
                MIN(rows, MOST_ROWS), count, RP_BLOCK_THREADS, 1, 1, 0, cuda->streams[RP_QUEUE_UPLOAD],
                parameters, NULL);
}
