#include "modules/gstreamer/pipeline.h"

#include "capture/source.h"
#include "modules/gstreamer/secrets.h"

#include <string.h>

const char *rp_gst_kind_of(GstElement *element) {
    GstElementFactory *factory = gst_element_get_factory(element);
    return factory ? GST_OBJECT_NAME(factory) : "";
}

bool rp_gst_is_of_class(GstElement *element, const char *part) {
    const char *class = gst_element_get_metadata(element, GST_ELEMENT_METADATA_KLASS);
    return class && strstr(class, part);
}

static void append_hidden(const rp_gst_pipeline *pipeline, const char *message, rp_error *error) {
    char *hidden = rp_gst_hide_secrets(message, pipeline->text);
    rp_error_append(error, "%s", g_strdelimit(g_strchomp(hidden), "\r\n", ' '));
    g_free(hidden);
}

static void keep_element(const GValue *element, void *elements) {
    g_ptr_array_add(elements, g_value_get_object(element));
}

/* A line for gst-launch-1.0 has its caps in quotes, which the shell would have taken off. */
static char *unquote_caps(char *text) {
    GRegex *quoted =
        g_regex_new("(!\\s*)(['\"])(\\w+/.*?)\\2(?=\\s*!)", G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    char *bare = g_regex_replace(quoted, text, -1, 0, "\\1\\3", 0, NULL);
    g_regex_unref(quoted);
    if (!bare)
        return text;
    g_free(text);
    return bare;
}

int rp_gst_parse(rp_gst_pipeline *pipeline, char *text, rp_error *error) {
    pipeline->text = text = unquote_caps(text);
    GError *problem = NULL;
    if (gst_init_check(NULL, NULL, &problem))
        pipeline->bin = gst_parse_launch_full(text, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &problem);
    if (pipeline->bin)
        gst_object_ref_sink(pipeline->bin);
    if (problem || !GST_IS_PIPELINE(pipeline->bin)) {
        rp_error_set(error, "GStreamer: ");
        append_hidden(pipeline, problem ? problem->message : "the pipeline needs more than this", error);
        rp_error_append(error,
                        g_error_matches(problem, GST_PARSE_ERROR, GST_PARSE_ERROR_NO_SUCH_ELEMENT)
                            ? "; check its name, or install its plugin, such as gstreamer1.0-plugins-good, "
                              "-bad, -ugly or gstreamer1.0-libav"
                            : "; write the pipeline as for gst-launch-1.0, as one argument");
        g_clear_error(&problem);
        return RP_ERROR_INVALID;
    }
    pipeline->elements = g_ptr_array_new();
    GstIterator *elements = gst_bin_iterate_recurse(GST_BIN(pipeline->bin));
    gst_iterator_foreach(elements, keep_element, pipeline->elements);
    gst_iterator_free(elements);
    /* The system's clock is the monotonic one, as ours is. */
    GstClock *clock = gst_system_clock_obtain();
    gst_pipeline_use_clock(GST_PIPELINE(pipeline->bin), clock);
    gst_object_unref(clock);
    return RP_OK;
}

static void explain(const rp_gst_pipeline *pipeline, GstMessage *message, rp_error *error) {
    GError *problem;
    char *detail;
    (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR ? gst_message_parse_error
                                                    : gst_message_parse_warning)(message, &problem, &detail);
    /* The detail's first line is a place in GStreamer's source. */
    const char *cause = detail ? strchr(detail, '\n') : NULL;
    char *whole = g_strdup_printf("%s: %s%s%s", GST_MESSAGE_SRC_NAME(message), problem->message,
                                  cause ? " " : "", cause ? cause + 1 : "");
    rp_error_set(error, "GStreamer's ");
    append_hidden(pipeline, whole, error);
    if (strstr(whole, "not-negotiated"))
        rp_error_append(error, "; two elements share no format, size or rate, so change the caps or options, "
                               "or put a decoder or converter between them");
    g_free(whole);
    g_free(detail);
    g_error_free(problem);
}

int rp_gst_check(rp_gst_pipeline *pipeline, int64_t wait, rp_error *error) {
    int status = RP_OK;
    for (GstMessage *message;
         status == RP_OK && (message = gst_bus_timed_pop(GST_ELEMENT_BUS(pipeline->bin), wait)); wait = 0) {
        GstMessageType type = GST_MESSAGE_TYPE(message);
        if (type == GST_MESSAGE_ERROR) {
            explain(pipeline, message, error);
            status = RP_ERROR_IO;
        } else if (type == GST_MESSAGE_WARNING && rp_is_milestone(++pipeline->warnings)) {
            explain(pipeline, message, error);
            rp_log_write(pipeline->log, RP_WARNING, "camera %s: %s", pipeline->camera, error->message);
        } else if (type == GST_MESSAGE_LATENCY) {
            gst_bin_recalculate_latency(GST_BIN(pipeline->bin));
        }
        pipeline->has_ended |= type == GST_MESSAGE_EOS;
        gst_message_unref(message);
    }
    return status;
}

int rp_gst_set_state(rp_gst_pipeline *pipeline, GstState state, bool *has_no_preroll, rp_error *error) {
    GstStateChangeReturn result = gst_element_set_state(pipeline->bin, state);
    if (has_no_preroll)
        *has_no_preroll = result == GST_STATE_CHANGE_NO_PREROLL;
    if (result != GST_STATE_CHANGE_FAILURE)
        return RP_OK;
    RP_TRY(rp_gst_check(pipeline, 0, error));
    return rp_fail(error, RP_ERROR_IO, "GStreamer cannot start the pipeline; GST_DEBUG=2 may show why");
}

void rp_gst_close(rp_gst_pipeline *pipeline) {
    if (pipeline->bin) {
        gst_element_set_state(pipeline->bin, GST_STATE_NULL);
        gst_object_unref(pipeline->bin);
    }
    if (pipeline->elements)
        g_ptr_array_unref(pipeline->elements);
    g_free(pipeline->text);
    *pipeline = (rp_gst_pipeline){pipeline->log, .camera = pipeline->camera};
}
