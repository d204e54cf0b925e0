#include "capture/files/load.h"

#include "capture/camera.h"

#include <inttypes.h>

static int find_layout(const rp_camera *camera, const rp_reader *reader, const char *path, rp_layout *layout,
                       rp_error *error) {
    *layout = rp_reader_info(reader)->layout;
    int status = rp_apply_camera_options(camera, layout, error);
    if (status != RP_OK)
        rp_error_prepend(error, "%s: ", path);
    if (camera->is_recorded)
        layout->white_source = camera->layout.white_source;
    return status;
}

/* --shift is applied as the frame is read. */
static rp_coding packet_of(const rp_camera *camera, const rp_reader *reader) {
    return camera->options.shift ? RP_PIXELS : rp_reader_info(reader)->packet;
}

int rp_describe_camera(rp_camera *camera, const char *path, int64_t *pages, rp_error *error) {
    rp_reader *reader;
    RP_TRY(rp_reader_open(path, &camera->options, &reader, error));
    rp_examine_first_file(camera, reader);
    rp_layout layout;
    int status = find_layout(camera, reader, path, &layout, error);
    if (status == RP_OK) {
        camera->layout = layout;
        camera->stored_bits = rp_reader_info(reader)->stored_bits;
        camera->packet = packet_of(camera, reader);
        camera->format = rp_reader_info(reader)->format;
        if (pages)
            *pages = rp_reader_page_count(reader);
    }
    rp_reader_close(reader);
    return status;
}

static int go_to_page(rp_reader *reader, const char *path, int64_t page, rp_error *error) {
    if (page != RP_WHOLE_FILE)
        return page > 0 ? rp_reader_seek(reader, page, error) : RP_OK;
    int64_t pages = rp_reader_page_count(reader);
    if (pages <= 1)
        return RP_OK;
    bool headerless = rp_reader_info(reader)->format == &rp_format_raw;
    return rp_fail(error, RP_ERROR_UNSUPPORTED,
                   "%s: holds %" PRId64 " frames, where each file counts as one; %sgive this file alone as a "
                   "camera to read them all",
                   path, pages, headerless ? "check --size and --pixel-format, or " : "");
}

static int read_page(const rp_capture *source, int index, rp_reader *reader, const char *path,
                     const rp_frame_target *target, rp_error *error) {
    const rp_camera *camera = &source->cameras[index];
    rp_layout layout;
    rp_image image;
    RP_TRY(find_layout(camera, reader, path, &layout, error));
    layout.coding = target->packet_length ? packet_of(camera, reader) : RP_PIXELS;
    int status = target->reserve(target->owner, index, &layout, &image, error);
    if (status != RP_OK) {
        rp_error_prepend(error, "%s: ", path);
        return status;
    }
    RP_TRY(rp_reader_read(reader, &image, error));
    rp_shift_right(&image, camera->options.shift);
    if (target->packet_length && layout.coding)
        *target->packet_length = (layout.height - 1) * image.pitch + rp_layout_row_bytes(&layout);
    if (target->tags)
        *target->tags = rp_reader_tags(reader);
    return RP_OK;
}

int rp_load_frame(const rp_capture *source, int camera, const char *path, int64_t page,
                  const rp_frame_target *target, rp_error *error) {
    rp_reader *reader;
    RP_TRY(rp_reader_open(path, &source->cameras[camera].options, &reader, error));
    int status = go_to_page(reader, path, page, error);
    if (status == RP_OK)
        status = read_page(source, camera, reader, path, target, error);
    rp_reader_close(reader);
    return status;
}
