/* Matching branches too much for a GPU, and its lists are on the host anyway, so the host does it. The frame
 * kernel only leaves each camera's values in the set, which so keeps its own when an option changes. */
#ifndef RP_KERNELS_TRIANGULATE_H
#define RP_KERNELS_TRIANGULATE_H

#include "kernels/engine/frame_kernel.h"
#include "kernels/parts/rig.h"

typedef struct rp_triangulate_note_values {
    double matrix[9], distortion[8], rotation[9], translation[3];
    double tolerance;
    int model, least_cameras;
} rp_triangulate_note_values;

RP_MATHS void rp_triangulate_note(const rp_triangulate_note_values *values, const rp_frame_tile *at) {
    void *note = rp_report_list(at, 1, 1, sizeof *values);
    if (RP_THREAD == 0)
        *(rp_triangulate_note_values *)note = *values;
}

#ifdef RP_HOST_HALF
#include "core/columns.h"
#include "geometry/triangulation.h"

static void join_spots(const rp_list *const *spots, const rp_list *const *notes, int count, rp_text *points) {
    rp_spot_view views[RP_MAX_VIEWS] = {0};
    for (int i = 0; i < count; i++) {
        const rp_triangulate_note_values *own = (const rp_triangulate_note_values *)(notes[i] + 1);
        rp_rig_camera *camera = &views[i].camera;
        camera->lens.model = (rp_lens_model)own->model;
        memcpy(camera->lens.matrix, own->matrix, sizeof own->matrix);
        memcpy(camera->lens.distortion, own->distortion, sizeof own->distortion);
        memcpy(camera->pose.rotation, own->rotation, sizeof own->rotation);
        memcpy(camera->pose.translation, own->translation, sizeof own->translation);
        views[i].spots = (const rp_spot *)(spots[i] + 1);
        views[i].count = (int)rp_list_kept(spots[i]);
    }
    const rp_triangulate_note_values *common = (const rp_triangulate_note_values *)(notes[0] + 1);
    rp_triangulate(views, count, common->tolerance, common->least_cameras, points);
}

static int count_least_cameras(const rp_setup *setup, int *least, rp_error *error) {
    const rp_argument *given = rp_option(setup, "min_cameras");
    int cameras = setup->selected_count;
    *least = given->text ? (int)given->numbers[0] : cameras > 2 ? 3 : 2;
    if (cameras > RP_MAX_VIEWS)
        return rp_fail(error, RP_ERROR_INVALID,
                       "%d cameras are over the limit of %d; choose some with only=", cameras, RP_MAX_VIEWS);
    if (cameras < *least)
        return rp_fail(error, RP_ERROR_INVALID,
                       "a point needs %d cameras, but it has only %d; give it more%s", *least, cameras,
                       *least > 2 ? ", or lower min_cameras=" : "");
    return RP_OK;
}

static int set_up_triangulate(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    rp_triangulate_note_values *values = phase->values;
    if (!setup->listed)
        return rp_fail(error, RP_ERROR_INVALID,
                       "the latest spots leaves this camera out; let one spots take all cameras, with "
                       "threshold@CAM=T if they differ, or leave it out here too with only=");
    RP_TRY(count_least_cameras(setup, &values->least_cameras, error));
    rp_rig_camera camera;
    RP_TRY(rp_take_rig_camera(setup, setup->listed, phase, &camera, error));
    values->model = camera.lens.model;
    memcpy(values->matrix, camera.lens.matrix, sizeof values->matrix);
    memcpy(values->distortion, camera.lens.distortion, sizeof values->distortion);
    memcpy(values->rotation, camera.pose.rotation, sizeof values->rotation);
    memcpy(values->translation, camera.pose.translation, sizeof values->translation);
    values->tolerance = rp_number(setup, "tolerance");
    phase->operation = RP_OP_triangulate_note;
    phase->tiles = 1;
    phase->list_capacity = rp_divide_up(sizeof *values, sizeof(rp_point));
    return RP_OK;
}

static const rp_stage rp_triangulate_stage = {
    .group = RP_GROUP_MEASURES,
    .summary =
        "After `spots`: matches them across cameras, and lists `set,x,y,z,error,cameras` for each point, "
        "in the rig's coordinates and unit.",
    .details =
        "Each spot serves once. Matches with more cameras come first, and then those with less `error`: "
        "the root mean square distance between their spots and where the point appears. Pixels are "
        "those that `spots` saw. It runs on the host. See measuring.md#points-in-space.",
    .options = {RP_RIG_OPTION_ROWS,
                {"out", "FILE.csv", "where the rows go; - for standard output", .optional = true,
                 .for_all = true},
                {"tolerance", "PIXELS", "how far each spot may be from where its point appears",
                 .fallback = "1.5", RP_NUMBER(0.001, 100), .for_all = true},
                {"min_cameras", "N", "that must see a point; 3 unless given, or 2 in a rig of two",
                 .optional = true, RP_NUMBER(2, RP_MAX_VIEWS), .whole = true, .for_all = true}},
    .reads_list = "spots",
    .lists = {{"points", "out", RP_POINT_COLUMNS, .join = join_spots}},
    .values_size = sizeof(rp_triangulate_note_values),
    .effect = RP_ONLY_READS,
    .check_claims = rp_check_poses,
    .set_up = set_up_triangulate,
};
#endif

#endif
