#include "capture/split.h"

#include "capture/camera.h"
#include "capture/live/set_queue.h"
#include "capture/split_options.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* A frame of the inner source, from the first load of one of its parts until the last has ended. */
typedef struct whole_frame {
    struct whole_frame *next;
    int camera;
    int64_t index;
    const char *path;
    char key[RP_NAME_SIZE];
    int begun, ended; /* loads of parts; it is idle if the first is 0 */
    bool is_loaded;
    int status;
    rp_error error;
    rp_tags tags;
    rp_shading_map *shading;
    rp_image image;
    size_t capacity;
} whole_frame;

typedef struct camera_state {
    int inner;         /* the camera of the inner source */
    rp_camera applied; /* of a part: the options that the inner source has not applied */
    /* Of a first part, by live buffer: the parts that were released since the buffer last was. */
    int released[RP_MAX_BUFFERS];
} camera_state;

typedef struct split {
    rp_capture base;
    rp_capture_ops ops;
    rp_split_options options;
    camera_state *states; /* by camera */
    rp_frame_ref *refs;   /* for the inner source's `next` */

    pthread_mutex_t lock;
    pthread_cond_t loaded;
    whole_frame *frames;
} split;

static int inner_camera(const rp_capture *source, int camera) {
    return ((const split *)source)->states[camera].inner;
}

static int next_set(rp_capture *source, rp_frame_ref *refs, rp_error *error) {
    split *self = (split *)source;
    RP_TRY(source->inner->ops->next(source->inner, self->refs, error));
    for (int i = 0; i < source->camera_count; i++)
        refs[i] = self->refs[inner_camera(source, i)];
    return RP_OK;
}

/* Whoever looked at the sets may have loaded only some of a frame's parts. */
static void rewind_sets(rp_capture *source) {
    for (whole_frame *frame = ((split *)source)->frames; frame; frame = frame->next)
        frame->begun = 0;
    source->inner->ops->rewind(source->inner);
}

/* A column that begins at an odd pixel begins with the other colour of each row. */
static rp_bayer pattern_at(rp_bayer bayer, int x) {
    return bayer == RP_BAYER_NONE ? bayer : (rp_bayer)(RP_BAYER_RGGB + ((bayer - RP_BAYER_RGGB) ^ (x & 1)));
}

static int find_layout(const split *self, int index, const rp_layout *whole, rp_layout *layout,
                       rp_error *error) {
    const rp_camera *camera = &self->base.cameras[index];
    if (whole->width % camera->columns)
        return rp_fail(
            error, RP_ERROR_INVALID,
            "--split: the %dx%d frame of camera %s does not divide into %d equal columns; give as many "
            "names as it has views, or cut it with crop",
            whole->width, whole->height, self->base.inner->names[self->states[index].inner], camera->columns);
    *layout = *whole;
    layout->width /= camera->columns;
    layout->bayer = pattern_at(whole->bayer, camera->column * layout->width);
    layout->lens = NULL; /* it is the whole frame's */
    RP_TRY(rp_apply_camera_options(&self->states[index].applied, layout, error));
    layout->shift = camera->options.shift;
    layout->changes |= whole->changes;
    return RP_OK;
}

static int cut(const split *self, int camera, const whole_frame *frame, const rp_frame_target *target,
               rp_error *error) {
    if (frame->status != RP_OK)
        return rp_fail(error, frame->status, "%s", frame->error.message);
    rp_layout layout;
    rp_image part;
    int status = find_layout(self, camera, &frame->image.layout, &layout, error);
    if (status != RP_OK) {
        rp_error_prepend(error, "%s%sframe %s: ", frame->path ? frame->path : "", frame->path ? ": " : "",
                         frame->key);
        return status;
    }
    RP_TRY(target->reserve(target->owner, camera, &layout, &part, error));
    size_t bytes = rp_layout_row_bytes(&layout), skipped = self->base.cameras[camera].column * bytes;
    for (int y = 0; y < layout.height; y++)
        memcpy(rp_image_row(&part, y), (char *)rp_image_row(&frame->image, y) + skipped, bytes);
    rp_shift_right(&part, self->states[camera].applied.options.shift);
    RP_TRY(rp_give_tags(target, &frame->tags, error));
    if (target->tags && target->tags->colour.shading)
        (*target->shading)->origin[0] -= self->base.cameras[camera].column * layout.width;
    return RP_OK;
}

static int lend_whole(void *owner, int camera, const rp_layout *layout, rp_image *image, rp_error *error) {
    (void)camera;
    whole_frame *frame = owner;
    RP_TRY(rp_image_reuse(&frame->image, &frame->capacity, layout, error));
    *image = frame->image;
    return RP_OK;
}

