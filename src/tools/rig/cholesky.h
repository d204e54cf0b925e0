/* Solves with a dense, positive definite matrix of n x n, by rows. LAPACK would slow every command's start.
 */
#ifndef RP_TOOLS_RIG_CHOLESKY_H
#define RP_TOOLS_RIG_CHOLESKY_H

#include <stdbool.h>

/* Turns the lower triangle into L, where L L' is the matrix. False if it is not positive definite. */
bool rp_cholesky_factor(double *matrix, int n);
/* In place, they divide a vector by L and by L'. One after the other, they solve the system. */
void rp_cholesky_forward(const double *factor, int n, double *vector);
void rp_cholesky_back(const double *factor, int n, double *vector);

static inline double rp_dot(const double *a, const double *b, int n) {
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += a[i] * b[i];
    return sum;
}

#endif
