#include "modules/gstreamer/output.h"

#include "core/system.h"
#include "modules/gstreamer/frame.h"
#include "modules/gstreamer/replace.h"

#include <string.h>

#define PLACEHOLDER "{cam}"
#define OWN_SOURCE "rigpipe-appsrc"
enum { QUEUED_FRAMES = 3, DRAIN_SECONDS = 60 };
/* How late a live frame may come, after the first one's pace, before a display would drop it. */
#define LIVE_LATENCY (100 * GST_MSECOND)

/* The name as it must be spelt within this value. */
static char *spell_name(GstElement *element, const char *property, const char *value, const char *name) {
    if (strstr(value, "://"))
        return g_uri_escape_string(name, NULL, FALSE);
    if (strcmp(property, "text") == 0)
        return g_markup_escape_text(name, -1);
    /* These take their location as a format for printf. */
    bool is_format = g_str_has_suffix(property, "location") &&
                     g_regex_match_simple("^(multifile|splitmux|hls)sink", rp_gst_kind_of(element), 0, 0);
    return is_format ? rp_gst_replace(name, "%", "%%") : g_strdup(name);
}

static void fill_in_name(void *element, void *name) {
    unsigned count;
    GParamSpec **properties = g_object_class_list_properties(G_OBJECT_GET_CLASS(element), &count);
    for (unsigned i = 0; i < count; i++) {
        const GParamSpec *property = properties[i];
        if (property->value_type != G_TYPE_STRING ||
            (property->flags & G_PARAM_READWRITE) != G_PARAM_READWRITE ||
            property->owner_type == GST_TYPE_OBJECT)
            continue;
        char *value;
        g_object_get(element, property->name, &value, NULL);
        if (value && strstr(value, PLACEHOLDER)) {
            char *spelt = spell_name(element, property->name, value, name);
            char *filled = rp_gst_replace(value, PLACEHOLDER, spelt);
            g_object_set(element, property->name, filled, NULL);
            g_free(filled);
            g_free(spelt);
        }
        g_free(value);
    }
    g_free(properties);
}

int rp_gst_output_parse(rp_gst_output *output, const char *text, bool is_live, rp_error *error) {
    /* Pipelines that were written for OpenCV begin with an appsrc of their own. */
    text += strspn(text, " \t\n");
    if (g_regex_match_simple("^appsrc\\b[^!]*!", text, G_REGEX_RAW, 0))
        text = strchr(text, '!') + 1;
    /* A name that could mean something to the parser is kept from it, and set in the parsed properties. */
    const char *name = output->pipeline.camera;
    bool is_plain = g_regex_match_simple("^[A-Za-z0-9_]+\\z", name, G_REGEX_RAW, 0);
    char *named = rp_gst_replace(text, PLACEHOLDER, is_plain ? name : PLACEHOLDER);
    int status = rp_gst_parse(
        &output->pipeline, g_strconcat("appsrc name=" OWN_SOURCE " ! videoconvert ! ", named, NULL), error);
    g_free(named);
    RP_TRY(status);
    bool has_sink = false;
    for (unsigned i = 0; i < output->pipeline.elements->len; i++) {
        GstElement *element = output->pipeline.elements->pdata[i];
        if (strcmp(GST_ELEMENT_NAME(element), OWN_SOURCE) == 0)
            output->source = GST_APP_SRC(element);
        has_sink |= GST_OBJECT_FLAG_IS_SET(element, GST_ELEMENT_FLAG_SINK) ||
                    rp_gst_is_of_class(element, "Sink") || g_str_has_suffix(rp_gst_kind_of(element), "sink");
        if (!is_plain)
            fill_in_name(element, (void *)name);
    }
    if (!has_sink)
        return rp_fail(error, RP_ERROR_INVALID,
                       "the pipeline has no sink; end it with one, such as filesink");
    g_object_set(output->source, "format", GST_FORMAT_TIME, "is-live", is_live, NULL);
    if (is_live)
        gst_app_src_set_latency(output->source, LIVE_LATENCY, GST_CLOCK_TIME_NONE);
    return RP_OK;
}

