#include "ring/warm_up.h"

#include <stdlib.h>

/* Enough of an rp_frame_ref to load it. */
typedef struct frame_handle {
    const char *path;
    int64_t index; /* ABSENT if the set lacks the camera */
} frame_handle;
#define ABSENT INT64_MIN

typedef struct camera_search {
    bool is_member;   /* of a merge, which skips the sets that lack the camera */
    int64_t last_set; /* that has it; -1 if none */
    int64_t missing;  /* frames still to be found */
    bool is_sound;    /* its frame in the set under test */
} camera_search;

struct rp_warm_up {
    rp_capture *source;
    rp_pool *pool;
    const rp_history *history;
    frame_handle *frames; /* by set, then by camera */
    const frame_handle *under_test;
    camera_search cameras[];
};

void rp_find_history(const rp_script *script, rp_history *history) {
    *history = (rp_history){0};
    for (int i = 0; i < script->count; i++) {
        int64_t own = rp_stage_history(&script->stages[i]);
        if (own == RP_ENDLESS) {
            *history =
                (rp_history){RP_ENDLESS, .endless_stage = rp_stage_entries[script->stages[i].stage].name};
            return;
        }
        history->needs_first |= own == RP_FIRST_FRAME;
        own = own == RP_FIRST_FRAME ? 0 : own;
        history->total += own;
        if (own)
            history->by_stage[history->stage_count++] = own;
    }
}

static int list_frames(rp_warm_up *self, rp_error *error) {
    rp_capture *source = self->source;
    rp_frame_ref *refs = calloc(source->camera_count, sizeof *refs);
    frame_handle *next = self->frames = calloc(source->set_count, source->camera_count * sizeof *next);
    int status = refs && next ? RP_OK : rp_fail_memory(error);
    for (int64_t set = 0; status == RP_OK && (status = source->ops->next(source, refs, error)) == RP_OK;
         set++) {
        for (int i = 0; i < source->camera_count; i++) {
            *next++ = (frame_handle){refs[i].path, refs[i].present ? refs[i].index : ABSENT};
            if (refs[i].present)
                self->cameras[i].last_set = set;
        }
    }
    source->ops->rewind(source);
    free(refs);
    return status == RP_END ? RP_OK : status;
}

int rp_warm_up_open(const rp_history *history, const rp_plan *plan, rp_capture *source, rp_pool *pool,
                    rp_warm_up **warm_up, rp_error *error) {
    rp_warm_up *self = *warm_up = calloc(1, sizeof *self + source->camera_count * sizeof *self->cameras);
    if (!self)
        return rp_fail_memory(error);
    self->source = source;
    self->pool = pool;
    self->history = history;
    for (int i = 0; i < source->camera_count; i++)
        self->cameras[i] = (camera_search){.is_member = plan->needed[i], .last_set = -1};
    return history->stage_count ? list_frames(self, error) : RP_OK;
}

void rp_warm_up_close(rp_warm_up *warm_up) {
    if (warm_up)
        free(warm_up->frames);
    free(warm_up);
}

static int lend_image(void *owner, int camera, const rp_layout *layout, rp_image *image, rp_error *error) {
    (void)camera;
    rp_image_free(owner);
    RP_TRY(rp_image_allocate(owner, layout, error));
    *image = *(rp_image *)owner;
    return RP_OK;
}

/* A frame in another layout than the camera's first may not fit the pipeline, so it is not relied on. */
static void test_frame(void *user, int64_t camera, int seat) {
    (void)seat;
    rp_warm_up *self = user;
    const frame_handle *frame = &self->under_test[camera];
    camera_search *search = &self->cameras[camera];
    rp_frame_ref ref = {.present = true, .index = frame->index, .path = frame->path};
    rp_image image = {0};
    rp_error unused;
    search->is_sound =
        frame->index != ABSENT && (search->missing || search->is_member) &&
        self->source->ops->load(self->source, (int)camera, &ref,
                                &(rp_frame_target){lend_image, .owner = &image}, &unused) == RP_OK &&
        rp_layout_equal(&image.layout, &self->source->cameras[camera].layout);
    rp_image_free(&image);
}

/* Counts the set's sound frames. False if it has no frame of a camera that still needs some. */
static bool consider_set(rp_warm_up *self, int64_t set) {
    int count = self->source->camera_count;
    self->under_test = &self->frames[set * count];
    bool is_wanted = false, is_skipped = false;
    for (int i = 0; i < count; i++)
        is_wanted |= self->cameras[i].missing && self->under_test[i].index != ABSENT;
    if (!is_wanted)
        return false;
    rp_pool_share(self->pool, count, test_frame, self);
    for (int i = 0; i < count; i++)
        is_skipped |= self->cameras[i].is_member && !self->cameras[i].is_sound;
    for (int i = 0; !is_skipped && i < count; i++)
        self->cameras[i].missing -= self->cameras[i].missing && self->cameras[i].is_sound;
    return true;
}

static bool needs_more(const rp_warm_up *self) {
    for (int i = 0; i < self->source->camera_count; i++)
        if (self->cameras[i].missing)
            return true;
    return false;
}

/* Goes back until each camera that is still to come has had `history` frames. */
static int64_t go_back(rp_warm_up *self, int64_t position, int64_t start, int64_t history) {
    for (int i = 0; i < self->source->camera_count; i++)
        self->cameras[i].missing = self->cameras[i].last_set >= start ? history : 0;
    for (int64_t set = start - 1; set >= position && needs_more(self); set--)
        if (consider_set(self, set))
            start = set;
    return start;
}

int64_t rp_warm_up_start(rp_warm_up *warm_up, int64_t position, int64_t set) {
    if (warm_up->history->endless_stage)
        return position;
    for (int stage = warm_up->history->stage_count; stage-- > 0;)
        set = go_back(warm_up, position, set, warm_up->history->by_stage[stage]);
    return set;
}

bool rp_warm_up_wants(const rp_warm_up *warm_up, const rp_frame_ref *refs, const atomic_bool *has_first) {
    for (int i = 0; warm_up && warm_up->history->needs_first && i < warm_up->source->camera_count; i++)
        if (refs[i].present && !has_first[i])
            return true;
    return false;
}
