#include "geometry/pose.h"

#include "geometry/matrix.h"

#include <math.h>
#include <string.h>

double rp_vector_length(const double vector[3]) {
    return hypot(hypot(vector[0], vector[1]), vector[2]);
}

void rp_rotation_from_quaternion(double w, const double axis[3], double rotation[9]) {
    double x = axis[0], y = axis[1], z = axis[2], scale = 2 / (w * w + x * x + y * y + z * z);
    double cross[9] = {0, -z, y, z, 0, -x, -y, x, 0};
    rp_matrix_multiply(cross, cross, rotation);
    for (int i = 0; i < 9; i++)
        rotation[i] = (i % 4 == 0) + scale * (w * cross[i] + rotation[i]);
}

void rp_rotation_from_vector(const double vector[3], double rotation[9]) {
    double angle = rp_vector_length(vector), scale = angle > 0 ? sin(angle / 2) / angle : 0;
    rp_rotation_from_quaternion(
        cos(angle / 2), (double[]){scale * vector[0], scale * vector[1], scale * vector[2]}, rotation);
}

/* Files round their rotations. Averaging with the inverse transpose converges on the nearest true one. */
static void nearest_rotation(const double rounded[9], double rotation[9]) {
    memcpy(rotation, rounded, 9 * sizeof *rotation);
    double other[9];
    for (int step = 0; step < 4 && rp_matrix_invert(rotation, other); step++) {
        rp_matrix_transpose(other, other);
        for (int i = 0; i < 9; i++)
            rotation[i] = (rotation[i] + other[i]) / 2;
    }
}

void rp_rotation_halve(const double rounded[9], double half[9]) {
    double r[9];
    nearest_rotation(rounded, r);
    double axis[3] = {r[7] - r[5], r[2] - r[6], r[3] - r[1]}, sine = rp_vector_length(axis) / 2;
    double angle = atan2(sine, (r[0] + r[4] + r[8] - 1) / 2);
    for (int i = 0; i < 3; i++)
        axis[i] *= sine > 0 ? angle / (4 * sine) : 0;
    rp_rotation_from_vector(axis, half);
}

bool rp_is_rotation(const double matrix[9]) {
    const double rounding = 5e-3; /* lets three decimals pass */
    double product[9];
    rp_matrix_transpose(matrix, product);
    rp_matrix_multiply(matrix, product, product);
    for (int i = 0; i < 9; i++)
        if (!(fabs(product[i] - (i % 4 == 0)) <= rounding))
            return false;
    return rp_matrix_determinant(matrix) > 0;
}

void rp_pose_apply(const rp_pose *pose, const double point[3], double result[3]) {
    rp_matrix_apply(pose->rotation, point, result);
    for (int i = 0; i < 3; i++)
        result[i] += pose->translation[i];
}

rp_pose rp_pose_chain(const rp_pose *first, const rp_pose *then) {
    rp_pose both;
    rp_matrix_multiply(then->rotation, first->rotation, both.rotation);
    rp_pose_apply(then, first->translation, both.translation);
    return both;
}

rp_pose rp_pose_inverse(const rp_pose *pose) {
    const double *t = pose->translation;
    rp_pose inverse = RP_POSE_IDENTITY;
    rp_matrix_invert(pose->rotation, inverse.rotation);
    rp_matrix_apply(inverse.rotation, (double[]){-t[0], -t[1], -t[2]}, inverse.translation);
    return inverse;
}

rp_pose rp_pose_between(const rp_pose *from, const rp_pose *to) {
    rp_pose to_rig = rp_pose_inverse(from);
    return rp_pose_chain(&to_rig, to);
}
