#include "run/integrate/stacking.h"

#include "run/integrate/stack.h"

#include <stdlib.h>
#include <string.h>

struct rp_stacking {
    rp_capture source;
    rp_stack_settings settings;
    rp_stack **stacks;
    rp_image *images;
    bool finished, given;
};

static int next_set(rp_capture *source, rp_frame_ref *refs, rp_error *error) {
    (void)error;
    rp_stacking *self = (rp_stacking *)source;
    bool any = false;
    for (int camera = 0; !self->given && camera < source->camera_count; camera++) {
        bool present = self->finished ? self->images[camera].data != NULL : self->stacks[camera] != NULL;
        refs[camera] = (rp_frame_ref){.present = present, .key = "0", .name = "integrated"};
        any |= present;
    }
    self->given = true;
    return any ? RP_OK : RP_END;
}

static void rewind_sets(rp_capture *source) {
    ((rp_stacking *)source)->given = false;
}

static int load(rp_capture *source, int camera, const rp_frame_ref *ref, const rp_frame_target *target,
                rp_error *error) {
    (void)ref;
    const rp_image *made = &((rp_stacking *)source)->images[camera];
    rp_image image;
    RP_TRY(target->reserve(target->owner, camera, &made->layout, &image, error));
    for (int y = 0; y < made->layout.height; y++)
        memcpy(rp_image_row(&image, y), rp_image_row(made, y), rp_layout_row_bytes(&made->layout));
    return RP_OK;
}

static int add_cameras(rp_stacking *self, const rp_plan *plan, const rp_capture *inputs, rp_error *error) {
    const rp_layer *result = &plan->layers[plan->layer_count - 1];
    rp_capture *source = &self->source;
    source->cameras = calloc(result->count, sizeof *source->cameras);
    source->names = calloc(result->count, sizeof *source->names);
    self->stacks = calloc(result->count, sizeof(rp_stack *));
    self->images = calloc(result->count, sizeof *self->images);
    if (!source->cameras || !source->names || !self->stacks || !self->images)
        return rp_fail_memory(error);
    source->camera_count = result->count;
    for (int i = 0; i < result->count; i++) {
        const rp_camera *input = &inputs->cameras[result->merged ? plan->first_member : i];
        source->names[i] = result->merged ? RP_MERGED_NAME : input->name;
        self->images[i].layout = result->layouts[i];
        source->cameras[i] =
            (rp_camera){.layout = result->layouts[i], .format = input->format, .frame_count = 1};
        if (self->settings.method == RP_STACK_SUM && input->frame_count > 0)
            source->cameras[i].layout.white *= (double)input->frame_count;
        if (result->layouts[i].width)
            RP_TRY(rp_stack_open(&self->settings, &result->layouts[i], &self->stacks[i], error));
    }
    return RP_OK;
}

int rp_stacking_open(const rp_invocation *stage, const rp_plan *plan, const rp_capture *inputs,
                     rp_stacking **stacking, rp_error *error) {
    static const rp_capture_ops ops = {.next = next_set, .rewind = rewind_sets, .load = load};
    bool by_camera = stage->only;
    for (int i = 0; i < stage->setting_count; i++)
        by_camera |= stage->settings[i].camera != NULL;
    if (by_camera)
        return rp_fail(error, RP_ERROR_INVALID, "it holds for all cameras alike; drop only= and @CAM");
    rp_argument arguments[RP_MAX_OPTIONS];
    RP_TRY(rp_resolve_arguments(stage, "", arguments, error));
    *stacking = calloc(1, sizeof **stacking);
    if (!*stacking)
        return rp_fail_memory(error);
    (*stacking)->source = (rp_capture){.ops = &ops, .set_count = 1};
    (*stacking)->settings =
        (rp_stack_settings){(rp_stack_method)arguments[0].choice, arguments[1].numbers[0], NULL};
    return add_cameras(*stacking, plan, inputs, error);
}

void rp_stacking_close(rp_stacking *stacking) {
    if (!stacking)
        return;
    for (int i = 0; i < stacking->source.camera_count; i++) {
        rp_stack_close(stacking->stacks[i]);
        rp_image_free(&stacking->images[i]);
    }
    free(stacking->stacks);
    free(stacking->images);
    free(stacking->source.cameras);
    free(stacking->source.names);
    free(stacking);
}

int rp_stacking_add(rp_stacking *stacking, int camera, const rp_image *result, rp_error *error) {
    if (!stacking->stacks[camera])
        return rp_fail(error, RP_ERROR_DATA, "the camera had no readable frame at the start");
    return rp_stack_add(stacking->stacks[camera], result, error);
}

int rp_stacking_finish(rp_stacking *stacking, rp_pool *pool, rp_error *error) {
    stacking->finished = true;
    for (int i = 0; i < stacking->source.camera_count; i++) {
        int64_t frames = stacking->stacks[i] ? rp_stack_count(stacking->stacks[i]) : 0;
        if (!frames)
            continue;
        rp_layout layout = stacking->images[i].layout;
        layout.white *= stacking->settings.method == RP_STACK_SUM ? (double)frames : 1;
        RP_TRY(rp_image_allocate(&stacking->images[i], &layout, error));
        RP_TRY(rp_stack_finish(stacking->stacks[i], pool, &stacking->images[i], error));
        rp_stack_close(stacking->stacks[i]);
        stacking->stacks[i] = NULL;
    }
    return RP_OK;
}

rp_capture *rp_stacking_source(rp_stacking *stacking) {
    return &stacking->source;
}

const rp_image *rp_stacking_image(const rp_stacking *stacking, int camera) {
    return &stacking->images[camera];
}
