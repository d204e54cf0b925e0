#include "tools/rig/collect.h"

#include "capture/canvas.h"
#include "exec/admit.h"
#include "tools/rig/join.h"

#include <stdlib.h>

/* A pass searches this many sets. Up to three more search between those, while a camera has too little. */
enum { SETS_A_PASS = 300, ENOUGH_VIEWS = 30, ENOUGH_SHARED = 15 };

/* A frame of the batch, which holds whole sets. */
typedef struct entry {
    bool is_wanted; /* a pipe's other frames must be read too */
    bool has_failed;
    int status; /* of the search */
} entry;

typedef struct collector {
    rp_context *context;
    rp_capture *source;
    rp_pool *pool;
    rp_bundle *bundle;
    rp_search_counts *counts;
    rp_canvas *canvases; /* by worker */
    int capacity, count;
    entry *entries;
    rp_frame_ref *refs;
    rp_target_view *found;
    int (
        *grid_counts)[RP_MAX_TARGET_SQUARES + 1][RP_MAX_TARGET_SQUARES + 1]; /* by camera, columns and rows */
} collector;

static int load(const collector *self, int camera, const rp_frame_ref *ref, rp_canvas *own, rp_error *error) {
    RP_TRY(self->source->ops->load(self->source, camera, ref,
                                   &(rp_frame_target){rp_lend_canvas, .owner = own}, error));
    const rp_layout *now = &own->image.layout, *first = &self->source->cameras[camera].layout;
    if (now->width != first->width || now->height != first->height)
        return rp_fail(error, RP_ERROR_DATA,
                       "%s is %dx%d, but the first frame is %dx%d; a calibration holds for one size",
                       ref->path ? ref->path : ref->name, now->width, now->height, first->width,
                       first->height);
    return RP_OK;
}

static void search_frame(void *user, int64_t index, int worker) {
    const collector *self = user;
    int camera = (int)(index % self->source->camera_count);
    entry *own = &self->entries[index];
    rp_error error;
    if (!self->refs[index].present)
        return;
    own->has_failed = load(self, camera, &self->refs[index], &self->canvases[worker], &error) != RP_OK;
    if (own->has_failed)
        rp_log_write(&self->context->log, RP_FAILURE, "camera %s: %s", self->source->names[camera],
                     error.message);
    else if (own->is_wanted)
        own->status =
            rp_target_find(self->bundle->target, &self->canvases[worker].image, &self->found[index], &error);
}

/* Of other grids it keeps the one with most corners over all frames: smaller ones are parts of it, and a
 * larger one now and then has a stray line. */
static void note_frame(const collector *self, int index, const rp_target_view *found) {
    rp_bundle_camera *camera = &self->bundle->cameras[index];
    rp_other_grid *other = &camera->other;
    int columns = found->seen_columns, rows = found->seen_rows;
    camera->frames++;
    camera->boards += found->count >= RP_FEWEST_CORNERS;
    if (found->seen_dictionary)
        other->dictionary = found->seen_dictionary;
    if (columns > RP_MAX_TARGET_SQUARES || rows > RP_MAX_TARGET_SQUARES)
        return;
    int frames = ++self->grid_counts[index][columns][rows];
    if (frames * columns * rows > other->frames * other->columns * other->rows)
        *other = (rp_other_grid){columns, rows, frames, other->dictionary};
}

static int search_batch(collector *self, rp_error *error) {
    int cameras = self->source->camera_count, status = RP_OK;
    rp_pool_loop(self->pool, self->count, search_frame, self);
    for (int i = 0; i < self->count; i++) {
        const entry *own = &self->entries[i];
        self->counts->frames_failed += own->has_failed;
        if (own->status != RP_OK)
            status = rp_fail_memory(error);
        if (own->is_wanted && !own->has_failed)
            note_frame(self, i % cameras, &self->found[i]);
        if (status == RP_OK && i % cameras == 0)
            status =
                rp_bundle_add_shot(self->bundle, rp_set_key(self->refs + i, cameras), self->found + i, error);
        rp_target_view_free(&self->found[i]);
        self->found[i] = (rp_target_view){0};
    }
    self->count = 0;
    return rp_context_deliver(self->context, status);
}

