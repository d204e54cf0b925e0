#include "run/clip_meter.h"

#define COUNTER_BYTES (RP_CLIP_COUNTERS * sizeof(unsigned long long))

int rp_clip_meter_init(rp_clip_meter *meter, rp_backend *backend, rp_error *error) {
    RP_TRY(rp_buffer_reserve(backend, &meter->counters, RP_MEMORY_HOST, COUNTER_BYTES, error));
    return backend->ops->new_event(backend, false, &meter->copied, error);
}

void rp_clip_meter_release(rp_clip_meter *meter, rp_backend *backend) {
    rp_buffer_release(backend, &meter->counters);
    if (meter->copied)
        backend->ops->free_event(backend, meter->copied);
}

int rp_clip_meter_take(rp_clip_meter *meter, const rp_engine *engine, rp_error *error) {
    rp_backend *backend = engine->backend;
    RP_TRY(backend->ops->copy(backend, RP_QUEUE_COMPUTE, meter->counters.host, engine->clipped.device,
                              COUNTER_BYTES, error));
    return backend->ops->record(backend, RP_QUEUE_COMPUTE, meter->copied, error);
}

int rp_clip_meter_read(const rp_clip_meter *meter, rp_backend *backend, int64_t *total, rp_error *error) {
    RP_TRY(backend->ops->host_wait(backend, meter->copied, error));
    *total = 0;
    for (int i = 0; i < RP_CLIP_COUNTERS; i++)
        *total += (int64_t)((const unsigned long long *)meter->counters.host)[i];
    return RP_OK;
}
