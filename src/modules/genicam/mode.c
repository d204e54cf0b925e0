#include "modules/genicam/mode.h"

#include "core/system.h"
#include "modules/genicam/controls.h"
#include "modules/genicam/failure.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A rate may be so far off, so that 30 accepts 29.97. */
#define RATE_TOLERANCE 0.01
enum { USUAL_TRIGGER_RATE = 10 };

void rp_genicam_describe_formats(ArvCamera *camera, bool readable, rp_text *text) {
    unsigned count = 0;
    const char **names = arv_camera_dup_available_pixel_formats_as_strings(camera, &count, NULL);
    rp_genicam_format format;
    for (unsigned i = 0; i < count; i++)
        if (rp_genicam_format_named(names[i], &format) == readable)
            rp_text_print(text, " %s", names[i]);
    g_free(names);
}

/* Appends what the camera offers. */
static int refuse_format(ArvCamera *camera, rp_error *error) {
    rp_text offers = {0};
    rp_genicam_describe_formats(camera, true, &offers);
    rp_error_append(error, "; the formats that rigpipe reads from it are:%s",
                    offers.data ? offers.data : " none");
    free(offers.data);
    return RP_ERROR_INVALID;
}

static bool read_format(ArvCamera *camera, rp_genicam_format *format) {
    const char *name = rp_genicam_read_feature(camera, "PixelFormat");
    return rp_genicam_format_named(name ? name : "no stated format", format);
}

static int write_format(ArvCamera *camera, const char *name, rp_error *error) {
    GError *problem = NULL;
    if (!rp_genicam_feature_is(camera, "PixelFormat", name))
        arv_camera_set_pixel_format_from_string(camera, name, &problem);
    return rp_genicam_check(&problem, "set its format", error);
}

static int set_named_format(ArvCamera *camera, const char *name, rp_error *error) {
    rp_genicam_format wanted, offered, found = {0};
    if (!rp_genicam_format_named(name, &wanted)) {
        rp_error_set(error, "--pixel-format '%s' is none that rigpipe reads", name);
        return refuse_format(camera, error);
    }
    unsigned count = 0;
    const char **names = arv_camera_dup_available_pixel_formats_as_strings(camera, &count, NULL);
    for (unsigned i = 0; i < count; i++)
        if (rp_genicam_format_named(names[i], &offered) && rp_genicam_formats_alike(&offered, &wanted) &&
            (!*found.name || g_ascii_strcasecmp(names[i], name) == 0))
            found = offered;
    g_free(names);
    if (*found.name)
        return write_format(camera, found.name, error);
    rp_error_set(error, "it does not offer --pixel-format %s", name);
    return refuse_format(camera, error);
}

static bool reaches_rate(ArvCamera *camera, double fps) {
    double least = 0, most = INFINITY;
    if (fps > 0 && arv_camera_is_frame_rate_available(camera, NULL))
        arv_camera_get_frame_rate_bounds(camera, &least, &most, NULL);
    return most >= fps * (1 - RATE_TOLERANCE);
}

/* The best that reaches the rate; or the best of all, as the exposure may be what limits that. */
static int set_best_format(ArvCamera *camera, double fps, rp_error *error) {
    rp_genicam_format current, offered;
    read_format(camera, &current);
    unsigned count = 0;
    const char **names = arv_camera_dup_available_pixel_formats_as_strings(camera, &count, NULL),
               *best = NULL;
    bool is_found = false;
    for (int limit = INT_MAX, top; !is_found; limit = top) {
        const char *next = NULL;
        top = 0;
        for (unsigned i = 0; i < count; i++) {
            int score =
                rp_genicam_format_named(names[i], &offered) ? rp_genicam_format_score(&offered, &current) : 0;
            if (score < limit && score > top)
                top = score, next = names[i];
        }
        if (!next)
            break;
        if (write_format(camera, next, error) != RP_OK)
            continue;
        best = best ? best : next;
        is_found = reaches_rate(camera, fps);
    }
    int status = is_found || !best ? RP_OK : write_format(camera, best, error);
    g_free(names);
    return status;
}

/* The size is a region of the sensor. It stays where it is, if it fits there. */
static int set_side(ArvCamera *camera, const char *side, const char *offset, int length, rp_error *error) {
    if (arv_camera_get_integer(camera, side, NULL) == length)
        return RP_OK;
    gint64 least = 0, most = 0;
    arv_camera_get_integer_bounds(camera, side, &least, &most, NULL);
    if (length > most)
        arv_camera_set_integer(camera, offset, 0, NULL);
    char setting[32];
    snprintf(setting, sizeof setting, "%s=%d", side, length);
    int status = rp_genicam_set_feature(camera, setting, NULL, error);
    if (status != RP_OK)
        rp_error_prepend(error, "--size: ");
    return status;
}

static int set_size(ArvCamera *camera, const rp_camera_options *wanted, rp_error *error) {
    if (!wanted->width)
        return RP_OK;
    RP_TRY(set_side(camera, "Width", "OffsetX", wanted->width, error));
    return set_side(camera, "Height", "OffsetY", wanted->height, error);
}

static void read_selected_trigger(ArvCamera *camera, rp_genicam_mode *mode) {
    if (!rp_genicam_feature_is(camera, "TriggerMode", "On"))
        return;
    const char *source = rp_genicam_read_feature(camera, "TriggerSource");
    snprintf(mode->trigger_source, sizeof mode->trigger_source, "%s", source ? source : "a line");
    mode->trigger = strcmp(mode->trigger_source, "Software") == 0 ? RP_SOFTWARE_TRIGGER : RP_HARDWARE_TRIGGER;
}

