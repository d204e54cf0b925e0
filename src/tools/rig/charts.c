#include "tools/rig/charts.h"

#include "core/printable.h"
#include "formats/text/encoding.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Every picture is this wide in its own units. */
enum { WIDTH = 400, HEIGHT = 300, MOST_DOTS = 5000 };

void rp_html_add(rp_text *page, const char *words) {
    rp_text printable = {0}, valid = {0};
    rp_text_add_printable(&printable, words, strlen(words));
    if (printable.length)
        rp_text_add_decoded(&valid, printable.data, printable.length, RP_UTF8);
    for (size_t i = 0; i < valid.length; i++)
        rp_text_print(page, strchr("<>&\"'", valid.data[i]) ? "&#%d;" : "%c", valid.data[i]);
    page->failed |= printable.failed || valid.failed;
    free(printable.data);
    free(valid.data);
}

static void begin_picture(const char *kind, double height, rp_text *page) {
    rp_text_print(page, "<svg class='%s' role=img aria-label='%s' viewBox='0 0 %d %.1f'>", kind, kind, WIDTH,
                  height);
}

/* A dot lies at `origin` plus `scale` times its corner's pixel or residual. */
typedef struct dots {
    bool are_residuals;
    double origin[2], scale;
} dots;

static void draw_dots(const rp_bundle *bundle, int camera, dots place, rp_text *page) {
    rp_fit_summary fit = rp_sum_up(bundle, camera);
    for (int left_out = 0; left_out < 2; left_out++) {
        int stride = 1 + (left_out ? fit.corners_left_out : fit.corners) / MOST_DOTS, seen = 0;
        rp_text_print(page, "<path class='dots %s' d='", left_out ? "out" : "used");
        RP_EACH_VIEW(view, bundle) {
            for (int i = 0; view->camera == camera && i < view->count; i++) {
                const rp_corner *corner = &view->corners[i];
                const double *at = place.are_residuals ? corner->residual : corner->pixel;
                if ((corner->is_outlier || view->state != RP_VIEW_USED) == left_out && seen++ % stride == 0)
                    rp_text_print(page, "M%.1f %.1fh0", place.origin[0] + place.scale * at[0],
                                  place.origin[1] + place.scale * at[1]);
            }
        }
        rp_text_print(page, "'/>");
    }
}

void rp_draw_coverage(const rp_bundle *bundle, int camera, rp_text *page) {
    double scale = WIDTH / fmax(bundle->cameras[camera].width, 1);
    begin_picture("coverage", scale * bundle->cameras[camera].height, page);
    draw_dots(bundle, camera, (dots){.scale = scale}, page);
    rp_text_print(page, "</svg>");
}

void rp_draw_residuals(const rp_bundle *bundle, int camera, rp_text *page) {
    enum { RING = 35, X = WIDTH / 2, Y = HEIGHT / 2 };
    double rms = rp_sum_up(bundle, camera).rms, unit = rms > 0 ? rms : 1;
    begin_picture("residuals", HEIGHT, page);
    draw_dots(bundle, camera, (dots){true, {X, Y}, RING / unit}, page);
    rp_text_print(page,
                  "<path class=axis d='M0 %dH%dM%d 0V%d'/><circle class=axis cx=%d cy=%d r=%d /><circle "
                  "class=axis cx=%d cy=%d r=%d /><text x=%d y=%d>%.2f px</text></svg>",
                  Y, WIDTH, X, HEIGHT, X, Y, RING, X, Y, 3 * RING, X + 3 * RING + 4, Y - 5, 3 * unit);
}

static double view_rms(const rp_board_view *view) {
    double squares = 0;
    int count = 0;
    for (const rp_corner *corner = view->corners; corner < view->corners + view->count; corner++) {
        bool counts = !corner->is_outlier || view->state == RP_VIEW_UNFIT;
        squares += counts ? pow(hypot(corner->residual[0], corner->residual[1]), 2) : 0;
        count += counts;
    }
    return sqrt(squares / fmax(count, 1));
}

void rp_draw_view_errors(const rp_bundle *bundle, int camera, rp_text *page) {
    enum { TOP = 22 };
    static const char *const notes[] = {[RP_VIEW_USED] = "",
                                        [RP_VIEW_UNFIT] = ", left out as its corners do not fit",
                                        [RP_VIEW_DISAGREES] = ", left out as the cameras disagree"};
    double most = 0.01;
    rp_fit_summary fit = rp_sum_up(bundle, camera);
    RP_EACH_VIEW(view, bundle)
        if (view->camera == camera && (view->state == RP_VIEW_USED || fit.views < fit.views_left_out))
            most = fmax(most, view_rms(view));
    double step = WIDTH / fmax(fit.views + fit.views_left_out, 1), x = 0;
    begin_picture("views", HEIGHT, page);
    RP_EACH_VIEW(view, bundle) {
        if (view->camera != camera)
            continue;
        double height = fmin(view_rms(view) / most * (HEIGHT - TOP), HEIGHT);
        rp_text_print(page, "<rect class=%s x=%.2f y=%.1f width=%.2f height=%.1f><title>set ",
                      view->state == RP_VIEW_USED ? "used" : "out", x + 0.1 * step, HEIGHT - height,
                      0.8 * step, height);
        rp_html_add(page, bundle->shots[view->shot].name);
        rp_text_print(page, ": %.2f px%s</title></rect>", view_rms(view), notes[view->state]);
        x += step;
    }
    rp_text_print(page, "<path class=axis d='M0 %dH%d'/><text x=4 y=%d>%.2f px</text></svg>", TOP, WIDTH,
                  TOP - 6, most);
}

