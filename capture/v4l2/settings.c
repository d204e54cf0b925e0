#include "capture/v4l2/settings.h"

#include "capture/v4l2/offers.h"
#include "capture/v4l2/tegra.h"
#include "core/system.h"

#include <errno.h>
#include <math.h>

/* A single-planar format is converted to the multi-planar struct, which has all of its fields. */
typedef struct v4l2_pix_format_mplane picture;

static int exchange_picture(const rp_v4l2_device *device, unsigned long request, picture *both) {
    struct v4l2_format format = {.type = device->type};
    struct v4l2_pix_format *flat = &format.fmt.pix;
    bool multiplanar = rp_v4l2_is_multiplanar(device);
    if (multiplanar)
        format.fmt.pix_mp = *both;
    else
        *flat = (struct v4l2_pix_format){.width = both->width,
                                         .height = both->height,
                                         .pixelformat = both->pixelformat,
                                         .field = both->field,
                                         .colorspace = both->colorspace,
                                         .bytesperline = both->plane_fmt[0].bytesperline};
    int number = rp_v4l2_ioctl(device, request, &format);
    *both =
        multiplanar
            ? format.fmt.pix_mp
            : (picture){.width = flat->width,
                        .height = flat->height,
                        .pixelformat = flat->pixelformat,
                        .field = flat->field,
                        .colorspace = flat->colorspace,
                        .plane_fmt[0] = {.sizeimage = flat->sizeimage, .bytesperline = flat->bytesperline},
                        .num_planes = 1,
                        .ycbcr_enc = flat->ycbcr_enc,
                        .quantization = flat->quantization};
    return number;
}

static void read_colour_coding(const picture *got, rp_yuv_coding *coding) {
    uint32_t matrix = got->ycbcr_enc ? got->ycbcr_enc : (uint32_t)V4L2_MAP_YCBCR_ENC_DEFAULT(got->colorspace);
    coding->matrix = matrix == V4L2_YCBCR_ENC_709 || matrix == V4L2_YCBCR_ENC_XV709 ? RP_BT709
                     : matrix == V4L2_YCBCR_ENC_BT2020                              ? RP_BT2020
                                                                                    : RP_BT601;
    coding->full_range = got->quantization ? got->quantization == V4L2_QUANTIZATION_FULL_RANGE
                                           : got->colorspace == V4L2_COLORSPACE_JPEG;
}

static int read_planes(const picture *got, size_t given_stride, rp_v4l2_mode *mode, rp_error *error) {
    mode->plane_count = rp_v4l2_plane_count(&mode->format);
    if (got->num_planes != mode->plane_count || got->field == V4L2_FIELD_SEQ_TB ||
        got->field == V4L2_FIELD_SEQ_BT)
        return rp_fail(error, RP_AGAIN,
                       "it splits its frames into planes or fields in a way that rigpipe does not read");
    size_t row = mode->format.kind == RP_V4L2_MJPEG ? 0 : rp_v4l2_row_bytes(mode);
    for (int i = 0; i < mode->plane_count; i++) {
        size_t stated = got->plane_fmt[i].bytesperline ? got->plane_fmt[i].bytesperline : row;
        size_t stride = mode->strides[i] = given_stride ? given_stride : stated;
        if (i > 0) /* an odd row of chroma ends with a whole pair */
            row += row % 2;
        if (stride < row)
            return rp_fail(
                error, RP_AGAIN,
                "a stride of %zu is less than the %zu bytes of a row; give the true one with --stride",
                stride, row);
        mode->sizes[i] = got->plane_fmt[i].sizeimage;
        mode->read_bytes[i] = rp_v4l2_plane_bytes(mode, i, stride);
        mode->min_used[i] = rp_v4l2_plane_bytes(mode, i, stated < stride ? stated : stride);
    }
    return RP_OK;
}

static int read_mode(const picture *got, size_t given_stride, rp_v4l2_mode *mode, rp_error *error) {
    const rp_pixel_format *plain = mode->format.plain;
    int bits = plain ? plain->bits : 8;
    if (rp_check_size(got->width, got->height, 1, error) != RP_OK)
        return RP_AGAIN;
    mode->layout = rp_layout_of_counts((int)got->width, (int)got->height, plain ? plain->channels : 3, bits,
                                       plain ? plain->bayer : RP_BAYER_NONE);
    read_colour_coding(got, &mode->format.yuv);
    return read_planes(got, given_stride, mode, error);
}

/* Asks for `fps` unless that is 0. Returns the frame interval that the camera then has; 0 if it does not say.
 */
static int64_t exchange_rate(const rp_v4l2_device *device, double fps) {
    int64_t by_control = device->quirks.tegra_controls ? rp_tegra_set_rate(device, fps) : 0;
    if (by_control)
        return by_control;
    struct v4l2_streamparm parameters = {.type = device->type};
    struct v4l2_fract *interval = &parameters.parm.capture.timeperframe;
    *interval = (struct v4l2_fract){1000, (uint32_t)lround(1000 * fps)};
    bool answered = (fps > 0 && rp_v4l2_ioctl(device, VIDIOC_S_PARM, &parameters) == 0) ||
                    rp_v4l2_ioctl(device, VIDIOC_G_PARM, &parameters) == 0;
    return answered && interval->denominator ? RP_SECOND * interval->numerator / interval->denominator : 0;
}

