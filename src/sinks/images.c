/* The images of -o and `save`: as files, or as a stream on standard output. */
#include "codecs/catalogue.h"
#include "core/path.h"
#include "formats/image/same_content.h"
#include "sinks/kinds.h"
#include "sinks/origin.h"
#include "sinks/set_files.h"
#include "sinks/stream.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FORMAT_NAMES "png|tif|jpg|pnm|npy|raw|fits"

typedef struct image_sink {
    rp_sink sink;
    const rp_format **formats;    /* by destination; NULL for each image's default */
    const rp_format *last_format; /* NULL if it writes nothing */
    bool heeds_compression;
    rp_band_cameras *bands; /* by item */
    rp_members *members;    /* by item */
    rp_layout *layouts;     /* by item: as planned; in a stream, that of its latest image */
} image_sink;

static int find_format(const char *name, const rp_format **format, rp_error *error) {
    *format = name ? rp_format_find(name) : NULL;
    if (!name || *format)
        return RP_OK;
    rp_error_set(error, "--format takes " FORMAT_NAMES ", not '%s'", name);
    rp_spelling spelling = {.word = name};
    rp_spelling_offer_choices(&spelling, FORMAT_NAMES);
    rp_spelling_suggest(&spelling, error);
    return RP_ERROR_INVALID;
}

/* `format` is --format's, or NULL, and becomes the one that the text implies. */
static int classify(const rp_target *target, rp_destination_kind *kind, const rp_format **format,
                    rp_error *error) {
    const char *text = target->text;
    bool streams = strcmp(text, "-") == 0;
    const rp_format *implied = streams ? &rp_format_raw : rp_format_of_path(text);
    *kind = streams ? RP_TO_STREAM : implied ? RP_TO_PATTERN : RP_TO_FOLDER;
    if (!*text)
        return rp_fail(error, RP_ERROR_INVALID, "the output's path is empty; give a folder, a pattern or -");
    if (streams && target->stage)
        return rp_fail(error, RP_ERROR_INVALID, "only -o can stream; give a folder or a pattern");
    if (!implied && rp_is_image_path(text))
        return rp_fail(error, RP_ERROR_UNSUPPORTED, "%s: cannot write this format; use one of " FORMAT_NAMES,
                       text);
    if (!implied && rp_path_has_placeholder(text))
        return rp_fail(error, RP_ERROR_INVALID, "%s: a pattern must end in an image extension, such as .png",
                       text);
    if (implied && *format && implied != *format)
        return rp_fail(error, RP_ERROR_INVALID, "-o %s writes %s, but --format is %s; drop one of them", text,
                       implied->name, (*format)->name);
    *format = implied ? implied : *format;
    return RP_OK;
}

static int take_target(image_sink *self, const rp_target *target, rp_sink_request *request, rp_error *error) {
    const rp_format **grown =
        reallocarray(self->formats, self->sink.destination_count + 1, sizeof(rp_format *));
    if (!grown)
        return rp_fail_memory(error);
    self->formats = grown;
    const rp_format **format = &grown[self->sink.destination_count];
    rp_destination_kind kind;
    RP_TRY(find_format(target->stage ? NULL : request->options->format, format, error));
    RP_TRY(classify(target, &kind, format, error));
    if (!target->stage)
        request->result_format = *format;
    return rp_take_target(&self->sink, kind, target, error);
}

static int name_refusal(const rp_sink *sink, const rp_sink_item *item, int status, rp_error *error) {
    if (status == RP_OK)
        return RP_OK;
    rp_error_prepend(error, "camera %s, to %s: ", item->camera, sink->destinations[item->destination].text);
    return RP_ERROR_UNSUPPORTED;
}

static const rp_format *input_format(const rp_sink *sink, const rp_sink_item *item) {
    return sink->env->source->cameras[item->source].format;
}

