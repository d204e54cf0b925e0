/* The batch of the stage `tensor`, as a .npy file for each set. */
#include "plan/batch.h"
#include "core/file.h"
#include "formats/image/format.h"
#include "formats/image/npy_head.h"
#include "sinks/kinds.h"
#include "sinks/set_files.h"

#include <stdlib.h>

typedef struct batch_sink {
    rp_sink sink;
    rp_batch batch;
} batch_sink;

static int open_batch(rp_sink *sink, rp_error *error) {
    const rp_plan *plan = sink->env->engine->plan;
    const rp_port *port = rp_plan_batch(plan);
    ((batch_sink *)sink)->batch = *port->batch;
    return rp_add_item(sink, (int)(port - plan->ports), 0, 0, error);
}

static int state_shape(rp_sink *sink, const rp_sinks *all, rp_error *error) {
    (void)all, (void)error;
    const rp_port *port = rp_plan_batch(sink->env->engine->plan);
    rp_batch_form form = port->batch->form;
    size_t shape[4];
    rp_batch_shape(port->batch, port->layouts, shape);
    rp_log_write(sink->env->log, RP_NOTE, "%s gets the batch: %zu x %zu x %zu x %zu, %s, float%d",
                 sink->destinations->text, shape[0], shape[1], shape[2], shape[3],
                 form.is_planar ? "nchw" : "nhwc", form.is_half ? 16 : 32);
    return RP_OK;
}

static int write_file(const rp_sink *sink, const rp_sink_set *set, const rp_sink_item *item, const char *path,
                      rp_error *error) {
    const rp_batch *batch = &((const batch_sink *)sink)->batch;
    rp_image image = rp_sink_image(set, item);
    size_t shape[4], bytes = rp_batch_shape(batch, &image.layout, shape);
    rp_npy_head head = rp_npy_make_head(batch->form.is_half ? "<f2" : "<f4", 4, shape);
    rp_new_file file;
    RP_TRY(rp_new_file_begin(&file, path, error));
    int status = rp_write_all(file.descriptor, path, head.bytes, head.size, error);
    if (status == RP_OK)
        status = rp_write_all(file.descriptor, path, image.data, bytes, error);
    if (status == RP_OK)
        return rp_new_file_commit(&file, sink->env->mode->replaces, error);
    rp_new_file_abandon(&file);
    return status;
}

/* A set that lacks the item's camera still has a batch, which another camera's frame then names. Returns
 * frames in which that one stands at the item's place. Free them; NULL if memory ran out. */
static rp_frame_ref *naming_frames(const rp_sink *sink, const rp_frame_ref *refs) {
    int source = sink->items->source, named = source;
    for (int camera = 0; !refs[named].present && camera < sink->env->source->camera_count; camera++)
        named = camera;
    rp_frame_ref *frames = calloc(source + 1, sizeof *frames);
    if (frames)
        frames[source] = refs[named];
    return frames;
}

static int write_batch(const rp_sink *sink, const rp_sink_set *set, int item, rp_sink_task *task,
                       rp_error *error) {
    rp_frame_ref *frames = naming_frames(sink, set->refs);
    rp_sink_set named = *set;
    named.refs = frames;
    int status = frames ? rp_write_set_file(sink, &named, item, "npy", write_file, task, error)
                        : rp_fail_memory(error);
    free(frames);
    return status;
}

static bool verify_batch(const rp_sink *sink, const rp_file_review *review, rp_bytes notes) {
    rp_frame_ref *frames = naming_frames(sink, review->refs);
    rp_file_review named = *review;
    named.refs = frames;
    bool holds = frames && rp_verify_set_files(sink, &named, notes);
    free(frames);
    return holds;
}

int rp_make_batch_sink(rp_sink_request *request, rp_error *error) {
    static const rp_sink_ops ops = {.name = "batch",
                                    .state = RP_KEEPS_NOTES,
                                    .open = open_batch,
                                    .start = state_shape,
                                    .verify = verify_batch,
                                    .write = write_batch};
    const rp_options *options = request->options;
    if (!options->output || !rp_script_makes_batch(request->script))
        return RP_OK;
    if (rp_format_of_path(options->output) != &rp_format_npy ||
        (options->format && rp_format_find(options->format) != &rp_format_npy) ||
        options->compression > RP_COMPRESSION_NONE)
        return rp_fail(error, RP_ERROR_INVALID,
                       "tensor's batch is written only as plain .npy; give -o 'batch/{set}.npy', and put "
                       "`save` before it for images");
    rp_sink *sink = rp_add_sink(request->sinks, request->env, &ops, sizeof(batch_sink));
    if (!sink)
        return rp_fail_memory(error);
    RP_TRY(rp_take_target(sink, RP_TO_PATTERN, &(rp_target){.text = options->output}, error));
    sink->reads = 0; /* the result's images stay on the device */
    return RP_OK;
}