/* ---- The poses ---- */

/* From the rig's coordinates to the picture's. */
typedef struct projection {
    double axes[2][3], scale, centre[2];
} projection;

static void project(const projection *onto, const rp_pose *to_rig, const double point[3], double at[2]) {
    double moved[3];
    rp_pose_apply(to_rig, point, moved);
    for (int i = 0; i < 2; i++) {
        const double *axis = onto->axes[i];
        at[i] =
            onto->centre[i] + onto->scale * (axis[0] * moved[0] + axis[1] * moved[1] + axis[2] * moved[2]);
    }
}

static void draw_line(const projection *onto, const rp_pose *to_rig, const double (*points)[3], int count,
                      rp_text *page) {
    for (int i = 0; i < count; i++) {
        double at[2];
        project(onto, to_rig, points[i], at);
        rp_text_print(page, "%c%.1f %.1f", i ? 'L' : 'M', at[0], at[1]);
    }
}

/* So that all cameras and boards fit. */
static void frame_rig(const rp_bundle *bundle, projection *onto) {
    const rp_target *target = bundle->target;
    double low[2] = {0, 0}, high[2] = {0, 0}, at[2];
    for (int i = -bundle->camera_count; i < bundle->shot_count; i++) {
        rp_pose to_rig = i < 0 ? rp_pose_inverse(&bundle->cameras[-1 - i].pose) : bundle->shots[i].pose;
        double radius = i < 0 ? 0 : hypot(target->columns, target->rows) * target->square / 2;
        project(onto, &to_rig, (double[3]){0}, at);
        for (int axis = 0; axis < 2; axis++) {
            low[axis] = fmin(low[axis], at[axis] - radius);
            high[axis] = fmax(high[axis], at[axis] + radius);
        }
    }
    onto->scale = 0.78 * fmin(WIDTH / (high[0] - low[0]), HEIGHT / (high[1] - low[1]));
    onto->centre[0] = (WIDTH - onto->scale * (low[0] + high[0])) / 2;
    onto->centre[1] = (HEIGHT - onto->scale * (low[1] + high[1])) / 2;
}

static void draw_camera(const rp_bundle_camera *camera, int number, const projection *onto, rp_text *page) {
    double z = 16 / onto->scale, x = z / 2, y = x * camera->height / camera->width, at[2];
    const double pyramid[][3] = {{0, 0, 0}, {-x, -y, z}, {x, -y, z}, {0, 0, 0},  {x, y, z},  {-x, y, z},
                                 {0, 0, 0}, {x, -y, z},  {x, y, z},  {-x, y, z}, {-x, -y, z}};
    rp_pose to_rig = rp_pose_inverse(&camera->pose);
    rp_text_print(page, "<g class=camera><title>");
    rp_html_add(page, camera->name);
    rp_text_print(page, "</title><path d='");
    draw_line(onto, &to_rig, pyramid, RP_COUNT(pyramid), page);
    project(onto, &to_rig, (double[]){0, 0, -0.7 * z}, at);
    rp_text_print(page, "'/><text x=%.1f y=%.1f>%d</text></g>", at[0], at[1] + 4, number);
}

void rp_draw_poses(const rp_bundle *bundle, rp_viewpoint from, rp_text *page) {
    static const projection viewpoints[] = {[RP_FROM_ABOVE] = {{{1, 0, 0}, {0, 0, -1}}, .scale = 1},
                                            [RP_FROM_BEHIND] = {{{1, 0, 0}, {0, 1, 0}}, .scale = 1},
                                            [RP_FROM_THE_RIGHT] = {{{0, 0, 1}, {0, 1, 0}}, .scale = 1}};
    projection onto = viewpoints[from];
    frame_rig(bundle, &onto);
    double corner[3];
    rp_board_point(bundle->target, 0, corner);
    double x = corner[0], y = corner[1], metres = pow(10, floor(log10(WIDTH / 3.0 / onto.scale)));
    const double board[][3] = {{x, y, 0}, {-x, y, 0}, {-x, -y, 0}, {x, -y, 0}, {x, y, 0}};
    begin_picture("poses", HEIGHT, page);
    rp_text_print(page, "<path class=boards d='");
    for (int i = 0; i < bundle->shot_count; i++)
        draw_line(&onto, &bundle->shots[i].pose, board, RP_COUNT(board), page);
    rp_text_print(page, "'/><path class=axis d='M8 %dv5h%.1fv-5'/><text x=8 y=%d>%g m</text>", HEIGHT - 13,
                  metres * onto.scale, HEIGHT - 17, metres);
    for (int i = 0; i < bundle->camera_count; i++)
        draw_camera(&bundle->cameras[i], i + 1, &onto, page);
    rp_text_print(page, "</svg>");
}
