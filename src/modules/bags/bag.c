#include "modules/bags/bag.h"

#include "modules/bags/files.h"
#include "modules/bags/metadata.h"
#include "modules/bags/stamps.h"
#include "modules/bags/topics.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct bag {
    rp_container base;
    rp_bag_files files;
    rp_image_topic *images;
    int image_count;
    /* By track. */
    rp_topic **topics;
    rp_own_lens *lenses;
} bag;

static void close_bag(rp_container *container) {
    bag *self = (bag *)container;
    for (int i = 0; i < container->track_count; i++)
        free((int64_t *)container->tracks[i].times);
    for (int i = 0; i < self->image_count; i++)
        free(self->images[i].problem);
    rp_bag_files_free(&self->files);
    free(container->tracks);
    free(self->images);
    free(self->topics);
    free(self->lenses);
    free(self);
}

static const rp_topic *topic_of(const rp_track *track) {
    return ((const bag *)track->container)->topics[track - track->container->tracks];
}

static int load(const rp_track *track, int64_t frame, const rp_frame_target *target, rp_error *error) {
    const rp_topic *topic = topic_of(track);
    return rp_load_bag_frame(&((const bag *)track->container)->files, topic, &topic->frames[frame], target,
                             error);
}

static const char *path_of(const rp_track *track, int64_t frame) {
    return rp_path_of_frame(&((const bag *)track->container)->files, &topic_of(track)->frames[frame]);
}

static int note_layout(void *owner, int camera, const rp_layout *layout, rp_image *image, rp_error *error) {
    (void)camera, (void)image, (void)error;
    *(rp_layout *)owner = *layout;
    return RP_END;
}

/* Damaged frames are left to fail one by one. If all are, the problem is that of the first. */
static int examine(const bag *self, rp_image_topic *image, rp_error *error) {
    enum { UNSUPPORTED_TRIED = 16 };
    const rp_topic *topic = image->topic;
    rp_error first, later;
    image->status =
        topic->kind == RP_TOPIC_FOREIGN
            ? rp_fail(&first, RP_ERROR_UNSUPPORTED,
                      "%s cannot be read; record sensor_msgs' Image or CompressedImage", topic->type)
            : rp_fail(&first, RP_ERROR_DATA, "none of its messages is whole");
    for (size_t i = 0, unsupported = 0; i < topic->frame_count && unsupported < UNSUPPORTED_TRIED; i++) {
        rp_frame_target target = {note_layout, &image->layout, .takes_packets = true,
                                  .reading_seconds = &image->reading_seconds};
        int status = rp_load_bag_frame(&self->files, topic, &topic->frames[i], &target, i ? &later : &first);
        if (status == RP_END) {
            image->status = RP_OK;
            return RP_OK;
        }
        image->status = i ? image->status : status;
        unsupported += status == RP_ERROR_UNSUPPORTED;
    }
    return (image->problem = strdup(first.message)) ? RP_OK : rp_fail_memory(error);
}

static int compare_paths(const void *a, const void *b) {
    return rp_compare_names(((const rp_image_topic *)a)->topic->path,
                            ((const rp_image_topic *)b)->topic->path);
}

static void count_frames_of_chunks(const bag *self) {
    const rp_catalogue *catalogue = &self->files.catalogue;
    for (size_t i = 0; i < catalogue->chunk_count; i++)
        catalogue->chunks[i].frames = 0;
    for (const rp_image_topic *image = self->images; image < self->images + self->image_count; image++)
        for (size_t i = 0; image->is_chosen && image->status == RP_OK && i < image->topic->frame_count; i++)
            catalogue->chunks[image->topic->frames[i].chunk].frames++;
}

static int renew_cache(bag *self, rp_error *error) {
    count_frames_of_chunks(self);
    rp_chunk_cache_free(self->files.cache);
    self->files.cache = rp_chunk_cache_new(self->base.track_count);
    return self->files.cache ? RP_OK : rp_fail_memory(error);
}

static int find_images(bag *self, rp_error *error) {
    rp_catalogue *catalogue = &self->files.catalogue;
    if (!(self->images = calloc(catalogue->topic_count + 1, sizeof *self->images)))
        return rp_fail_memory(error);
    for (size_t i = 0; i < catalogue->topic_count; i++) {
        rp_topic *topic = &catalogue->topics[i];
        if (topic->kind != RP_TOPIC_CAMERA_INFO && (topic->messages || topic->lost))
            self->images[self->image_count++] = (rp_image_topic){topic, .is_chosen = true};
    }
    if (!self->image_count)
        return rp_fail(error, RP_ERROR_DATA, "it holds no %smessage of sensor_msgs' Image or CompressedImage",
                       catalogue->damages ? "readable " : "");
    qsort(self->images, self->image_count, sizeof *self->images, compare_paths);
    RP_TRY(renew_cache(self, error));
    for (int i = 0; i < self->image_count; i++)
        RP_TRY(examine(self, &self->images[i], error));
    return RP_OK;
}