/* The formats of 16 bits that are gray, or else are not. */
static GstCaps *deep_caps(bool are_gray) {
    GstCaps *caps = gst_caps_new_empty();
    GEnumClass *formats = g_type_class_ref(GST_TYPE_VIDEO_FORMAT);
    for (unsigned i = 0; i < formats->n_values; i++) {
        const GstVideoFormatInfo *format = gst_video_format_get_info(formats->values[i].value);
        if (rp_gst_depth(format) >= 16 && GST_VIDEO_FORMAT_INFO_IS_GRAY(format) == are_gray)
            gst_caps_append_structure_full(
                caps, gst_structure_new("video/x-raw", "format", G_TYPE_STRING, format->name, NULL),
                gst_caps_features_new_any());
    }
    g_type_class_unref(formats);
    return caps;
}

/* Those of the caps that keep 16 bits; for gray frames the gray ones, if there are any. */
static GstCaps *keep_deep(GstCaps *caps, bool of_colour) {
    for (bool are_gray = !of_colour;; are_gray = false) {
        GstCaps *deep = deep_caps(are_gray),
                *kept = gst_caps_intersect_full(caps, deep, GST_CAPS_INTERSECT_FIRST);
        gst_caps_unref(deep);
        if (!are_gray || !gst_caps_is_empty(kept))
            return kept;
        gst_caps_unref(kept);
    }
}

typedef bool link_visitor(GstPad *source, bool of_colour);

/* Visits each link that carries our frames, up to an encoder or the like, for as long as the visits give
 * true. */
static bool visit_links(const GstElement *element, link_visitor *visit, bool of_colour) {
    bool goes_on = true;
    for (const GList *pad = element->srcpads; goes_on && pad; pad = pad->next) {
        if (!GST_PAD_PEER(pad->data))
            continue;
        GstElement *next = GST_PAD_PARENT(GST_PAD_PEER(pad->data));
        goes_on = visit(pad->data, of_colour) &&
                  (rp_gst_is_of_class(next, "Encoder") || rp_gst_is_of_class(next, "Muxer") ||
                   rp_gst_is_of_class(next, "Payloader") || visit_links(next, visit, of_colour));
    }
    return goes_on;
}

/* Displays show 8 bits, whatever they accept. */
static bool carries_16_bits(GstPad *source, bool of_colour) {
    GstCaps *caps = gst_pad_peer_query_caps(source, NULL), *kept = keep_deep(caps, of_colour);
    bool does =
        !gst_caps_is_empty(kept) && !rp_gst_is_of_class(GST_PAD_PARENT(GST_PAD_PEER(source)), "Sink/Video");
    gst_caps_unref(kept);
    gst_caps_unref(caps);
    return does;
}

bool rp_gst_output_takes_16_bits(const rp_gst_output *output, bool of_colour) {
    return visit_links(GST_ELEMENT(output->source), carries_16_bits, of_colour);
}

static GstPadProbeReturn narrow_answer(GstPad *pad, GstPadProbeInfo *probe, void *of_colour) {
    (void)pad;
    GstQuery *query = GST_PAD_PROBE_INFO_QUERY(probe);
    GstCaps *caps = NULL;
    if (GST_QUERY_TYPE(query) == GST_QUERY_CAPS)
        gst_query_parse_caps_result(query, &caps);
    if (caps && !gst_caps_is_any(caps)) {
        GstCaps *kept = keep_deep(caps, of_colour != NULL);
        gst_query_set_caps_result(query, kept);
        gst_caps_unref(kept);
    }
    return GST_PAD_PROBE_OK;
}

/* Left to itself, videoconvert gives pngenc 8-bit RGBA for 16-bit gray. */
static bool insist_on_16_bits(GstPad *source, bool of_colour) {
    gst_pad_add_probe(GST_PAD_PEER(source), GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_PULL,
                      narrow_answer, of_colour ? source : NULL, NULL);
    return true;
}

