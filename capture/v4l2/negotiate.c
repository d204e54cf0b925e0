#include "capture/v4l2/negotiate.h"

#include "capture/v4l2/offers.h"
#include "core/system.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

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
    mode->plane_count = mode->format.code == V4L2_PIX_FMT_NV12M ? 2 : 1;
    if (got->num_planes != mode->plane_count || got->field == V4L2_FIELD_SEQ_TB ||
        got->field == V4L2_FIELD_SEQ_BT)
        return rp_fail(error, RP_AGAIN,
                       "it splits its frames into planes or fields in a way that rigpipe does not read");
    size_t row = mode->format.kind == RP_V4L2_MJPEG ? 0 : rp_v4l2_row_bytes(mode);
    for (int i = 0; i < mode->plane_count; i++) {
        size_t stated = got->plane_fmt[i].bytesperline ? got->plane_fmt[i].bytesperline : row;
        size_t stride = mode->strides[i] = given_stride ? given_stride : stated;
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
    mode->layout = (rp_layout){.width = (int)got->width,
                               .height = (int)got->height,
                               .channels = plain ? plain->channels : 3,
                               .type = RP_U16,
                               .bayer = plain ? plain->bayer : RP_BAYER_NONE,
                               .eight_bit = bits == 8};
    rp_set_source_white(&mode->layout, (1 << bits) - 1);
    read_colour_coding(got, &mode->format.yuv);
    return read_planes(got, given_stride, mode, error);
}

static int set_rate(const rp_v4l2_device *device, double fps, rp_v4l2_mode *mode, rp_error *error) {
    struct v4l2_streamparm parameters = {.type = device->type};
    struct v4l2_fract *interval = &parameters.parm.capture.timeperframe;
    *interval = (struct v4l2_fract){1000, (uint32_t)lround(1000 * fps)};
    bool answered = (fps > 0 && rp_v4l2_ioctl(device, VIDIOC_S_PARM, &parameters) == 0) ||
                    rp_v4l2_ioctl(device, VIDIOC_G_PARM, &parameters) == 0;
    mode->interval =
        answered && interval->denominator ? RP_SECOND * interval->numerator / interval->denominator : 0;
    if (fps > 0 && !mode->interval)
        return rp_fail(
            error, RP_AGAIN,
            "its driver sets no rate; leave out --fps, and look for a --control such as frame_rate");
    if (fps > 0 && fabs(1e-9 * (double)mode->interval * fps - 1) > 0.01) /* 30 may be 29.97 */
        return rp_fail(error, RP_AGAIN, "asked for %g fps at %dx%d, the driver chose %.4g", fps,
                       mode->layout.width, mode->layout.height, 1e9 / (double)mode->interval);
    return RP_OK;
}

/* RP_AGAIN if the camera cannot do this. */
static int try_format(const rp_v4l2_device *device, const rp_camera_options *wanted, const picture *current,
                      const rp_log *log, rp_v4l2_mode *mode, rp_error *error) {
    const picture asked = {.width = wanted->width ? (uint32_t)wanted->width : current->width,
                           .height = wanted->width ? (uint32_t)wanted->height : current->height,
                           .pixelformat = mode->format.code,
                           .field = V4L2_FIELD_NONE,
                           .num_planes = mode->format.code == V4L2_PIX_FMT_NV12M ? 2 : 1,
                           .plane_fmt = {{.bytesperline = (uint32_t)wanted->stride},
                                         {.bytesperline = (uint32_t)wanted->stride}}};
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
    RP_TRY(read_mode(&got, wanted->stride, mode, error));
    RP_TRY(set_rate(device, wanted->fps, mode, error));
    if (wanted->stride && got.plane_fmt[0].bytesperline != wanted->stride &&
        mode->format.kind != RP_V4L2_MJPEG)
        rp_log_write(log, RP_NOTE, "%s: the driver states a stride of %u; taking --stride %zu instead",
                     device->path, got.plane_fmt[0].bytesperline, mode->strides[0]);
    return RP_OK;
}

enum { MOST_FORMATS = 256 };

/* Lists the readable formats, best first. Among equals the current format comes first, as its Bayer order
 * fits the camera's flips. */
static int list_candidates(const rp_v4l2_device *device, uint32_t current,
                           rp_v4l2_format list[MOST_FORMATS]) {
    int count = 0;
    uint32_t code;
    for (int i = 0; count < MOST_FORMATS && (code = rp_v4l2_offered_format(device, i)); i++) {
        rp_v4l2_format format;
        if (!rp_v4l2_format_of(code, &format))
            continue;
        int place = count++;
        int score = rp_v4l2_format_score(&format) + (code == current);
        for (; place > 0 && rp_v4l2_format_score(&list[place - 1]) < score; place--)
            list[place] = list[place - 1];
        list[place] = format;
    }
    return count;
}

static int try_candidates(const rp_v4l2_device *device, const rp_camera_options *wanted,
                          const picture *current, const rp_log *log, rp_v4l2_mode *mode, rp_error *error) {
    rp_v4l2_format candidates[MOST_FORMATS];
    if (wanted->pixel_format && rp_v4l2_format_find(wanted->pixel_format, candidates, error) != RP_OK)
        return RP_AGAIN;
    int count = wanted->pixel_format ? 1 : list_candidates(device, current->pixelformat, candidates);
    rp_error_set(error, "it has no format that rigpipe reads");
    for (int i = 0; i < count; i++) {
        rp_error why;
        *mode = (rp_v4l2_mode){.format = candidates[i]};
        int status = try_format(device, wanted, current, log, mode, &why);
        if (status < 0 || (status == RP_AGAIN && i == 0))
            *error = why;
        if (status != RP_AGAIN)
            return status;
    }
    return RP_AGAIN;
}

int rp_v4l2_negotiate(const rp_v4l2_device *device, const rp_camera_options *wanted, const rp_log *log,
                      rp_v4l2_mode *mode, rp_error *error) {
    picture current = {0};
    int number = exchange_picture(device, VIDIOC_G_FMT, &current);
    if (number) {
        rp_v4l2_explain(device, "read the format", number, error);
        return RP_ERROR_IO;
    }
    int status = try_candidates(device, wanted, &current, log, mode, error);
    if (status != RP_AGAIN)
        return status;
    exchange_picture(device, VIDIOC_S_FMT, &current); /* a refusal should leave the camera as it was */
    rp_text offers = {0};
    rp_v4l2_describe_offers(device, &offers);
    rp_error_prepend(error, "%s: ", device->path);
    rp_error_append(error, ". It offers:%s", offers.length ? offers.data : " nothing");
    free(offers.data);
    return RP_ERROR_INVALID;
}
