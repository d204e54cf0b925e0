#include "tools/rig/report.h"

#include "tools/rig/charts.h"
#include "tools/rig/variety.h"

#include <math.h>

static const char head[] =
    "<!doctype html>\n<html lang=en><meta charset=utf-8>\n"
    "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<meta name=viewport content='width=device-width, "
    "initial-scale=1'>\n<title>Calibration</title>\n<style>\n"
    ":root { color-scheme: light dark; --used: #2a7fd0; --out: #e0442e; --faint: #8885 }\n"
    "body { font: 15px/1.45 system-ui, sans-serif; max-width: 76em; margin: 1.5em auto; padding: 0 1em }\n"
    "h1, h2, h3, li { overflow-wrap: anywhere }\n"
    "#findings { padding: 0; list-style: none }\n"
    "#findings li { margin: .4em 0; padding: .4em .8em; border-left: 4px solid #e6a100; background: #8881 }\n"
    "#findings .failure { border-color: var(--out) }\n"
    ".table { overflow-x: auto; margin-top: .6em }\n"
    "table { border-collapse: collapse; font-variant-numeric: tabular-nums; white-space: nowrap }\n"
    "th, td { padding: .25em .7em; text-align: right; border-bottom: 1px solid var(--faint) }\n"
    "th { white-space: normal; vertical-align: bottom }\n"
    "tr > :nth-child(2) { text-align: left }\n"
    ".pictures { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(20em, 100%), 1fr)); gap: "
    "1em }\n"
    "figure { margin: 0 }\n"
    "figcaption { font-size: .87em; opacity: .8 }\n"
    "svg { display: block; width: 100%; outline: 1px solid var(--faint); fill: none }\n"
    "text { fill: currentColor; font-size: 12px }\n"
    ".axis { stroke: currentColor; opacity: .5 }\n"
    ".dots { stroke: var(--used); stroke-width: 2.2; stroke-linecap: round }\n"
    ".dots.out { stroke: var(--out); stroke-width: 3 }\n"
    "rect { fill: var(--used) }\n"
    "rect.out { fill: var(--out) }\n"
    ".boards { stroke: var(--used); opacity: .4; stroke-width: .6 }\n"
    ".camera path { stroke: currentColor; stroke-linejoin: round }\n"
    ".camera text { text-anchor: middle; font-weight: bold }\n"
    "</style>\n";

static void print_verdict(const rp_bundle *bundle, const rp_verdict *verdict, rp_text *page) {
    const rp_target *target = bundle->target;
    rp_fit_summary fit = rp_sum_up(bundle, RP_ALL_CAMERAS);
    rp_text_print(page,
                  "<h1>%s</h1>\n<p id=summary>%d camera%s, and a %s of %dx%d %s. A square is %g mm wide. ",
                  verdict->failures ? "This calibration failed" : "Calibration", bundle->camera_count,
                  rp_plural(bundle->camera_count), target->is_charuco ? "ChArUco board" : "chessboard",
                  target->columns + target->is_charuco, target->rows + target->is_charuco,
                  target->is_charuco ? "squares" : "inner corners", 1000 * target->square);
    if (verdict->failures)
        rp_text_print(page, "No calibration files were written.");
    else
        rp_text_print(page, "The RMS error is <b>%.3f pixels</b> over %d corners; %d were left out.", fit.rms,
                      fit.corners, fit.corners_left_out);
    rp_text_print(page, "</p>\n<ul id=findings>\n");
    for (const char *finding = NULL; (finding = rp_next_finding(verdict, finding));) {
        rp_text_print(page, "<li class=%s>", *finding == RP_FAILURE ? "failure" : "warning");
        rp_html_add(page, finding + 1);
        rp_text_print(page, "</li>\n");
    }
    rp_text_print(page, "</ul>\n");
}

static void begin_row(const rp_bundle *bundle, int camera, rp_text *page) {
    rp_text_print(page, "\n<tr><td>%d<td class=name>", camera + 1);
    rp_html_add(page, bundle->cameras[camera].name);
}

