#include "capture/v4l2/offers.h"

#include "capture/v4l2/controls.h"
#include "capture/v4l2/format.h"

#include <stdlib.h>
#include <string.h>

uint32_t rp_v4l2_next_format(const rp_v4l2_device *device, int *index) {
    struct v4l2_fmtdesc offer;
    do {
        offer = (struct v4l2_fmtdesc){.index = (*index)++, .type = device->type};
        if (rp_v4l2_ioctl(device, VIDIOC_ENUM_FMT, &offer) != 0)
            return 0;
    } while (!offer.pixelformat); /* older uvcvideo lists a format that it does not know as 0 */
    return offer.pixelformat;
}

static double rate_of(struct v4l2_fract interval) {
    return interval.numerator ? (double)interval.denominator / interval.numerator : 0;
}

bool rp_v4l2_offers_faster(const rp_v4l2_device *device, uint32_t code, uint32_t width, uint32_t height,
                           double fps) {
    struct v4l2_frmivalenum offer = {.pixel_format = code, .width = width, .height = height};
    for (; rp_v4l2_ioctl(device, VIDIOC_ENUM_FRAMEINTERVALS, &offer) == 0; offer.index++)
        if (rate_of(offer.type == V4L2_FRMIVAL_TYPE_DISCRETE ? offer.discrete : offer.stepwise.min) >
            1.01 * fps)
            return true;
    return false;
}

static void describe_rates(const rp_v4l2_device *device, uint32_t code, uint32_t width, uint32_t height,
                           rp_text *text) {
    struct v4l2_frmivalenum offer = {.pixel_format = code, .width = width, .height = height};
    for (; rp_v4l2_ioctl(device, VIDIOC_ENUM_FRAMEINTERVALS, &offer) == 0; offer.index++) {
        if (offer.type != V4L2_FRMIVAL_TYPE_DISCRETE) {
            rp_text_print(text, " at %.4g to %.4g fps", rate_of(offer.stepwise.max),
                          rate_of(offer.stepwise.min));
            return;
        }
        rp_text_print(text, "%s %.4g", offer.index ? "," : " at", rate_of(offer.discrete));
    }
    if (offer.index)
        rp_text_print(text, " fps");
}

/* To be freed; NULL if memory ran out. */
static char *describe_sizes(const rp_v4l2_device *device, uint32_t code) {
    rp_text text = {0};
    struct v4l2_frmsizeenum offer = {.pixel_format = code};
    for (; rp_v4l2_ioctl(device, VIDIOC_ENUM_FRAMESIZES, &offer) == 0; offer.index++) {
        const struct v4l2_frmsize_stepwise *range = &offer.stepwise;
        if (offer.type != V4L2_FRMSIZE_TYPE_DISCRETE) {
            rp_text_print(&text, "\n    %ux%u to %ux%u in steps of %ux%u", range->min_width,
                          range->min_height, range->max_width, range->max_height, range->step_width,
                          range->step_height);
            describe_rates(device, code, range->max_width, range->max_height, &text);
            break;
        }
        rp_text_print(&text, "\n    %ux%u", offer.discrete.width, offer.discrete.height);
        describe_rates(device, code, offer.discrete.width, offer.discrete.height, &text);
    }
    if (!text.length)
        rp_text_print(&text, " the driver lists no sizes");
    return rp_text_finish(&text);
}

void rp_v4l2_describe_offers(const rp_v4l2_device *device, rp_text *text) {
    /* Neighbours with the same sizes and rates share one list. */
    char *shared = NULL;
    rp_text foreign = {0};
    uint32_t code;
    for (int i = 0; (code = rp_v4l2_next_format(device, &i));) {
        rp_v4l2_format format;
        if (!rp_v4l2_format_of(code, &format)) {
            rp_text_print(&foreign, " %s", rp_v4l2_format_name(code).text);
            continue;
        }
        char *sizes = describe_sizes(device, code);
        text->failed |= !sizes;
        bool is_alike = shared && sizes && strcmp(shared, sizes) == 0;
        if (shared && !is_alike)
            rp_text_print(text, ":%s", shared);
        rp_text_print(text, "%s%s", is_alike ? " " : "\n  ", rp_v4l2_format_name(code).text);
        free(shared);
        shared = sizes;
    }
    if (shared)
        rp_text_print(text, ":%s", shared);
    if (foreign.length)
        rp_text_print(text, "\n  formats that rigpipe does not read:%s", foreign.data);
    free(shared);
    free(foreign.data);
}

void rp_v4l2_describe_cameras(rp_text *text) {
    size_t before = text->length;
    for (int number = 0; number < RP_V4L2_NODES; number++) {
        rp_v4l2_device device;
        rp_error why;
        int status = rp_v4l2_device_open_node(&device, number, &why);
        if (status == RP_ERROR_IO)
            rp_text_print(text, "%s\n", why.message);
        if (status != RP_OK)
            continue;
        const struct v4l2_capability *identity = &device.identity;
        rp_text_print(text, "camera %s: %.32s, driver %.16s, at %.32s", device.path,
                      (const char *)identity->card, (const char *)identity->driver,
                      (const char *)identity->bus_info);
        rp_v4l2_describe_offers(&device, text);
        rp_v4l2_describe_controls(&device, text);
        rp_text_print(text, "\n");
        rp_v4l2_device_close(&device);
    }
    if (text->length == before)
        rp_text_print(text, "cameras: none among /dev/video*\n");
}
