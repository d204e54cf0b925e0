/* Stands in for libcuda.so.1, and interprets the kernels' PTX. Every call does its work at once, so it says
 * nothing of the order between streams. docs/testing.md tells how to use it. */
#include "launch.h"
#include "memory.h"

#include "core/system.h"
#include "cuda/driver.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { USUAL_SHARED_BYTES = 48 << 10, MOST_KERNELS = 16, NOT_SUPPORTED = 801 };
#define MEMORY_BYTES ((size_t)8 << 30)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int crash; /* which every later wait reports, as on a GPU */

/* The value of an expression that is computed under the lock. */
#define LOCKED(expression) unlock((pthread_mutex_lock(&lock), (expression)))

static int unlock(int result) {
    pthread_mutex_unlock(&lock);
    return result;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): declarators */
#define EXPORT __attribute__((visibility("default"))) int
/* These ignore their arguments. */
#define ANSWER(name, result)                                                                                 \
    EXPORT name(void) {                                                                                      \
        return result;                                                                                       \
    }
#define GIVE(name, type, value)                                                                              \
    EXPORT name(type *given) {                                                                               \
        *given = value;                                                                                      \
        return 0;                                                                                            \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

ANSWER(cuInit, 0)
ANSWER(cuDevicePrimaryCtxRelease_v2, 0)
ANSWER(cuCtxPushCurrent_v2, 0)
ANSWER(cuCtxPopCurrent_v2, 0)
ANSWER(cuCtxSetLimit, 0)
ANSWER(cuStreamDestroy_v2, 0)
ANSWER(cuStreamWaitEvent, 0)
ANSWER(cuCtxSynchronize, crash)
ANSWER(cuStreamSynchronize, crash)
ANSWER(cuEventSynchronize, crash)
ANSWER(cuEventQuery, crash)
ANSWER(cuLinkCreate_v2, NOT_SUPPORTED)
ANSWER(cuLinkAddData_v2, NOT_SUPPORTED)
ANSWER(cuLinkAddFile_v2, NOT_SUPPORTED)
ANSWER(cuLinkComplete, NOT_SUPPORTED)
ANSWER(cuLinkDestroy, NOT_SUPPORTED)
ANSWER(cuModuleGetGlobal_v2, NOT_SUPPORTED)
ANSWER(cuGetExportTable, NOT_SUPPORTED) /* NVRTC 13 calls it */
GIVE(cuDriverGetVersion, int, 13000)
GIVE(cuDeviceGetCount, int, 1)
GIVE(cuDeviceGet, int, 0)
GIVE(cuDeviceTotalMem_v2, size_t, MEMORY_BYTES)
GIVE(cuCtxGetLimit, size_t, 0)
GIVE(cuDevicePrimaryCtxRetain, void *, &lock)
GIVE(cuStreamCreate, void *, &lock)

EXPORT cuGetErrorName(int result, const char **name) {
    *name = result == RP_CUDA_ERROR_ILLEGAL_ADDRESS ? "CUDA_ERROR_ILLEGAL_ADDRESS" : "an emulated error";
    return 0;
}

EXPORT cuDeviceGetName(char *name, int size) {
    return snprintf(name, size, "emulated GPU") < 0;
}

static int architecture(void) {
    const char *wanted = getenv("RIGPIPE_EMULATED_ARCHITECTURE");
    return wanted ? (int)strtol(wanted, NULL, 10) : 90;
}

static unsigned most_shared_bytes(void) {
    return (architecture() < 80 ? 64 : architecture() < 90 ? 163 : 227) << 10;
}

/* It claims to be a step newer than it is. NVRTC knows no such GPU, and so gives PTX. */
EXPORT cuDeviceGetAttribute(int *value, int attribute) {
    *value = attribute == RP_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR   ? architecture() / 10
             : attribute == RP_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR ? architecture() % 10 + 1
             : attribute == RP_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN
                 ? (int)most_shared_bytes()
                 : attribute == RP_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT ||
                       attribute == RP_CU_DEVICE_ATTRIBUTE_CLOCK_RATE;
    return 0;
}

EXPORT cuMemGetInfo_v2(size_t *free_bytes, size_t *total_bytes) {
    *free_bytes = *total_bytes = MEMORY_BYTES;
    return 0;
}

EXPORT cuMemAlloc_v2(void **device, size_t size) {
    return LOCKED(size && (*device = allocate_on_device(size))) ? 0 : RP_CUDA_ERROR_OUT_OF_MEMORY;
}

EXPORT cuMemHostAlloc(void **host, size_t size) {
    return LOCKED(size && (*host = allocate_pinned(size))) ? 0 : RP_CUDA_ERROR_OUT_OF_MEMORY;
}

EXPORT cuMemHostRegister_v2(void *host, size_t size) {
    return !LOCKED(pin(host, size));
}

EXPORT cuMemFree_v2(void *start) {
    return !LOCKED(release(start));
}

EXPORT cuMemFreeHost(void *start) __attribute__((alias("cuMemFree_v2")));
EXPORT cuMemHostUnregister(void *start) __attribute__((alias("cuMemFree_v2")));

EXPORT cuMemHostGetDevicePointer_v2(void **device, void *host) {
    *device = host;
    return LOCKED(!find_region((uintptr_t)host, 1));
}

static int describe_pointer(unsigned count, const int *attributes, void **values, const void *pointer) {
    const region *found = find_region((uintptr_t)pointer, 1);
    for (unsigned i = 0; found && i < count; i++) {
        if (attributes[i] == RP_CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
            *(int *)values[i] = is_on_device(pointer) ? RP_CU_MEMORYTYPE_DEVICE : 1;
        else if (attributes[i] == RP_CU_POINTER_ATTRIBUTE_RANGE_START_ADDR)
            *(uintptr_t *)values[i] = found->start;
        else if (attributes[i] == RP_CU_POINTER_ATTRIBUTE_RANGE_SIZE)
            *(size_t *)values[i] = found->size;
    }
    return 0;
}

EXPORT cuPointerGetAttributes(unsigned count, int *attributes, void **values, const void *pointer) {
    return LOCKED(describe_pointer(count, attributes, values, pointer));
}

static bool is_within_bounds(const void *address, size_t size) {
    return !size || !is_on_device(address) || find_region((uintptr_t)address, size);
}

EXPORT cuMemcpyAsync(void *to, const void *from, size_t size) {
    return !LOCKED(is_within_bounds(to, size) && is_within_bounds(from, size) &&
                   memcpy(host_address(to), host_address(from), size));
}

EXPORT cuMemsetD8Async(void *to, unsigned char byte, size_t size) {
    return !LOCKED(is_within_bounds(to, size) && memset(host_address(to), byte, size));
}

EXPORT cuEventCreate(double **event) {
    return !(*event = calloc(1, sizeof **event));
}

EXPORT cuEventDestroy_v2(double *event) {
    free(event);
    return 0;
}

EXPORT cuEventRecord(double *event) {
    *event = rp_now();
    return 0;
}

EXPORT cuEventElapsedTime(float *milliseconds, const double *from, const double *to) {
    *milliseconds = (float)(1e3 * (*to - *from));
    return 0;
}

/* Each kernel is parsed when it is asked for, as a program of its own. */
typedef struct ptx_module {
    char *text;
    program kernels[MOST_KERNELS];
    int count;
} ptx_module;

static int unload(ptx_module *module) {
    for (int i = 0; i < module->count; i++)
        free_program(&module->kernels[i]);
    free(module->text);
    free(module);
    return 0;
}

EXPORT cuModuleUnload(ptx_module *module) {
    return LOCKED(unload(module));
}

EXPORT cuModuleLoadData(ptx_module **module, const char *text) {
    if (!(*module = calloc(1, sizeof **module)) || !((*module)->text = strdup(text)))
        abort();
    return 0;
}

static int find_kernel(program **function, ptx_module *module, const char *name) {
    if (module->count == MOST_KERNELS || !strstr(module->text, name))
        return NOT_SUPPORTED;
    rp_error error;
    *function = &module->kernels[module->count++];
    if (parse_program(module->text, name, *function, &error) != RP_OK) {
        fprintf(stderr, "emulated GPU: %s\n", error.message);
        return NOT_SUPPORTED;
    }
    (*function)->most_dynamic_bytes = USUAL_SHARED_BYTES - (*function)->shared_bytes;
    return 0;
}

EXPORT cuModuleGetFunction(program **function, ptx_module *module, const char *name) {
    return LOCKED(find_kernel(function, module, name));
}

EXPORT cuFuncSetAttribute(program *function, int attribute, int value) {
    if (attribute != RP_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES ||
        function->shared_bytes + value > most_shared_bytes())
        return RP_CUDA_ERROR_INVALID_VALUE;
    function->most_dynamic_bytes = value;
    return 0;
}

static void note_counts(const counts *counted, unsigned blocks, unsigned shared_bytes) {
    const char *path = getenv("RIGPIPE_EMULATED_COUNTS");
    FILE *file = path ? fopen(path, "ae") : NULL;
    if (!file)
        return;
    fprintf(file,
            "{\"blocks\": %u, \"shared_bytes\": %u, \"instructions\": %" PRIu64 ", \"half_rate\": %" PRIu64
            ", \"shared_turns\": %" PRIu64 ", \"cache_lines\": %" PRIu64 ", \"sectors\": %" PRIu64 "}\n",
            blocks, shared_bytes, counted->instructions, counted->half_rate, counted->shared_turns,
            counted->cache_lines, counted->sectors);
    fclose(file);
}

EXPORT cuLaunchKernel(const program *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                      unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                      void *stream, void **parameters) {
    (void)stream;
    const uint64_t threads = (uint64_t)block_x * block_y * block_z;
    if (!grid_x || !grid_y || !grid_z || grid_y > UINT16_MAX || grid_z > UINT16_MAX || !threads ||
        threads > 1024 || shared_bytes > function->most_dynamic_bytes)
        return RP_CUDA_ERROR_INVALID_VALUE;
    const launch shape = {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, parameters};
    counts counted;
    rp_error error;
    if (crash)
        return crash;
    if (LOCKED(run_kernel(function, &shape, &counted, &error)) != RP_OK) {
        fprintf(stderr, "emulated GPU: %s\n", error.message);
        crash = RP_CUDA_ERROR_ILLEGAL_ADDRESS;
    }
    note_counts(&counted, grid_x * grid_y * grid_z, function->shared_bytes + shared_bytes);
    return 0;
}
