/* The part of CUDA's driver API that we call. It is declared here and loaded at run time, so that rigpipe
 * builds without the Toolkit and starts without a driver. Handles and device addresses are all pointers. */
#ifndef RP_CUDA_DRIVER_H
#define RP_CUDA_DRIVER_H

#include "core/error.h"

#include <stddef.h>

/* Name, the suffix of its symbol, parameters. */
#define RP_DRIVER_CALLS(CALL)                                                                                \
    CALL(cuInit, "", (unsigned flags))                                                                       \
    CALL(cuDriverGetVersion, "", (int *version))                                                             \
    CALL(cuGetErrorName, "", (int result, const char **name))                                                \
    CALL(cuDeviceGetCount, "", (int *count))                                                                 \
    CALL(cuDeviceGet, "", (int *device, int ordinal))                                                        \
    CALL(cuDeviceGetName, "", (char *name, int size, int device))                                            \
    CALL(cuDeviceGetAttribute, "", (int *value, int attribute, int device))                                  \
    CALL(cuDeviceTotalMem, "_v2", (size_t * bytes, int device))                                              \
    CALL(cuDevicePrimaryCtxRetain, "", (void **context, int device))                                         \
    CALL(cuDevicePrimaryCtxRelease, "_v2", (int device))                                                     \
    CALL(cuCtxPushCurrent, "_v2", (void *context))                                                           \
    CALL(cuCtxPopCurrent, "_v2", (void **context))                                                           \
    CALL(cuCtxSynchronize, "", (void))                                                                       \
    CALL(cuCtxGetLimit, "", (size_t * value, int limit))                                                     \
    CALL(cuCtxSetLimit, "", (int limit, size_t value))                                                       \
    CALL(cuPointerGetAttributes, "", (unsigned count, int *attributes, void **values, const void *pointer))  \
    CALL(cuMemGetInfo, "_v2", (size_t * free_bytes, size_t * total_bytes))                                   \
    CALL(cuMemAlloc, "_v2", (void **device, size_t size))                                                    \
    CALL(cuMemFree, "_v2", (void *device))                                                                   \
    CALL(cuMemHostAlloc, "", (void **host, size_t size, unsigned flags))                                     \
    CALL(cuMemHostRegister, "_v2", (void *host, size_t size, unsigned flags))                                \
    CALL(cuMemHostUnregister, "", (void *host))                                                              \
    CALL(cuMemFreeHost, "", (void *host))                                                                    \
    CALL(cuMemHostGetDevicePointer, "_v2", (void **device, void *host, unsigned flags))                      \
    CALL(cuMemcpyAsync, "", (void *to, const void *from, size_t size, void *stream))                         \
    CALL(cuMemsetD8Async, "", (void *to, unsigned char byte, size_t size, void *stream))                     \
    CALL(cuStreamCreate, "", (void **stream, unsigned flags))                                                \
    CALL(cuStreamDestroy, "_v2", (void *stream))                                                             \
    CALL(cuStreamSynchronize, "", (void *stream))                                                            \
    CALL(cuStreamWaitEvent, "", (void *stream, void *event, unsigned flags))                                 \
    CALL(cuEventCreate, "", (void **event, unsigned flags))                                                  \
    CALL(cuEventDestroy, "_v2", (void *event))                                                               \
    CALL(cuEventRecord, "", (void *event, void *stream))                                                     \
    CALL(cuEventSynchronize, "", (void *event))                                                              \
    CALL(cuEventQuery, "", (void *event))                                                                    \
    CALL(cuLinkCreate, "_v2", (unsigned count, int *options, void *values, void **link))                     \
    CALL(cuLinkAddData, "_v2",                                                                               \
         (void *link, int type, void *data, size_t size, const char *name, unsigned count, int *options,     \
          void *values))                                                                                     \
    CALL(cuLinkAddFile, "_v2",                                                                               \
         (void *link, int type, const char *path, unsigned count, int *options, void *values))               \
    CALL(cuLinkComplete, "", (void *link, void **image, size_t *size))                                       \
    CALL(cuLinkDestroy, "", (void *link))                                                                    \
    CALL(cuModuleGetGlobal, "_v2", (void **device, size_t *size, void *module, const char *name))            \
    CALL(cuModuleLoadData, "", (void **module, const void *image))                                           \
    CALL(cuModuleUnload, "", (void *module))                                                                 \
    CALL(cuModuleGetFunction, "", (void **function, void *module, const char *name))                         \
    CALL(cuFuncSetAttribute, "", (void *function, int attribute, int value))                                 \
    CALL(cuLaunchKernel, "",                                                                                 \
         (void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,               \
          unsigned block_y, unsigned block_z, unsigned shared_bytes, void *stream, void **parameters,        \
          void **extra))

