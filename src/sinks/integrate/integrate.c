#include "sinks/integrate/integrate.h"

#include "exec/admit.h"
#include "plan/branches.h"
#include "sinks/integrate/series.h"
#include "sinks/integrate/stack.h"
#include "sinks/kinds.h"
#include "sinks/origin.h"

#include <stdlib.h>
#include <string.h>

#define NAME "integrate"

typedef struct stacked_camera {
    rp_stack *stack;
    bool is_sum;
    rp_image image;
    rp_file_series files;
    rp_tags tags; /* for the second job: how the first frame is developed */
    rp_shading_map *shading;
} stacked_camera;

/* Its items, and its feed's cameras, are the cameras that the stage is for. */
typedef struct integrate_sink {
    rp_sink sink;
    int position; /* of its stage */
    rp_feed feed;
    stacked_camera *cameras;
    bool has_given_set;
} integrate_sink;

static integrate_sink *owner_of(rp_capture *source) {
    return (integrate_sink *)((char *)source - offsetof(integrate_sink, feed.source));
}

static int next_set(rp_capture *source, rp_frame_ref *refs, rp_error *error) {
    (void)error;
    integrate_sink *self = owner_of(source);
    bool any = false;
    for (int camera = 0; !self->has_given_set && camera < source->camera_count; camera++) {
        const stacked_camera *own = &self->cameras[camera];
        bool present = self->feed.is_ready ? own->image.data != NULL : own->stack != NULL;
        refs[camera] = (rp_frame_ref){.present = present, .key = "0", .name = "integrated"};
        if (self->feed.is_ready && present && own->files.series.count) {
            refs[camera].path = own->files.files->path;
            refs[camera].page = own->files.files->page;
            refs[camera].series = &own->files.series;
        }
        any |= present;
    }
    self->has_given_set = true;
    return any ? RP_OK : RP_END;
}

static void rewind_sets(rp_capture *source) {
    owner_of(source)->has_given_set = false;
}

static int load(rp_capture *source, int camera, const rp_frame_ref *ref, const rp_frame_target *target,
                rp_error *error) {
    (void)ref;
    const rp_image *made = &owner_of(source)->cameras[camera].image;
    rp_image image;
    RP_TRY(target->reserve(target->owner, camera, &made->layout, &image, error));
    for (int y = 0; y < made->layout.height; y++)
        memcpy(rp_image_row(&image, y), rp_image_row(made, y), rp_layout_row_bytes(&made->layout));
    return rp_give_tags(target, &owner_of(source)->cameras[camera].tags, error);
}

static const rp_invocation *stage_of(const integrate_sink *self) {
    return &self->sink.env->script->stages[self->position];
}

static int add_camera(integrate_sink *self, int port, int index, rp_error *error) {
    const rp_sink_env *env = self->sink.env;
    RP_TRY(rp_add_item(&self->sink, port, index, -1, error));
    rp_capture *feed = &self->feed.source;
    int place = feed->camera_count++;
    const rp_sink_item *item = &self->sink.items[place];
    const rp_camera *input = &env->source->cameras[item->source];
    const rp_layout *layout = &env->engine->plan->ports[port].layouts[index];
    rp_argument arguments[RP_MAX_OPTIONS];
    RP_TRY(rp_resolve_arguments(stage_of(self), item->camera, arguments, error));
    const rp_setup setup = {.options = rp_stage_of(stage_of(self))->options, .arguments = arguments};
    rp_stack_settings settings = {.method = (rp_stack_method)rp_option(&setup, "value")->choice,
                                  .kappa = rp_number(&setup, "kappa")};
    stacked_camera *own = &self->cameras[place];
    *own = (stacked_camera){.is_sum = settings.method == RP_STACK_SUM, .image.layout = *layout};
    feed->names[place] = item->camera;
    feed->cameras[place] = (rp_camera){.layout = *layout,
                                       .format = input->format,
                                       .column = input->column,
                                       .columns = input->columns,
                                       .frame_count = 1};
    /* The second job has other cameras and one set, so the series names the frame that was fitted to. */
    own->image.layout.view = feed->cameras[place].layout.view =
        (rp_registration){.is_registered = layout->view.is_registered};
    if (own->is_sum && input->frame_count > 0)
        feed->cameras[place].layout.white *= (double)input->frame_count;
    else if (own->is_sum) /* nothing bounds it */
        own->image.layout.floats = feed->cameras[place].layout.floats = RP_FLOATS_NEEDED;
    return layout->width ? rp_stack_open(&settings, layout, &own->stack, error) : RP_OK;
}

