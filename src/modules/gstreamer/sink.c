/* -o 'gst:PIPELINE': a pipeline for each camera. A frame that is absent leaves a gap in its timestamps. */
#include "core/file.h"
#include "core/module.h"
#include "core/path.h"
#include "modules/gstreamer/output.h"
#include "sinks/gstreamer.h"
#include "sinks/set_files.h"
#include "sinks/video_rate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct gst_sink {
    rp_sink sink;
    const char *text;
    rp_gst_output *outputs; /* by item */
    bool takes_16_bits[2];  /* of gray, and of colour */
    bool has_begun;
    int64_t first_time;
} gst_sink;

static int name_failure(const rp_sink_item *item, int status, rp_error *error) {
    if (status != RP_OK)
        rp_error_prepend(error, "camera %s, to its pipeline: ", item->camera);
    return status;
}

static int check_layout(const gst_sink *self, const rp_layout *layout, rp_error *error) {
    if (layout->channels != 1 && layout->channels != 3)
        return rp_fail(error, RP_ERROR_UNSUPPORTED,
                       "GStreamer takes gray or RGB, not %s; pick channels first",
                       rp_layout_describe(layout).text);
    if (layout->type != RP_U8 && layout->type != RP_U16)
        return rp_fail(error, RP_ERROR_UNSUPPORTED,
                       "GStreamer takes no floats; give --depth 8 or --depth 16");
    if (layout->type == RP_U16 && !self->takes_16_bits[layout->channels == 3])
        return rp_fail(error, RP_ERROR_UNSUPPORTED,
                       "an element cannot keep the 16 bits of %s; give --depth 8, which maps white to 255",
                       rp_layout_describe(layout).text);
    return RP_OK;
}

/* The files of filesinks are checked like any other output, so none is replaced unasked. A device or a pipe
 * holds nothing that could be lost. */
static int add_files(gst_sink *self, const rp_gst_pipeline *pipeline, rp_error *error) {
    int status = RP_OK;
    for (unsigned i = 0; status == RP_OK && i < pipeline->elements->len; i++) {
        GstElement *element = pipeline->elements->pdata[i];
        const char *kind = rp_gst_kind_of(element);
        bool is_numbered = strcmp(kind, "multifilesink") == 0 || strcmp(kind, "splitmuxsink") == 0;
        if (!is_numbered && strcmp(kind, "filesink") != 0)
            continue;
        char *path;
        int first = 0;
        g_object_get(element, "location", &path, NULL);
        if (path && is_numbered) { /* its first file stands for all */
            g_object_get(element, *kind == 'm' ? "index" : "start-index", &first, NULL);
            if (g_regex_match_simple("^([^%]|%%)*(%\\d{0,2}[diu]([^%]|%%)*)?\\z", path, G_REGEX_RAW, 0)) {
                char *pattern = path;
                path = g_strdup_printf(pattern, first);
                g_free(pattern);
            } else {
                status =
                    rp_fail(error, RP_ERROR_INVALID, "%s's location takes one number, such as %%05d", kind);
            }
        }
        struct stat file;
        if (status == RP_OK && path && (stat(path, &file) != 0 || S_ISREG(file.st_mode)))
            status = rp_add_destination(&self->sink, RP_TO_FILE, path, error);
        g_free(path);
    }
    return status;
}

static int open_output(gst_sink *self, int index, double timed_rate, rp_error *error) {
    const rp_sink_env *env = self->sink.env;
    const rp_sink_item *item = &self->sink.items[index];
    rp_gst_output *output = &self->outputs[index];
    *output = (rp_gst_output){{env->log, .camera = item->camera},
                              .rate = rp_choose_video_rate(env->source, item->source, timed_rate)};
    const rp_layout *layout = &env->engine->plan->ports[item->port].layouts[item->index];
    if (layout->width)
        RP_TRY(check_layout(self, layout, error));
    RP_TRY(rp_gst_output_parse(output, self->text, env->source->ops->live && !env->source->can_wait, error));
    return add_files(self, &output->pipeline, error);
}

static int open_outputs(rp_sink *sink, rp_error *error) {
    gst_sink *self = (gst_sink *)sink;
    RP_TRY(rp_add_target_items(sink, error));
    if (sink->item_count > 1 && !strstr(self->text, "{cam}"))
        return rp_fail(
            error, RP_ERROR_INVALID,
            "the pipeline of -o would take cameras %s and %s; put {cam} in it, as in location={cam}.mkv "
            "or name={cam}, or merge them, as grid does",
            sink->items[0].camera, sink->items[1].camera);
    if (!(self->outputs = calloc(sink->item_count + 1, sizeof *self->outputs)))
        return rp_fail_memory(error);
    double timed_rate;
    RP_TRY(rp_find_timed_rate(sink->env->source, &timed_rate, error));
    for (int i = 0; i < sink->item_count; i++)
        RP_TRY(name_failure(&sink->items[i], open_output(self, i, timed_rate, error), error));
    return RP_OK;
}

static int introduce_outputs(rp_sink *sink, const rp_sinks *all, rp_error *error) {
    (void)all, (void)error;
    enum { LISTED = 16 };
    const gst_sink *self = (gst_sink *)sink;
    for (int i = 0; i < sink->item_count && i < LISTED; i++) {
        const rp_sink_item *item = &sink->items[i];
        const rp_layout *layout = &sink->env->engine->plan->ports[item->port].layouts[item->index];
        if (layout->width)
            rp_log_write(
                sink->env->log, RP_NOTE, "%s goes to GStreamer: %s, %d-bit, at %.5g fps%s", item->camera,
                rp_layout_describe(layout).text, 8 * (int)RP_TYPE_SIZE(layout->type), self->outputs[i].rate,
                self->takes_16_bits[0] || layout->eight_bit ? "" : "; an element takes no more bits");
    }
    return RP_OK;
}

