#include "cuda/backend.h"

#include "core/system.h"
#include "cuda/compile.h"
#include "cuda/device.h"
#include "cuda/programs.h"
#include "cuda/skeleton.h"
#include "cuda/streams.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

static void release(rp_backend *backend, const rp_buffer *buffer) {
    if (buffer->is_registered) {
        /* As the driver does before it frees its own. */
        FREE(cuCtxSynchronize, );
        FREE(cuMemHostUnregister, buffer->host);
        munmap(buffer->host, buffer->size);
    } else if (buffer->memory == RP_MEMORY_HOST) {
        FREE(cuMemFreeHost, buffer->host);
    } else {
        FREE(cuMemFree, buffer->device);
    }
}

/* The driver would clear small pages one by one, under its lock. Huge ones are cleared here, on any number of
 * threads. */
static bool pin_own_block(rp_backend *backend, rp_buffer *buffer) {
    enum { SMALL_PAGE = 4096, WORTHWHILE = 4 << 20 };
    if (buffer->size < WORTHWHILE || backend->integrated)
        return false;
    buffer->host = mmap(NULL, buffer->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (buffer->host == MAP_FAILED)
        return false;
    madvise(buffer->host, buffer->size, MADV_HUGEPAGE);
    madvise(buffer->host, buffer->size, MADV_DONTFORK);
    for (size_t at = 0; at < buffer->size; at += SMALL_PAGE)
        ((volatile char *)buffer->host)[at] = 0;
    rp_error ignored;
    buffer->is_registered = CALL_INTO(&ignored, cuMemHostRegister, buffer->host, buffer->size,
                                      RP_CU_MEMHOSTREGISTER_DEVICEMAP) == RP_OK;
    if (!buffer->is_registered)
        munmap(buffer->host, buffer->size);
    return buffer->is_registered;
}

static int allocate_pinned(rp_backend *backend, rp_buffer *buffer, rp_error *error) {
    if (!pin_own_block(backend, buffer))
        RP_TRY(CALL(cuMemHostAlloc, &buffer->host, buffer->size, RP_CU_MEMHOSTALLOC_DEVICEMAP));
    int status = CALL(cuMemHostGetDevicePointer, &buffer->device, buffer->host, 0);
    if (status != RP_OK)
        release(backend, buffer);
    return status;
}

static int allocate(rp_backend *backend, rp_buffer *buffer, rp_error *error) {
    bool pinned = buffer->memory == RP_MEMORY_HOST;
    int status =
        pinned ? allocate_pinned(backend, buffer, error) : CALL(cuMemAlloc, &buffer->device, buffer->size);
    if (status != RP_OK)
        rp_error_prepend(error, "%s more of %s memory were needed: ", rp_describe_bytes(buffer->size).text,
                         pinned ? "pinned host" : "device");
    return status;
}

static int free_memory(rp_backend *backend, size_t *bytes, rp_error *error) {
    size_t total;
    return CALL(cuMemGetInfo, bytes, &total);
}

static int copy(rp_backend *backend, rp_queue queue, void *to, const void *from, size_t size,
                rp_error *error) {
    return CALL(cuMemcpyAsync, to, from, size, cuda_of(backend)->streams[queue]);
}

static int clear(rp_backend *backend, void *to, unsigned char byte, size_t size, rp_error *error) {
    return CALL(cuMemsetD8Async, to, byte, size, cuda_of(backend)->streams[RP_QUEUE_COMPUTE]);
}

static int new_event(rp_backend *backend, bool timed, rp_event **event, rp_error *error) {
    /* A thread that waits should sleep: the codecs want its core. */
    return CALL(cuEventCreate, (void **)event,
                RP_CU_EVENT_BLOCKING_SYNC | (timed ? 0 : RP_CU_EVENT_DISABLE_TIMING));
}

static void free_event(rp_backend *backend, rp_event *event) {
    if (event)
        FREE(cuEventDestroy, event);
}

static int record(rp_backend *backend, rp_queue queue, rp_event *event, rp_error *error) {
    return CALL(cuEventRecord, event, cuda_of(backend)->streams[queue]);
}

static int queue_wait(rp_backend *backend, rp_queue queue, rp_event *event, rp_error *error) {
    return CALL(cuStreamWaitEvent, cuda_of(backend)->streams[queue], event, 0);
}

static int host_wait(rp_backend *backend, rp_event *event, rp_error *error) {
    RP_TRY(CALL(cuEventSynchronize, event));
    return rp_cuda_blame_user_kernels(backend, 0, error);
}

static int poll_event(rp_backend *backend, rp_event *event, rp_error *error) {
    RP_TRY(CALL(cuEventQuery, event));
    return rp_cuda_blame_user_kernels(backend, 0, error);
}

static int elapsed(rp_backend *backend, rp_event *from, rp_event *to, double *seconds, rp_error *error) {
    float milliseconds = 0;
    int status = CALL(cuEventElapsedTime, &milliseconds, from, to);
    *seconds = milliseconds / 1000.0;
    return status;
}

static int finish(rp_backend *backend, rp_error *error) {
    for (int queue = 0; queue < RP_QUEUE_COUNT; queue++)
        RP_TRY(CALL(cuStreamSynchronize, cuda_of(backend)->streams[queue]));
    return RP_OK;
}

static int stream_wait(rp_backend *backend, void *stream, rp_event *event, rp_error *error) {
    return CALL(cuStreamWaitEvent, stream, event, 0);
}

static void divert(rp_backend *backend, void *const *stream) {
    for (int queue = 0; queue < RP_QUEUE_COUNT; queue++)
        cuda_of(backend)->streams[queue] = stream ? *stream : cuda_of(backend)->own_streams[queue];
}

static int record_everything(rp_backend *backend, rp_event *event, rp_error *error) {
    const cuda_backend *cuda = cuda_of(backend);
    return cuda->driver->cuCtxRecordEvent ? CALL(cuCtxRecordEvent, cuda->context, event)
                                          : CALL(cuCtxSynchronize, );
}

static int check_memory(rp_backend *backend, const void *first, size_t size, bool on_device,
                        rp_error *error) {
    if (!on_device)
        return rp_check_readable(first, size, error);
    int attributes[] = {RP_CU_POINTER_ATTRIBUTE_MEMORY_TYPE, RP_CU_POINTER_ATTRIBUTE_IS_MANAGED,
                        RP_CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, RP_CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                        RP_CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    int type = 0, managed = 0, gpu = 0;
    uintptr_t start = 0, room = 0;
    void *values[] = {&type, &managed, &gpu, &start, &room};
    RP_TRY(CALL(cuPointerGetAttributes, RP_COUNT(attributes), attributes, values, first));
    if (!type)
        return rp_fail(error, RP_ERROR_INVALID,
                       "it is not memory that the GPU knows; mark the host's memory as RP_IN_HOST");
    if (type == RP_CU_MEMORYTYPE_DEVICE && !managed && gpu != backend->gpu)
        return rp_fail(error, RP_ERROR_INVALID,
                       "it is on GPU %d, and the back end on GPU %d; set the option device", gpu,
                       backend->gpu);
    if ((uintptr_t)first + size > start + room)
        return rp_fail(error, RP_ERROR_INVALID,
                       "it reaches beyond its allocation; check its size and strides");
    return RP_OK;
}

static double arithmetic_rate(rp_backend *backend) {
    const rp_gpu *gpu = &cuda_of(backend)->gpu;
    const int lanes =
        gpu->architecture == 60 || (gpu->architecture >= 70 && gpu->architecture <= 80) ? 64 : 128;
    return 1e3 * gpu->kilohertz * gpu->multiprocessors * lanes;
}

static void close_backend(rp_backend *backend) {
    cuda_backend *cuda = cuda_of(backend);
    rp_cuda_free_programs(backend);
    for (int queue = 0; queue < RP_QUEUE_COUNT; queue++)
        if (cuda->own_streams[queue])
            FREE(cuStreamDestroy, cuda->own_streams[queue]);
    if (cuda->context)
        cuda->driver->cuDevicePrimaryCtxRelease(cuda->gpu.device);
    free(cuda);
}

static const rp_backend_ops ops = {
    .allocate = allocate,
    .release = release,
    .free_memory = free_memory,
    .copy = copy,
    .clear = clear,
    .new_event = new_event,
    .free_event = free_event,
    .record = record,
    .queue_wait = queue_wait,
    .host_wait = host_wait,
    .poll = poll_event,
    .elapsed = elapsed,
    .finish = finish,
    .stream_wait = stream_wait,
    .divert = divert,
    .record_everything = record_everything,
    .check_memory = check_memory,
    .repack = rp_cuda_repack,
    .count_tiles = rp_count_blocks,
    .prepare = rp_cuda_prepare,
    .launch = rp_cuda_launch,
    .prepare_joined = rp_cuda_prepare_joined,
    .launch_joined = rp_cuda_launch_joined,
    .streams = &rp_cuda_streams,
    .arithmetic_rate = arithmetic_rate,
    .close = close_backend,
};

static int load_compiler(void *backend, rp_error *error) {
    cuda_backend *cuda = cuda_of(backend);
    /* NVRTC 13 dropped the GPUs before Turing. */
    int newest = cuda->driver->version / 1000;
    RP_TRY(rp_nvrtc_load(cuda->gpu.architecture < 75 && newest > 12 ? 12 : newest, &cuda->nvrtc, error));
    return rp_check_architecture(&cuda->nvrtc, cuda->gpu.architecture, error);
}

static int make_context(void *backend, rp_error *error) {
    cuda_backend *cuda = cuda_of(backend);
    return RP_CU(cuda->driver, error, cuDevicePrimaryCtxRetain, &cuda->context, cuda->gpu.device);
}

static int start(rp_backend *backend, int ordinal, rp_error *error) {
    cuda_backend *cuda = cuda_of(backend);
    RP_TRY(rp_driver_load(&cuda->driver, error));
    RP_TRY(rp_driver_describe(cuda->driver, ordinal, &cuda->gpu, error));
    RP_TRY(rp_do_both(load_compiler, make_context, backend, true, error));
    for (int queue = 0; queue < RP_QUEUE_COUNT; queue++)
        RP_TRY(CALL(cuStreamCreate, &cuda->own_streams[queue], RP_CU_STREAM_NON_BLOCKING));
    divert(backend, NULL);
    backend->gpu = ordinal;
    snprintf(backend->device, sizeof backend->device, "%s", cuda->gpu.name);
    backend->integrated = cuda->gpu.integrated;
    return RP_OK;
}

int rp_cuda_open(int ordinal, const rp_log *log, rp_backend **backend, rp_error *error) {
    cuda_backend *cuda = calloc(1, sizeof *cuda);
    if (!cuda)
        return rp_fail_memory(error);
    cuda->base.ops = &ops;
    cuda->base.name = "cuda";
    cuda->log = log;
    int status = start(&cuda->base, ordinal, error);
    if (status == RP_OK)
        *backend = &cuda->base;
    else
        close_backend(&cuda->base);
    return status;
}