/* Under the lock. NULL if memory ran out. */
static whole_frame *find_frame(split *self, int camera, const rp_frame_ref *ref, int parts) {
    whole_frame *idle = NULL;
    for (whole_frame *frame = self->frames; frame; frame = frame->next) {
        if (!frame->begun)
            idle = frame;
        else if (frame->begun < parts && frame->camera == camera && frame->index == ref->index &&
                 strcmp(frame->key, ref->key) == 0)
            return frame;
    }
    if (!idle && (idle = calloc(1, sizeof *idle))) {
        idle->next = self->frames;
        self->frames = idle;
    }
    if (idle) {
        *idle = (whole_frame){idle->next,
                              camera,
                              ref->index,
                              ref->path,
                              .shading = idle->shading,
                              .image = idle->image,
                              .capacity = idle->capacity};
        memcpy(idle->key, ref->key, sizeof idle->key);
    }
    return idle;
}

static void load_whole(rp_capture *inner, const rp_frame_ref *ref, whole_frame *frame) {
    frame->status = inner->ops->load(
        inner, frame->camera, ref,
        &(rp_frame_target){lend_whole, frame, .tags = &frame->tags, .shading = &frame->shading},
        &frame->error);
}

static int load_shared(split *self, int camera, const rp_frame_ref *ref, const rp_frame_target *target,
                       rp_error *error) {
    int parts = self->base.cameras[camera].columns;
    pthread_mutex_lock(&self->lock);
    whole_frame *frame = find_frame(self, self->states[camera].inner, ref, parts);
    bool is_first = frame && !frame->begun++;
    while (frame && !is_first && !frame->is_loaded)
        pthread_cond_wait(&self->loaded, &self->lock);
    pthread_mutex_unlock(&self->lock);
    if (!frame)
        return rp_fail_memory(error);
    if (is_first) {
        load_whole(self->base.inner, ref, frame);
        pthread_mutex_lock(&self->lock);
        frame->is_loaded = true;
        pthread_cond_broadcast(&self->loaded);
        pthread_mutex_unlock(&self->lock);
    }
    int status = cut(self, camera, frame, target, error);
    pthread_mutex_lock(&self->lock);
    if (++frame->ended == parts)
        frame->begun = 0;
    pthread_mutex_unlock(&self->lock);
    return status;
}

static int load_alone(split *self, int camera, const rp_frame_ref *ref, const rp_frame_target *target,
                      rp_error *error) {
    whole_frame frame = {.camera = self->states[camera].inner};
    load_whole(self->base.inner, ref, &frame);
    int status = cut(self, camera, &frame, target, error);
    rp_image_free(&frame.image);
    free(frame.shading);
    return status;
}

typedef struct renumbering {
    const rp_frame_target *target;
    int camera;
} renumbering;

static int reserve_renumbered(void *owner, int camera, const rp_layout *layout, rp_image *image,
                              rp_error *error) {
    (void)camera;
    const renumbering *own = owner;
    return own->target->reserve(own->target->owner, own->camera, layout, image, error);
}

static int load(rp_capture *source, int camera, const rp_frame_ref *ref, const rp_frame_target *target,
                rp_error *error) {
    /* A ref without a name is a warm-up's trial, whose other parts may never be asked for. */
    if (source->cameras[camera].columns)
        return (*ref->name ? load_shared : load_alone)((split *)source, camera, ref, target, error);
    rp_frame_target passed = {reserve_renumbered, &(renumbering){target, camera},
                              target->tags,       target->takes_packets,
                              target->shading,    .device = target->device};
    return source->inner->ops->load(source->inner, inner_camera(source, camera), ref, &passed, error);
}

static rp_account account(rp_capture *source, int camera) {
    rp_account whole = source->inner->ops->account(source->inner, inner_camera(source, camera));
    whole.zero_copy = false;
    return whole;
}

static int start(rp_capture *source, rp_backend *backend, rp_error *error) {
    return source->inner->ops->live->start(source->inner, backend, error);
}

/* A held buffer is in several sets, but counting suffices: it goes back only after the last of them. */
static void release(rp_capture *source, int camera, const rp_frame_ref *ref) {
    split *self = (split *)source;
    const rp_camera *own = &source->cameras[camera];
    pthread_mutex_lock(&self->lock);
    int *released = &self->states[camera - own->column].released[ref->index];
    bool is_last = ++*released >= own->columns;
    *released = is_last ? 0 : *released;
    pthread_mutex_unlock(&self->lock);
    if (is_last)
        source->inner->ops->live->release(source->inner, inner_camera(source, camera), ref);
}

static void finish(rp_capture *source) {
    source->inner->ops->live->finish(source->inner);
}

static void stop(rp_capture *source) {
    source->inner->ops->live->stop(source->inner);
}

static int64_t dropped_sets(rp_capture *source) {
    return source->inner->ops->live->dropped_sets(source->inner);
}

static void close_split(rp_capture *source) {
    split *self = (split *)source;
    for (whole_frame *frame = self->frames, *next; frame; frame = next) {
        next = frame->next;
        rp_image_free(&frame->image);
        free(frame->shading);
        free(frame);
    }
    rp_split_options_free(&self->options);
    pthread_cond_destroy(&self->loaded);
    pthread_mutex_destroy(&self->lock);
    free(self->states);
    free(self->refs);
}