/* A trigger that is on is left selected, as TriggerSoftware fires the selected one. */
static void find_trigger(ArvCamera *camera, rp_genicam_mode *mode) {
    read_selected_trigger(camera, mode);
    char *selected = g_strdup(rp_genicam_read_feature(camera, "TriggerSelector"));
    unsigned count = 0;
    const char **triggers = selected ? arv_camera_dup_available_triggers(camera, &count, NULL) : NULL;
    for (unsigned i = 0; i < count && !mode->trigger; i++) {
        arv_camera_set_string(camera, "TriggerSelector", triggers[i], NULL);
        read_selected_trigger(camera, mode);
    }
    if (selected && !mode->trigger)
        arv_camera_set_string(camera, "TriggerSelector", selected, NULL);
    g_free(triggers);
    g_free(selected);
}

/* What the camera reaches, which may be less than what it is set to; 0 if it does not say. */
static double read_rate(ArvCamera *camera) {
    static const char *const names[] = {"ResultingFrameRate", "ResultingFrameRateAbs",
                                        "AcquisitionResultingFrameRate"};
    double rate = 0;
    for (int i = 0; i < RP_COUNT(names) && !(rate > 0); i++)
        if (arv_camera_is_feature_available(camera, names[i], NULL))
            rate = arv_camera_get_float(camera, names[i], NULL);
    if (!(rate > 0) && arv_camera_is_frame_rate_available(camera, NULL))
        rate = arv_camera_get_frame_rate(camera, NULL);
    return rate >= 1e-3 && rate <= 1e6 ? rate : 0;
}

/* Setting the rate would turn triggers off. With one, --fps says how often it comes, or is to be fired. */
static int set_rate(ArvCamera *camera, double fps, rp_genicam_mode *mode, rp_error *error) {
    if (fps > 0 && !mode->trigger) {
        GError *problem = NULL;
        arv_camera_set_frame_rate(camera, fps, &problem);
        RP_TRY(rp_genicam_check(&problem, "set its rate for --fps", error));
    }
    double rate =
        mode->trigger && (fps > 0 || mode->trigger == RP_HARDWARE_TRIGGER) ? fps : read_rate(camera);
    if (fps > 0 && fabs(rate - fps) > RATE_TOLERANCE * fps)
        return rp_fail(
            error, RP_ERROR_INVALID,
            "it gives %.4g fps, not %.4g, in %s at %dx%d; a shorter exposure, a smaller --size or fewer "
            "bits make it faster",
            rate, fps, mode->format.name, mode->layout.width, mode->layout.height);
    if (mode->trigger == RP_SOFTWARE_TRIGGER && !rate)
        rate = USUAL_TRIGGER_RATE;
    mode->interval = rate > 0 ? llround(1e9 / rate) : 0;
    return RP_OK;
}

static int read_mode(ArvCamera *camera, rp_genicam_mode *mode, rp_error *error) {
    *mode = (rp_genicam_mode){0};
    if (!read_format(camera, &mode->format)) {
        rp_error_set(error, "it sends %s", mode->format.name);
        return refuse_format(camera, error);
    }
    GError *problem = NULL;
    int width, height;
    arv_camera_get_region(camera, NULL, NULL, &width, &height, &problem);
    if (!problem)
        mode->code = arv_camera_get_pixel_format(camera, &problem);
    if (!problem)
        mode->payload = arv_camera_get_payload(camera, &problem);
    RP_TRY(rp_genicam_check(&problem, "read its size", error));
    const rp_pixel_format *plain = mode->format.plain;
    RP_TRY(rp_check_size(width, height, 1, error));
    mode->layout = plain ? rp_layout_of_counts(width, height, plain->channels, plain->bits, plain->bayer)
                         : rp_layout_of_counts(width, height, 3, 8, RP_BAYER_NONE);
    find_trigger(camera, mode);
    double microseconds = arv_camera_get_exposure_time(camera, NULL);
    mode->exposure = microseconds > 0 && microseconds < 1e10 ? llround(1e3 * microseconds) : 0;
    mode->uses_ptp = rp_genicam_feature_is(camera, "PtpEnable", "true|1") ||
                     rp_genicam_feature_is(camera, "GevIEEE1588", "true|1") ||
                     rp_genicam_feature_is(camera, "PtpMode", "Slave|Master|Auto");
    return RP_OK;
}

int rp_genicam_set_up(ArvCamera *camera, const rp_camera_options *wanted, const rp_options *options,
                      const char *name, const rp_log *log, rp_genicam_mode *mode, rp_error *error) {
    /* A killed run leaves the camera acquiring, with its format locked. */
    arv_camera_stop_acquisition(camera, NULL);
    /* A control may need the format and size, as an offset does, or be needed for them, as binning is. So
     * they are tried before the controls, and must hold after them. */
    set_size(camera, wanted, error);
    if (wanted->pixel_format)
        set_named_format(camera, wanted->pixel_format, error);
    else
        RP_TRY(set_best_format(camera, wanted->fps, error));
    const char *setting;
    for (int i = 0; (setting = rp_options_control(options, name, i)); i++)
        RP_TRY(rp_genicam_set_feature(camera, setting, log, error));
    if (wanted->pixel_format)
        RP_TRY(set_named_format(camera, wanted->pixel_format, error));
    RP_TRY(set_size(camera, wanted, error));
    if (!rp_genicam_feature_is(camera, "AcquisitionMode", "Continuous"))
        arv_camera_set_acquisition_mode(camera, ARV_ACQUISITION_MODE_CONTINUOUS, NULL);
    RP_TRY(read_mode(camera, mode, error));
    return set_rate(camera, wanted->fps, mode, error);
}
