/* Reweighted least squares. The parameters are ordered so that the first 2 give a shift, 4 a similarity, 6 an
 * affine map and 8 a homography; one Cholesky factor then solves all four. */
#include "geometry/align/matches.h"

enum { MOST_PARAMETERS = 8, TARGET = MOST_PARAMETERS, ROUNDS = 8, FEW_MATCHES = 40 };
/* What a pair of parameters must explain, in squares of the noise. */
static const double SIGNIFICANT = 16;

typedef struct problem {
    const rp_point_match *matches;
    int count;
    rp_position centre;
    double unit; /* positions are taken from the centre, and scaled by this to about 1 */
} problem;

/* Sums of weighted products of the terms and the target; the lower triangle. */
typedef struct products {
    double at[TARGET + 1][TARGET + 1];
} products;

/* Hoare's selection, as sorting would take half of a fit's time. It reorders the numbers. */
static double median_of(double *numbers, int count) {
    const int middle = count / 2;
    for (int low = 0, high = count - 1; low < high;) {
        const double pivot = numbers[middle];
        int i = low, j = high;
        while (i <= j) {
            while (i < high && numbers[i] < pivot)
                i++;
            while (j > low && numbers[j] > pivot)
                j--;
            if (i <= j) {
                const double first = numbers[i];
                numbers[i++] = numbers[j];
                numbers[j--] = first;
            }
        }
        low = j < middle ? i : low;
        high = middle < i ? j : high;
    }
    return numbers[middle];
}

static rp_position error_of(const rp_point_match *match, const rp_transform *to_reference) {
    rp_position at = rp_transform_apply(to_reference, match->moving.x, match->moving.y);
    return (rp_position){at.x - match->reference.x, at.y - match->reference.y};
}

static double weighted_product(const rp_point_match *match, rp_position a, rp_position b) {
    return a.x * (match->xx * b.x + match->xy * b.y) + a.y * (match->xy * b.x + match->yy * b.y);
}

static void add_match(const problem *work, const rp_point_match *match, double weight, products *sums) {
    double x = (match->moving.x - work->centre.x) * work->unit,
           y = (match->moving.y - work->centre.y) * work->unit;
    double u = (match->reference.x - work->centre.x) * work->unit,
           v = (match->reference.y - work->centre.y) * work->unit;
    const rp_position terms[TARGET + 1] = {{1, 0}, {0, 1},           {x, y},           {-y, x},       {x, -y},
                                           {y, x}, {-x * u, -x * v}, {-y * u, -y * v}, {u - x, v - y}};
    for (int i = 0; i <= TARGET; i++)
        for (int j = 0; j <= i; j++)
            sums->at[i][j] += weight * weighted_product(match, terms[i], terms[j]);
}

/* In units of each match's stated error. Returns their median. */
static double square_errors(const problem *work, const rp_transform *to_reference, double *squares) {
    double sorted[RP_MOST_MATCHES] = {0};
    for (int i = 0; i < work->count; i++) {
        rp_position error = error_of(&work->matches[i], to_reference);
        squares[i] = sorted[i] = weighted_product(&work->matches[i], error, error);
    }
    return median_of(sorted, work->count);
}

/* A match that lies several times further off than most counts for little. */
static products sum_matches(const problem *work, const rp_transform *to_reference) {
    double squares[RP_MOST_MATCHES], scale = 9 * square_errors(work, to_reference, squares) + 1;
    products sums = {0};
    for (int i = 0; i < work->count; i++) {
        double weight = 1 / (1 + squares[i] / scale);
        add_match(work, &work->matches[i], weight * weight, &sums);
    }
    return sums;
}

/* In place. The square of at[TARGET][i] is then what parameter i explains beyond those before it. Returns how
 * many of the first `parameters` the matches decide, in pairs. */
static int factor(products *sums, int parameters) {
    for (int i = 0; i < parameters; i++) {
        double diagonal = sums->at[i][i];
        for (int row = i; row <= TARGET; row++)
            for (int k = 0; k < i; k++)
                sums->at[row][i] -= sums->at[row][k] * sums->at[i][k];
        if (!(sums->at[i][i] > 1e-9 * diagonal))
            return i - i % 2;
        double root = sqrt(sums->at[i][i]);
        for (int row = i; row <= TARGET; row++)
            sums->at[row][i] /= root;
    }
    return parameters;
}

