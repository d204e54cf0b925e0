#include "modules/gstreamer/caps.h"

#include "formats/image/pixel_format.h"
#include "formats/image/yuv.h"
#include "modules/gstreamer/frame.h"

#include <string.h>

/* None has a feature, so each means the host's memory: that is what makes nvvidconv copy out of NVMM. A
 * source that has the choice takes colour before gray. The third entry lets any other format pass as it is.
 */
static const char readable[] =
    "video/x-raw, format={RGB, BGR, RGBx, BGRx, xRGB, xBGR, NV12, NV21, I420, YV12, YUY2, UYVY, YVYU, Y42B};"
    "video/x-raw, format={GRAY16_LE, GRAY16_BE, GRAY8}; video/x-raw; video/x-bayer; image/jpeg";

/* By GStreamer's name, or by any of ours. NULL if it has no such format. */
static GstCaps *caps_of_format(const char *name) {
    const rp_pixel_format *plain = NULL;
    rp_error unknown;
    bool is_plain = rp_pixel_format_find(name, &plain, &unknown) == RP_OK;
    const rp_yuv_format *yuv = rp_yuv_find(name);
    if (!yuv && rp_coded_format_code(name))
        return gst_caps_new_empty_simple("image/jpeg");
    if (is_plain && plain->bayer != RP_BAYER_NONE) {
        if (plain->packing->samples > 1)
            return NULL;
        char *format =
            g_strdup_printf(plain->bits > 8 ? "%s%dle" : "%s", rp_bayer_name(plain->bayer), plain->bits);
        GstCaps *caps = gst_caps_new_simple("video/x-bayer", "format", G_TYPE_STRING, format, NULL);
        g_free(format);
        return caps;
    }
    GstVideoFormat format = is_plain ? rp_gst_format_like(plain)
                            : yuv    ? rp_gst_format_of_yuv(yuv)
                                     : gst_video_format_from_string(name);
    return format == GST_VIDEO_FORMAT_UNKNOWN ? NULL
                                              : gst_caps_new_simple("video/x-raw", "format", G_TYPE_STRING,
                                                                    gst_video_format_to_string(format), NULL);
}

/* The rate itself, or else one within 1 %, so that 30 accepts 29.97. */
static void narrow_rate(GstCaps *caps, double fps) {
    int fractions[3][2];
    for (int i = 0; i < 3; i++)
        gst_util_double_to_fraction(fps * (0.99 + 0.01 * i), &fractions[i][0], &fractions[i][1]);
    GstCaps *near = gst_caps_copy(caps);
    gst_caps_set_simple(caps, "framerate", GST_TYPE_FRACTION, fractions[1][0], fractions[1][1], NULL);
    gst_caps_set_simple(near, "framerate", GST_TYPE_FRACTION_RANGE, fractions[0][0], fractions[0][1],
                        fractions[2][0], fractions[2][1], NULL);
    gst_caps_append(caps, near);
}

int rp_gst_wanted_caps(const rp_camera_options *options, GstCaps **caps, rp_error *error) {
    *caps = options->pixel_format ? caps_of_format(options->pixel_format) : gst_caps_from_string(readable);
    if (!*caps)
        return rp_fail(
            error, RP_ERROR_INVALID,
            "GStreamer has no format like --pixel-format %s; use one such as GRAY16_LE, NV12 or rggb",
            options->pixel_format);
    if (options->width)
        gst_caps_set_simple(*caps, "width", G_TYPE_INT, options->width, "height", G_TYPE_INT, options->height,
                            NULL);
    if (options->fps > 0)
        narrow_rate(*caps, options->fps);
    return RP_OK;
}
