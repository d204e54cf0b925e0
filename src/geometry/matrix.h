/* 3x3 matrices, by rows. A result may be the same array as an argument. */
#ifndef RP_GEOMETRY_MATRIX_H
#define RP_GEOMETRY_MATRIX_H

#include <stdbool.h>

#define RP_MATRIX_IDENTITY                                                                                   \
    { 1, 0, 0, 0, 1, 0, 0, 0, 1 }

void rp_matrix_multiply(const double a[9], const double b[9], double product[9]);
void rp_matrix_apply(const double matrix[9], const double vector[3], double result[3]);
void rp_matrix_transpose(const double matrix[9], double transposed[9]);
double rp_matrix_determinant(const double matrix[9]);
/* The inverse times the determinant; a singular matrix has one too. */
void rp_matrix_adjugate(const double matrix[9], double adjugate[9]);
/* The true inverse, not rescaled. False, with `inverse` untouched, if the matrix is singular or not finite.
 */
bool rp_matrix_invert(const double matrix[9], double inverse[9]);

#endif
