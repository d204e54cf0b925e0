/* The first guesses: shifts at the coarsest level, for a few turns and scales. */
#include "geometry/align/search.h"

#include <stdlib.h>

/* A pose is an angle and a scale. The first is neither turned nor scaled. */
static const double DEGREES[] = {0, -3, 3, -6, 6}, SCALES[] = {1, 0.95, 1.05};
enum { POSES = RP_COUNT(DEGREES) * RP_COUNT(SCALES), PEAKS_PER_POSE = 4 };

static const double REACH = 0.45; /* of the smaller image, beyond where it lies within the larger */
static const double MAX_PAIRS[] = {
    [RP_ALIGN_THOROUGH] = 6e7, [RP_ALIGN_QUICK] = 4e6}; /* of samples, for one pose */
static const int MAX_GUESSES[] = {[RP_ALIGN_THOROUGH] = RP_ALIGN_GUESSES, [RP_ALIGN_QUICK] = 2};

typedef struct search {
    rp_align_pair *pair;
    double scale;
    int level;
    rp_rect reference, canvas; /* the moving image is drawn, in each pose, about the canvas's centre */
    int reach_x, reach_y;      /* of the shifts, from the one that joins both centres */
    rp_grey_plane reference_edges;
    rp_align_guess peaks[POSES * PEAKS_PER_POSE];
} search;

void rp_align_rank(rp_align_guess *guesses, int count) {
    for (int i = 1; i < count; i++) {
        rp_align_guess guess = guesses[i];
        int place = i;
        for (; place > 0 && guesses[place - 1].correlation < guess.correlation; place--)
            guesses[place] = guesses[place - 1];
        guesses[place] = guess;
    }
}

static rp_grey_plane edges_of(search *work, const rp_pyramid *pyramid, rp_transform map, rp_rect window) {
    rp_grey_plane edges = rp_edges_in(&(rp_edge_view){pyramid, map, work->level, RP_EDGES_DENSITY}, window);
    if (!edges.data)
        atomic_store(&work->pair->out_of_memory, true);
    return edges;
}

static rp_transform canvas_to_moving(const search *work, int64_t pose) {
    const rp_grey_plane *moving = &work->pair->moving.levels[0];
    double half_pixel = (1 << work->level) / 2.0;
    rp_transform centred =
        rp_transform_scale_shift(1, -work->canvas.width * half_pixel, -work->canvas.height * half_pixel);
    rp_transform turned = rp_transform_rotation(DEGREES[pose % RP_COUNT(DEGREES)] * M_PI / 180);
    rp_transform placed = rp_transform_scale_shift(work->scale * SCALES[pose / RP_COUNT(DEGREES)],
                                                   moving->width / 2.0, moving->height / 2.0);
    return rp_transform_chain(rp_transform_chain(centred, turned), placed);
}

static bool is_peak(const rp_grey_plane *merits, int x, int y) {
    for (int row = y > 0 ? y - 1 : 0; row <= y + 1 && row < merits->height; row++)
        for (int column = x > 0 ? x - 1 : 0; column <= x + 1 && column < merits->width; column++)
            if (rp_grey_plane_row(merits, row)[column] > rp_grey_plane_row(merits, y)[x])
                return false;
    return true;
}

static void find_peaks(search *work, int64_t pose, const rp_grey_plane *edges, const rp_grey_plane *merits) {
    int left = (work->canvas.width - work->reference.width) / 2 - work->reach_x;
    int top = (work->canvas.height - work->reference.height) / 2 - work->reach_y;
    /* The edges are smooth, so half of the rows tell nearly as much. */
    const int row_step = work->pair->effort == RP_ALIGN_QUICK ? 2 : 1;
    for (int y = 0; y < merits->height; y++) {
        for (int x = 0; x < merits->width; x++) {
            rp_moments sums = rp_moments_of(&work->reference_edges, edges, left + x, top + y, row_step);
            /* Small overlaps correlate by chance more easily. */
            rp_grey_plane_row(merits, y)[x] = (float)(rp_moments_correlation(&sums) * sqrt(sums.count));
        }
    }
    rp_align_guess *peaks = &work->peaks[pose * PEAKS_PER_POSE];
    double pixel = 1 << work->level;
    for (int y = 0; y < merits->height; y++) {
        for (int x = 0; x < merits->width; x++) {
            double merit = rp_grey_plane_row(merits, y)[x];
            if (merit <= peaks[PEAKS_PER_POSE - 1].correlation || !is_peak(merits, x, y))
                continue;
            rp_transform to_canvas = rp_transform_scale_shift(1, (left + x) * pixel, (top + y) * pixel);
            peaks[PEAKS_PER_POSE - 1] =
                (rp_align_guess){rp_transform_chain(to_canvas, canvas_to_moving(work, pose)), merit};
            rp_align_rank(peaks, PEAKS_PER_POSE);
        }
    }
}

