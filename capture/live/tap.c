#include "capture/live/tap.h"

#include "capture/live/live.h"
#include "capture/publish.h"

#include <stdlib.h>
#include <string.h>

/* The queue is as long as a camera's would be: as many sets as fit BUDGET bytes, within these limits. */
enum { FEWEST_SETS = 4, MOST_SETS = 16, BUDGET = 256 << 20 };

typedef struct queued_set {
    rp_frameset frames;
    rp_frame_ref *refs;
    char **failures; /* by camera: why its frame did not load, or NULL */
    int unreleased;  /* frames, once the pipeline has taken the set */
    struct queued_set *next;
} queued_set;

typedef struct tap {
    rp_capture base;
    rp_tap_request request;
    rp_pool *pool;
    pthread_t thread;
    bool has_thread;
    queued_set sets[MOST_SETS];
    int set_count;

    /* The thread's own. */
    queued_set *filling;
    rp_frame_ref *refs;
    rp_image *images;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    queued_set *idle, *oldest, *newest; /* the last two are the ends of the queue */
    bool has_ended, is_deserted;        /* the second once the pipeline takes no more */
    int64_t dropped_sets;
    int64_t dropped_frames[]; /* by camera */
} tap;

static queued_set *dequeue(tap *self) {
    queued_set *set = self->oldest;
    self->oldest = set->next;
    return set;
}

static queued_set *drop_oldest(tap *self) {
    queued_set *set = dequeue(self);
    for (int i = 0; i < self->base.camera_count; i++) {
        if (!set->refs[i].present || set->refs[i].repeat)
            continue;
        /* A held frame lives on in the next set, where it is then used for the first time. */
        if (set->next && set->next->refs[i].repeat)
            set->next->refs[i].repeat = false;
        else
            self->dropped_frames[i]++;
    }
    self->dropped_sets++;
    return set;
}

static queued_set *find_room(tap *self) {
    pthread_mutex_lock(&self->lock);
    while (!self->idle && self->base.can_wait && !self->is_deserted)
        pthread_cond_wait(&self->changed, &self->lock);
    queued_set *set = self->idle;
    if (set) {
        self->idle = set->next;
    } else {
        set = drop_oldest(self);
        rp_warn_of_drops(self->request.log, self->request.options, self->dropped_sets);
    }
    pthread_mutex_unlock(&self->lock);
    return set;
}

static void fetch_frame(void *user, int64_t index, int seat) {
    (void)seat;
    tap *self = user;
    int camera = (int)index;
    rp_capture *cameras = self->request.cameras;
    queued_set *set = self->filling;
    const rp_frame_ref *ref = &self->refs[camera];
    set->refs[camera] = *ref;
    set->refs[camera].index = set - self->sets;
    free(set->failures[camera]);
    set->failures[camera] = NULL;
    self->images[camera] = (rp_image){0};
    if (!ref->present)
        return;
    rp_error error;
    int status = rp_capture_place(cameras, camera, ref, &set->frames, &error);
    if (status == RP_AGAIN)
        status = rp_capture_load(cameras, camera, ref, &set->frames, &error);
    cameras->ops->live->release(cameras, camera, ref);
    if (status == RP_OK)
        self->images[camera] = rp_frameset_image(&set->frames, camera);
    else
        set->failures[camera] = strdup(error.message);
}

static void enqueue(tap *self, queued_set *set) {
    pthread_mutex_lock(&self->lock);
    set->next = NULL;
    *(self->oldest ? &self->newest->next : &self->oldest) = set;
    self->newest = set;
    pthread_mutex_unlock(&self->lock);
    pthread_cond_signal(&self->changed);
}

/* The pipeline starts on a set while the client copies it. That is safe wherever the buffers go meanwhile:
 * the pipeline only reads them, and they are filled again only through this thread. */
static void *take_sets(void *argument) {
    tap *self = argument;
    rp_capture *cameras = self->request.cameras;
    const rp_tap_client *client = self->request.client;
    rp_error unused;
    bool is_wanted = true;
    for (int status = RP_AGAIN; status == RP_AGAIN || status == RP_OK;) {
        if (*self->request.is_stopping || !is_wanted)
            cameras->ops->live->finish(cameras);
        if ((status = cameras->ops->next(cameras, self->refs, &unused)) != RP_OK)
            continue;
        self->filling = find_room(self);
        rp_pool_share(self->pool, cameras->camera_count, fetch_frame, self);
        enqueue(self, self->filling);
        is_wanted = client->take(client->user, &(rp_tapped_set){self->refs, self->images, self->pool});
    }
    pthread_mutex_lock(&self->lock);
    self->has_ended = true;
    pthread_mutex_unlock(&self->lock);
    pthread_cond_signal(&self->changed);
    return NULL;
}

static int next_set(rp_capture *source, rp_frame_ref *refs, rp_error *error) {
    (void)error;
    tap *self = (tap *)source;
    int64_t until = rp_now_ns() + RP_LONGEST_LIVE_WAIT;
    pthread_mutex_lock(&self->lock);
    while (!self->oldest && !self->has_ended && rp_wait_until(&self->changed, &self->lock, until))
        continue;
    int status = self->oldest ? RP_OK : self->has_ended ? RP_END : RP_AGAIN;
    queued_set *set = self->oldest ? dequeue(self) : NULL;
    for (int i = 0; set && i < source->camera_count; i++) {
        refs[i] = set->refs[i];
        set->unreleased += refs[i].present;
    }
    pthread_mutex_unlock(&self->lock);
    return status;
}

