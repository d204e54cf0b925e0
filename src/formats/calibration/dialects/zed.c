/* A ZED camera's factory file has both lenses for each of its resolutions, and the pose in millimetres. */
#include "formats/calibration/dialects/dialects.h"

#include <string.h>

static const struct resolution {
    const char *name;
    int width, height;
} resolutions[] = {{"2k", 2208, 1242}, {"fhd1200", 1920, 1200}, {"fhd", 1920, 1080},
                   {"hd", 1280, 720},  {"svga", 960, 600},      {"vga", 672, 376}};

/* Older files state the offsets for each resolution, and newer ones once. */
static double stereo_number(rp_restatement *out, const rp_node *stereo, const char *key, const char *size) {
    const rp_node *node = rp_find_joined(stereo, key, size);
    return rp_restated_number(out, node ? node : rp_node_find(stereo, key));
}

static void restate_pair(const rp_node *root, const struct resolution *size, rp_restatement *out) {
    for (int side = 0; side < 2; side++) {
        const rp_node *section = rp_find_joined(root, side ? "rightcam" : "leftcam", size->name);
        if (!section)
            return;
        rp_restate_camera(out, side ? "right" : "left", section->line);
        rp_restate_lens(out, section, "", false);
        rp_restate_numbers(out, "resolution", (double[]){size->width, size->height}, 2);
        const rp_node *stereo = rp_node_find(root, "stereo");
        if (!stereo)
            continue;
        static const char *const keys[] = {"rx", "cv", "rz", "baseline", "ty", "tz"};
        static const double factors[] = {1, 1, 1, -1e-3, 1e-3, 1e-3};
        double pose[6] = {0};
        for (int i = 0; side && i < 6; i++)
            pose[i] = factors[i] * stereo_number(out, stereo, keys[i], size->name);
        rp_restate_numbers(out, "rotation", pose, 3);
        rp_restate_numbers(out, "translation", pose + 3, 3);
    }
}

void rp_restate_zed(const rp_node *root, rp_restatement *out) {
    char offered[128] = "";
    for (const struct resolution *size = resolutions; size < resolutions + RP_COUNT(resolutions); size++) {
        if (!rp_find_joined(root, "leftcam", size->name))
            continue;
        if (size->width == out->width && size->height == out->height) {
            restate_pair(root, size, out);
            return;
        }
        size_t used = strlen(offered);
        snprintf(offered + used, sizeof offered - used, "%s%dx%d", used ? ", " : "", size->width,
                 size->height);
    }
    if (*offered)
        out->status = rp_fail(out->error, RP_ERROR_INVALID,
                              "this ZED's lenses are for %s, but the frames are %dx%d; if both views are "
                              "side by side in them, add --split left,right",
                              offered, out->width, out->height);
}
