#include "sinks/integrate/stacking.h"

#include "sinks/integrate/stack.h"

#include <stdlib.h>
#include <string.h>

typedef struct stacked_camera {
    rp_stack *stack;
    bool is_sum;
    rp_image image;
} stacked_camera;

struct rp_stacking {
    rp_capture source; /* of the chosen cameras alone */
    stacked_camera *cameras;
    int places[RP_MAX_CAMERAS]; /* of the plan's cameras among those; -1 if it is not chosen */
    bool finished, given;
};

static int next_set(rp_capture *source, rp_frame_ref *refs, rp_error *error) {
    (void)error;
    rp_stacking *self = (rp_stacking *)source;
    bool any = false;
    for (int camera = 0; !self->given && camera < source->camera_count; camera++) {
        const stacked_camera *own = &self->cameras[camera];
        bool present = self->finished ? own->image.data != NULL : own->stack != NULL;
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
    const rp_image *made = &((rp_stacking *)source)->cameras[camera].image;
    rp_image image;
    RP_TRY(target->reserve(target->owner, camera, &made->layout, &image, error));
    for (int y = 0; y < made->layout.height; y++)
        memcpy(rp_image_row(&image, y), rp_image_row(made, y), rp_layout_row_bytes(&made->layout));
    return RP_OK;
}

static int add_camera(rp_stacking *self, const rp_invocation *stage, const char *name, const rp_camera *input,
                      const rp_layout *layout, rp_error *error) {
    rp_argument arguments[RP_MAX_OPTIONS];
    RP_TRY(rp_resolve_arguments(stage, name, arguments, error));
    rp_stack_settings settings = {.method = (rp_stack_method)arguments[0].choice,
                                  .kappa = arguments[1].numbers[0]};
    int place = self->source.camera_count++;
    stacked_camera *own = &self->cameras[place];
    *own = (stacked_camera){.is_sum = settings.method == RP_STACK_SUM, .image.layout = *layout};
    self->source.names[place] = name;
    self->source.cameras[place] = (rp_camera){.layout = *layout, .format = input->format, .frame_count = 1};
    if (own->is_sum && input->frame_count > 0)
        self->source.cameras[place].layout.white *= (double)input->frame_count;
    return layout->width ? rp_stack_open(&settings, layout, &own->stack, error) : RP_OK;
}

static int add_cameras(rp_stacking *self, const rp_invocation *stage, const rp_engine *engine,
                       const rp_capture *inputs, rp_error *error) {
    static const char *const merged_names[] = {RP_MERGED_NAME};
    const rp_plan *plan = engine->plan;
    const rp_port *result = &plan->ports[plan->port_count - 1];
    const char *const *names = result->merged ? merged_names : inputs->names;
    rp_selection chosen;
    RP_TRY(rp_select_cameras(engine->request.pipeline, stage, names, result->count, &chosen, error));
    rp_note_left_out(stage, &chosen, names, result->count, engine->request.log);
    self->source.cameras = calloc(chosen.count, sizeof *self->source.cameras);
    self->source.names = calloc(chosen.count, sizeof *self->source.names);
    self->cameras = calloc(chosen.count, sizeof *self->cameras);
    if (!self->source.cameras || !self->source.names || !self->cameras)
        return rp_fail_memory(error);
    memset(self->places, -1, sizeof self->places);
    for (int place = 0; place < chosen.count; place++) {
        int camera = chosen.cameras[place];
        self->places[camera] = place;
        RP_TRY(add_camera(self, stage, names[camera],
                          &inputs->cameras[result->merged ? result->first_member : camera],
                          &result->layouts[camera], error));
    }
    return RP_OK;
}

int rp_stacking_open(const rp_invocation *stage, const rp_engine *engine, const rp_capture *inputs,
                     rp_stacking **stacking, rp_error *error) {
    static const rp_capture_ops ops = {.next = next_set, .rewind = rewind_sets, .load = load};
    *stacking = calloc(1, sizeof **stacking);
    if (!*stacking)
        return rp_fail_memory(error);
    (*stacking)->source = (rp_capture){.ops = &ops, .set_count = 1};
    return add_cameras(*stacking, stage, engine, inputs, error);
}

void rp_stacking_close(rp_stacking *stacking) {
    if (!stacking)
        return;
    for (int i = 0; i < stacking->source.camera_count; i++) {
        rp_stack_close(stacking->cameras[i].stack);
        rp_image_free(&stacking->cameras[i].image);
    }
    free(stacking->cameras);
    free(stacking->source.cameras);
    free(stacking->source.names);
    free(stacking);
}

int rp_stacking_add(rp_stacking *stacking, int camera, const rp_image *result, rp_error *error) {
    int place = stacking->places[camera];
    if (place < 0)
        return RP_OK;
    rp_stack *stack = stacking->cameras[place].stack;
    int status = stack ? rp_stack_add(stack, result, error)
                       : rp_fail(error, RP_ERROR_DATA, "it had no readable frame at the start");
    if (status != RP_OK)
        rp_error_prepend(error, "camera %s: ", stacking->source.names[place]);
    return status;
}

int rp_stacking_finish(rp_stacking *stacking, rp_pool *pool, rp_error *error) {
    stacking->finished = true;
    for (int i = 0; i < stacking->source.camera_count; i++) {
        stacked_camera *own = &stacking->cameras[i];
        int64_t frames = own->stack ? rp_stack_count(own->stack) : 0;
        if (!frames)
            continue;
        rp_layout layout = own->image.layout;
        layout.white *= own->is_sum ? (double)frames : 1;
        RP_TRY(rp_image_allocate(&own->image, &layout, error));
        RP_TRY(rp_stack_finish(own->stack, pool, &own->image, error));
        rp_stack_close(own->stack);
        own->stack = NULL;
    }
    return RP_OK;
}

rp_capture *rp_stacking_source(rp_stacking *stacking) {
    return &stacking->source;
}

const rp_image *rp_stacking_image(const rp_stacking *stacking, int camera) {
    return &stacking->cameras[camera].image;
}
