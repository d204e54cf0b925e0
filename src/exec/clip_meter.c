#include "exec/clip_meter.h"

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

static int queue_copy(const rp_engine *engine, void *counters, rp_error *error) {
    return engine->backend->ops->copy(engine->backend, RP_QUEUE_COMPUTE, counters, engine->clipped.device,
                                      COUNTER_BYTES, error);
}

static int64_t add_up(const unsigned long long *counters) {
    int64_t total = 0;
    for (int i = 0; i < RP_CLIP_COUNTERS; i++)
        total += (int64_t)counters[i];
    return total;
}

int rp_clip_meter_take(rp_clip_meter *meter, const rp_engine *engine, rp_error *error) {
    RP_TRY(queue_copy(engine, meter->counters.host, error));
    return engine->backend->ops->record(engine->backend, RP_QUEUE_COMPUTE, meter->copied, error);
}

int rp_clip_meter_read(const rp_clip_meter *meter, rp_backend *backend, int64_t *total, rp_error *error) {
    RP_TRY(backend->ops->host_wait(backend, meter->copied, error));
    *total = add_up(meter->counters.host);
    return RP_OK;
}

int rp_add_clipped(const rp_engine *engine, int64_t *sum, rp_error *error) {
    unsigned long long counters[RP_CLIP_COUNTERS];
    RP_TRY(queue_copy(engine, counters, error));
    RP_TRY(engine->backend->ops->finish(engine->backend, error));
    *sum += add_up(counters);
    return RP_OK;
}
