#include "ring/device_codecs.h"

#include "codecs/shift.h"
#include "exec/budget.h"

#include <math.h>
#include <stdlib.h>

static bool is_only_encoded(const rp_engine *engine, const rp_sinks *sinks, int port) {
    bool is_encoded = false;
    for (int i = 0; i < sinks->count; i++) {
        const rp_sink *sink = sinks->all[i];
        if (engine->plan->ports[port].role == RP_PORT_RESULT &&
            (sink->env->has_caller || (sink->reads & RP_READS_RESULT && !sink->ops->encode)))
            return false;
        for (const rp_sink_item *item = sink->items; item < sink->items + sink->item_count; item++) {
            if (item->port == port && !item->encoder)
                return false;
            is_encoded |= item->port == port;
        }
    }
    return is_encoded;
}

static double largest_frame(const rp_port *port) {
    double bytes = 0;
    for (int camera = 0; camera < port->count; camera++)
        bytes = fmax(bytes, (double)rp_layout_bytes(&port->layouts[camera]));
    return bytes;
}

int rp_start_device_codecs(rp_engine *engine, const rp_capture *source, const rp_sinks *sinks,
                           rp_error *error) {
    rp_engine_codecs *codecs = &engine->codecs;
    if (!codecs->choice.decodes && !codecs->choice.encodes)
        return RP_OK;
    const rp_plan *plan = engine->plan;
    codecs->decodes_camera = calloc(source->camera_count, sizeof(bool));
    codecs->keeps_port = calloc(plan->port_count, sizeof(bool));
    if (!codecs->decodes_camera || !codecs->keeps_port)
        return rp_fail_memory(error);
    double frame_bytes = 0;
    for (const rp_port *port = plan->ports; port < plan->ports + plan->port_count; port++)
        frame_bytes = fmax(frame_bytes, largest_frame(port));
    RP_TRY(rp_open_lanes(engine, frame_bytes, error));
    if (!codecs->lanes)
        return RP_OK;
    const bool is_forced = engine->request.options->codecs == RP_CODECS_GPU;
    for (int i = 0; codecs->choice.decodes && i < source->camera_count; i++) {
        const rp_camera *camera = &source->cameras[i];
        /* Columns are cut on the host. */
        codecs->decodes_camera[i] =
            !camera->columns && (camera->reading_seconds > 0 || (is_forced && camera->format));
    }
    for (int port = 0; engine->transfer == RP_COPIED && port < plan->port_count; port++)
        codecs->keeps_port[port] = is_only_encoded(engine, sinks, port);
    return RP_OK;
}

typedef struct wanted {
    rp_lanes *lanes;
    const rp_device_codec *codecs[16];
    int count;
} wanted;

static void want(wanted *all, const rp_device_codec *codec) {
    for (int i = 0; i < all->count; i++)
        if (all->codecs[i] == codec)
            return;
    if (codec && all->count < RP_COUNT(all->codecs))
        all->codecs[all->count++] = codec;
}

static void load_one(void *user, int64_t index, int seat) {
    (void)seat;
    const wanted *all = user;
    rp_lanes_load(all->lanes, all->codecs[index]);
}

void rp_load_device_codecs(const rp_engine *engine, const rp_capture *source, const rp_sinks *sinks) {
    wanted all = {.lanes = engine->codecs.lanes};
    for (int i = 0; i < source->camera_count; i++) {
        const rp_camera *camera = &source->cameras[i];
        if (rp_engine_decodes(engine, i)) {
            want(&all, camera->decoder);
            want(&all, camera->options.shift ? &rp_shifter : NULL);
        }
    }
    for (int i = 0; all.lanes && i < sinks->count; i++)
        for (int item = 0; item < sinks->all[i]->item_count; item++)
            want(&all, sinks->all[i]->items[item].encoder);
    rp_pool_share(engine->request.pool, all.count, load_one, &all);
}
