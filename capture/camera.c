#include "capture/camera.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

int rp_capture_add_camera(rp_capture *source, const char *name, const rp_options *options, rp_error *error) {
    size_t count = (size_t)source->camera_count + 1;
    rp_camera *cameras = realloc(source->cameras, count * sizeof *cameras);
    if (cameras)
        source->cameras = cameras;
    const char **names = realloc(source->names, count * sizeof *names);
    if (names)
        source->names = names;
    char *copy = cameras && names ? strdup(name) : NULL;
    if (!copy)
        return rp_fail_memory(error);
    cameras[source->camera_count] =
        (rp_camera){.name = copy, .options = rp_options_for_camera(options, name)};
    cameras[source->camera_count].options.hold &= options->sets != RP_SETS_UNRELATED;
    names[source->camera_count++] = copy;
    return RP_OK;
}

int rp_capture_check_options(const rp_capture *source, const rp_options *options, rp_error *error) {
    RP_TRY(rp_options_check_cameras(options, source->names, source->camera_count, error));
    if (options->topics.count && !source->reads_bag)
        return rp_fail(error, RP_ERROR_INVALID, "--topic is for ROS bags, and no input is one; leave it out");
    bool any_leads = false;
    for (const rp_camera *camera = source->cameras; camera < source->cameras + source->camera_count;
         camera++) {
        any_leads |= !camera->options.hold;
        if (camera->options.control_count && !source->ops->live)
            return rp_fail(error, RP_ERROR_INVALID,
                           "--control is for cameras such as /dev/video0, and %s is none; leave it out",
                           camera->name);
    }
    return any_leads
               ? RP_OK
               : rp_fail(error, RP_ERROR_INVALID,
                         "--hold names every camera, so none would set the pace; hold only the slower ones");
}

int rp_check_camera_name(const char *name, const char *origin, rp_error *error) {
    if (!*name || strcmp(name, ".") == 0 || strcmp(name, "..") == 0 || strchr(name, '/') ||
        strlen(name) >= RP_NAME_SIZE)
        return rp_fail(error, RP_ERROR_INVALID,
                       "%s: '%s' cannot name a camera, as it could not name a folder; choose a name with "
                       "NAME=PATH",
                       origin, name);
    return RP_OK;
}

int rp_refuse_duplicate_name(const char *name, const char *origin, const char *other_origin,
                             rp_error *error) {
    return rp_fail(error, RP_ERROR_INVALID,
                   "two cameras are called '%s': %s and %s; give each its own name with NAME=PATH", name,
                   origin, other_origin);
}

void rp_examine_low_bits(rp_camera *camera, const rp_image *image) {
    size_t samples = (size_t)image->layout.width * image->layout.channels;
    uint16_t in_any = 0, in_all = UINT16_MAX;
    uint64_t sum = 0;
    for (int y = 0; y < image->layout.height; y++) {
        const uint16_t *row = rp_image_row(image, y);
        for (size_t i = 0; i < samples; i++) {
            in_any |= row[i];
            in_all &= row[i];
            sum += row[i];
        }
    }
    camera->shifted_mean =
        (float)ldexp((double)sum / (double)samples / image->layout.height, -camera->options.shift);
    camera->drops_bits = in_any & ((1 << camera->options.shift) - 1);
    /* A frame of one value may end in zeros by chance. */
    camera->is_left_aligned = !camera->drops_bits && in_any != in_all;
}

void rp_examine_first_file(rp_camera *camera, rp_reader *reader) {
    const rp_file_info *info = rp_reader_info(reader);
    if (info->format != &rp_format_raw) { /* of which only options speak */
        camera->stated_white = info->layout.white_source == RP_WHITE_OF_CONTAINER ? 0 : info->layout.white;
        camera->stated_bayer = info->layout.bayer;
    }
    if (!camera->options.shift || info->layout.type != RP_U16)
        return;
    rp_image image;
    rp_error ignored; /* the frame will fail by name when its turn comes */
    if (rp_image_allocate_unset(&image, &info->layout, &ignored) == RP_OK &&
        rp_reader_read(reader, &image, &ignored) == RP_OK)
        rp_examine_low_bits(camera, &image);
    rp_image_free(&image);
}

