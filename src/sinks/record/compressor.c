#include "sinks/record/compressor.h"

#include "codecs/catalogue.h"
#include "codecs/deflate_out.h"
#include "core/system.h"

#include <math.h>

rp_lanes *rp_open_recording_lanes(const rp_capture *source, const rp_options *options, rp_backend *backend,
                                  const rp_log *log) {
    enum { DEVICE_FRAMES = 4, SPARE_BYTES = 1 << 20, SHARE = 8 }; /* a frame, and the encoder's work memory */
    double frame_bytes = 0;
    for (int i = 0; i < source->camera_count; i++)
        frame_bytes = fmax(frame_bytes, (double)rp_layout_bytes(&source->cameras[i].layout) + SPARE_BYTES);
    size_t free_bytes = rp_usable_memory();
    rp_error ignored;
    if (!backend->integrated && backend->ops->free_memory(backend, &free_bytes, &ignored) != RP_OK)
        return NULL;
    const double allowed = options->memory_mib ? ldexp((double)options->memory_mib, 20) : INFINITY;
    const double device_bytes = fmin((double)free_bytes, allowed) / SHARE;
    const double frames =
        fmin(device_bytes / DEVICE_FRAMES, (double)rp_usable_memory() / SHARE) / frame_bytes;
    const int count = (int)fmin(frames, fmin(rp_usable_cores(), RP_MOST_LANES));
    if (count < 1)
        return NULL;
    rp_lanes *lanes =
        rp_lanes_open(&(rp_lanes_request){backend, log, count, (size_t)(count * DEVICE_FRAMES * frame_bytes),
                                          options->codecs == RP_CODECS_AUTO});
    if (lanes)
        rp_lanes_load(lanes, &rp_tiff_encoder);
    return lanes;
}

/* Empty if the device has not done it. */
static rp_bytes encode(rp_lane *lane, const rp_image *image, const rp_write_options *options) {
    rp_packet packet;
    if (!rp_lane_begin(lane, rp_image_room(&image->layout) + rp_layout_bytes(&image->layout), &packet) ||
        !rp_prepare_image(&rp_format_tiff, &image->layout, options, &packet))
        return (rp_bytes){0};
    const int job = rp_lane_add_from_host(lane, &packet, image);
    rp_lane_run(lane);
    return rp_lane_result(lane, job);
}

int rp_write_compressed(rp_lanes *lanes, const char *path, const rp_image *image, rp_write_options options,
                        rp_error *error) {
    const rp_lane_batch batch = {1, rp_writing_seconds(&image->layout), .encodes = true};
    rp_lane *lane = rp_lanes_offer(lanes, batch);
    const double start = rp_now();
    if (lane)
        options.encoded = encode(lane, image, &options);
    int status = rp_write_image(path, &rp_format_tiff, image, &options, error);
    if (lane)
        rp_lane_give(lane);
    else
        rp_lanes_note_library(lanes, batch, rp_now() - start);
    return status;
}