static const rp_format *choose_format(const rp_sink *sink, const rp_sink_item *item,
                                      const rp_layout *layout) {
    const rp_format *given = ((const image_sink *)sink)->formats[item->destination];
    return given ? given : rp_default_format(input_format(sink, item), layout);
}

static rp_write_options options_of(const rp_sink_env *env) {
    return (rp_write_options){.quality = (int)env->options->quality,
                              .overwrite = env->mode->replaces,
                              .is_equivalent = rp_have_same_content,
                              .compression = env->options->compression,
                              .pool = env->pool};
}

static int check_format(const rp_sink *sink, const rp_sink_item *item, const rp_format *format,
                        const rp_layout *layout, rp_error *error) {
    RP_TRY(name_refusal(sink, item, rp_format_check(format, layout, error), error));
    return name_refusal(sink, item,
                        rp_format_check_compression(format, sink->env->options->compression, error), error);
}

static int open_images(rp_sink *sink, rp_error *error) {
    image_sink *self = (image_sink *)sink;
    const rp_sink_env *env = sink->env;
    RP_TRY(rp_add_target_items(sink, error));
    self->bands = calloc(sink->item_count + 1, sizeof *self->bands);
    self->layouts = calloc(sink->item_count + 1, sizeof *self->layouts);
    self->members = calloc(sink->item_count + 1, sizeof *self->members);
    if (!self->bands || !self->members || !self->layouts)
        return rp_fail_memory(error);
    for (int i = 0; i < sink->item_count; i++) {
        rp_sink_item *item = &sink->items[i];
        const rp_port *port = &env->engine->plan->ports[item->port];
        const rp_layout *layout = &port->layouts[item->index];
        item->is_written = sink->destinations[item->destination].kind != RP_TO_STREAM;
        self->bands[i] = rp_find_band_cameras(env->engine->plan, item->port);
        self->members[i] = rp_find_members(env->engine->plan, item->port);
        self->layouts[i] = *layout;
        if (!layout->width)
            continue;
        const rp_format *format = self->last_format = choose_format(sink, item, layout);
        RP_TRY(check_format(sink, item, format, layout, error));
        item->extension = rp_format_extension(format, layout);
        const rp_write_options options = options_of(env);
        if (env->engine->codecs.choice.encodes && item->is_written)
            item->encoder = rp_find_encoder(format, layout, &options);
        self->heeds_compression |=
            rp_format_compresses(format) ||
            (env->options->compression == RP_COMPRESSION_NONE && format != &rp_format_jpeg);
    }
    return RP_OK;
}

/* Refuses a --compression that applies to no image of the run. */
static int check_compression(const rp_sink *sink, const rp_sinks *all, rp_error *error) {
    const rp_format *format = NULL;
    for (int i = 0; i < all->count; i++) {
        if (all->all[i]->ops != sink->ops)
            continue;
        const image_sink *other = (const image_sink *)all->all[i];
        if (other->heeds_compression)
            return RP_OK;
        format = other->last_format ? other->last_format : format;
    }
    if (!format || sink->env->options->compression == RP_COMPRESSION_AUTO)
        return RP_OK;
    return rp_fail(error, RP_ERROR_INVALID, "--compression is for PNG and TIFF, but the output is %s; %s",
                   format->name,
                   format == &rp_format_jpeg ? "use --quality" : "leave it out, or write one of those");
}

/* "640x480 RGB, 8 bits, as png"; empty if the item has no image. */
static void describe_item(const image_sink *self, int index, rp_error *text) {
    const rp_sink_item *item = &self->sink.items[index];
    const rp_layout *layout = &self->layouts[index];
    *text->message = '\0';
    if (!layout->width)
        return;
    rp_error_set(text, "%s, %s", rp_layout_describe(layout).text,
                 layout->type == RP_F32   ? "float32"
                 : layout->type == RP_U16 ? "16 bits"
                                          : "8 bits");
    if (item->is_written)
        rp_error_append(text, ", as %s", item->extension);
    else if (rp_stream_pixel_format(layout))
        rp_error_append(text, " (%s)", rp_stream_pixel_format(layout));
}

