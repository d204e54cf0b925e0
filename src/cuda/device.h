/* The CUDA back end's state, and checked calls of the driver. */
#ifndef RP_CUDA_DEVICE_H
#define RP_CUDA_DEVICE_H

#include "core/backend.h"
#include "cuda/cache.h"
#include "cuda/driver.h"
#include "cuda/joining.h"
#include "cuda/nvrtc.h"
#include "kernels/engine/faults.h"

struct rp_program {
    rp_program *next;
    char *source;
    void *module, *function;
    char *user_path;       /* NULL for our own */
    rp_buffer faults;      /* the rp_faults of a dynamic kernel */
    rp_joined_sizes sizes; /* of a joined kernel */
    int shared_room;       /* its most dynamic shared memory */
};

typedef struct cuda_backend {
    rp_backend base;
    const rp_driver *driver;
    const rp_log *log;
    rp_nvrtc nvrtc;
    rp_gpu gpu;
    void *context, *own_streams[RP_QUEUE_COUNT], *streams[RP_QUEUE_COUNT];
    _Atomic(rp_program *) programs; /* any thread that fails looks through them */
    rp_program *repacker;
    size_t heap_bytes, pending; /* the most that a dynamic kernel has asked for */
} cuda_backend;

static inline cuda_backend *cuda_of(rp_backend *backend) {
    return (cuda_backend *)backend;
}

/* Ends a call whose result is a CUresult. */
int rp_cuda_leave(rp_backend *backend, int result, const char *call, rp_error *error);

#define CALL_INTO(error, call, ...)                                                                          \
    (RP_CU(cuda_of(backend)->driver, error, cuCtxPushCurrent, cuda_of(backend)->context) != RP_OK            \
         ? RP_ERROR_DEVICE                                                                                   \
         : rp_cuda_leave(backend, cuda_of(backend)->driver->call(__VA_ARGS__), #call, error))
/* One checked call within our context, from any thread. Needs `backend` and `error` in scope. */
#define CALL(...) CALL_INTO(error, __VA_ARGS__)
/* A failure to free loses nothing, and repeats one that has been reported. */
#define FREE(...)                                                                                            \
    do {                                                                                                     \
        rp_error ignored;                                                                                    \
        (void)CALL_INTO(&ignored, __VA_ARGS__);                                                              \
    } while (0)

/* Fails, with a message of its own, if a user's kernel has noted a fault or may have caused the CUresult. */
int rp_cuda_blame_user_kernels(rp_backend *backend, int result, rp_error *error);

#endif
