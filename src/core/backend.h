/* What runs the passes: memory, three ordered queues, events between them, and launches. */
#ifndef RP_CORE_BACKEND_H
#define RP_CORE_BACKEND_H

#include "core/error.h"
#include "core/text.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct rp_backend rp_backend;
typedef struct rp_event rp_event;
typedef struct rp_program rp_program; /* a pass made ready to launch; lives as long as the back end */
struct rp_pass;
struct rp_pass_arguments;
struct rp_repacking;

typedef enum rp_queue { RP_QUEUE_UPLOAD, RP_QUEUE_COMPUTE, RP_QUEUE_DOWNLOAD, RP_QUEUE_COUNT } rp_queue;

typedef enum rp_memory {
    RP_MEMORY_DEVICE, /* only passes and copies may touch it */
    RP_MEMORY_HOST,   /* pinned, and within the passes' reach too */
} rp_memory;

/* Zeroed, it is empty. With a size of 0 and an address, it borrows that memory. */
typedef struct rp_buffer {
    rp_memory memory;
    void *host; /* NULL for device memory */
    void *device;
    size_t size;
    bool is_registered; /* with CUDA, which did not allocate it */
} rp_buffer;

typedef struct rp_stream rp_stream;
typedef struct rp_kernels rp_kernels; /* compiled together */
typedef struct rp_function rp_function;

typedef struct rp_grid {
    unsigned columns, rows, threads; /* blocks in two directions, and the threads of each */
} rp_grid;

/* Queues of their own, for the codecs. All calls are safe on any thread, with one thread to a stream. */
typedef struct rp_stream_ops {
    int (*open)(rp_backend *backend, rp_stream **stream, rp_error *error); /* close it also after a failure */
    void (*close)(rp_backend *backend, rp_stream *stream);                 /* NULL is allowed */
    int (*copy)(rp_backend *backend, rp_stream *stream, void *to, const void *from, size_t size,
                rp_error *error);
    int (*clear)(rp_backend *backend, rp_stream *stream, void *to, size_t size, rp_error *error);
    int (*launch)(rp_backend *backend, rp_stream *stream, rp_function *kernel, rp_grid grid,
                  const void *argument, rp_error *error);
    int (*finish)(rp_backend *backend, rp_stream *stream, rp_error *error); /* the thread sleeps meanwhile */

    int (*load)(rp_backend *backend, const char *source, rp_kernels **kernels, rp_error *error);
    int (*find_kernel)(rp_backend *backend, rp_kernels *kernels, const char *name, rp_function **kernel,
                       rp_error *error);
    void (*unload)(rp_backend *backend, rp_kernels *kernels);
} rp_stream_ops;