/* The parts of a split bag follow each other. Files that overlap hold different cameras, or copies. */
static int check_files_follow(const bag *self, const rp_topic *topic, rp_error *error) {
    const rp_bag_frame *frames = topic->frames, *end = frames + topic->frame_count;
    const char *path = rp_path_of_frame(&self->files, frames), *other = NULL;
    int64_t changes = 0;
    for (const rp_bag_frame *frame = frames + 1; frame < end; frame++) {
        const char *own = rp_path_of_frame(&self->files, frame);
        changes += own != path;
        other = own != path ? path : other;
        path = own;
        if (changes > 3 * (int64_t)(self->files.count - 1)) /* a frame or two may straddle each split */
            return rp_fail(
                error, RP_ERROR_INVALID,
                "%s and %s both hold %s for the same time; give one of them, or name each as a camera "
                "with NAME=PATH",
                other, path, topic->path);
    }
    return RP_OK;
}

static int add_track(bag *self, const rp_image_topic *image, rp_error *error) {
    int index = self->base.track_count++;
    const rp_layout *layout = &image->layout;
    rp_track *track = &self->base.tracks[index];
    *track = (rp_track){.container = &self->base,
                        .name = image->name,
                        .frame_count = (int64_t)image->topic->frame_count,
                        .times = calloc(image->topic->frame_count, sizeof *track->times),
                        .has_clock = true,
                        .layout = *layout,
                        .stored_bits = layout->eight_bit ? 8 : 8 * RP_TYPE_SIZE(layout->type),
                        .packet = layout->coding,
                        .reading_seconds = image->reading_seconds,
                        .lost = image->topic->lost};
    track->layout.coding = RP_PIXELS;
    self->topics[index] = image->topic;
    const rp_topic *info = rp_find_camera_info(&self->files.catalogue, image->topic);
    if (info) {
        rp_lens_of_camera_info(&info->infos, info->path, layout, rp_is_rectified_topic(image->topic),
                               &self->lenses[index]);
        track->layout.lens = &self->lenses[index];
    }
    return track->times ? RP_OK : rp_fail_memory(error);
}

static int add_tracks(bag *self, bool all_are_wanted, rp_error *error) {
    rp_catalogue *catalogue = &self->files.catalogue;
    self->base.tracks = calloc(self->image_count, sizeof *self->base.tracks);
    self->topics = calloc(self->image_count, sizeof(rp_topic *));
    self->lenses = calloc(self->image_count, sizeof *self->lenses);
    if (!self->base.tracks || !self->topics || !self->lenses)
        return rp_fail_memory(error);
    const rp_image_topic *end = self->images + self->image_count;
    for (const rp_image_topic *image = self->images; image < end; image++)
        if (image->is_chosen && image->status == RP_OK)
            RP_TRY(add_track(self, image, error));
    for (const rp_image_topic *image = self->images; image < end; image++) {
        if (!image->is_chosen || image->status == RP_OK)
            continue;
        if (all_are_wanted || !self->base.track_count)
            return rp_fail(error, image->status, "%s: %s", image->topic->path, image->problem);
        if (image->status == RP_ERROR_UNSUPPORTED) {
            rp_log_write(catalogue->log, RP_WARNING, "%s: %s is passed over: %s", catalogue->path,
                         image->topic->path, image->problem);
            continue;
        }
        rp_name_damage(catalogue, "no frame of %s can be read: %s", image->topic->path, image->problem);
        self->base.tracks[0].lost += image->topic->messages + image->topic->lost;
    }
    return RP_OK;
}

static int finish_tracks(bag *self, rp_error *error) {
    const rp_catalogue *catalogue = &self->files.catalogue;
    rp_track *tracks = self->base.tracks;
    RP_TRY(rp_settle_stamps(self->topics, self->base.track_count, catalogue->log, error));
    bool knows_losses = false;
    for (int i = 0; i < self->base.track_count; i++) {
        RP_TRY(check_files_follow(self, self->topics[i], error));
        for (int64_t frame = 0; frame < tracks[i].frame_count; frame++)
            ((int64_t *)tracks[i].times)[frame] = self->topics[i]->frames[frame].stamp;
        knows_losses |= tracks[i].lost > 0;
    }
    if (catalogue->damages && !knows_losses) /* nobody can say how many */
        tracks[0].lost = 1;
    return renew_cache(self, error);
}

static int make_tracks(bag *self, const rp_strings *wanted, rp_error *error) {
    RP_TRY(find_images(self, error));
    RP_TRY(rp_name_topics(self->images, self->image_count, error));
    RP_TRY(rp_choose_topics(self->images, self->image_count, wanted, error));
    RP_TRY(add_tracks(self, wanted->count > 0, error));
    return finish_tracks(self, error);
}

int rp_open_bag(const rp_bag_input *input, const rp_capture_request *request, rp_container **container,
                rp_error *error) {
    static const rp_container_ops ops = {.load = load, .close = close_bag, .path_of = path_of};
    bag *self = calloc(1, sizeof *self);
    if (!self)
        return rp_fail_memory(error);
    self->base.ops = &ops;
    *container = &self->base;
    rp_catalogue *catalogue = &self->files.catalogue;
    catalogue->log = request->log;
    for (size_t i = 0; i < input->metadata.count; i++)
        rp_check_bag_metadata(input->metadata.at[i].path, catalogue);
    RP_TRY(rp_list_bag_files(&self->files, &input->files, (int)request->options->threads, error));
    catalogue->path = input->origin;
    int status = make_tracks(self, &request->options->topics, error);
    if (status != RP_OK)
        rp_error_prepend(error, "%s: ", input->origin);
    return status;
}
