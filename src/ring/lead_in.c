#include "ring/lead_in.h"

#include <stdlib.h>

/* Enough of an rp_frame_ref to load it. */
typedef struct frame_handle {
    const char *path;
    int64_t index; /* ABSENT if the set lacks the camera */
} frame_handle;
#define ABSENT INT64_MIN

typedef struct camera_search {
    bool is_member;   /* of a merge, which skips the sets that lack it */
    int64_t last_set; /* that has it; -1 if none */
    int64_t owed;     /* frames still to be found */
    bool is_sound;    /* its frame in the set under test */
} camera_search;

struct rp_lead_in {
    rp_capture *source;
    rp_pool *pool;
    const rp_reach *reach;
    frame_handle *frames; /* by set, then by camera */
    const frame_handle *under_test;
    camera_search cameras[];
};

void rp_find_reach(const rp_script *script, rp_reach *reach) {
    *reach = (rp_reach){0};
    for (int i = 0; i < script->count; i++) {
        int64_t own = rp_stage_reach(&script->stages[i]);
        if (own == RP_ENDLESS) {
            *reach = (rp_reach){RP_ENDLESS, .endless_stage = rp_stage_entries[script->stages[i].stage].name};
            return;
        }
        reach->total += own;
        if (own)
            reach->by_stage[reach->stage_count++] = own;
    }
}

static int list_frames(rp_lead_in *self, rp_error *error) {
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

int rp_lead_in_open(const rp_reach *reach, const rp_plan *plan, rp_capture *source, rp_pool *pool,
                    rp_lead_in **lead_in, rp_error *error) {
    rp_lead_in *self = *lead_in = calloc(1, sizeof *self + source->camera_count * sizeof *self->cameras);
    if (!self)
        return rp_fail_memory(error);
    self->source = source;
    self->pool = pool;
    self->reach = reach;
    for (int i = 0; i < source->camera_count; i++)
        self->cameras[i] = (camera_search){.is_member = plan->needed[i], .last_set = -1};
    return reach->stage_count ? list_frames(self, error) : RP_OK;
}

void rp_lead_in_close(rp_lead_in *lead_in) {
    if (lead_in)
        free(lead_in->frames);
    free(lead_in);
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
    rp_lead_in *self = user;
    const frame_handle *frame = &self->under_test[camera];
    camera_search *search = &self->cameras[camera];
    rp_frame_ref ref = {.present = true, .index = frame->index, .path = frame->path};
    rp_image image = {0};
    rp_error unused;
    search->is_sound =
        frame->index != ABSENT && (search->owed || search->is_member) &&
        self->source->ops->load(self->source, (int)camera, &ref, &(rp_frame_target){lend_image, &image, NULL},
                                &unused) == RP_OK &&
        rp_layout_equal(&image.layout, &self->source->cameras[camera].layout);
    rp_image_free(&image);
}

/* Settles what the set's frames can of the debts. False if it has no frame of a camera in debt. */
static bool consider_set(rp_lead_in *self, int64_t set) {
    int count = self->source->camera_count;
    self->under_test = &self->frames[set * count];
    bool is_wanted = false, is_skipped = false;
    for (int i = 0; i < count; i++)
        is_wanted |= self->cameras[i].owed && self->under_test[i].index != ABSENT;
    if (!is_wanted)
        return false;
    rp_pool_share(self->pool, count, test_frame, self);
    for (int i = 0; i < count; i++)
        is_skipped |= self->cameras[i].is_member && !self->cameras[i].is_sound;
    for (int i = 0; !is_skipped && i < count; i++)
        self->cameras[i].owed -= self->cameras[i].owed && self->cameras[i].is_sound;
    return true;
}

static bool is_anything_owed(const rp_lead_in *self) {
    for (int i = 0; i < self->source->camera_count; i++)
        if (self->cameras[i].owed)
            return true;
    return false;
}

/* Goes back until each camera that is still to come has had `reach` frames. */
static int64_t go_back(rp_lead_in *self, int64_t position, int64_t start, int64_t reach) {
    for (int i = 0; i < self->source->camera_count; i++)
        self->cameras[i].owed = self->cameras[i].last_set >= start ? reach : 0;
    for (int64_t set = start - 1; set >= position && is_anything_owed(self); set--)
        if (consider_set(self, set))
            start = set;
    return start;
}

int64_t rp_lead_in_start(rp_lead_in *lead_in, int64_t position, int64_t set) {
    if (lead_in->reach->endless_stage)
        return position;
    for (int stage = lead_in->reach->stage_count; stage-- > 0;)
        set = go_back(lead_in, position, set, lead_in->reach->by_stage[stage]);
    return set;
}