static double shifted(double value, int shift) {
    return shift ? floor(value / (1 << shift)) : value;
}

void rp_warn_of_overrides(const rp_capture *source, const rp_log *log) {
    for (const rp_camera *camera = source->cameras; camera < source->cameras + source->camera_count;
         camera++) {
        if (camera->is_recorded || !camera->layout.width)
            continue;
        double white = shifted(camera->stated_white, camera->options.shift);
        if (camera->stated_white > 0 && white != camera->layout.white)
            rp_log_write(log, RP_WARNING,
                         "camera %s: its first file puts white at %.10g, but --bits or --white at %.10g; the "
                         "option is used",
                         camera->name, white, camera->layout.white);
        if (camera->stated_bayer != RP_BAYER_NONE && camera->stated_bayer != camera->layout.bayer)
            rp_log_write(
                log, RP_WARNING,
                "camera %s: its first file states the pattern %s, but --bayer says %s; the option is used",
                camera->name, rp_bayer_name(camera->stated_bayer), rp_bayer_name(camera->layout.bayer));
    }
}

void rp_shift_right(const rp_image *image, int shift) {
    size_t samples = (size_t)image->layout.width * image->layout.channels;
    for (int y = 0; shift && y < image->layout.height; y++) {
        if (image->layout.type == RP_F32) { /* integers with holes */
            float *row = rp_image_row(image, y);
            for (size_t i = 0; i < samples; i++)
                row[i] = (float)shifted(row[i], shift);
            continue;
        }
        uint16_t *row = rp_image_row(image, y);
        for (size_t i = 0; i < samples; i++)
            row[i] >>= shift & 15; /* the mask lets the compiler keep to 16-bit lanes */
    }
}

static int apply_shift(const rp_camera *camera, rp_layout *layout, rp_error *error) {
    int shift = camera->options.shift;
    if (layout->type == RP_F32 && !layout->has_holes)
        return rp_fail(error, RP_ERROR_INVALID,
                       "--shift %d needs unsigned samples of up to 16 bits, and these enter as floats; add "
                       "--shift %s=0",
                       shift, camera->name);
    double white = shifted(layout->white, shift);
    if (white == 0)
        return rp_fail(error, RP_ERROR_INVALID,
                       "--shift %d leaves nothing of samples that end at %g; add --shift %s=0", shift,
                       layout->white, camera->name);
    layout->white = white;
    if (camera->is_left_aligned && layout->white_source == RP_WHITE_OF_CONTAINER)
        layout->white_source = RP_WHITE_OF_SOURCE;
    layout->shift = shift;
    layout->drops_bits = camera->drops_bits;
    layout->shifted_mean = camera->shifted_mean;
    return RP_OK;
}

int rp_apply_camera_options(const rp_camera *camera, rp_layout *layout, rp_error *error) {
    const rp_camera_options *options = &camera->options;
    if (options->shift)
        RP_TRY(apply_shift(camera, layout, error));
    layout->changes = options->shift ? RP_CHANGED_VALUES : 0;
    if (options->white > 0) {
        layout->white = options->white;
        layout->white_source = RP_WHITE_OF_USER;
    }
    if (options->bayer_given && layout->channels == 1)
        layout->bayer = options->bayer;
    else if (options->bayer_is_own && options->bayer != RP_BAYER_NONE)
        return rp_fail(error, RP_ERROR_INVALID,
                       "--bayer %s=%s needs a mosaic of one channel, and this frame is %s; leave it out",
                       camera->name, rp_bayer_name(options->bayer), rp_layout_describe(layout).text);
    return RP_OK;
}
