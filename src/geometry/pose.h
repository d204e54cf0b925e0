/* Rotations, as 3x3 matrices by rows, and poses. */
#ifndef RP_GEOMETRY_POSE_H
#define RP_GEOMETRY_POSE_H

#include <stdbool.h>

/* Takes a point from the first camera's coordinates to the second's. */
typedef struct rp_pose {
    double rotation[9], translation[3];
} rp_pose;

#define RP_POSE_IDENTITY                                                                                     \
    {                                                                                                        \
        {1, 0, 0, 0, 1, 0, 0, 0, 1}, {                                                                       \
            0, 0, 0                                                                                          \
        }                                                                                                    \
    }

/* `result` may be `point`. */
void rp_pose_apply(const rp_pose *pose, const double point[3], double result[3]);
rp_pose rp_pose_chain(const rp_pose *first, const rp_pose *then);
/* Exact also for a rotation that a file has rounded. */
rp_pose rp_pose_inverse(const rp_pose *pose);
/* From one camera to another, given the pose of each in their rig. */
rp_pose rp_pose_between(const rp_pose *from, const rp_pose *to);

double rp_vector_length(const double vector[3]);

/* From an axis whose length is the angle in radians. */
void rp_rotation_from_vector(const double vector[3], double rotation[9]);
/* The quaternion need not have unit length. */
void rp_rotation_from_quaternion(double w, const double axis[3], double rotation[9]);
/* Half the angle about the same axis. The input may be rounded, as in a file. */
void rp_rotation_halve(const double rounded[9], double half[9]);
/* Allows for rounding to three decimals. */
bool rp_is_rotation(const double matrix[9]);

#endif
