#include "formats/image/headerless.h"

/* Nothing states a matrix and a range, so they are BT.601's, as ffmpeg takes them. */
static rp_yuv_coding yuv_coding_of(const rp_headerless *frame) {
    return (rp_yuv_coding){.format = frame->yuv};
}

static int describe_format(const rp_camera_options *camera, rp_headerless *frame, rp_error *error) {
    frame->yuv = rp_yuv_find(frame->name);
    if (frame->yuv) {
        frame->stored_bits = 8;
        frame->layout = rp_layout_of_counts(camera->width, camera->height, 3, 8, RP_BAYER_NONE);
        frame->row_bytes = rp_yuv_row_bytes(frame->yuv, camera->width);
        frame->packet = rp_yuv_packet((rp_yuv_coding[]){yuv_coding_of(frame)});
        return RP_OK;
    }
    if (rp_coded_format_code(frame->name))
        return rp_fail(error, RP_ERROR_INVALID,
                       "--pixel-format %s is for live cameras alone; a file of JPEGs needs no options",
                       frame->name);
    RP_TRY(rp_pixel_format_find(frame->name, &frame->format, error));
    const rp_pixel_format *format = frame->format;
    frame->name = format->name;
    frame->stored_bits = format->bits;
    frame->layout = rp_layout_of_counts(camera->width, camera->height, format->channels,
                                        format->packing->type == RP_F32 ? 16 : format->bits, format->bayer);
    frame->layout.type = format->packing->type;
    frame->row_bytes = rp_pixel_format_row_bytes(format, camera->width);
    frame->runs_on = !camera->stride && rp_rows_run_on(format, camera->width);
    frame->packet = frame->runs_on ? RP_PIXELS : format->packing->coding;
    return RP_OK;
}

int rp_describe_headerless(const rp_camera_options *camera, const char *name, rp_headerless *frame,
                           rp_error *error) {
    *frame = (rp_headerless){.name = name};
    RP_TRY(describe_format(camera, frame, error));
    RP_TRY(rp_check_size(camera->width, camera->height, frame->layout.channels, error));
    frame->stride = camera->stride ? (size_t)camera->stride : frame->row_bytes;
    if (frame->stride < frame->row_bytes)
        return rp_fail(error, RP_ERROR_INVALID, "--stride %zu is less than the %zu bytes of %d %s pixels",
                       frame->stride, frame->row_bytes, camera->width, frame->name);
    frame->frame_bytes =
        frame->runs_on ? rp_pixel_format_row_bytes(frame->format, (int64_t)camera->width * camera->height)
                       : frame->stride * camera->height;
    if (frame->yuv)
        frame->frame_bytes += rp_yuv_chroma_stride(frame->yuv, camera->width, frame->stride) *
                              rp_yuv_chroma_rows(frame->yuv, camera->height);
    return RP_OK;
}

void rp_unpack_headerless(const rp_headerless *frame, const uint8_t *bytes, const rp_image *into) {
    if (frame->yuv)
        rp_yuv_to_rgb((rp_yuv_coding[]){yuv_coding_of(frame)}, bytes, frame->stride, into);
    else
        rp_unpack_frame(frame->format, bytes, frame->runs_on ? 0 : frame->stride, into);
}
