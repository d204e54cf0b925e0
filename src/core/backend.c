#include "core/backend.h"

#include <stdlib.h>

void rp_backend_close(rp_backend *backend) {
    if (backend && backend->sharers-- == 0)
        backend->ops->close(backend);
}

int rp_buffer_reserve(rp_backend *backend, rp_buffer *buffer, rp_memory memory, size_t size,
                      rp_error *error) {
    if (size <= buffer->size)
        return RP_OK;
    rp_buffer_release(backend, buffer);
    rp_buffer grown = {.memory = memory, .size = size};
    RP_TRY(backend->ops->allocate(backend, &grown, error));
    backend->allocations++;
    *buffer = grown;
    return RP_OK;
}

int rp_buffer_fill(rp_backend *backend, rp_buffer *buffer, const void *bytes, size_t size, rp_error *error) {
    if (!size)
        return RP_OK;
    RP_TRY(rp_buffer_reserve(backend, buffer, RP_MEMORY_DEVICE, size, error));
    RP_TRY(backend->ops->copy(backend, RP_QUEUE_UPLOAD, buffer->device, bytes, size, error));
    return backend->ops->finish(backend, error);
}

int rp_buffer_take(rp_backend *backend, rp_buffer *buffer, void **bytes, size_t size, rp_error *error) {
    if (backend->gpu < 0 && size && (uintptr_t)*bytes % 64 == 0) {
        rp_buffer_release(backend, buffer);
        *buffer = (rp_buffer){.memory = RP_MEMORY_DEVICE, .device = *bytes, .size = size};
        backend->allocations++;
    } else {
        RP_TRY(rp_buffer_fill(backend, buffer, *bytes, size, error));
        free(*bytes);
    }
    *bytes = NULL;
    return RP_OK;
}

void rp_buffer_release(rp_backend *backend, rp_buffer *buffer) {
    if (buffer->size)
        backend->ops->release(backend, buffer);
    *buffer = (rp_buffer){0};
}
