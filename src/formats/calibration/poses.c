#include "formats/calibration/poses.h"

#include "geometry/matrix.h"

#include <string.h>

#define ROTATION_KEYS "r|rotation|rotationmatrix|rot|rvec"
#define TRANSLATION_KEYS "t|translation|translationvector|trans|tvec"
/* Transforms of 4x4. Kalibr's T_a_b leads from b to a; EuRoC's T_BS leads from the sensor to the body. */
#define FROM_PREVIOUS_KEY "tcncnm1"
#define FROM_BODY_KEYS "tcamimu"
#define TO_BODY_KEYS "timucam|tbs"

static int take_rotation(const rp_node *node, const rp_numbers *numbers, double rotation[9],
                         rp_error *error) {
    if (numbers->count == 3)
        rp_rotation_from_vector(numbers->values, rotation);
    else if (rp_numbers_fit(numbers, 3, 3) && rp_is_rotation(numbers->values))
        memcpy(rotation, numbers->values, 9 * sizeof *rotation);
    else
        return rp_fail_node(error, node,
                            "this is not a rotation; give an orthonormal 3x3 matrix or a Rodrigues vector");
    return RP_OK;
}

int rp_read_rotation(const rp_node *node, double rotation[9], rp_error *error) {
    rp_numbers numbers;
    RP_TRY(rp_node_numbers(node, &numbers, error));
    return take_rotation(node, &numbers, rotation, error);
}

static int read_parts(const rp_node *rotation, const rp_node *translation, rp_pose *pose, rp_error *error) {
    rp_numbers numbers;
    RP_TRY(rp_node_numbers(translation, &numbers, error));
    if (numbers.count != 3)
        return rp_fail_node(error, translation, "these %d numbers are not a translation; give 3",
                            numbers.count);
    memcpy(pose->translation, numbers.values, sizeof pose->translation);
    return rp_read_rotation(rotation, pose->rotation, error);
}

static int read_transform(const rp_node *node, rp_pose *pose, rp_error *error) {
    rp_numbers numbers, rotation = {.count = 9};
    RP_TRY(rp_node_numbers(node, &numbers, error));
    if (!rp_numbers_fit(&numbers, 4, 4) && !rp_numbers_fit(&numbers, 3, 4))
        return rp_fail_node(error, node, "these %d numbers are not a transform; give 4 rows of 4",
                            numbers.count);
    const double *m = numbers.values;
    if (m[12] != 0 || m[13] != 0 || m[14] != 0)
        return rp_fail_node(error, node, "its last row is not 0 0 0 1; transpose it, if it is by columns");
    for (size_t row = 0; row < 3; row++) {
        memcpy(rotation.values + 3 * row, m + 4 * row, 3 * sizeof *m);
        pose->translation[row] = m[4 * row + 3];
    }
    return take_rotation(node, &rotation, pose->rotation, error);
}

/* A rectified pair's P is K [I | t], from coordinates that both share, and R turns a camera into those. */
static int read_rectified_pose(const rp_lens_entry *entry, rp_pose *pose, const rp_node **source,
                               rp_error *error) {
    const rp_node *rotation = rp_lens_entry_array(entry, RP_RECTIFICATION_KEYS);
    const rp_node *projection = rp_lens_entry_array(entry, RP_PROJECTION_KEYS);
    rp_numbers numbers = {0};
    if (rotation && projection)
        RP_TRY(rp_node_numbers(projection, &numbers, error));
    const double *p = numbers.values;
    double inverse[9];
    if (!rp_numbers_fit(&numbers, 3, 4) ||
        !rp_matrix_invert((double[]){p[0], p[1], p[2], p[4], p[5], p[6], p[8], p[9], p[10]}, inverse))
        return RP_OK;
    rp_pose to_rig = {0};
    RP_TRY(rp_read_rotation(rotation, to_rig.rotation, error));
    rp_matrix_apply(inverse, (double[]){-p[3], -p[7], -p[11]}, to_rig.translation);
    *pose = rp_pose_inverse(&to_rig);
    *source = projection;
    return RP_OK;
}

/* From the coordinates that the file's cameras share: a rig's, a room's or an IMU's. */
static int read_own_pose(const rp_lens_entry *entry, rp_pose *pose, const rp_node **source, rp_error *error) {
    const rp_node *rotation = rp_lens_entry_array(entry, ROTATION_KEYS);
    if (rotation && (*source = rp_lens_entry_array(entry, TRANSLATION_KEYS)))
        return read_parts(rotation, *source, pose, error);
    if ((*source = rp_lens_entry_array(entry, FROM_BODY_KEYS)))
        return read_transform(*source, pose, error);
    if (!(*source = rp_lens_entry_array(entry, TO_BODY_KEYS)))
        return read_rectified_pose(entry, pose, source, error);
    RP_TRY(read_transform(*source, pose, error));
    *pose = rp_pose_inverse(pose);
    return RP_OK;
}

/* From the entry before it: by Kalibr's chain, or by the R and T that a pair shares. */
static int read_link(const rp_lens_entries *entries, int index, rp_pose *pose, const rp_node **source,
                     rp_error *error) {
    const rp_lens_entry *items = entries->items;
    if ((*source = rp_lens_entry_array(&items[index], FROM_PREVIOUS_KEY)))
        return read_transform(*source, pose, error);
    if (entries->count != 2)
        return RP_OK;
    const rp_node *shared = items[0].mapping == items[1].mapping ? items->mapping : items->root;
    const rp_node *rotation = rp_node_find(shared, ROTATION_KEYS);
    *source = rotation ? rp_node_find(shared, TRANSLATION_KEYS) : NULL;
    return *source ? read_parts(rotation, *source, pose, error) : RP_OK;
}

static int follow_links(const rp_lens_entries *entries, int from, int to, rp_pose *pose,
                        const rp_node **source, rp_error *error) {
    *pose = (rp_pose)RP_POSE_IDENTITY;
    *source = NULL;
    for (int i = (from < to ? from : to) + 1; i <= (from < to ? to : from); i++) {
        rp_pose link;
        RP_TRY(read_link(entries, i, &link, source, error));
        if (!*source)
            return RP_OK;
        *pose = rp_pose_chain(pose, &link);
    }
    if (from > to)
        *pose = rp_pose_inverse(pose);
    return RP_OK;
}

int rp_read_pair_pose(const rp_lens_entries *entries, int from, int to, rp_pose *pose, const rp_node **source,
                      rp_error *error) {
    RP_TRY(follow_links(entries, from, to, pose, source, error));
    if (*source)
        return RP_OK;
    rp_pose first, second;
    RP_TRY(read_own_pose(&entries->items[from], &first, source, error));
    if (*source)
        RP_TRY(read_own_pose(&entries->items[to], &second, source, error));
    if (*source)
        *pose = rp_pose_between(&first, &second);
    return RP_OK;
}

int rp_read_rig_pose(const rp_lens_entries *entries, int index, rp_pose *pose, const rp_node **source,
                     rp_error *error) {
    const rp_lens_entry *first = entries->items;
    /* Kalibr's rig starts at its first camera, with an IMU or without. */
    bool has_own_origin = entries->count == 1 || (rp_lens_entry_array(first, ROTATION_KEYS) &&
                                                  rp_lens_entry_array(first, TRANSLATION_KEYS));
    if (has_own_origin)
        return read_own_pose(first + index, pose, source, error);
    RP_TRY(rp_read_pair_pose(entries, 0, index ? index : 1, pose, source, error));
    if (!index)
        *pose = (rp_pose)RP_POSE_IDENTITY;
    return RP_OK;
}
