/* Image, CompressedImage and CameraInfo. An input is read as each of them, in both serialisations. */
#include "bag_files.h"
#include "modules/bags/camera_info.h"
#include "modules/bags/image.h"

#include <math.h>

static void add_picture(bool is_cdr, const char *format, const rp_format *kind, int channels) {
    rp_image image;
    rp_error error;
    rp_layout layout = {4, 2, channels, RP_U8, .white = 255};
    require(rp_image_allocate(&image, &layout, &error) == RP_OK &&
                rp_write_image("picture", kind, &image, &(rp_write_options){.overwrite = true}, &error) ==
                    RP_OK,
            "%s", error.message);
    rp_image_free(&image);
    rp_text message = start_message(is_cdr, 1), data = {0}, file = read_whole("picture");
    put_string(&message, format);
    rp_text_add_zeros(&message, is_cdr ? -message.length % 4 : 0);
    rp_text_add_zeros(&data, strstr(format, "Depth") ? 12 : 0);
    put_part(&data, &file, 0);
    put_part(&message, &data, 4);
    take_seed(&message);
}

void make_seeds(void) {
    static const char *const encodings[] = {"mono8", "bayer_grbg16", "bgra16", "bgr8",
                                            "32FC2", "yuv422",       "nv21"};
    for (int is_cdr = 0; is_cdr < 2; is_cdr++) {
        for (int i = 0; i < RP_COUNT(encodings); i++) {
            rp_text message = image_message(is_cdr, 1, encodings[i]);
            take_seed(&message);
        }
        rp_text info = info_message(is_cdr);
        take_seed(&info);
        add_picture(is_cdr, "rgb8; jpeg compressed rgb8", &rp_format_jpeg, 3);
        add_picture(is_cdr, "32FC1; compressedDepth png", &rp_format_png, 1);
    }
}

static bool try_lens(const rp_message *message) {
    rp_camera_infos infos = {0};
    rp_own_lens own;
    rp_add_camera_info(&infos, message);
    rp_lens_of_camera_info(&infos, "/camera_info", &(rp_layout){4, .height = 2}, false, &own);
    require(*own.problem ||
                (own.lens.matrix[0] >= 0 && own.lens.matrix[4] >= 0 && isfinite(own.lens.distortion[0])),
            "an unusable lens has no problem");
    return !*own.problem;
}

bool try_input(const char *bytes, size_t size) {
    bool is_taken = false;
    for (int kind = 0; kind < 4; kind++) {
        rp_stretch stretch = {size, .memory = (const uint8_t *)bytes};
        rp_message message = {&stretch, 0, stretch.size, .is_cdr = kind & 1};
        rp_image image = {0};
        rp_error error = {""};
        rp_frame_target target = {reserve_small, .owner = &image};
        int status = (kind & 2 ? rp_decode_compressed_image : rp_decode_image)(&message, &target, &error);
        is_taken |= is_accepted(status, &error, "") || try_lens(&message);
        rp_image_free(&image);
    }
    return is_taken;
}