static void print_lenses(const rp_bundle *bundle, bool has_lenses, rp_text *page) {
    rp_text_print(
        page,
        "<h2>Cameras</h2>\n<div class=table><table id=lenses><tr><th><th>Camera<th>Size<th>Frames "
        "searched<th>Boards found<th>Coverage%s",
        has_lenses ? "<th>Views used<th>Corners left out<th>RMS, px<th>Model<th>fx<th>fy<th>cx<th>cy" : "");
    for (int i = 0; i < bundle->camera_count; i++) {
        const rp_bundle_camera *camera = &bundle->cameras[i];
        rp_fit_summary fit = rp_sum_up(bundle, i);
        begin_row(bundle, i, page);
        rp_text_print(page, "<td>%dx%d<td>%d<td>%d<td>%.0f %%", camera->width, camera->height, camera->frames,
                      camera->boards, 100 * rp_coverage(bundle, i));
        if (!has_lenses)
            continue;
        rp_text_print(page, "<td>%d<td>%d of %d<td>%.3f<td>%s", fit.views, fit.corners_left_out,
                      fit.corners + fit.corners_left_out, fit.rms, rp_models[camera->model.kind].name);
        const double *k = camera->model.lens.matrix;
        rp_text_print(page, "<td>%.1f<td>%.1f<td>%.1f<td>%.1f", k[0], k[4], k[2], k[5]);
    }
    rp_text_print(page, "\n</table></div>\n");
}

static void print_poses(const rp_bundle *bundle, rp_text *page) {
    static const char *const captions[] = {"From above", "From behind", "From the right"};
    rp_text_print(page,
                  "<h2>Poses</h2>\n<p>As the first camera sees them: x is to its right, y down and z ahead. "
                  "Check one distance with a ruler, as a wrong square size shows nowhere else.</p>\n"
                  "<div class=pictures>");
    for (rp_viewpoint from = RP_FROM_ABOVE; from <= RP_FROM_THE_RIGHT; from++) {
        rp_text_print(page, "\n<figure>");
        rp_draw_poses(bundle, from, page);
        rp_text_print(page, "<figcaption>%s</figcaption></figure>", captions[from]);
    }
    rp_text_print(page, "\n</div>\n<div class=table><table id=poses><tr><th><th>Camera<th>x, mm<th>y, "
                        "mm<th>z, mm<th>Distance, mm<th>Turned by");
    for (int i = 0; i < bundle->camera_count; i++) {
        rp_pose to_rig = rp_pose_inverse(&bundle->cameras[i].pose);
        const double *r = to_rig.rotation;
        begin_row(bundle, i, page);
        for (int axis = 0; axis < 3; axis++)
            rp_text_print(page, "<td>%.2f", 1000 * to_rig.translation[axis] + 0.0);
        rp_text_print(page, "<td>%.2f<td>%.2f&deg;", 1000 * rp_vector_length(to_rig.translation),
                      acos(fmax(fmin((r[0] + r[4] + r[8] - 1) / 2, 1), -1)) * 180 / M_PI);
    }
    rp_text_print(page, "\n</table></div>\n");
}

static void print_camera(const rp_bundle *bundle, int camera, bool has_lens, rp_text *page) {
    rp_text_print(page, "<section><h3>");
    rp_html_add(page, bundle->cameras[camera].name);
    rp_text_print(page, "</h3><div class=pictures>\n<figure>");
    rp_draw_coverage(bundle, camera, page);
    rp_text_print(page, "<figcaption>Coverage: the corners in the frame</figcaption></figure>\n");
    if (has_lens) {
        rp_text_print(page, "<figure>");
        rp_draw_residuals(bundle, camera, page);
        rp_text_print(page,
                      "<figcaption>Residuals, with rings at 1 and 3 times their RMS</figcaption></figure>\n"
                      "<figure>");
        rp_draw_view_errors(bundle, camera, page);
        rp_text_print(page,
                      "<figcaption>Each view's RMS; point at a bar for its set</figcaption></figure>\n");
    }
    rp_text_print(page, "</div></section>\n");
}

void rp_print_rig_report(const rp_bundle *bundle, const rp_verdict *verdict, rp_text *page) {
    rp_text_print(page, "%s", head);
    print_verdict(bundle, verdict, page);
    print_lenses(bundle, verdict->progress >= RP_HAS_LENSES, page);
    if (verdict->progress == RP_HAS_POSES)
        print_poses(bundle, page);
    rp_text_print(page, "<h2>Coverage and residuals</h2>\n<p>What was left out is red.</p>\n");
    for (int i = 0; i < bundle->camera_count; i++)
        print_camera(bundle, i, verdict->progress >= RP_HAS_LENSES, page);
    rp_text_print(page, "</html>\n");
}
