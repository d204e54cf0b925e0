#include "tools/rig/cholesky.h"

#include <math.h>
#include <stddef.h>

bool rp_cholesky_factor(double *matrix, int n) {
    for (int i = 0; i < n; i++) {
        double *row = matrix + (size_t)i * n;
        for (int j = 0; j < i; j++) {
            const double *above = matrix + (size_t)j * n;
            row[j] = (row[j] - rp_dot(row, above, j)) / above[j];
        }
        double rest = row[i] - rp_dot(row, row, i);
        if (!(rest > 0))
            return false;
        row[i] = sqrt(rest);
    }
    return true;
}

void rp_cholesky_forward(const double *factor, int n, double *vector) {
    for (int i = 0; i < n; i++, factor += n)
        vector[i] = (vector[i] - rp_dot(factor, vector, i)) / factor[i];
}

void rp_cholesky_back(const double *factor, int n, double *vector) {
    for (int i = n - 1; i >= 0; i--) {
        const double *row = factor + (size_t)i * n;
        vector[i] /= row[i];
        for (int j = 0; j < i; j++)
            vector[j] -= row[j] * vector[i];
    }
}
