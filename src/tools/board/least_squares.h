/* Small linear least-squares problems, by their normal equations. */
#ifndef RP_TOOLS_BOARD_LEAST_SQUARES_H
#define RP_TOOLS_BOARD_LEAST_SQUARES_H

#include <complex.h>
#include <stdbool.h>

enum { RP_MAX_UNKNOWNS = 10 };

/* Starts zeroed. Complex values make two problems with the same terms. */
typedef struct rp_least_squares {
    double normal[RP_MAX_UNKNOWNS][RP_MAX_UNKNOWNS]; /* only the upper triangle */
    double complex unknowns[RP_MAX_UNKNOWNS];        /* the right-hand side, until it is solved */
} rp_least_squares;

static inline void rp_least_squares_add(rp_least_squares *problem, int count, const double *terms,
                                        double complex value, double weight) {
    for (int i = 0; i < count; i++) {
        for (int j = i; j < count; j++)
            problem->normal[i][j] += weight * terms[i] * terms[j];
        problem->unknowns[i] += weight * terms[i] * value;
    }
}

/* False if the unknowns are not determined. */
static inline bool rp_least_squares_solve(rp_least_squares *problem, int count) {
    for (int i = 0; i < count; i++) {
        if (!(problem->normal[i][i] > 0))
            return false;
        for (int j = i + 1; j < count; j++) {
            double factor = problem->normal[i][j] / problem->normal[i][i];
            for (int k = j; k < count; k++)
                problem->normal[j][k] -= factor * problem->normal[i][k];
            problem->unknowns[j] -= factor * problem->unknowns[i];
        }
    }
    for (int i = count - 1; i >= 0; i--) {
        for (int j = i + 1; j < count; j++)
            problem->unknowns[i] -= problem->normal[i][j] * problem->unknowns[j];
        problem->unknowns[i] /= problem->normal[i][i];
    }
    return true;
}

#endif
