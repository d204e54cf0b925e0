#include "capture/files/recording.h"

#include <string.h>

bool rp_is_recorded_name(const char *name) {
    size_t digits = strspn(name, "0123456789");
    const char *rest = name + digits;
    return (digits == 8 || (digits > 8 && *name != '0')) &&
           (strcmp(rest, ".tif") == 0 || strcmp(rest, ".pgm") == 0 || strcmp(rest, ".ppm") == 0);
}

#ifdef RP_HAVE_JANSSON
#include "capture/camera.h"
#include "core/system.h"
#include "formats/image/pixel_format.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

static const char FORMAT[] = "rigpipe recording";

static const char *const WHITE_SOURCES[] = {
    [RP_WHITE_OF_CONTAINER] = "container", [RP_WHITE_OF_SOURCE] = "camera", [RP_WHITE_OF_USER] = "user"};

static void add_line(json_t *value, rp_text *text) {
    char *line = value ? json_dumps(value, JSON_COMPACT) : NULL;
    text->failed |= !line;
    rp_text_print(text, "%s\n", line ? line : "");
    free(line);
    json_decref(value);
}

int rp_recording_write_header(const rp_capture *source, rp_text *text, rp_error *error) {
    json_t *cameras = json_array();
    for (const rp_camera *camera = source->cameras; camera < source->cameras + source->camera_count;
         camera++) {
        const rp_layout *layout = &camera->layout;
        json_t *described =
            json_pack("{ss si si si si ss sf ss so*}", "name", camera->name, "width", layout->width, "height",
                      layout->height, "channels", layout->channels, "bits", camera->stored_bits, "bayer",
                      rp_bayer_name(layout->bayer), "white", layout->white, "white_from",
                      WHITE_SOURCES[layout->white_source], "origin", json_string(camera->origin));
        if (json_array_append_new(cameras, described) != 0) {
            json_decref(cameras);
            return rp_fail(error, RP_ERROR_INVALID,
                           "camera %s: a recording needs names in UTF-8; choose another", camera->name);
        }
    }
    struct timespec wall;
    clock_gettime(CLOCK_REALTIME, &wall);
    json_int_t offset = wall.tv_sec * RP_SECOND + wall.tv_nsec - rp_now_ns();
    add_line(json_pack("{ss si sI so}", "format", FORMAT, "version", RP_RECORDING_VERSION, "unix_offset_ns",
                       offset, "cameras", cameras),
             text);
    return text->failed ? rp_fail_memory(error) : RP_OK;
}

static json_t *describe_frame(const rp_frame_ref *ref) {
    if (!ref->present)
        return json_null();
    return json_pack("{ss so* so* so*}", "file", ref->path, "time_ns",
                     ref->timed ? json_integer(ref->time) : NULL, "skew_ns",
                     ref->timed ? json_integer(ref->skew) : NULL, "repeat", ref->repeat ? json_true() : NULL);
}

void rp_recording_write_set(const rp_frame_ref *refs, int count, rp_text *text) {
    json_t *frames = json_array();
    const char *key = "";
    for (const rp_frame_ref *ref = refs; ref < refs + count; ref++) {
        text->failed |= json_array_append_new(frames, describe_frame(ref)) != 0;
        key = ref->present ? ref->key : key;
    }
    add_line(json_pack("{ss so}", "set", key, "frames", frames), text);
}

static int refuse(const char *why, rp_error *error) {
    return rp_fail(error, RP_ERROR_DATA, "%s; repair or remove that line", why);
}

static int read_camera(json_t *value, const rp_options *options, rp_capture *source, rp_error *error) {
    json_error_t why;
    const char *name, *bayer, *white_from = "";
    rp_layout layout = {.type = RP_U16};
    int bits;
    if (json_unpack_ex(value, &why, 0, "{ss si si si si ss sF s?s}", "name", &name, "width", &layout.width,
                       "height", &layout.height, "channels", &layout.channels, "bits", &bits, "bayer", &bayer,
                       "white", &layout.white, "white_from", &white_from) != 0)
        return rp_fail(error, RP_ERROR_DATA, "a camera's description is damaged: %s", why.text);
    RP_TRY(rp_check_camera_name(name, "the header", error));
    RP_TRY(rp_check_size(layout.width, layout.height, layout.channels, error));
    for (int i = 0; i < source->camera_count; i++)
        if (strcmp(source->names[i], name) == 0)
            return rp_fail(error, RP_ERROR_DATA, "two cameras are called '%s'; rename one", name);
    while (layout.bayer < RP_BAYER_BGGR && strcasecmp(bayer, rp_bayer_name(layout.bayer)) != 0)
        layout.bayer++;
    if (strcasecmp(bayer, rp_bayer_name(layout.bayer)) != 0 || (layout.bayer && layout.channels != 1) ||
        layout.white < 1e-12 || layout.white > 1e12)
        return rp_fail(error, RP_ERROR_DATA,
                       "camera %s cannot have the pattern '%s' and a white of %g; correct them", name, bayer,
                       layout.white);
    rp_set_source_white(&layout, layout.white);
    for (int i = 0; i < RP_COUNT(WHITE_SOURCES); i++)
        if (strcmp(white_from, WHITE_SOURCES[i]) == 0)
            layout.white_source = i;
    layout.eight_bit = bits <= 8;
    RP_TRY(rp_capture_add_camera(source, name, options, error));
    source->cameras[source->camera_count - 1].layout = layout;
    source->cameras[source->camera_count - 1].stored_bits = bits;
    return RP_OK;
}