static int set_rate(const rp_v4l2_device *device, double fps, rp_v4l2_mode *mode, rp_error *error) {
    mode->interval = exchange_rate(device, fps);
    if (fps > 0 && !mode->interval)
        return rp_fail(error, RP_AGAIN, "its driver sets no rate; leave out --fps, and %s",
                       device->quirks.media_graph ? "set the sensor's vertical_blanking with v4l2-ctl"
                                                  : "look for a --control such as frame_rate");
    if (fps > 0 && fabs(1e-9 * (double)mode->interval * fps - 1) > 0.01) /* 30 may be 29.97 */
        return rp_fail(error, RP_AGAIN, "asked for %g fps at %dx%d, the driver chose %.4g", fps,
                       mode->layout.width, mode->layout.height, 1e9 / (double)mode->interval);
    return RP_OK;
}

static bool is_as_found(const rp_v4l2_settings *found, const picture *other) {
    return other->pixelformat == found->picture.pixelformat && other->width == found->picture.width &&
           other->height == found->picture.height;
}

/* A rate that was only the most that another format or size could do is not carried over. */
static double rate_to_keep(const rp_v4l2_device *device, const rp_v4l2_settings *found, const picture *got) {
    const picture *old = &found->picture;
    bool was_chosen = found->fps > 0 &&
                      (is_as_found(found, got) ||
                       rp_v4l2_offers_faster(device, old->pixelformat, old->width, old->height, found->fps));
    return was_chosen ? found->fps : 0;
}

/* For hardware that needs padded rows, where the driver has not padded them or has not taken --stride. */
static int align_rows(const rp_v4l2_device *device, size_t given_stride, picture *got, rp_error *error) {
    uint32_t multiple = device->quirks.stride_multiple, stated = got->plane_fmt[0].bytesperline;
    uint32_t stride = given_stride ? (uint32_t)given_stride : (stated + multiple - 1) / multiple * multiple;
    for (int attempt = 0; attempt < 2 && stated != stride; attempt++) {
        if (attempt) /* only now, as the control outlasts the run */
            rp_tegra_prefer_stride(device, stride);
        picture again = *got;
        again.plane_fmt[0].bytesperline = stride;
        if (exchange_picture(device, VIDIOC_S_FMT, &again) == 0)
            *got = again;
        stated = got->plane_fmt[0].bytesperline;
    }
    if (!given_stride && stated % multiple)
        return rp_fail(error, RP_AGAIN,
                       "its hardware needs a stride of %u, and the driver keeps to %u; choose another --size",
                       stride, stated);
    return RP_OK;
}

int rp_v4l2_try_format(const rp_v4l2_device *device, const rp_camera_options *wanted,
                       const rp_v4l2_settings *found, const rp_log *log, rp_v4l2_mode *mode,
                       rp_error *error) {
    picture asked = {.width = wanted->width ? (uint32_t)wanted->width : found->picture.width,
                     .height = wanted->width ? (uint32_t)wanted->height : found->picture.height,
                     .pixelformat = mode->format.code,
                     .field = V4L2_FIELD_NONE,
                     .num_planes = rp_v4l2_plane_count(&mode->format),
                     .plane_fmt = {{.bytesperline = (uint32_t)wanted->stride},
                                   {.bytesperline = (uint32_t)wanted->stride}}};
    if (device->quirks.media_graph && !wanted->stride && is_as_found(found, &asked))
        asked = found->picture; /* the graph may also check field and colour space */
    picture got = asked;
    int number = exchange_picture(device, VIDIOC_S_FMT, &got);
    if (number && number != EINVAL) {
        rp_v4l2_explain(device, "set the format", number, error);
        return RP_ERROR_IO;
    }
    if (number || got.pixelformat != asked.pixelformat ||
        (wanted->width && (got.width != asked.width || got.height != asked.height))) {
        rp_error_set(error, "asked for %s at %ux%u, the driver %s",
                     rp_v4l2_format_name(asked.pixelformat).text, asked.width, asked.height,
                     number ? "refused" : "chose");
        if (!number)
            rp_error_append(error, " %s at %ux%u", rp_v4l2_format_name(got.pixelformat).text, got.width,
                            got.height);
        return RP_AGAIN;
    }
    if (device->quirks.stride_multiple)
        RP_TRY(align_rows(device, wanted->stride, &got, error));
    RP_TRY(read_mode(&got, wanted->stride, mode, error));
    if (wanted->fps > 0)
        RP_TRY(set_rate(device, wanted->fps, mode, error));
    else
        mode->interval = exchange_rate(device, rate_to_keep(device, found, &got));
    if (wanted->stride && got.plane_fmt[0].bytesperline != wanted->stride &&
        mode->format.kind != RP_V4L2_MJPEG)
        rp_log_write(log, RP_NOTE, "%s: the driver states a stride of %u; taking --stride %zu instead",
                     device->path, got.plane_fmt[0].bytesperline, mode->strides[0]);
    return RP_OK;
}

int rp_v4l2_read_settings(const rp_v4l2_device *device, rp_v4l2_settings *found, rp_error *error) {
    *found = (rp_v4l2_settings){0};
    int number = exchange_picture(device, VIDIOC_G_FMT, &found->picture);
    if (number) {
        rp_v4l2_explain(device, "read the format", number, error);
        return RP_ERROR_IO;
    }
    int64_t interval = device->quirks.keeps_format ? exchange_rate(device, 0) : 0;
    found->fps = interval ? 1e9 / (double)interval : 0;
    return RP_OK;
}

void rp_v4l2_restore_settings(const rp_v4l2_device *device, rp_v4l2_settings found) {
    exchange_picture(device, VIDIOC_S_FMT, &found.picture);
    exchange_rate(device, found.fps);
}
