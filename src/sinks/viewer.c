#include "sinks/viewer.h"

#include "core/system.h"
#include "preview/preview.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A rate, over the latest second or so in which there were frames. */
typedef struct rate_meter {
    double since, rate;
    int64_t frames;
} rate_meter;

struct rp_viewer {
    rp_preview *preview;
    int camera_count;
    bool merged;
    rate_meter meters[];
};

int rp_viewer_open(const char *address, const rp_capture *source, const rp_plan *plan, const rp_log *log,
                   rp_viewer **viewer, rp_error *error) {
    int count = source->camera_count;
    rp_viewer *self = *viewer = calloc(1, sizeof *self + (count + 1) * sizeof *self->meters);
    if (!self)
        return rp_fail_memory(error);
    self->camera_count = count;
    self->merged = plan->ports[plan->port_count - 1].merged;
    const char *names[RP_MAX_CAMERAS + 1];
    memcpy(names, source->names, count * sizeof *names);
    names[count] = RP_MERGED_NAME;
    RP_TRY(rp_preview_open(address, names, count + self->merged, &self->preview, error));
    rp_log_write(log, RP_NOTE, "preview at %s", rp_preview_url(self->preview));
    return RP_OK;
}

static void show_port(rp_viewer *viewer, const rp_frameset *port, int first, bool last) {
    for (int i = 0; i < port->count; i++) {
        rp_image image = rp_frameset_image(port, i);
        if (port->frames[i].present)
            rp_preview_offer(viewer->preview, first + i, &image, last);
    }
}

void rp_viewer_show(rp_viewer *viewer, const rp_slot *slot, bool has_result, bool last) {
    if (viewer && viewer->merged)
        show_port(viewer, &slot->ports[0], 0, last);
    if (viewer && has_result)
        show_port(viewer, &slot->ports[slot->port_count - 1], viewer->merged ? viewer->camera_count : 0,
                  last);
}

static double measure_rate(rate_meter *meter, int64_t frames) {
    double now = rp_now();
    if (!meter->frames)
        *meter = (rate_meter){now, NAN, frames};
    else if (now - meter->since >= 1 && frames > meter->frames)
        *meter = (rate_meter){now, (double)(frames - meter->frames) / (now - meter->since), frames};
    return meter->rate;
}

static void update_camera(rp_viewer *viewer, int index, const rp_camera_tally *camera) {
    const rp_account *account = &camera->account;
    rp_preview_figures figures = {
        .state = account->frames ? RP_PREVIEW_LIVE : RP_PREVIEW_WAITING,
        .frames = account->frames,
        .drops = account->dropped + account->dropped_by_driver,
        .rate = measure_rate(&viewer->meters[index], account->frames - account->dropped_by_driver),
        .skew = camera->timed ? 1e-9 * (double)camera->skew : NAN};
    if (account->health != RP_CAMERA_WELL) {
        figures.state = account->health == RP_CAMERA_STALLED ? RP_PREVIEW_STALLED : RP_PREVIEW_LOST;
        figures.rate = 0;
    }
    rp_preview_update(viewer->preview, index, &figures);
}

void rp_viewer_update(rp_viewer *viewer, rp_tally *tally, bool ended) {
    if (!viewer)
        return;
    for (int i = 0; i < viewer->camera_count; i++) {
        rp_camera_tally camera = rp_tally_camera(tally, i);
        update_camera(viewer, i, &camera);
    }
    if (viewer->merged) {
        rp_counts counts = rp_tally_counts(tally);
        update_camera(viewer, viewer->camera_count,
                      &(rp_camera_tally){.account = {.frames = counts.sets, .dropped = counts.sets_dropped}});
    }
    if (ended)
        rp_preview_end(viewer->preview);
}

void rp_viewer_close(rp_viewer *viewer) {
    if (viewer)
        rp_preview_close(viewer->preview);
    free(viewer);
}