/* The port holds floats. */
static int add_cameras(integrate_sink *self, int port, rp_error *error) {
    static const char *const merged_names[] = {RP_MERGED_NAME};
    const rp_sink_env *env = self->sink.env;
    if (env->is_second)
        return rp_fail(error, RP_ERROR_INVALID, "it can be used only once in a chain, as it leaves one set");
    const rp_port *own = &env->engine->plan->ports[port];
    const char *const *names = own->merged ? merged_names : env->source->names;
    rp_selection chosen;
    RP_TRY(rp_select_cameras(env->script, stage_of(self), names, own->count, &chosen, error));
    rp_note_left_out(stage_of(self), &chosen, names, own->count, env->log);
    self->feed.origin = own->origin;
    rp_capture *feed = &self->feed.source;
    feed->cameras = calloc(chosen.count, sizeof *feed->cameras);
    feed->names = calloc(chosen.count, sizeof *feed->names);
    self->cameras = calloc(chosen.count, sizeof *self->cameras);
    if (!feed->cameras || !feed->names || !self->cameras)
        return rp_fail_memory(error);
    for (int i = 0; i < chosen.count; i++)
        if (!rp_port_drops(env->engine->plan, own, chosen.cameras[i]))
            RP_TRY(add_camera(self, port, chosen.cameras[i], error));
    return RP_OK;
}

static int open_stacks(rp_sink *sink, rp_error *error) {
    integrate_sink *self = (integrate_sink *)sink;
    int port = 0;
    while (sink->env->engine->plan->ports[port].position != self->position)
        port++;
    int status = add_cameras(self, port, error);
    if (status != RP_OK)
        rp_error_prepend(error, NAME ": ");
    return status;
}

static int add_frame(stacked_camera *own, const rp_image *image, const rp_frame_ref *frame, rp_error *error) {
    if (!own->stack)
        return rp_fail(error, RP_ERROR_DATA, "it had no readable frame at the start");
    if (rp_rows_disagree(rp_row_order_of(&own->image.layout), rp_row_order_of(&image->layout)))
        return rp_fail(
            error, RP_ERROR_DATA,
            "of this frame and the first, one states ROWORDER and one does not; give all the same card");
    RP_TRY(rp_stack_add(own->stack, image, error));
    return rp_series_add(&own->files, frame, error);
}

/* In `commit`, so that sums come out the same every time. */
static int add_to_stacks(rp_sink *sink, const rp_sink_set *set, rp_sink_task *tasks, rp_error *error) {
    for (int i = 0; i < sink->item_count; i++) {
        const rp_sink_item *item = &sink->items[i];
        if (!rp_sink_has(set, item))
            continue;
        stacked_camera *own = &((integrate_sink *)sink)->cameras[i];
        rp_image image = rp_sink_image(set, item);
        if (own->stack && !rp_stack_count(own->stack)) {
            own->tags.colour = set->slot->ports->frames[item->source].tags.colour;
            RP_TRY(rp_keep_shading(&own->tags.colour, &own->shading, error));
        }
        rp_frame_series *series = &own->files.series;
        if (!series->count)
            series->view_path = rp_find_view(set, item, &image.layout, &series->view_page);
        int status = add_frame(own, &image, &set->refs[item->source], error);
        if (status == RP_OK)
            continue;
        rp_error_prepend(error,
                         NAME ": set %s: camera %s: ", rp_set_key(set->refs, sink->env->source->camera_count),
                         item->camera);
        if (status != RP_ERROR_DATA)
            return status;
        rp_log_write(sink->env->log, RP_FAILURE, "%s", error->message);
        tasks[i].counts.frames_failed = 1;
    }
    return RP_OK;
}

