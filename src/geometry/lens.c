#include "geometry/lens.h"

#include "geometry/matrix.h"

#include <math.h>

static void undistort_pinhole(const double k[8], double point[2]) {
    enum { STEPS = 5 };
    double x = point[0], y = point[1];
    for (int step = 0; step < STEPS; step++) {
        double r2 = x * x + y * y;
        double shrink =
            (1 + r2 * (k[5] + r2 * (k[6] + r2 * k[7]))) / (1 + r2 * (k[0] + r2 * (k[1] + r2 * k[4])));
        if (shrink < 0)
            return;
        double shift_x = 2 * k[2] * x * y + k[3] * (r2 + 2 * x * x);
        double shift_y = 2 * k[3] * x * y + k[2] * (r2 + 2 * y * y);
        x = (point[0] - shift_x) * shrink;
        y = (point[1] - shift_y) * shrink;
    }
    point[0] = x;
    point[1] = y;
}

static void undistort_fisheye(const double k[8], double point[2]) {
    enum { STEPS = 10 };
    double radius = fmin(hypot(point[0], point[1]), M_PI_2), angle = radius, excess = 0;
    for (int step = 0; step < STEPS; step++) {
        double a2 = angle * angle;
        excess = angle * (1 + a2 * (k[0] + a2 * (k[1] + a2 * (k[2] + a2 * k[3])))) - radius;
        angle -= excess / (1 + a2 * (3 * k[0] + a2 * (5 * k[1] + a2 * (7 * k[2] + a2 * 9 * k[3]))));
    }
    if (fabs(excess) > 1e-6 || angle < 0)
        angle = NAN; /* the polynomial turns back before it gets this far out */
    for (int i = 0; i < 2 && radius > 0; i++)
        point[i] *= tan(angle) / radius;
}

void rp_lens_unproject(const rp_lens *lens, double x, double y, double ray[3]) {
    const double *m = lens->matrix;
    ray[0] = (x - m[2]) / m[0];
    ray[1] = (y - m[5]) / m[4];
    ray[2] = 1;
    (lens->model == RP_LENS_FISHEYE ? undistort_fisheye : undistort_pinhole)(lens->distortion, ray);
}

/* Both models bend a point in a plane: a pinhole's is the ray (x, y, 1), and a fisheye's lies as far from the
 * origin as the ray's angle. `slopes` are the derivatives xx, xy and yy. */
static void bend(const rp_lens *lens, const double point[2], double bent[2], double slopes[3]) {
    const double *k = lens->distortion;
    double x = point[0], y = point[1], s = x * x + y * y, factor, growth, p1 = 0, p2 = 0;
    if (lens->model == RP_LENS_FISHEYE) {
        factor = 1 + s * (k[0] + s * (k[1] + s * (k[2] + s * k[3])));
        growth = k[0] + s * (2 * k[1] + s * (3 * k[2] + s * 4 * k[3]));
    } else {
        double below = 1 + s * (k[5] + s * (k[6] + s * k[7]));
        factor = (1 + s * (k[0] + s * (k[1] + s * k[4]))) / below;
        growth =
            (k[0] + s * (2 * k[1] + s * 3 * k[4]) - factor * (k[5] + s * (2 * k[6] + s * 3 * k[7]))) / below;
        p1 = k[2];
        p2 = k[3];
    }
    bent[0] = x * factor + 2 * p1 * x * y + p2 * (s + 2 * x * x);
    bent[1] = y * factor + 2 * p2 * x * y + p1 * (s + 2 * y * y);
    slopes[0] = factor + 2 * x * x * growth + 2 * p1 * y + 6 * p2 * x;
    slopes[1] = 2 * (x * y * growth + p1 * x + p2 * y);
    slopes[2] = factor + 2 * y * y * growth + 2 * p2 * x + 6 * p1 * y;
}