static void search_pose(void *user, int64_t pose, int seat) {
    (void)seat;
    search *work = user;
    rp_grey_plane edges = edges_of(work, &work->pair->moving, canvas_to_moving(work, pose), work->canvas);
    rp_grey_plane merits = {2 * work->reach_x + 1, 2 * work->reach_y + 1, NULL};
    merits.data = rp_align_allocate(work->pair, (size_t)merits.width * merits.height, sizeof(float));
    if (edges.data && merits.data)
        find_peaks(work, pose, &edges, &merits);
    free(edges.data);
    free(merits.data);
}

/* The finest that is cheap enough. */
static void choose_level(search *work) {
    const rp_grey_plane *moving = &work->pair->moving.levels[0];
    for (work->level = 1;; work->level++) {
        const rp_grey_plane *reference = &work->pair->reference.levels[work->level];
        double pixel = work->scale * (1 << work->level);
        work->reference = (rp_rect){0, 0, reference->width, reference->height};
        work->canvas = (rp_rect){0, 0, (int)(moving->width / pixel), (int)(moving->height / pixel)};
        double width = fmin(reference->width, work->canvas.width);
        double height = fmin(reference->height, work->canvas.height);
        work->reach_x = (int)ceil(abs(reference->width - work->canvas.width) / 2.0 + REACH * width);
        work->reach_y = (int)ceil(abs(reference->height - work->canvas.height) / 2.0 + REACH * height);
        if (4.0 * (work->reach_x + 1) * (work->reach_y + 1) * (width + 1) * (height + 1) <=
                MAX_PAIRS[work->pair->effort] ||
            work->level == RP_PYRAMID_LEVELS - 1)
            return;
    }
}

/* Neighbouring poses find the same peak, and would crowd out the others. */
static bool is_new(const search *work, const rp_align_guesses *guesses, const rp_transform *map) {
    const rp_grey_plane *reference = &work->pair->reference.levels[0];
    rp_position here = rp_transform_apply(map, reference->width / 2.0, reference->height / 2.0);
    int alike = 0;
    for (int i = 0; i < guesses->count; i++) {
        rp_position there =
            rp_transform_apply(&guesses->at[i].to_moving, reference->width / 2.0, reference->height / 2.0);
        alike += hypot(here.x - there.x, here.y - there.y) < 3 * work->scale * (1 << work->level);
    }
    return alike < 2;
}

rp_align_guesses rp_align_search(rp_align_pair *pair, rp_align_model model, double scale) {
    search work = {.pair = pair, .scale = scale};
    choose_level(&work);
    work.reference_edges =
        edges_of(&work, &pair->reference, rp_transform_scale_shift(1, 0, 0), work.reference);
    if (work.reference_edges.data)
        rp_pool_share(pair->pool, model == RP_ALIGN_SHIFT || pair->effort == RP_ALIGN_QUICK ? 1 : POSES,
                      search_pose, &work);
    free(work.reference_edges.data);

    rp_align_rank(work.peaks, RP_COUNT(work.peaks));
    rp_align_guesses guesses = {.level = work.level};
    /* A poor guess takes the most steps to refine. */
    const double least = pair->effort == RP_ALIGN_QUICK ? 0.4 * work.peaks[0].correlation : 0;
    for (int i = 0; i < RP_COUNT(work.peaks) && guesses.count < MAX_GUESSES[pair->effort]; i++)
        if (work.peaks[i].correlation > least && is_new(&work, &guesses, &work.peaks[i].to_moving))
            guesses.at[guesses.count++] = work.peaks[i];
    return guesses;
}
