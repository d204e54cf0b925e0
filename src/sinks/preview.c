/* --preview: shows each camera's result, or where the cameras are merged, their inputs beside the one result.
 */
#include "preview/preview.h"
#include "core/system.h"
#include "sinks/kinds.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A rate, over the latest second or so in which there were frames. */
typedef struct rate_meter {
    double since, rate;
    int64_t frames;
} rate_meter;

typedef struct preview_sink {
    rp_sink sink;
    rp_preview *preview;
    int camera_count;
    bool merged;
    rate_meter meters[RP_MAX_CAMERAS + 1];
} preview_sink;

static int start_serving(rp_sink *sink, const rp_sinks *all, rp_error *error) {
    (void)all;
    preview_sink *self = (preview_sink *)sink;
    const rp_sink_env *env = sink->env;
    const rp_plan *plan = env->engine->plan;
    int count = self->camera_count = env->source->camera_count;
    self->merged = plan->ports[plan->port_count - 1].merged;
    if (!self->merged)
        sink->reads = RP_READS_RESULT;
    const char *names[RP_MAX_CAMERAS + 1];
    memcpy(names, env->source->names, count * sizeof *names);
    names[count] = RP_MERGED_NAME;
    RP_TRY(rp_preview_open(env->options->preview, names, count + self->merged, &self->preview, error));
    rp_log_write(env->log, RP_NOTE, "preview at %s", rp_preview_url(self->preview));
    return RP_OK;
}

static void show_port(preview_sink *self, const rp_frameset *port, int first, bool is_last) {
    for (int i = 0; i < port->count; i++) {
        rp_image image = rp_frameset_image(port, i);
        if (port->frames[i].present)
            rp_preview_offer(self->preview, first + i, &image, is_last);
    }
}

static int show_set(rp_sink *sink, const rp_sink_set *set, rp_sink_task *tasks, rp_error *error) {
    (void)tasks, (void)error;
    preview_sink *self = (preview_sink *)sink;
    const rp_slot *slot = set->slot;
    bool is_last = set->number + 1 == sink->env->source->set_count;
    if (self->merged)
        show_port(self, &slot->ports[0], 0, is_last);
    show_port(self, &slot->ports[slot->port_count - 1], self->merged ? self->camera_count : 0, is_last);
    return RP_OK;
}

static double measure_rate(rate_meter *meter, int64_t frames) {
    double now = rp_now();
    if (!meter->frames)
        *meter = (rate_meter){now, NAN, frames};
    else if (now - meter->since >= 1 && frames > meter->frames)
        *meter = (rate_meter){now, (double)(frames - meter->frames) / (now - meter->since), frames};
    return meter->rate;
}

static void update_camera(preview_sink *self, int index, const rp_camera_statistics *camera) {
    const rp_account *account = &camera->account;
    rp_preview_figures figures = {
        .state = account->frames ? RP_PREVIEW_LIVE : RP_PREVIEW_WAITING,
        .frames = account->frames,
        .drops = account->dropped + account->dropped_by_driver,
        .rate = measure_rate(&self->meters[index], account->frames - account->dropped_by_driver),
        .skew = camera->timed ? 1e-9 * (double)camera->skew : NAN};
    if (account->health != RP_CAMERA_WELL) {
        figures.state = account->health == RP_CAMERA_STALLED ? RP_PREVIEW_STALLED : RP_PREVIEW_LOST;
        figures.rate = 0;
    }
    rp_preview_update(self->preview, index, &figures);
}

static void show_figures(rp_sink *sink, rp_statistics *statistics, bool has_ended) {
    preview_sink *self = (preview_sink *)sink;
    for (int i = 0; i < self->camera_count; i++) {
        rp_camera_statistics camera = rp_statistics_camera(statistics, i);
        update_camera(self, i, &camera);
    }
    if (self->merged) {
        rp_counts counts = rp_statistics_counts(statistics);
        update_camera(
            self, self->camera_count,
            &(rp_camera_statistics){.account = {.frames = counts.sets, .dropped = counts.sets_dropped}});
    }
    if (has_ended)
        rp_preview_end(self->preview);
}

static void close_preview(rp_sink *sink) {
    rp_preview_close(((preview_sink *)sink)->preview);
}

/* Only the plan will tell, but it depends on whether the input is read. */
static bool may_merge(const rp_script *script) {
    for (const rp_invocation *stage = script->stages; stage < script->stages + script->count; stage++)
        if (rp_has_shape(stage->stage, RP_MERGING) || rp_stage_of(stage)->makes_batch)
            return true;
    return false;
}

int rp_make_preview_sink(rp_sink_request *request, rp_error *error) {
    static const rp_sink_ops ops = {.name = "preview",
                                    .state = RP_KEEPS_NOTHING,
                                    .start = start_serving,
                                    .commit = show_set,
                                    .poll = show_figures,
                                    .close = close_preview};
    if (!request->options->preview)
        return RP_OK;
    rp_sink *sink = rp_add_sink(request->sinks, request->env, &ops, sizeof(preview_sink));
    if (!sink)
        return rp_fail_memory(error);
    sink->reads = RP_READS_RESULT | (may_merge(request->script) ? RP_READS_INPUT : 0);
    return RP_OK;
}
