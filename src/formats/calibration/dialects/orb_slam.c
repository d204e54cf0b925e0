/* ORB-SLAM's settings. Version 2 and early 3 write Camera.fx, later ones Camera1.fx. */
#include "formats/calibration/dialects/dialects.h"

#include "geometry/matrix.h"

static void restate_size(const rp_node *root, const char *prefix, rp_restatement *out) {
    rp_restate_node(out, "width", rp_find_joined(root, prefix, "width"));
    rp_restate_node(out, "height", rp_find_joined(root, prefix, "height"));
}

/* Beside these, Camera.fx and its kin describe the pictures after rectification. */
static void restate_rectification(const rp_node *root, rp_restatement *out) {
    static const char *const keys[] = {"K", "D", "R", "P"};
    for (int side = 0; side < 2; side++) {
        const char *prefix = side ? "right." : "left.";
        rp_restate_camera(out, side ? "right" : "left", rp_node_find(root, "left.k")->line);
        for (int i = 0; i < RP_COUNT(keys); i++)
            rp_restate_node(out, keys[i], rp_find_joined(root, prefix, keys[i]));
        rp_restate_node(out, "model", &(rp_node){.text = "pinhole"});
        restate_size(root, prefix, out);
    }
}

static void restate_lens(const rp_node *root, const char *name, const char *prefix, rp_restatement *out) {
    const rp_node *type = rp_node_find(root, "camera.type");
    int model = type ? rp_choice_index("kannalabrandt8|pinhole|rectified", type->text) : 1;
    if (model < 0 && out->status == RP_OK)
        out->status =
            rp_fail_node(out->error, type,
                         "'%.60s' is not supported; give PinHole, Rectified or KannalaBrandt8", type->text);
    rp_restate_camera(out, name, rp_find_joined(root, prefix, "fx")->line);
    rp_restate_lens(out, root, prefix, model == 0);
    restate_size(root, "camera.", out);
}

/* In metres; 0 unless the file is for a rectified pair. A depth camera's file has a baseline too. */
static double rectified_baseline(const rp_node *root, const char *prefix, rp_restatement *out) {
    if (rp_node_find(root, "depthmapfactor|rgbd.depthmapfactor") ||
        rp_restated_number(out, rp_find_joined(root, prefix, "k1")) != 0)
        return 0;
    const rp_node *baseline = rp_node_find(root, "stereo.b");
    double focal = rp_restated_number(out, rp_find_joined(root, prefix, "fx"));
    return baseline    ? rp_restated_number(out, baseline)
           : focal > 0 ? rp_restated_number(out, rp_node_find(root, "camera.bf")) / focal
                       : 0;
}

static void restate_rectified_pair(const rp_node *root, const char *prefix, double baseline,
                                   rp_restatement *out) {
    static const char *const keys[] = {"fx", "fy", "cx", "cy"};
    double k[4];
    for (int i = 0; i < 4; i++)
        k[i] = rp_restated_number(out, rp_find_joined(root, prefix, keys[i]));
    for (int side = 0; side < 2; side++) {
        restate_lens(root, side ? "right" : "left", prefix, out);
        rp_restate_numbers(out, "R", (double[])RP_MATRIX_IDENTITY, 9);
        rp_restate_numbers(
            out, "P", (double[]){k[0], 0, k[2], -side * k[0] * baseline, 0, k[1], k[3], 0, 0, 0, 1, 0}, 12);
    }
}

void rp_restate_orb_slam(const rp_node *root, rp_restatement *out) {
    const char *prefix = rp_node_find(root, "camera1.fx") ? "camera1." : "camera.";
    if (rp_node_find(root, "left.k")) {
        restate_rectification(root, out);
    } else if (rp_find_joined(root, prefix, "fx") && rp_node_find(root, "camera2.fx")) {
        /* The transform leads from the second camera to the first, which is the body. */
        restate_lens(root, "left", prefix, out);
        rp_restate_numbers(out, "T_BS", (double[]){1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0}, 12);
        restate_lens(root, "right", "camera2.", out);
        rp_restate_node(out, "T_BS", rp_node_find(root, "stereo.tc1c2|tlr"));
    } else if (rp_find_joined(root, prefix, "fx")) {
        double baseline = rectified_baseline(root, prefix, out);
        if (baseline != 0)
            restate_rectified_pair(root, prefix, baseline, out);
        else
            restate_lens(root, "", prefix, out);
    }
}