void rp_lens_project(const rp_lens *lens, const double ray[3], double pixel[2]) {
    double scale = ray[2] > 0 ? 1 / ray[2] : NAN, bent[2], slopes[3];
    if (lens->model == RP_LENS_FISHEYE) {
        double radius = sqrt(ray[0] * ray[0] + ray[1] * ray[1]);
        scale = radius > 0 ? atan2(radius, ray[2]) / radius : scale;
    }
    bend(lens, (double[]){ray[0] * scale, ray[1] * scale}, bent, slopes);
    pixel[0] = lens->matrix[0] * bent[0] + lens->matrix[2];
    pixel[1] = lens->matrix[4] * bent[1] + lens->matrix[5];
}

/* Newton's method from the centre. A step that ends where the model folds, or no nearer, is halved. */
static bool unbend(const rp_lens *lens, const double goal[2], double point[2]) {
    enum { MOST_TRIES = 60 };
    double step[2] = {goal[0], goal[1]}, miss = goal[0] * goal[0] + goal[1] * goal[1];
    point[0] = point[1] = 0;
    for (int i = 0; i < MOST_TRIES && miss > 1e-22; i++) {
        double tried[2] = {point[0] + step[0], point[1] + step[1]}, bent[2], slopes[3];
        bend(lens, tried, bent, slopes);
        double dx = goal[0] - bent[0], dy = goal[1] - bent[1];
        double determinant = slopes[0] * slopes[2] - slopes[1] * slopes[1];
        if (determinant > 0 && slopes[0] > 0 && dx * dx + dy * dy < miss) {
            miss = dx * dx + dy * dy;
            point[0] = tried[0];
            point[1] = tried[1];
            step[0] = (slopes[2] * dx - slopes[1] * dy) / determinant;
            step[1] = (slopes[0] * dy - slopes[1] * dx) / determinant;
        } else {
            step[0] /= 2;
            step[1] /= 2;
        }
    }
    return miss < 1e-16;
}

bool rp_lens_ray(const rp_lens *lens, double x, double y, double ray[3]) {
    const double *m = lens->matrix;
    if (!unbend(lens, (double[]){(x - m[2]) / m[0], (y - m[5]) / m[4]}, ray))
        return false;
    double s = ray[0] * ray[0] + ray[1] * ray[1], scale = 1 / sqrt(1 + s);
    ray[2] = scale;
    if (lens->model == RP_LENS_FISHEYE && s > 0) {
        double angle = sqrt(s);
        if (angle >= M_PI)
            return false;
        scale = sin(angle) / angle;
        ray[2] = cos(angle);
    }
    ray[0] *= scale;
    ray[1] *= scale;
    return true;
}

static void move_matrix(const double from_frame[9], const double turn[9], double matrix[9]) {
    rp_matrix_multiply(from_frame, matrix, matrix);
    rp_matrix_multiply(matrix, turn, matrix);
}

/* The rays' axes are swapped and mirrored with the pixels', so that the focal lengths stay positive. */
void rp_lens_move(rp_lens *lens, const double to_frame[2][3]) {
    double turn[9] = RP_MATRIX_IDENTITY, back[9], from_frame[9] = RP_MATRIX_IDENTITY;
    for (int row = 0; row < 2; row++) {
        for (int column = 0; column < 2; column++) {
            double step = to_frame[row][column];
            turn[3 * row + column] = (step > 0) - (step < 0);
            from_frame[3 * column + row] = step != 0 ? 1 / step : 0;
            if (step != 0)
                from_frame[3 * column + 2] = -to_frame[row][2] / step;
        }
    }
    rp_matrix_transpose(turn, back);
    move_matrix(from_frame, turn, lens->matrix);
    move_matrix(from_frame, turn, lens->new_matrix);
    move_matrix(back, turn, lens->rotation);
    if (lens->model == RP_LENS_PINHOLE) {
        double *k = lens->distortion, tangential[3] = {k[3], k[2], 0};
        rp_matrix_apply(back, tangential, tangential);
        k[3] = tangential[0];
        k[2] = tangential[1];
    }
}
