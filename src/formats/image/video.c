#include "formats/image/video.h"

#include "core/text.h"
#include "formats/image/codec.h"
#include "formats/image/format.h"

#include <string.h>

static int check_frames(const char *title, rp_type widest, int longest_side, const rp_layout *layout,
                        rp_error *error) {
    enum { MOST_PIXELS = 1 << 27 };
    if (layout->channels != 1 && layout->channels != 3)
        return rp_fail(error, RP_ERROR_INVALID,
                       "%s video holds mono or RGB, not %d channels; write TIFF files", title,
                       layout->channels);
    if (RP_TYPE_SIZE(layout->type) > RP_TYPE_SIZE(widest))
        return rp_fail(error, RP_ERROR_INVALID,
                       "%s video cannot hold %s samples; give --depth %d, or write %s", title,
                       layout->type == RP_F32 ? "float" : "16-bit", 8 * (int)RP_TYPE_SIZE(widest),
                       layout->type == RP_F32 ? "TIFF files" : "an .mkv file");
    if (layout->width > longest_side || layout->height > longest_side ||
        (int64_t)layout->width * layout->height > MOST_PIXELS)
        return rp_fail(error, RP_ERROR_INVALID,
                       "%s video takes up to %d pixels a side and %d in all, not %dx%d; add resize or bin",
                       title, longest_side, MOST_PIXELS, layout->width, layout->height);
    return RP_OK;
}

static int check_h264(const rp_layout *layout, rp_error *error) {
    return check_frames("H.264", RP_U8, 16384, layout, error);
}

static int check_ffv1(const rp_layout *layout, rp_error *error) {
    return check_frames("FFV1", RP_U16, 65535, layout, error);
}

const rp_format rp_format_h264 = {"H.264", "mp4", .codec = &(const rp_codec){.check = check_h264}};
const rp_format rp_format_ffv1 = {"FFV1", "mkv", .codec = &(const rp_codec){.check = check_ffv1}};

bool rp_is_video_path(const char *path) {
    return rp_choice_index(
               "mp4|m4v|mov|qt|3gp|3g2|f4v|insv|mkv|webm|avi|ts|mts|m2ts|mpg|mpeg|vob|m2v|wmv|asf|flv|mxf|"
               "nut|ivf|y4m|h264|264|h265|265|hevc",
               rp_extension_of(path)) >= 0;
}

bool rp_is_our_video(const char *path) {
    char header[2048];
    FILE *file = fopen(path, "rbe");
    size_t size = file ? fread(header, 1, sizeof header, file) : 0;
    if (file)
        fclose(file);
    return memmem(header, size, "rigpipe", strlen("rigpipe"));
}

const rp_format *rp_format_of_output(const char *path) {
    const char *extension = rp_extension_of(path);
    if (rp_choice_index(rp_format_h264.extensions, extension) >= 0)
        return &rp_format_h264;
    return rp_choice_index(rp_format_ffv1.extensions, extension) >= 0 ? &rp_format_ffv1
                                                                      : rp_format_of_path(path);
}