/* Memory and events may be used on any thread; prepare and launch on one at a time. */
typedef struct rp_backend_ops {
    /* Fills in the addresses of a buffer that states its memory and size. */
    int (*allocate)(rp_backend *backend, rp_buffer *buffer, rp_error *error);
    void (*release)(rp_backend *backend, const rp_buffer *buffer);
    int (*free_memory)(rp_backend *backend, size_t *bytes, rp_error *error);
    /* In any direction. Both sides must stay as they are until the queue has passed this point. */
    int (*copy)(rp_backend *backend, rp_queue queue, void *to, const void *from, size_t size,
                rp_error *error);
    /* Sets each byte of device memory, on the compute queue. */
    int (*clear)(rp_backend *backend, void *to, unsigned char byte, size_t size, rp_error *error);

    int (*new_event)(rp_backend *backend, bool timed, rp_event **event, rp_error *error);
    void (*free_event)(rp_backend *backend, rp_event *event);
    int (*record)(rp_backend *backend, rp_queue queue, rp_event *event, rp_error *error);
    int (*queue_wait)(rp_backend *backend, rp_queue queue, rp_event *event, rp_error *error);
    int (*host_wait)(rp_backend *backend, rp_event *event, rp_error *error);
    int (*poll)(rp_backend *backend, rp_event *event, rp_error *error); /* RP_AGAIN until it is reached */
    /* Between two timed events that have been reached. */
    int (*elapsed)(rp_backend *backend, rp_event *from, rp_event *to, double *seconds, rp_error *error);
    int (*finish)(rp_backend *backend, rp_error *error); /* waits for all queues */

    /* For callers with work of their own on the device. */
    int (*stream_wait)(rp_backend *backend, void *stream, rp_event *event, rp_error *error);
    /* All queues become the caller's `*stream`, or with NULL our own again. */
    void (*divert)(rp_backend *backend, void *const *stream);
    /* The event is reached after all that has been queued so far, by anyone. */
    int (*record_everything)(rp_backend *backend, rp_event *event, rp_error *error);
    /* Refuses memory that is not where the caller says, as far as that can be known. */
    int (*check_memory)(rp_backend *backend, const void *first, size_t size, bool on_device, rp_error *error);
    /* Up to RP_REPACKED_AT_ONCE frames in device memory, on the upload queue. NULL on the CPU. */
    int (*repack)(rp_backend *backend, const struct rp_repacking *frames, int count, rp_error *error);

    /* Into how many tiles a frame falls that takes the pass's chain number `chain`. */
    int (*count_tiles)(const struct rp_pass *pass, int chain, int width, int height);
    int (*prepare)(rp_backend *backend, const struct rp_pass *pass, rp_program **program, rp_error *error);
    /* One launch for all cameras, on the compute queue. */
    int (*launch)(rp_backend *backend, const struct rp_pass *pass, rp_program *program,
                  const struct rp_pass_arguments *arguments, rp_error *error);
    /* These run passes that plan/joining.h allows as one, without storing the images between them, or decline
     * with RP_AGAIN. `prepare_joined` may append a table for the device, which then is the last pass's
     * `tiles`, and says how many entries that has. `launch_joined` may still decline for a set's values. */
    int (*prepare_joined)(rp_backend *backend, const struct rp_pass *passes, int count, rp_program **program,
                          rp_text *tiles, int *tile_count, rp_error *error);
    int (*launch_joined)(rp_backend *backend, const struct rp_pass *passes, int count, rp_program *program,
                         const struct rp_pass_arguments *arguments, rp_error *error);

    const rp_stream_ops *streams; /* NULL on the CPU */

    /* The most multiply-adds that it does in a second. The CPU measures that. */
    double (*arithmetic_rate)(rp_backend *backend);

    void (*close)(rp_backend *backend); /* for rp_backend_close */
} rp_backend_ops;

struct rp_backend {
    const rp_backend_ops *ops;
    const char *name; /* as --backend takes it */
    char device[128];
    int gpu;            /* its number; -1 for the CPU */
    atomic_int sharers; /* besides the one that opened it */
    bool integrated;    /* the device's memory is the host's */
    atomic_int_fast64_t allocations;
    atomic_bool blames_user_kernel; /* a user's kernel has failed, and the messages of all calls name it */
};

/* Frees it after the last of its sharers. NULL is allowed. */
void rp_backend_close(rp_backend *backend);

/* Makes the buffer hold at least `size` bytes, 64-byte aligned. It only grows, and then loses its content. */
int rp_buffer_reserve(rp_backend *backend, rp_buffer *buffer, rp_memory memory, size_t size, rp_error *error);
/* Reserves device memory and copies `bytes` there before it returns. */
int rp_buffer_fill(rp_backend *backend, rp_buffer *buffer, const void *bytes, size_t size, rp_error *error);
/* The same for bytes from malloc, which are given up if it succeeds. The CPU keeps them as the buffer, where
 * they are aligned. */
int rp_buffer_take(rp_backend *backend, rp_buffer *buffer, void **bytes, size_t size, rp_error *error);
void rp_buffer_release(rp_backend *backend, rp_buffer *buffer);

#endif
