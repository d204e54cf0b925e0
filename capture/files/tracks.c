#include "capture/files/tracks.h"

#include "capture/camera.h"
#include "capture/files/bags.h"

#include <inttypes.h>

void rp_keep_container(rp_rig *rig, rp_container *container) {
    if (container) {
        container->next = rig->containers;
        rig->containers = container;
    }
}

void rp_give_track(rp_file_camera *camera, const rp_track *track) {
    camera->is_one_file = true;
    camera->pages = track->frame_count;
    camera->track = track;
}

static int add_tracks(rp_rig *rig, const char *name, const char *path, const rp_container *container,
                      rp_error *error) {
    if (name && container->track_count > 1)
        return rp_fail(error, RP_ERROR_INVALID,
                       "%s holds %d cameras, so '%s=' cannot name it; leave that out", path,
                       container->track_count, name);
    for (const rp_track *track = container->tracks; track < container->tracks + container->track_count;
         track++) {
        rp_file_camera *camera;
        RP_TRY(rp_rig_add(rig, name ? name : track->name, path, &camera, error));
        rp_give_track(camera, track);
        RP_TRY(rp_file_list_add(&camera->files, (rp_file){.path = path}, error));
    }
    return RP_OK;
}

int rp_add_bag(rp_rig *rig, const char *name, const char *path, rp_error *error) {
    rp_container *bag = NULL;
    int status = rp_open_bag_input(rig, name, path, &bag, error);
    rp_keep_container(rig, bag);
    rig->has_bag |= bag != NULL;
    return bag && status == RP_OK ? add_tracks(rig, name, path, bag, error) : status;
}

int rp_describe_track(rp_camera *camera, const rp_file_camera *files, rp_error *error) {
    rp_layout layout = files->track->layout;
    camera->stated_white = layout.white_source == RP_WHITE_OF_CONTAINER ? 0 : layout.white;
    camera->stated_bayer = layout.bayer;
    camera->stored_bits = files->track->stored_bits;
    camera->packet = rp_packet_of(camera, files->track->packet);
    camera->reading_seconds = files->track->reading_seconds;
    camera->rate = files->track->rate;
    int status = rp_apply_camera_options(camera, &layout, error);
    if (status == RP_OK)
        camera->layout = layout;
    else
        rp_error_prepend(error, "%s: ", files->origin);
    return status;
}

/* Stands between a module and the caller's target, so that no module need know the camera's options. */
typedef struct loading {
    const rp_camera *camera;
    int index;
    const rp_track *track;
    const rp_frame_target *target;
    rp_image image;
} loading;

static int reserve(void *owner, int camera, const rp_layout *stored, rp_image *image, rp_error *error) {
    (void)camera;
    loading *self = owner;
    rp_layout layout = *stored;
    layout.lens = self->track->layout.lens;
    RP_TRY(rp_apply_camera_options(self->camera, &layout, error));
    RP_TRY(self->target->reserve(self->target->owner, self->index, &layout, image, error));
    self->image = *image;
    return RP_OK;
}

int rp_load_track_frame(const rp_capture *source, int camera, const rp_file_camera *files, int64_t frame,
                        const rp_frame_target *target, rp_error *error) {
    const rp_track *track = files->track;
    loading self = {&source->cameras[camera], camera, track, .target = target};
    rp_frame_target passed = {reserve, &self, target->tags,
                              .takes_packets = target->takes_packets && self.camera->packet,
                              .device = target->device};
    int status = track->container->ops->load(track, frame, &passed, error);
    if (status == RP_OK)
        rp_shift_right(&self.image, self.camera->options.shift);
    else
        rp_error_prepend(error, "%s: frame %" PRId64 ": ", rp_track_path(track, frame, files->origin), frame);
    return status;
}

bool rp_tracks_share_a_clock(const rp_rig *rig) {
    for (const rp_file_camera *camera = rig->cameras; camera < rig->cameras + rig->count; camera++)
        if (!camera->track || !camera->track->has_clock)
            return false;
    return true;
}
