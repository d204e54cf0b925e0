/* Rotations, as 3x3 matrices by rows, and poses. */
#ifndef RP_GEOMETRY_POSE_H
#define RP_GEOMETRY_POSE_H

#include <stdbool.h>

/* Takes a point from the first camera's coordinates to the second's. */
typedef struct rp_pose {
    double rotation[9], translation[3];
} rp_pose;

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
