#include "cuda/streams.h"

#include "cuda/programs.h"

#include <stdlib.h>

struct rp_stream {
    void *handle;
    rp_event *event; /* waiting for the stream itself would spin */
};

static int open_stream(rp_backend *backend, rp_stream **stream, rp_error *error) {
    if (!(*stream = calloc(1, sizeof **stream)))
        return rp_fail_memory(error);
    RP_TRY(CALL(cuStreamCreate, &(*stream)->handle, RP_CU_STREAM_NON_BLOCKING));
    return backend->ops->new_event(backend, false, &(*stream)->event, error);
}

static void close_stream(rp_backend *backend, rp_stream *stream) {
    if (!stream)
        return;
    backend->ops->free_event(backend, stream->event);
    if (stream->handle)
        FREE(cuStreamDestroy, stream->handle);
    free(stream);
}

static int copy(rp_backend *backend, rp_stream *stream, void *to, const void *from, size_t size,
                rp_error *error) {
    return CALL(cuMemcpyAsync, to, from, size, stream->handle);
}

static int clear(rp_backend *backend, rp_stream *stream, void *to, size_t size, rp_error *error) {
    return CALL(cuMemsetD8Async, to, 0, size, stream->handle);
}

static int launch(rp_backend *backend, rp_stream *stream, rp_function *kernel, rp_grid grid,
                  const void *argument, rp_error *error) {
    void *parameters[] = {&argument};
    return CALL(cuLaunchKernel, kernel, grid.columns, grid.rows, 1, grid.threads, 1, 1, 0, stream->handle,
                parameters, NULL);
}

static int finish(rp_backend *backend, rp_stream *stream, rp_error *error) {
    RP_TRY(CALL(cuEventRecord, stream->event, stream->handle));
    return backend->ops->host_wait(backend, stream->event, error);
}

static int load(rp_backend *backend, const char *source, rp_kernels **module, rp_error *error) {
    return rp_cuda_load_module(backend, source, (void **)module, error);
}

static int find_kernel(rp_backend *backend, rp_kernels *module, const char *name, rp_function **kernel,
                       rp_error *error) {
    return CALL(cuModuleGetFunction, (void **)kernel, module, name);
}

static void unload(rp_backend *backend, rp_kernels *module) {
    FREE(cuModuleUnload, module);
}

const rp_stream_ops rp_cuda_streams = {.open = open_stream,
                                       .close = close_stream,
                                       .copy = copy,
                                       .clear = clear,
                                       .launch = launch,
                                       .finish = finish,
                                       .load = load,
                                       .find_kernel = find_kernel,
                                       .unload = unload};