static int read_header(json_t *header, const rp_options *options, rp_capture *source, rp_error *error) {
    const char *format;
    json_int_t version;
    if (json_unpack(header, "{ss sI}", "format", &format, "version", &version) != 0 ||
        strcmp(format, FORMAT) != 0 || version < 1)
        return rp_fail(
            error, RP_ERROR_DATA,
            "this is not the header of a recording; to read the frames alone, give the cameras' folders");
    if (version > RP_RECORDING_VERSION)
        return rp_fail(
            error, RP_ERROR_UNSUPPORTED,
            "the recording has version %lld, and this rigpipe reads up to version %d; use a newer rigpipe",
            (long long)version, RP_RECORDING_VERSION);
    json_t *cameras = json_object_get(header, "cameras");
    if (json_array_size(cameras) < 1 || json_array_size(cameras) > RP_MAX_CAMERAS)
        return rp_fail(error, RP_ERROR_DATA, "the header must list from 1 to %d cameras", RP_MAX_CAMERAS);
    for (size_t i = 0; i < json_array_size(cameras); i++)
        RP_TRY(read_camera(json_array_get(cameras, i), options, source, error));
    return RP_OK;
}

int rp_recording_read_header(const char *line, const rp_options *options, rp_capture *source,
                             rp_error *error) {
    static const char BOM[] = "\xef\xbb\xbf";
    json_t *header = json_loads(line + (strncmp(line, BOM, 3) == 0 ? 3 : 0), JSON_REJECT_DUPLICATES, NULL);
    int status = read_header(header, options, source, error);
    json_decref(header);
    return status;
}

/* Keys and files become parts of paths. */
static bool is_plain_name(const char *name) {
    return *name && *name != '.' && !strchr(name, '/') && strlen(name) < RP_NAME_SIZE;
}

static int read_frame(json_t *value, const char *key, rp_frame_ref *ref, rp_error *error) {
    *ref =
        (rp_frame_ref){.present = !json_is_null(value), .timed = json_object_get(value, "time_ns") != NULL};
    if (!ref->present)
        return RP_OK;
    json_error_t why;
    const char *file;
    json_int_t time = 0, skew = 0;
    int repeat = 0;
    if (json_unpack_ex(value, &why, 0, "{ss s?I s?I s?b}", "file", &file, "time_ns", &time, "skew_ns", &skew,
                       "repeat", &repeat) != 0)
        return refuse(why.text, error);
    if (!is_plain_name(file) || !is_plain_name(key) || skew == INT64_MIN)
        return refuse("a set or file has an impossible name or skew", error);
    ref->time = time;
    ref->skew = skew;
    ref->repeat = repeat;
    snprintf(ref->key, sizeof ref->key, "%s", key);
    snprintf(ref->name, sizeof ref->name, "%s", file);
    return RP_OK;
}

static int read_set(json_t *set, rp_frame_ref *refs, int count, rp_error *error) {
    const char *key = json_string_value(json_object_get(set, "set"));
    json_t *frames = json_object_get(set, "frames");
    if (!key || json_array_size(frames) != (size_t)count)
        return refuse("a set needs a key, and a frame or null for each camera", error);
    bool any = false;
    for (int i = 0; i < count; i++) {
        RP_TRY(read_frame(json_array_get(frames, i), key, &refs[i], error));
        any |= refs[i].present;
    }
    return any ? RP_OK : refuse("the set has no frame", error);
}

int rp_recording_read_set(const char *line, rp_frame_ref *refs, int count, rp_error *error) {
    json_error_t why;
    json_t *set = json_loads(line, JSON_REJECT_DUPLICATES, &why);
    int status = set ? read_set(set, refs, count, error) : refuse(why.text, error);
    json_decref(set);
    return status;
}

#else

static int refuse_without_jansson(rp_error *error) {
    return rp_fail(error, RP_ERROR_UNSUPPORTED,
                   "recordings need Jansson, which this build lacks; install libjansson-dev and build again");
}

int rp_recording_write_header(const rp_capture *source, rp_text *text, rp_error *error) {
    (void)source, (void)text;
    return refuse_without_jansson(error);
}

void rp_recording_write_set(const rp_frame_ref *refs, int count, rp_text *text) {
    (void)refs, (void)count;
    text->failed = true;
}

int rp_recording_read_header(const char *line, const rp_options *options, rp_capture *source,
                             rp_error *error) {
    (void)line, (void)options, (void)source;
    return refuse_without_jansson(error);
}

int rp_recording_read_set(const char *line, rp_frame_ref *refs, int count, rp_error *error) {
    (void)line, (void)refs, (void)count;
    return refuse_without_jansson(error);
}

#endif