/* Frames keep their times, unless they have none or are files that --fps gives others. */
static int64_t choose_time(const gst_sink *self, const rp_sink_set *set, int index, int64_t set_time) {
    const rp_capture *source = self->sink.env->source;
    bool is_asked = !source->ops->live && source->cameras[self->sink.items[index].source].options.fps > 0;
    return set_time >= 0 && !is_asked ? set_time
                                      : llround(1e9 * (double)set->number / self->outputs[index].rate);
}

/* From the first set's; -1 if the set has none. */
static int64_t find_set_time(gst_sink *self, const rp_sink_set *set) {
    for (const rp_frame_ref *ref = set->refs; ref < set->refs + self->sink.env->source->camera_count; ref++) {
        if (ref->present && ref->timed) {
            self->first_time = self->has_begun ? self->first_time : ref->time - ref->skew;
            return ref->time - ref->skew - self->first_time;
        }
    }
    return -1;
}

/* --resume lets existing files pass the job's checks, as other sinks compare them. A filesink would not. */
static int prepare_files(const rp_sink *sink, rp_error *error) {
    for (const rp_destination *file = sink->destinations; file < sink->destinations + sink->destination_count;
         file++) {
        if (file->kind != RP_TO_FILE)
            continue;
        if (!sink->env->mode->replaces && access(file->text, F_OK) == 0)
            return rp_fail(error, RP_ERROR_INVALID,
                           "%s exists already; add --overwrite, or write somewhere else", file->text);
        rp_make_parent_folders(file->text);
    }
    return RP_OK;
}

static int push_set(rp_sink *sink, const rp_sink_set *set, rp_sink_task *tasks, rp_error *error) {
    gst_sink *self = (gst_sink *)sink;
    if (sink->env->mode->is_trial)
        return RP_OK;
    if (!self->has_begun)
        RP_TRY(prepare_files(sink, error));
    int64_t set_time = find_set_time(self, set);
    self->has_begun = true;
    for (int i = 0; i < sink->item_count; i++) {
        const rp_sink_item *item = &sink->items[i];
        if (!rp_sink_has(set, item))
            continue;
        rp_image image = rp_sink_image(set, item);
        double start = rp_now();
        int status = check_layout(self, &image.layout, error);
        if (status == RP_OK)
            status =
                rp_gst_output_push(&self->outputs[i], &image, choose_time(self, set, i, set_time), error);
        tasks[i].counts.seconds_writing = rp_now() - start;
        /* What has failed would never pass the end of its stream on. */
        if (status == RP_ERROR_IO)
            self->outputs[i].is_playing = false;
        RP_TRY(rp_count_write(sink, set, i, &tasks[i], name_failure(item, status, error), error));
    }
    return RP_OK;
}

/* However the run ended, so that files are whole. */
static int finish_outputs(rp_sink *sink, rp_ending ending, rp_error *error) {
    (void)ending;
    gst_sink *self = (gst_sink *)sink;
    for (int i = 0; i < sink->item_count; i++)
        rp_gst_output_end(&self->outputs[i]);
    int status = RP_OK;
    for (int i = 0; i < sink->item_count; i++) {
        rp_error later, *own = status == RP_OK ? error : &later;
        int outcome = name_failure(&sink->items[i], rp_gst_output_drain(&self->outputs[i], own), own);
        status = status == RP_OK ? outcome : status;
        rp_gst_close(&self->outputs[i].pipeline);
    }
    return status;
}

static void close_outputs(rp_sink *sink) {
    gst_sink *self = (gst_sink *)sink;
    for (int i = 0; self->outputs && i < sink->item_count; i++)
        rp_gst_close(&self->outputs[i].pipeline);
    free(self->outputs);
}

/* The result's depth is chosen before the cameras are known, so a pipeline is parsed only to be asked. */
static int ask_for_depth(gst_sink *self, rp_error *error) {
    rp_gst_output trial = {.pipeline = {self->sink.env->log, .camera = "0"}};
    int status = rp_gst_output_parse(&trial, self->text, false, error);
    for (int of_colour = 0; status == RP_OK && of_colour < 2; of_colour++)
        self->takes_16_bits[of_colour] = rp_gst_output_takes_16_bits(&trial, of_colour);
    rp_gst_close(&trial.pipeline);
    if (status != RP_OK)
        rp_error_prepend(error, "-o: ");
    return status;
}

RP_MODULE_ENTRY rp_gst_sink_maker rp_gstreamer_sink;

int rp_gstreamer_sink(rp_sink_request *request, const rp_target *target, rp_error *error) {
    static const rp_sink_ops ops = {.name = "stream",
                                    .state = RP_NEEDS_EVERY_SET,
                                    .open = open_outputs,
                                    .start = introduce_outputs,
                                    .commit = push_set,
                                    .finish = finish_outputs,
                                    .close = close_outputs};
    if (request->options->format)
        return rp_fail(error, RP_ERROR_INVALID,
                       "a GStreamer pipeline chooses its own format; leave out --format");
    gst_sink *self = rp_add_sink(request->sinks, request->env, &ops, sizeof *self);
    if (!self)
        return rp_fail_memory(error);
    self->text = target->text + strlen(RP_GST_PREFIX);
    self->sink.takes_fps = true;
    RP_TRY(ask_for_depth(self, error));
    if (!request->result_type && !self->takes_16_bits[0])
        request->result_type = RP_U8;
    return rp_take_target(&self->sink, RP_TO_LIBRARY, target, error);
}