int rp_split_begin(const rp_options *options, rp_capture **source, const rp_options **for_inner,
                   rp_error *error) {
    split *self = calloc(1, sizeof *self);
    if (!self)
        return rp_fail_memory(error);
    self->ops = (rp_capture_ops){.next = next_set, .load = load, .close = close_split};
    self->base.ops = &self->ops;
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->loaded, NULL);
    *source = &self->base;
    *for_inner = &self->options.for_wholes;
    return rp_split_options_read(&self->options, options, error);
}

/* Appends a copy of an inner camera. */
static int add_camera(split *self, int inner, const char *name, rp_error *error) {
    rp_capture *source = &self->base;
    int index = source->camera_count;
    if (index == RP_MAX_CAMERAS)
        return rp_fail(error, RP_ERROR_UNSUPPORTED, "--split: more cameras than the limit of %d",
                       RP_MAX_CAMERAS);
    for (int i = 0; i < index; i++)
        if (strcmp(source->names[i], name) == 0)
            return rp_fail(error, RP_ERROR_INVALID,
                           "--split: there is a camera '%s' already; give the part another name", name);
    RP_TRY(rp_capture_add_camera(source, name, self->options.given, error));
    char *copy = source->cameras[index].name;
    source->cameras[index] = source->inner->cameras[inner];
    source->cameras[index].name = copy;
    self->states[index].inner = inner;
    return RP_OK;
}

static int describe_part(split *self, int index, const rp_camera *whole, rp_error *error) {
    rp_camera *part = &self->base.cameras[index], *applied = &self->states[index].applied;
    part->packet = RP_PIXELS;
    part->options = rp_options_for_part(&self->options, &whole->options, part->name);
    *applied = (rp_camera){part->name, .options = part->options};
    applied->options.bayer_given = part->options.bayer_is_own;
    applied->options.shift -= whole->options.shift;
    if (applied->options.shift < 0)
        return rp_fail(error, RP_ERROR_INVALID,
                       "--shift %s=%d is less than the shift of its whole frame; give each part its own",
                       part->name, part->options.shift);
    if (part->is_recorded && part->options.white == whole->options.white)
        applied->options.white = 0; /* it is the recording's, and not the user's */
    if (!whole->layout.width)
        return RP_OK;
    RP_TRY(find_layout(self, index, &whole->layout, &part->layout, error));
    part->stated_bayer = pattern_at(whole->stated_bayer, part->column * part->layout.width);
    return RP_OK;
}

static int add_parts(split *self, int inner, rp_error *error) {
    const rp_camera *whole = &self->base.inner->cameras[inner];
    const rp_split_part *part = self->options.parts;
    int columns = rp_count_parts(&self->options, whole->name);
    for (int column = 0; column < columns; column++, part++) {
        while (!rp_is_part_of(part, whole->name))
            part++;
        int index = self->base.camera_count;
        RP_TRY(add_camera(self, inner, part->name, error));
        self->base.cameras[index].column = column;
        self->base.cameras[index].columns = columns;
        RP_TRY(describe_part(self, index, whole, error));
    }
    return columns ? RP_OK : add_camera(self, inner, whole->name, error);
}

static int check_whole(const rp_capture *inner, const rp_split_part *part, rp_error *error) {
    if (!part->whole && inner->camera_count > 1)
        return rp_fail(error, RP_ERROR_INVALID,
                       "--split: the input has %d cameras; say which to cut, as in --split %s=left,right",
                       inner->camera_count, inner->names[0]);
    if (!part->whole || rp_find_camera(part->whole, inner->names, inner->camera_count, error) >= 0)
        return RP_OK;
    rp_error_prepend(error, "--split: ");
    return RP_ERROR_INVALID;
}

int rp_split_add_cameras(rp_capture *source, rp_error *error) {
    static const rp_live_ops live_ops = {start, release, finish, stop, dropped_sets};
    split *self = (split *)source;
    rp_capture *inner = source->inner;
    self->ops.rewind = inner->ops->rewind ? rewind_sets : NULL;
    self->ops.account = inner->ops->account ? account : NULL;
    self->ops.live = inner->ops->live ? &live_ops : NULL;
    source->set_count = inner->set_count;
    source->stream = inner->stream;
    source->can_wait = inner->can_wait;
    self->refs = calloc(inner->camera_count, sizeof *self->refs);
    self->states = calloc(inner->camera_count + self->options.count, sizeof *self->states);
    if (!self->refs || !self->states)
        return rp_fail_memory(error);
    for (int i = 0; i < self->options.count; i++)
        RP_TRY(check_whole(inner, &self->options.parts[i], error));
    for (int i = 0; i < inner->camera_count; i++)
        RP_TRY(add_parts(self, i, error));
    return RP_OK;
}