/* A line for each stretch of cameras whose images are alike. */
static void state_outputs(const image_sink *self) {
    enum { MOST_LINES = 16 };
    const rp_sink *sink = &self->sink;
    for (int first = 0, end, lines = 0; first < sink->item_count; first = end) {
        const rp_sink_item *item = &sink->items[first];
        rp_error own, next;
        describe_item(self, first, &own);
        for (end = first + 1; end < sink->item_count && sink->items[end].destination == item->destination;
             end++) {
            describe_item(self, end, &next);
            if (strcmp(own.message, next.message) != 0)
                break;
        }
        if (!*own.message)
            continue;
        if (lines++ == MOST_LINES) {
            rp_log_write(sink->env->log, RP_NOTE, "and %d more outputs", sink->item_count - first);
            return;
        }
        const char *between = end - first == 1 ? "" : end - first == 2 ? " and " : " to ";
        rp_log_write(sink->env->log, RP_NOTE, "%s gets %s%s%s: %s",
                     item->is_written ? sink->destinations[item->destination].text : "standard output",
                     item->camera, between, *between ? sink->items[end - 1].camera : "", own.message);
    }
}

static int start_images(rp_sink *sink, const rp_sinks *all, rp_error *error) {
    if (sink->destination_count && sink->destinations->kind == RP_TO_STREAM && isatty(STDOUT_FILENO))
        return rp_fail(error, RP_ERROR_INVALID,
                       "-o - would fill the terminal with samples; pipe or redirect it");
    RP_TRY(check_compression(sink, all, error));
    state_outputs((const image_sink *)sink);
    return RP_OK;
}

/* False if the item has no mask, or one in which all is valid. */
static bool find_mask(const rp_sink_set *set, const rp_sink_item *item, rp_image *mask) {
    /* Each written port follows that of its masks. */
    const rp_frameset *masks = &set->slot->ports[item->port - 1];
    if (!masks->frames[item->index].present)
        return false;
    *mask = rp_frameset_image(masks, item->index);
    for (int y = 0; y < mask->layout.height; y++)
        if (memchr(rp_image_row(mask, y), 0, rp_layout_row_bytes(&mask->layout)))
            return true;
    return false;
}

static int encode_image(const rp_sink *sink, const rp_sink_set *set, int index, rp_lane *lane) {
    const rp_sink_item *item = &sink->items[index];
    const rp_image image = rp_sink_image(set, item);
    const rp_format *format = choose_format(sink, item, &image.layout);
    rp_write_options options = options_of(sink->env);
    rp_image mask;
    options.mask = find_mask(set, item, &mask) ? &mask : NULL;
    rp_packet packet;
    rp_error unused; /* `write` will say it */
    if (check_format(sink, item, format, &image.layout, &unused) != RP_OK ||
        !rp_lane_begin(lane, rp_image_room(&image.layout), &packet) ||
        !rp_prepare_image(format, &image.layout, &options, &packet))
        return RP_NO_JOB;
    return rp_lane_add(lane, &packet, rp_frameset_address(&set->slot->ports[item->port], item->index),
                       image.pitch);
}

/* Where the format's writer needs samples that only the device has. */
static int write_fetched(const rp_sink_set *set, const rp_sink_item *item, const char *path,
                         const rp_format *format, const rp_write_options *options, rp_error *error) {
    const rp_frameset *port = &set->slot->ports[item->port];
    rp_image image;
    RP_TRY(rp_image_allocate_unset(&image, &port->frames[item->index].layout, error));
    int status = rp_lane_fetch(set->lane, image.data, rp_frameset_address(port, item->index),
                               rp_layout_bytes(&image.layout), error);
    if (status == RP_OK)
        status = rp_write_image(path, format, &image, options, error);
    rp_image_free(&image);
    return status;
}