static rp_transform solve(const problem *work, const products *factors, int parameters) {
    double p[MOST_PARAMETERS] = {0};
    for (int i = parameters - 1; i >= 0; i--) {
        p[i] = factors->at[TARGET][i];
        for (int k = i + 1; k < parameters; k++)
            p[i] -= factors->at[k][i] * p[k];
        p[i] /= factors->at[i][i];
    }
    rp_transform scaled = {
        {1 + p[2] + p[4], p[5] - p[3], p[0], p[3] + p[5], 1 + p[2] - p[4], p[1], p[6], p[7], 1}};
    rp_transform to_unit =
        rp_transform_scale_shift(work->unit, -work->unit * work->centre.x, -work->unit * work->centre.y);
    return rp_transform_chain(rp_transform_chain(to_unit, scaled), rp_transform_inverse(to_unit));
}

/* Drops the last pairs of parameters while they explain no more than noise would. */
static int count_needed(const problem *work, const products *factors, int parameters) {
    const double *explained = factors->at[TARGET];
    double left = explained[TARGET];
    for (int i = 0; i < parameters; i++)
        left -= explained[i] * explained[i];
    /* A few matches may agree by luck, so the errors that they state count too. */
    double noise = (fmax(left, 0) + work->unit * work->unit) / (2 * work->count - parameters + 2);
    while (parameters > 2 &&
           pow(explained[parameters - 1], 2) + pow(explained[parameters - 2], 2) <= SIGNIFICANT * noise)
        parameters -= 2;
    return parameters;
}

static problem pose_problem(const rp_point_match *matches, int count) {
    problem work = {.matches = matches, .count = count};
    double reach = 1;
    for (int i = 0; i < count; i++)
        work.centre = (rp_position){work.centre.x + matches[i].moving.x / count,
                                    work.centre.y + matches[i].moving.y / count};
    for (int i = 0; i < count; i++)
        reach = fmax(reach,
                     fabs(matches[i].moving.x - work.centre.x) + fabs(matches[i].moving.y - work.centre.y));
    /* A power of two, so that a shift stays exactly a shift. */
    work.unit = ldexp(1, -ilogb(reach));
    return work;
}

/* Returns how many parameters it took, of at most `most`; 0 if the matches decide none. */
static int fit_up_to(const problem *work, int most, rp_transform *to_reference) {
    int parameters = 0;
    for (int round = 1; round <= ROUNDS; round++) {
        products factors = sum_matches(work, to_reference);
        if (!(parameters = factor(&factors, most)))
            return 0;
        parameters = round < ROUNDS ? parameters : count_needed(work, &factors, parameters);
        *to_reference = solve(work, &factors, parameters);
    }
    return parameters;
}

/* A wrong match costs as much as a pair of parameters, and no more. */
static double cost_of(const problem *work, const rp_transform *to_reference, int parameters, double noise) {
    double squares[RP_MOST_MATCHES], cost = SIGNIFICANT * parameters / 2;
    square_errors(work, to_reference, squares);
    for (int i = 0; i < work->count; i++)
        cost += fmin(squares[i] / noise, SIGNIFICANT);
    return cost;
}

/* Among few matches a wide model can bend to a wrong one, so that its parameters seem needed. */
static void try_simpler(const problem *work, int taken, rp_transform *to_reference) {
    double squares[RP_MOST_MATCHES], noise = fmax(square_errors(work, to_reference, squares), 1);
    double least = cost_of(work, to_reference, taken, noise);
    rp_transform simpler = *to_reference;
    while (taken > 2 && (taken = fit_up_to(work, taken - 2, &simpler))) {
        double cost = cost_of(work, &simpler, taken, noise);
        if (cost < least)
            least = cost, *to_reference = simpler;
    }
}

double rp_fit_matches(const rp_point_match *matches, int count, rp_align_model model,
                      rp_transform *to_reference) {
    if (count < 3)
        return INFINITY;
    problem work = pose_problem(matches, count);
    /* Beyond a similarity, half of the equations are kept as a check. */
    int supported = count < 6 ? 4 : count < 8 ? 6 : 8, allowed = rp_align_parameters(model);
    int taken = fit_up_to(&work, supported < allowed ? supported : allowed, to_reference);
    if (!taken)
        return INFINITY;
    if (count >= 6 && count <= FEW_MATCHES)
        try_simpler(&work, taken, to_reference);
    double distances[RP_MOST_MATCHES];
    for (int i = 0; i < count; i++) {
        rp_position error = error_of(&matches[i], to_reference);
        distances[i] = hypot(error.x, error.y);
    }
    return median_of(distances, count);
}