/* cuda.h's names without their first RP_, and their values. */
#define RP_DRIVER_CONSTANTS(CONSTANT)                                                                        \
    CONSTANT(CUDA_ERROR_OUT_OF_MEMORY, 2)                                                                    \
    CONSTANT(CUDA_ERROR_STUB_LIBRARY, 34)                                                                    \
    CONSTANT(CUDA_ERROR_DEVICE_UNAVAILABLE, 46)                                                              \
    CONSTANT(CUDA_ERROR_NO_DEVICE, 100)                                                                      \
    CONSTANT(CUDA_ERROR_INVALID_IMAGE, 200)                                                                  \
    CONSTANT(CUDA_ERROR_NO_BINARY_FOR_GPU, 209)                                                              \
    CONSTANT(CUDA_ERROR_ECC_UNCORRECTABLE, 214)                                                              \
    CONSTANT(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, 222)                                                        \
    CONSTANT(CUDA_ERROR_ILLEGAL_ADDRESS, 700)                                                                \
    CONSTANT(CUDA_ERROR_LAUNCH_TIMEOUT, 702)                                                                 \
    CONSTANT(CUDA_ERROR_MISALIGNED_ADDRESS, 716)                                                             \
    CONSTANT(CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, 803)                                                         \
    CONSTANT(CUDA_ERROR_INVALID_VALUE, 1)                                                                    \
    CONSTANT(CUDA_ERROR_NOT_READY, 600)                                                                      \
    CONSTANT(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, 701)                                                        \
    CONSTANT(CUDA_ERROR_ASSERT, 710)                                                                         \
    CONSTANT(CUDA_ERROR_HARDWARE_STACK_ERROR, 714)                                                           \
    CONSTANT(CUDA_ERROR_ILLEGAL_INSTRUCTION, 715)                                                            \
    CONSTANT(CUDA_ERROR_INVALID_ADDRESS_SPACE, 717)                                                          \
    CONSTANT(CUDA_ERROR_INVALID_PC, 718)                                                                     \
    CONSTANT(CUDA_ERROR_LAUNCH_FAILED, 719)                                                                  \
    CONSTANT(CU_LIMIT_MALLOC_HEAP_SIZE, 2)                                                                   \
    CONSTANT(CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT, 4)                                                   \
    CONSTANT(CU_JIT_INPUT_PTX, 1)                                                                            \
    CONSTANT(CU_JIT_INPUT_LIBRARY, 4)                                                                        \
    CONSTANT(CU_JIT_ERROR_LOG_BUFFER, 5)                                                                     \
    CONSTANT(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, 6)                                                          \
    CONSTANT(CU_JIT_GENERATE_LINE_INFO, 13)                                                                  \
    CONSTANT(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 2)                                                            \
    CONSTANT(CU_POINTER_ATTRIBUTE_IS_MANAGED, 8)                                                             \
    CONSTANT(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, 9)                                                         \
    CONSTANT(CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, 11)                                                      \
    CONSTANT(CU_POINTER_ATTRIBUTE_RANGE_SIZE, 12)                                                            \
    CONSTANT(CU_MEMORYTYPE_DEVICE, 2)                                                                        \
    CONSTANT(CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 13)                                                             \
    CONSTANT(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)                                                   \
    CONSTANT(CU_DEVICE_ATTRIBUTE_INTEGRATED, 18)                                                             \
    CONSTANT(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)                                               \
    CONSTANT(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)                                               \
    CONSTANT(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97)                                      \
    CONSTANT(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)                                             \
    CONSTANT(CU_MEMHOSTALLOC_DEVICEMAP, 2)                                                                   \
    CONSTANT(CU_MEMHOSTREGISTER_DEVICEMAP, 2)                                                                \
    CONSTANT(CU_STREAM_NON_BLOCKING, 1)                                                                      \
    CONSTANT(CU_EVENT_BLOCKING_SYNC, 1)                                                                      \
    CONSTANT(CU_EVENT_DISABLE_TIMING, 2)

#define RP_DEFINE_CONSTANT(name, value) RP_##name = (value),
enum { RP_DRIVER_CONSTANTS(RP_DEFINE_CONSTANT) };

/* NOLINTNEXTLINE(bugprone-macro-parentheses): these are declarators */
#define RP_DECLARE_CALL(name, suffix, parameters) int(*name) parameters;
typedef struct rp_driver {
    RP_DRIVER_CALLS(RP_DECLARE_CALL)
    int (*cuEventElapsedTime)(float *milliseconds, void *from,
                              void *to);                 /* its first version, which all have */
    int (*cuCtxRecordEvent)(void *context, void *event); /* NULL before CUDA 12.5 */
    int version;                                         /* the newest CUDA that it runs: 12040 for 12.4 */
    int device_count;
} rp_driver;

/* Loads and starts the driver, once for the process. Fails, saying why, where there is no GPU to use. */
int rp_driver_load(const rp_driver **driver, rp_error *error);
/* Turns a call's result into a status, with a message that names the call and the likely cause. */
int rp_driver_check(const rp_driver *driver, int result, const char *call, rp_error *error);

/* What a kernel did, if the result is one of those that end the context; else NULL. */
const char *rp_describe_crash(int result);
/* Calls the driver and checks the result. */
#define RP_CU(driver, error, call, ...) rp_driver_check((driver), (driver)->call(__VA_ARGS__), #call, (error))

typedef struct rp_gpu {
    int device;
    char name[96];
    int architecture; /* 87 for sm_87 */
    int integrated, multiprocessors, kilohertz;
    int shared_bytes; /* that a block may ask for */
    size_t memory;
} rp_gpu;

int rp_driver_describe(const rp_driver *driver, int ordinal, rp_gpu *gpu, rp_error *error);

#endif
