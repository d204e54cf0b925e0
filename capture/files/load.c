#include "capture/files/load.h"

#include "capture/camera.h"
#include "capture/on_device.h"
#include "codecs/catalogue.h"

#include <inttypes.h>

static int find_layout(const rp_camera *camera, rp_reader *reader, const char *path, rp_layout *layout,
                       rp_tags *tags, rp_error *error) {
    *tags = rp_reader_tags(reader);
    *layout = rp_reader_info(reader)->layout;
    layout->stated = tags->colour.stated;
    layout->orientation = tags->colour.orientation;
    int status = rp_apply_camera_options(camera, layout, error);
    if (status != RP_OK)
        rp_error_prepend(error, "%s: ", path);
    if (camera->is_recorded)
        layout->white_source = camera->layout.white_source;
    return status;
}

/* A part may lack its first frames. */
static int go_to_first_frame(const rp_camera *camera, rp_reader *reader, rp_error *error) {
    RP_TRY(rp_reader_choose_part(reader, camera->part, error));
    int status = rp_reader_seek(reader, 0, error);
    rp_error ignored;
    for (int64_t page = 1; status != RP_OK && page < rp_reader_page_count(reader); page++)
        if (rp_reader_seek(reader, page, &ignored) == RP_OK)
            return RP_OK;
    return status;
}

static int describe(rp_camera *camera, rp_reader *reader, const char *path, int64_t *pages, rp_error *error) {
    RP_TRY(go_to_first_frame(camera, reader, error));
    rp_examine_first_file(camera, reader);
    rp_layout layout;
    rp_tags tags;
    RP_TRY(find_layout(camera, reader, path, &layout, &tags, error));
    camera->layout = layout;
    camera->stored_bits = rp_reader_info(reader)->stored_bits;
    camera->packet = rp_packet_of(camera, rp_reader_info(reader)->packet);
    camera->format = rp_reader_info(reader)->format;
    const rp_decoder *decoder = rp_find_decoder(reader);
    camera->decoder = decoder ? decoder->codec : NULL;
    camera->reading_seconds = rp_reading_seconds(reader);
    if (pages)
        *pages = rp_reader_page_count(reader);
    return RP_OK;
}

int rp_describe_camera(rp_camera *camera, const char *path, int64_t *pages, rp_error *error) {
    rp_reader *reader;
    RP_TRY(rp_reader_open(path, &camera->options, &reader, error));
    int status = describe(camera, reader, path, pages, error);
    rp_reader_close(reader);
    return status;
}

static int check_nothing_is_left(const rp_camera *camera, rp_reader *reader, const char *path,
                                 rp_error *error) {
    rp_parts parts;
    RP_TRY(rp_reader_parts(reader, &parts, error));
    if (parts.count > 1 && parts.count > camera->parts.count)
        return rp_fail(
            error, RP_ERROR_UNSUPPORTED,
            "%s: holds %d cameras, which is more than the first files do; give it in a run of its own", path,
            parts.count);
    int64_t pages = rp_reader_page_count(reader);
    if (pages <= 1)
        return RP_OK;
    if (pages == 2) /* the second may only stand for a loss */
        RP_TRY(rp_reader_seek(reader, 1, error));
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
    rp_tags tags;
    rp_image image;
    RP_TRY(find_layout(camera, reader, path, &layout, &tags, error));
    if (rp_read_on_device(target, index, &layout, reader)) {
        rp_reader_correct_tags(reader, &tags);
        return rp_give_tags(target, &tags, error);
    }
    /* A file that is stored unlike its camera's first costs a new plan only if it must. */
    rp_coding packet = rp_reader_info(reader)->packet == camera->packet ? camera->packet : RP_PIXELS;
    int status = rp_reserve_frame(target, index, layout, packet, &image, error);
    if (status != RP_OK) {
        rp_error_prepend(error, "%s: ", path);
        return status;
    }
    RP_TRY(rp_reader_read(reader, &image, error));
    rp_shift_right(&image, camera->options.shift);
    rp_reader_correct_tags(reader, &tags);
    return rp_give_tags(target, &tags, error);
}

int rp_load_frame(const rp_capture *source, int camera, const char *path, int64_t page,
                  const rp_frame_target *target, rp_error *error) {
    rp_reader *reader;
    RP_TRY(rp_reader_open(path, &source->cameras[camera].options, &reader, error));
    const rp_camera *own = &source->cameras[camera];
    rp_reader_expect_bands(reader, own->layout.channels);
    int status = rp_reader_go_to(reader, (rp_page){own->part, page == RP_WHOLE_FILE ? 0 : page}, error);
    if (status == RP_OK)
        status = read_page(source, camera, reader, path, target, error);
    /* Afterwards, as decoding shows where an image ends. */
    if (status == RP_OK && page == RP_WHOLE_FILE)
        status = check_nothing_is_left(own, reader, path, error);
    rp_reader_close(reader);
    return status;
}