static int finish_stacks(rp_sink *sink, rp_ending ending, rp_error *error) {
    integrate_sink *self = (integrate_sink *)sink;
    if (ending == RP_ENDED_FAILED)
        return RP_OK;
    for (stacked_camera *own = self->cameras; own < self->cameras + sink->item_count; own++) {
        int64_t frames = own->stack ? rp_stack_count(own->stack) : 0;
        if (!frames)
            continue;
        rp_layout layout = own->image.layout;
        layout.white *= own->is_sum ? (double)frames : 1;
        for (int i = 0; own->is_sum && i < 4; i++)
            own->tags.colour.black[i] *= (double)frames;
        RP_TRY(rp_image_allocate(&own->image, &layout, error));
        RP_TRY(rp_stack_finish(own->stack, sink->env->pool, &own->image, error));
        rp_stack_close(own->stack);
        own->stack = NULL;
        rp_series_finish(&own->files, own->is_sum);
    }
    self->feed.is_ready = true;
    return RP_OK;
}

static void close_stacks(rp_sink *sink) {
    integrate_sink *self = (integrate_sink *)sink;
    for (int i = 0; i < self->feed.source.camera_count; i++) {
        rp_stack_close(self->cameras[i].stack);
        rp_image_free(&self->cameras[i].image);
        rp_series_free(&self->cameras[i].files);
        free(self->cameras[i].shading);
    }
    free(self->cameras);
    free(self->feed.source.cameras);
    free(self->feed.source.names);
}

/* Its second job runs the rest of the chain. In the main chain, that job takes -o, --format, --depth and the
 * caller from this one. */
static int add_sink(rp_sink_request *request, int position, rp_error *error) {
    static const rp_capture_ops feed_ops = {.next = next_set, .rewind = rewind_sets, .load = load};
    static const rp_sink_ops ops = {.name = NAME,
                                    .state = RP_NEEDS_EVERY_SET,
                                    .open = open_stacks,
                                    .commit = add_to_stacks,
                                    .finish = finish_stacks,
                                    .close = close_stacks};
    integrate_sink *self = rp_add_sink(request->sinks, request->env, &ops, sizeof *self);
    if (!self)
        return rp_fail_memory(error);
    bool gets_result = !request->script->stages[position].depth;
    self->position = position;
    self->sink.reads = gets_result ? RP_READS_RESULT : 0;
    self->sink.feed = &self->feed;
    self->feed = (rp_feed){*request->options, .source = {.ops = &feed_ops, .set_count = 1},
                           .gets_result = gets_result};
    rp_script_after(request->script, position, &self->feed.script);
    self->feed.options.record = self->feed.options.preview = NULL;
    rp_options *without_result = gets_result ? request->options : &self->feed.options;
    without_result->output = without_result->format = without_result->depth = NULL;
    return RP_OK;
}

int rp_make_integrate_sink(rp_sink_request *request, rp_error *error) {
    const rp_script *script = request->script;
    for (int position = 0; position < script->count; position++)
        if (rp_has_shape(script->stages[position].stage, RP_SHAPE(END)) &&
            !rp_is_handed_off(script, position))
            RP_TRY(add_sink(request, position, error));
    return RP_OK;
}

void rp_append_integrate(rp_text *pipeline, const char *method) {
    rp_text_print(pipeline, "\n" NAME " %s", method);
}

void rp_integrate_as_flats(const rp_sink *sink, int camera, const rp_image *dark) {
    rp_stack *stack = ((const integrate_sink *)sink)->cameras[camera].stack;
    if (stack)
        rp_stack_equalise(stack, dark);
}

const rp_image *rp_integrated_image(const rp_sink *sink, int camera) {
    return &((const integrate_sink *)sink)->cameras[camera].image;
}
