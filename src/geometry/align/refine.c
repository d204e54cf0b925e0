/* Each step regresses the reference's edges on the warped image's edges and on their derivatives by the
 * model's parameters. That maximises the linearised correlation, as the ECC method does. */
#include "geometry/align/refine.h"

#include <stdlib.h>
#include <string.h>

/* An overlap of more than MAX_TILES is sampled by that many, evenly spread. */
enum { TILE = 128, MAX_TILES = 100, MAX_STEPS = 30, LANES = 8 };

/* The regression's terms. A model uses the first 2, 6 or 8 derivatives. */
enum { TARGET, ONE, WARPED, DERIVATIVES, MAX_TERMS = DERIVATIVES + 8 };
/* Each parameter's place in the matrix. */
static const int ENTRIES[8] = {2, 5, 0, 1, 3, 4, 6, 7};

/* Sums of the terms' products; the lower triangle. */
typedef struct products {
    double at[MAX_TERMS][MAX_TERMS];
} products;

typedef struct refinement {
    rp_align_view view;
    int terms;
    rp_rect overlap;
    int across, down;
    rp_transform
        to_unit; /* from the level to about -1..1 over the overlap, which conditions the regression */
    struct {
        products sums;
        rp_edge_pair edges; /* the reference's serve every step */
    } * tiles;
} refinement;

/* `count` is a multiple of LANES. */
static double dot(const float *a, const float *b, int count) {
    float lanes[LANES] = {0};
    for (const float *end = a + count; a < end; a += LANES, b += LANES)
        for (int lane = 0; lane < LANES; lane++)
            lanes[lane] += a[lane] * b[lane];
    double sum = 0;
    for (int lane = 0; lane < LANES; lane++)
        sum += lanes[lane];
    return sum;
}

RP_WIDER_VECTORS static void add_row(const refinement *work, const rp_edge_pair *edges, rp_rect tile, int y,
                                     products *sums) {
    float terms[MAX_TERMS][TILE + LANES];
    const float *target = rp_grey_plane_row(&edges->reference, y);
    const float *above = rp_grey_plane_row(&edges->moving, y) + 1, *warped = above + edges->moving.width;
    const float *below = warped + edges->moving.width;
    rp_position start = rp_transform_apply(&work->to_unit, tile.x, tile.y + y);
    float unit = (float)work->to_unit.at[0], v = (float)start.y;
    const int count = tile.width;
    for (int x = 0; x < count; x++) {
        float dx = (warped[x + 1] - warped[x - 1]) / 2, dy = (below[x] - above[x]) / 2;
        float u = (float)start.x + unit * (float)x, outward = -(dx * u + dy * v);
        const float values[MAX_TERMS] = {target[x], 1,      warped[x], dx,          dy,         dx * u,
                                         dx * v,    dy * u, dy * v,    outward * u, outward * v};
        const bool is_valid = !isnan(target[x] + warped[x] + dx + dy);
        for (int term = 0; term < MAX_TERMS; term++)
            terms[term][x] = is_valid ? values[term] : 0;
    }
    for (int i = 0; i < work->terms; i++)
        memset(&terms[i][count], 0, sizeof(float[LANES]));
    for (int i = 0; i < work->terms; i++)
        for (int j = 0; j <= i; j++)
            sums->at[i][j] += dot(terms[i], terms[j], (count + LANES - 1) / LANES * LANES);
}

static void narrow_to_tile(int *start, int *length) {
    if (*length > TILE) {
        *start += (*length - TILE) / 2;
        *length = TILE;
    }
}

static void sum_tile(void *user, int64_t index, int seat) {
    (void)seat;
    const refinement *work = user;
    rp_rect tile = rp_rect_cell(work->overlap, work->across, work->down, index);
    narrow_to_tile(&tile.x, &tile.width);
    narrow_to_tile(&tile.y, &tile.height);
    work->tiles[index].sums = (products){0};
    if (!rp_edge_pair_in(&work->view, tile, 1, &work->tiles[index].edges))
        return;
    for (int y = 0; y < tile.height; y++)
        add_row(work, &work->tiles[index].edges, tile, y, &work->tiles[index].sums);
}

/* Both triangles. */
static products sum_overlap(refinement *work) {
    int count = work->across * work->down;
    rp_pool_share(work->view.pair->pool, count, sum_tile, work);
    products sums = {0};
    for (int tile = 0; tile < count; tile++)
        for (int i = 0; i < work->terms; i++)
            for (int j = 0; j <= i; j++)
                sums.at[j][i] = sums.at[i][j] += work->tiles[tile].sums.at[i][j];
    return sums;
}

