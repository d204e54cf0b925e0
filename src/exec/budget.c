#include "exec/budget.h"

#include "core/system.h"

#include <math.h>
#include <sys/param.h>

enum { MOST_SLOTS = 48, MIB = 1 << 20 };

/* Of one kind of memory, in bytes. */
typedef struct demand {
    double fixed, per_slot;
} demand;

static void measure(rp_engine *engine, demand *device, demand *host) {
    const rp_plan *plan = engine->plan;
    device->fixed = (double)rp_plan_mark_maps(plan, &engine->maps) + engine->codecs.device_bytes;
    host->fixed = engine->codecs.host_bytes;
    for (int block = 0; block < plan->block_count; block++)
        for (int camera = 0; camera < engine->request.camera_count; camera++)
            device->fixed += (double)rp_block_bytes(plan, block, camera);
    device->per_slot = host->per_slot = (double)plan->packed_bytes;
    for (const rp_port *port = plan->ports; port < plan->ports + plan->port_count; port++) {
        double bytes = 0;
        for (int camera = 0; !port->is_input && camera < port->count; camera++)
            bytes += (double)rp_layout_bytes(&port->layouts[camera]);
        rp_residence residence = rp_engine_residence(engine, port);
        device->per_slot += residence == RP_MAPPED ? 0 : bytes;
        host->per_slot += residence == RP_ON_DEVICE ? 0 : bytes;
    }
}

static int shrink_to(demand need, double limit, const char *kind, const char *why, int *count,
                     rp_error *error) {
    if (need.fixed + need.per_slot > limit)
        return rp_fail(
            error, RP_ERROR_MEMORY,
            "too little %s: one frame set with its maps and results needs %.0f MiB, but %s %.0f MiB; "
            "allow more, or run fewer cameras at once",
            kind, ceil((need.fixed + need.per_slot) / MIB), why, floor(limit / MIB));
    if (need.per_slot > 0)
        *count = (int)fmin(*count, (limit - need.fixed) / need.per_slot);
    return RP_OK;
}

/* Beyond the first set the ring takes only half of what is left, for the sake of codecs and other programs.
 */
static int share(demand need, double available, const char *kind, int *count, rp_error *error) {
    double least = need.fixed + need.per_slot;
    return shrink_to(need, fmin(available, (available + least) / 2), kind, "the free memory is", count,
                     error);
}

int rp_open_lanes(rp_engine *engine, double frame_bytes, rp_error *error) {
    enum { WORK_PER_FRAME = 8, BATCH_BYTES = 12 * MIB };
    rp_backend *backend = engine->backend;
    demand device = {0}, host = {0};
    measure(engine, &device, &host);
    size_t free_bytes = rp_usable_memory();
    const double host_left = (double)free_bytes - host.per_slot;
    if (!backend->integrated)
        RP_TRY(backend->ops->free_memory(backend, &free_bytes, error));
    const double one_set = device.fixed + device.per_slot + (backend->integrated ? host.per_slot : 0);
    const double cap = (double)engine->request.options->memory_mib * MIB;
    /* Half of what the ring may take; see `share`. */
    const double left = fmin(((double)free_bytes - one_set) / 2, cap > 0 ? cap - one_set : INFINITY) / 2;
    const double batch = fmax(frame_bytes, fmin(BATCH_BYTES, RP_MOST_JOBS * frame_bytes));
    const int count =
        (int)fmin(fmin(rp_pool_threads(engine->request.pool), RP_MOST_LANES), host_left / 4 / batch);
    const double bytes = fmin(left, RP_MOST_LANES * WORK_PER_FRAME * fmax(batch, BATCH_BYTES));
    if (count < 1 || bytes < frame_bytes)
        return RP_OK;
    rp_engine_codecs *codecs = &engine->codecs;
    codecs->lanes = rp_lanes_open(&(rp_lanes_request){backend, engine->request.log, count, (size_t)bytes,
                                                      engine->request.options->codecs == RP_CODECS_AUTO});
    codecs->device_bytes = codecs->lanes ? bytes : 0;
    codecs->host_bytes = codecs->lanes ? count * batch : 0;
    return RP_OK;
}

/* One each to load, upload, download and write; and for loading and for writing, as many more as have a frame
 * for every thread. The CPU's threads do all of that in turn, so there a slot that no file is waiting for
 * would only take fresh pages, unless it is a camera's reserve. */
static int wanted_slots(const rp_engine *engine, int load_tasks, int write_tasks) {
    const int threads = rp_pool_threads(engine->request.pool);
    if (engine->backend->gpu >= 0 || engine->request.is_live)
        return 4 + 2 * (threads / load_tasks);
    const int for_loading = (int)rp_divide_up(threads, load_tasks);
    /* A set with one long write, such as a merge's, would else leave the other threads idle. */
    const int for_writing = write_tasks ? MAX(for_loading, 1 + (write_tasks < threads)) : 1;
    return for_loading + for_writing;
}

int rp_choose_slot_count(rp_engine *engine, int64_t sets, int load_tasks, int write_tasks, int *count,
                         rp_error *error) {
    rp_backend *backend = engine->backend;
    *count = (int)fmin(fmin(wanted_slots(engine, load_tasks, write_tasks), MOST_SLOTS),
                       sets > 0 ? (double)sets : INFINITY);

    demand device = {0}, host = {0};
    measure(engine, &device, &host);
    size_t free_bytes;
    if (backend->integrated) {
        device.per_slot += host.per_slot;
        free_bytes = rp_usable_memory();
    } else {
        RP_TRY(backend->ops->free_memory(backend, &free_bytes, error));
        RP_TRY(share(host, (double)rp_usable_memory(), "host memory", count, error));
    }
    const char *kind = backend->integrated ? "memory" : "device memory";
    double cap = (double)engine->request.options->memory_mib * MIB;
    if (cap > 0)
        RP_TRY(shrink_to(device, cap, kind, "--memory allows", count, error));
    return share(device, (double)free_bytes, kind, count, error);
}