static int write_file(const rp_sink *sink, const rp_sink_set *set, const rp_sink_item *item, const char *path,
                      rp_error *error) {
    const rp_sink_env *env = sink->env;
    rp_image image = rp_sink_image(set, item);
    const rp_format *format = choose_format(sink, item, &image.layout);
    RP_TRY(check_format(sink, item, format, &image.layout, error));
    rp_reader *origin = NULL;
    int status = name_refusal(sink, item, rp_open_origin(sink, set, item, format, &origin, error), error);
    rp_place_in_origin(origin, &env->source->cameras[item->source], &image.layout);
    rp_write_options options = options_of(env);
    rp_reader *view = origin ? rp_open_view(set, item, &image.layout) : NULL;
    const rp_members *members = &((const image_sink *)sink)->members[item - sink->items];
    bool is_aligned = rp_align_merged(sink, set, item, members, view ? view : origin, &image.layout);
    options.origin = rp_origin_of(origin, &image.layout, &set->refs[item->source]);
    options.origin.view = view;
    options.origin.is_aligned = is_aligned;
    const rp_band_cameras *bands = &((const image_sink *)sink)->bands[item - sink->items];
    if (status == RP_OK && format == &rp_format_tiff)
        status = name_refusal(sink, item,
                              rp_name_bands(sink, set, bands, image.layout.channels, &options.origin, error),
                              error);
    rp_image mask;
    options.mask = find_mask(set, item, &mask) ? &mask : NULL;
    options.encoded = set->lane ? rp_lane_result(set->lane, set->job) : (rp_bytes){0};
    if (status == RP_OK)
        status = image.data || (options.encoded.size && !options.mask)
                     ? rp_write_image(path, format, &image, &options, error)
                     : write_fetched(set, item, path, format, &options, error);
    rp_reader_close(view);
    rp_reader_close(origin);
    return status;
}

static int write_image(const rp_sink *sink, const rp_sink_set *set, int item, rp_sink_task *task,
                       rp_error *error) {
    rp_layout layout = rp_sink_image(set, &sink->items[item]).layout;
    const char *extension = rp_format_extension(choose_format(sink, &sink->items[item], &layout), &layout);
    return rp_write_set_file(sink, set, item, extension, write_file, task, error);
}

static int stream_images(rp_sink *sink, const rp_sink_set *set, rp_sink_task *tasks, rp_error *error) {
    for (int i = 0; i < sink->item_count; i++)
        if (!sink->items[i].is_written)
            RP_TRY(rp_stream_item(sink, set, i, &((image_sink *)sink)->layouts[i], &tasks[i], error));
    return RP_OK;
}

static void close_images(rp_sink *sink) {
    free(((image_sink *)sink)->formats);
    free(((image_sink *)sink)->bands);
    free(((image_sink *)sink)->members);
    free(((image_sink *)sink)->layouts);
}

/* Every job has one, also with nothing to write, as state files have a place for its notes. */
int rp_make_images_sink(rp_sink_request *request, rp_error *error) {
    static const rp_sink_ops ops = {.name = "image",
                                    .state = RP_KEEPS_NOTES,
                                    .open = open_images,
                                    .start = start_images,
                                    .verify = rp_verify_set_files,
                                    .encode = encode_image,
                                    .write = write_image,
                                    .commit = stream_images,
                                    .close = close_images};
    image_sink *self = rp_add_sink(request->sinks, request->env, &ops, sizeof *self);
    if (!self)
        return rp_fail_memory(error);
    for (rp_target target = {0}; rp_next_target(request, &target);) {
        int status = take_target(self, &target, request, error);
        if (status != RP_OK && target.stage)
            rp_error_prepend(error, "%s: ", target.stage);
        RP_TRY(status);
    }
    return RP_OK;
}