static void announce(rp_gst_output *output, const rp_layout *layout) {
    bool is_wide = layout->type == RP_U16;
    GstVideoFormat format = layout->channels == 1
                                ? (is_wide ? GST_VIDEO_FORMAT_GRAY16_LE : GST_VIDEO_FORMAT_GRAY8)
                                : (is_wide ? GST_VIDEO_FORMAT_ARGB64 : GST_VIDEO_FORMAT_RGB);
    GstVideoInfo *video = &output->video;
    if (output->is_playing && video->finfo->format == format && video->width == layout->width &&
        video->height == layout->height)
        return;
    if (is_wide && !output->is_playing)
        visit_links(GST_ELEMENT(output->source), insist_on_16_bits, layout->channels == 3);
    gst_video_info_set_format(video, format, layout->width, layout->height);
    gst_util_double_to_fraction(output->rate, &video->fps_n, &video->fps_d);
    GstCaps *caps = gst_video_info_to_caps(video);
    gst_app_src_set_caps(output->source, caps);
    gst_caps_unref(caps);
}

/* GStreamer's only long-standing RGB of 16 bits has an alpha. */
static void add_alpha(const uint16_t *restrict rgb, uint16_t *restrict argb, int width) {
    for (; width > 0; width--, rgb += 3, argb += 4) {
        argb[0] = UINT16_MAX;
        memcpy(argb + 1, rgb, 3 * sizeof *rgb);
    }
}

static GstBuffer *copy_image(const GstVideoInfo *video, const rp_image *image) {
    uint8_t *bytes = g_try_malloc(video->size);
    if (!bytes)
        return NULL;
    size_t stride = video->stride[0], used = rp_layout_row_bytes(&image->layout);
    for (int y = 0; y < video->height; y++) {
        uint8_t *row = bytes + y * stride;
        if (video->finfo->format == GST_VIDEO_FORMAT_ARGB64) {
            add_alpha(rp_image_row(image, y), (uint16_t *)row, video->width);
        } else {
            memcpy(row, rp_image_row(image, y), used);
            memset(row + used, 0, stride - used);
        }
    }
    return gst_buffer_new_wrapped(bytes, video->size);
}

int rp_gst_output_push(rp_gst_output *output, const rp_image *image, int64_t time, rp_error *error) {
    announce(output, &image->layout);
    if (!output->is_playing)
        RP_TRY(rp_gst_set_state(&output->pipeline, GST_STATE_PLAYING, NULL, error));
    output->is_playing = true;
    /* The source's own blocking would never end after an error. */
    RP_TRY(rp_gst_check(&output->pipeline, 0, error));
    while (gst_app_src_get_current_level_bytes(output->source) >= QUEUED_FRAMES * output->video.size &&
           !output->pipeline.has_ended)
        RP_TRY(rp_gst_check(&output->pipeline, GST_MSECOND / 4, error));
    if (output->pipeline.has_ended)
        return rp_fail(error, RP_ERROR_IO, "the pipeline has ended its stream before the run did");
    GstBuffer *buffer = copy_image(&output->video, image);
    if (!buffer)
        return rp_fail_memory(error);
    GST_BUFFER_PTS(buffer) = time;
    GST_BUFFER_DURATION(buffer) = (GstClockTime)(1e9 / output->rate);
    GstFlowReturn flow = gst_app_src_push_buffer(output->source, buffer);
    return flow == GST_FLOW_OK
               ? RP_OK
               : rp_fail(error, RP_ERROR_IO, "the pipeline takes no more: %s", gst_flow_get_name(flow));
}

void rp_gst_output_end(rp_gst_output *output) {
    if (output->is_playing)
        gst_app_src_end_of_stream(output->source);
}

int rp_gst_output_drain(rp_gst_output *output, rp_error *error) {
    for (int64_t until = rp_now_ns() + DRAIN_SECONDS * RP_SECOND;
         output->is_playing && !output->pipeline.has_ended;) {
        if (rp_now_ns() > until)
            return rp_fail(error, RP_ERROR_IO,
                           "the pipeline has not finished within %d s, so its output may be cut short",
                           DRAIN_SECONDS);
        RP_TRY(rp_gst_check(&output->pipeline, 100 * GST_MSECOND, error));
    }
    return RP_OK;
}