/* The set's refs are at the batch's end already. */
static int add_set(collector *self, bool is_wanted, rp_error *error) {
    self->counts->sets_searched += is_wanted;
    for (int i = 0; i < self->source->camera_count; i++, self->count++) {
        const rp_frame_ref *ref = &self->refs[self->count];
        /* A held frame was taken at another time. */
        self->entries[self->count] = (entry){.is_wanted = is_wanted && ref->present && !ref->repeat};
    }
    return self->count == self->capacity ? search_batch(self, error) : RP_OK;
}

/* A pipe's length is not known, so its stride grows as it goes on. */
static int search_pass(collector *self, int64_t stride, int64_t offset, rp_error *error) {
    rp_capture *source = self->source;
    rp_search_counts *counts = self->counts;
    counts->sets = counts->incomplete_sets = 0;
    for (int status; (status = source->ops->next(source, self->refs + self->count, error)) != RP_END;) {
        if (status == RP_AGAIN)
            continue;
        RP_TRY(status);
        bool is_whole = true;
        for (int i = 0; i < source->camera_count; i++)
            is_whole &= self->refs[self->count + i].present;
        counts->incomplete_sets += !is_whole;
        if (source->stream && counts->sets == SETS_A_PASS * stride)
            stride *= 2;
        bool is_wanted = counts->sets++ % stride == offset;
        if (is_wanted || source->stream)
            RP_TRY(add_set(self, is_wanted, error));
    }
    return search_batch(self, error);
}

static bool has_enough(const rp_bundle *bundle) {
    for (int i = 0; i < bundle->camera_count; i++)
        if (bundle->cameras[i].boards < ENOUGH_VIEWS)
            return false;
    return __builtin_popcount(rp_linked_cameras(bundle, 0, ENOUGH_SHARED)) == bundle->camera_count;
}

/* A view that fits both ChArUco layouts follows the others. */
static void settle_layout(rp_bundle *bundle) {
    int legacy_lead = 0;
    RP_EACH_VIEW(view, bundle)
        legacy_lead += (view->layout == RP_LAYOUT_LEGACY) - (view->layout == RP_LAYOUT_CURRENT);
    RP_EACH_VIEW(view, bundle)
        for (int i = 0; legacy_lead > 0 && view->layout == RP_LAYOUT_EITHER && i < view->count; i++)
            view->corners[i].id--;
}

static int search(collector *self, rp_error *error) {
    rp_capture *source = self->source;
    int64_t stride = source->stream || !source->set_count ? 1 : rp_divide_up(source->set_count, SETS_A_PASS);
    const int64_t offsets[] = {0, stride / 2, 3 * stride / 4, stride / 4};
    for (int pass = 0; pass < RP_COUNT(offsets) && pass < stride && !has_enough(self->bundle); pass++) {
        if (pass)
            source->ops->rewind(source);
        RP_TRY(search_pass(self, stride, offsets[pass], error));
    }
    settle_layout(self->bundle);
    for (int i = 0; source->ops->account && i < source->camera_count; i++)
        self->counts->frames_failed += source->ops->account(source, i).corrupt;
    return RP_OK;
}

int rp_collect_views(rp_context *context, rp_capture *source, rp_pool *pool, rp_bundle *bundle,
                     rp_search_counts *counts) {
    int threads = rp_pool_threads(pool);
    /* Several frames a thread even out their times, but a pipe's are in memory until they are read. */
    int frames = source->stream ? threads : 8 * threads;
    int capacity = (int)rp_divide_up(frames, source->camera_count) * source->camera_count;
    collector self = {context,
                      source,
                      pool,
                      bundle,
                      counts,
                      calloc(threads, sizeof *self.canvases),
                      capacity,
                      .entries = calloc(capacity, sizeof *self.entries),
                      .refs = calloc(capacity, sizeof *self.refs),
                      .found = calloc(capacity, sizeof *self.found),
                      .grid_counts = calloc(source->camera_count, sizeof *self.grid_counts)};
    int status = self.canvases && self.entries && self.refs && self.found && self.grid_counts
                     ? search(&self, &context->error)
                     : rp_fail_memory(&context->error);
    for (int i = 0; self.canvases && i < threads; i++)
        rp_image_free(&self.canvases[i].image);
    free(self.canvases);
    free(self.entries);
    free(self.refs);
    free(self.found);
    free(self.grid_counts);
    return status;
}