static double correlation_of(const products *sums) {
    const double *target = sums->at[TARGET], *warped = sums->at[WARPED];
    return rp_moments_correlation(&(rp_moments){sums->at[ONE][ONE], target[ONE], warped[ONE], target[TARGET],
                                                warped[WARPED], target[WARPED]});
}

/* Gauss-Jordan elimination, which needs no pivoting on sums of squares. A term that the others already
 * explain, such as a shift along stripes, gets 0. */
static void regress(const products *sums, int terms, double *coefficients) {
    products left = *sums;
    bool used[MAX_TERMS] = {0};
    for (int pivot = ONE; pivot < terms; pivot++) {
        used[pivot] = left.at[pivot][pivot] > 1e-5 * sums->at[pivot][pivot];
        for (int row = ONE; used[pivot] && row < terms; row++) {
            double factor = row == pivot ? 0 : left.at[row][pivot] / left.at[pivot][pivot];
            for (int column = 0; column < terms; column++)
                left.at[row][column] -= factor * left.at[pivot][column];
        }
    }
    for (int term = ONE; term < terms; term++)
        coefficients[term] = used[term] ? left.at[term][TARGET] / left.at[term][term] : 0;
}

/* False where the edges do not rise together, so that there is no peak to climb. */
static bool next_map(const refinement *work, const products *sums, double damping, rp_transform *next) {
    double coefficients[MAX_TERMS] = {0};
    regress(sums, work->terms, coefficients);
    if (!(coefficients[WARPED] > 0))
        return false;
    rp_transform step = rp_transform_scale_shift(1, 0, 0);
    for (int i = 0; DERIVATIVES + i < work->terms; i++)
        step.at[ENTRIES[i]] +=
            damping * coefficients[DERIVATIVES + i] / coefficients[WARPED] * work->to_unit.at[0];
    rp_transform full_to_unit =
        rp_transform_chain(rp_transform_inverse(rp_level_to_full(work->view.level)), work->to_unit);
    *next = rp_transform_chain(rp_transform_chain(full_to_unit, step),
                               rp_transform_chain(rp_transform_inverse(full_to_unit), work->view.to_moving));
    return true;
}

static void lay_tiles(refinement *work) {
    rp_rect overlap = work->overlap = rp_align_overlap(&work->view);
    work->across = overlap.width / TILE + 1;
    work->down = overlap.height / TILE + 1;
    while (work->across * work->down > MAX_TILES)
        --*(work->across > work->down ? &work->across : &work->down);
    /* A power of two, so that a shift stays exactly a shift. */
    double unit = ldexp(1, -ilogb(fmax(overlap.width, overlap.height) + 1));
    work->to_unit = rp_transform_scale_shift(unit, -unit * (overlap.x + overlap.width / 2.0),
                                             -unit * (overlap.y + overlap.height / 2.0));
}

rp_align_guess rp_align_refine(rp_align_view view, rp_align_model model, double tolerance) {
    const double longest_step = 8;  /* beyond it the linearisation says nothing */
    const double least_gain = 1e-4; /* of what is unexplained */
    refinement work = {.view = view, .terms = DERIVATIVES + rp_align_parameters(model)};
    lay_tiles(&work);
    work.tiles = rp_align_allocate(view.pair, (size_t)work.across * work.down, sizeof *work.tiles);
    double correlation = 0, damping = 1;
    for (int step = 0; work.tiles && step < MAX_STEPS; step++) {
        products sums = sum_overlap(&work);
        double gain = correlation_of(&sums) - correlation;
        correlation += gain;
        if (gain < 0) /* very fine detail makes the derivatives too small, and so the steps too long */
            damping /= 2;
        rp_transform next;
        if (correlation <= 0 || !next_map(&work, &sums, damping, &next))
            break;
        double length = rp_align_distance(&work.view, &next);
        if (length > longest_step)
            break;
        work.view.to_moving = next;
        if (length < tolerance || fabs(gain) < least_gain * (1 - correlation))
            break;
    }
    for (int tile = 0; work.tiles && tile < work.across * work.down; tile++)
        rp_edge_pair_free(&work.tiles[tile].edges);
    free(work.tiles);
    return (rp_align_guess){work.view.to_moving, correlation};
}
