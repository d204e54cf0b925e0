#include "geometry/matrix.h"

#include <math.h>
#include <string.h>

void rp_matrix_multiply(const double a[9], const double b[9], double product[9]) {
    double result[9];
    for (int row = 0; row < 9; row += 3)
        for (int column = 0; column < 3; column++)
            result[row + column] =
                a[row] * b[column] + a[row + 1] * b[column + 3] + a[row + 2] * b[column + 6];
    memcpy(product, result, sizeof result);
}

void rp_matrix_apply(const double matrix[9], const double vector[3], double result[3]) {
    double x = vector[0], y = vector[1], z = vector[2];
    for (size_t row = 0; row < 3; row++)
        result[row] = matrix[3 * row] * x + matrix[3 * row + 1] * y + matrix[3 * row + 2] * z;
}

void rp_matrix_transpose(const double matrix[9], double transposed[9]) {
    double result[9];
    for (int i = 0; i < 9; i++)
        result[i] = matrix[i % 3 * 3 + i / 3];
    memcpy(transposed, result, sizeof result);
}

static double at(const double matrix[9], int row, int column) {
    return matrix[row % 3 * 3 + column % 3];
}

static double cofactor(const double matrix[9], int row, int column) {
    return at(matrix, row + 1, column + 1) * at(matrix, row + 2, column + 2) -
           at(matrix, row + 1, column + 2) * at(matrix, row + 2, column + 1);
}

double rp_matrix_determinant(const double matrix[9]) {
    return matrix[0] * cofactor(matrix, 0, 0) + matrix[1] * cofactor(matrix, 0, 1) +
           matrix[2] * cofactor(matrix, 0, 2);
}

void rp_matrix_adjugate(const double matrix[9], double adjugate[9]) {
    double result[9];
    for (int i = 0; i < 9; i++)
        result[i] = cofactor(matrix, i % 3, i / 3);
    memcpy(adjugate, result, sizeof result);
}

bool rp_matrix_invert(const double matrix[9], double inverse[9]) {
    /* Judged against the determinant's own terms, so that scaling a row or a column changes nothing. */
    double terms = 0, determinant = rp_matrix_determinant(matrix), result[9];
    for (int i = 0; i < 3; i++)
        terms += fabs(matrix[i]) * (fabs(at(matrix, 1, i + 1) * at(matrix, 2, i + 2)) +
                                    fabs(at(matrix, 1, i + 2) * at(matrix, 2, i + 1)));
    if (!(fabs(determinant) > 1e-12 * terms))
        return false;
    rp_matrix_adjugate(matrix, result);
    for (int i = 0; i < 9; i++) {
        result[i] /= determinant;
        if (!isfinite(result[i]))
            return false;
    }
    memcpy(inverse, result, sizeof result);
    return true;
}