static int place(rp_capture *source, int camera, const rp_frame_ref *ref, rp_frameset *into,
                 rp_error *error) {
    queued_set *set = &((tap *)source)->sets[ref->index];
    rp_frame *frame = &set->frames.frames[camera];
    if (!frame->present)
        return set->failures[camera] ? rp_fail(error, RP_ERROR_DATA, "%s", set->failures[camera])
                                     : rp_fail_memory(error);
    into->frames[camera].tags = frame->tags;
    return frame->lent ? rp_frameset_lend(into, camera, &frame->layout, frame->lent, error)
                       : rp_frameset_exchange(into, camera, &frame->layout, &frame->host, error);
}

static void release(rp_capture *source, int camera, const rp_frame_ref *ref) {
    (void)camera;
    tap *self = (tap *)source;
    queued_set *set = &self->sets[ref->index];
    pthread_mutex_lock(&self->lock);
    if (--set->unreleased == 0) {
        set->next = self->idle;
        self->idle = set;
        pthread_cond_broadcast(&self->changed);
    }
    pthread_mutex_unlock(&self->lock);
}

static rp_account account(rp_capture *source, int camera) {
    tap *self = (tap *)source;
    rp_account sum = self->request.cameras->ops->account(self->request.cameras, camera);
    pthread_mutex_lock(&self->lock);
    sum.dropped += self->dropped_frames[camera];
    pthread_mutex_unlock(&self->lock);
    return sum;
}

static int64_t dropped_sets(rp_capture *source) {
    tap *self = (tap *)source;
    pthread_mutex_lock(&self->lock);
    int64_t own = self->dropped_sets;
    pthread_mutex_unlock(&self->lock);
    return own + self->request.cameras->ops->live->dropped_sets(self->request.cameras);
}

static int add_set(tap *self, rp_backend *backend, rp_error *error) {
    int count = self->base.camera_count;
    queued_set *set = &self->sets[self->set_count++];
    set->next = self->idle;
    self->idle = set;
    set->refs = calloc(count, sizeof *set->refs);
    set->failures = calloc(count, sizeof *set->failures);
    if (!set->refs || !set->failures)
        return rp_fail_memory(error);
    RP_TRY(rp_frameset_init(&set->frames, backend, count, RP_MAPPED, error));
    for (int i = 0; i < count; i++)
        RP_TRY(rp_frameset_reserve(&set->frames, i, &self->base.cameras[i].layout, error));
    return RP_OK;
}

static int start(rp_capture *source, rp_backend *backend, rp_error *error) {
    tap *self = (tap *)source;
    rp_capture *cameras = self->request.cameras;
    const rp_tap_client *client = self->request.client;
    size_t bytes = 0;
    for (int i = 0; i < source->camera_count; i++)
        bytes += rp_layout_bytes(&source->cameras[i].layout);
    while (self->set_count < FEWEST_SETS ||
           (self->set_count < MOST_SETS && (self->set_count + 1) * bytes <= BUDGET))
        RP_TRY(add_set(self, backend, error));
    self->refs = calloc(source->camera_count, sizeof *self->refs);
    self->images = calloc(source->camera_count, sizeof *self->images);
    if (!self->refs || !self->images)
        return rp_fail_memory(error);
    int helpers = (source->camera_count < rp_usable_cores() ? source->camera_count : rp_usable_cores()) - 1;
    if (helpers)
        RP_TRY(rp_pool_open(helpers, &self->pool, error));

    rp_live_pause(cameras, client->prepare != NULL);
    RP_TRY(cameras->ops->live->start(cameras, backend, error));
    if (client->prepare)
        RP_TRY(client->prepare(client->user, error));
    rp_live_pause(cameras, false);
    RP_TRY(rp_start_thread(&self->thread, take_sets, self, error));
    self->has_thread = true;
    return RP_OK;
}

static void finish(rp_capture *source) {
    rp_capture *cameras = ((tap *)source)->request.cameras;
    cameras->ops->live->finish(cameras);
}

/* The client still gets every set that has been formed. */
static void stop(rp_capture *source) {
    tap *self = (tap *)source;
    finish(source);
    pthread_mutex_lock(&self->lock);
    self->is_deserted = true;
    pthread_mutex_unlock(&self->lock);
    pthread_cond_broadcast(&self->changed);
    if (self->has_thread)
        pthread_join(self->thread, NULL);
    self->has_thread = false;
    self->request.cameras->ops->live->stop(self->request.cameras);
    while (self->oldest)
        drop_oldest(self);
    for (int i = 0; i < self->set_count; i++)
        rp_frameset_release(&self->sets[i].frames);
}

rp_capture *rp_tap_new(const rp_tap_request *request) {
    static const rp_live_ops live_ops = {start, release, finish, stop, dropped_sets};
    static const rp_capture_ops ops = {
        .next = next_set, .account = account, .place = place, .live = &live_ops};
    tap *self = calloc(1, sizeof *self + request->cameras->camera_count * sizeof *self->dropped_frames);
    if (!self)
        return NULL;
    self->base = *request->cameras;
    self->base.ops = &ops;
    self->base.inner = NULL;
    self->request = *request;
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->changed, NULL);
    return &self->base;
}

void rp_tap_free(rp_capture *source) {
    tap *self = (tap *)source;
    if (!self)
        return;
    stop(source);
    for (queued_set *set = self->sets; set < self->sets + self->set_count; set++) {
        for (int i = 0; set->failures && i < source->camera_count; i++)
            free(set->failures[i]);
        free(set->failures);
        free(set->refs);
    }
    rp_pool_close(self->pool);
    pthread_cond_destroy(&self->changed);
    pthread_mutex_destroy(&self->lock);
    free(self->refs);
    free(self->images);
    free(self);
}
