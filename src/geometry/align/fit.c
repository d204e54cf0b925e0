#include "geometry/align/fit.h"

#include "geometry/align/refine.h"
#include "geometry/align/search.h"
#include "geometry/align/verdict.h"

#include <string.h>

enum { LEAST_SIDE = 64 };
/* All guesses are refined until the overlap has SELECTION_PIXELS. The best is then checked on the finest
 * level with at most VERDICT_PIXELS, as on finer levels a soft lens leaves mostly noise. */
static const double SELECTION_PIXELS[] = {[RP_ALIGN_THOROUGH] = 15e3, [RP_ALIGN_QUICK] = 4e3};
static const double VERDICT_PIXELS[] = {[RP_ALIGN_THOROUGH] = 400e3, [RP_ALIGN_QUICK] = 16e3};
static const double FINAL_PIXELS[] = {[RP_ALIGN_THOROUGH] = INFINITY, [RP_ALIGN_QUICK] = 35e3};
/* A quick fit may have missed the best guess, as in an orchard, so it must be plainly right. */
static const double QUICK_CORRELATION = 0.85;
static const double COARSE_TOLERANCE = 0.05, FINE_TOLERANCE = 0.005; /* pixels */

static double overlap_pixels(const rp_align_view *view) {
    rp_rect overlap = rp_align_overlap(view);
    return (double)overlap.width * overlap.height;
}

/* Drops the guesses that correlate far worse than the best, or lie within 3 pixels of a better one. */
static void prune_guesses(rp_align_view view, rp_align_guesses *guesses) {
    rp_align_rank(guesses->at, guesses->count);
    int kept = 1;
    for (int i = 1; i < guesses->count; i++) {
        bool keep = guesses->at[i].correlation > 0.6 * guesses->at[0].correlation;
        for (int better = 0; keep && better < kept; better++) {
            view.to_moving = guesses->at[better].to_moving;
            keep = rp_align_distance(&view, &guesses->at[i].to_moving) > 3;
        }
        if (keep)
            guesses->at[kept++] = guesses->at[i];
    }
    guesses->count = kept;
}

/* Refines all guesses, level by level, and returns the view of the best. */
static rp_align_view select_best_guess(rp_align_pair *pair, rp_align_model model, rp_align_guesses *guesses) {
    for (rp_align_view view = {.pair = pair, .level = guesses->level, .kind = RP_EDGES_DENSITY};;
         view.level--) {
        /* With so few pixels, perspective would let a wrong guess bend to fit. */
        bool too_coarse = model == RP_ALIGN_HOMOGRAPHY && view.level == guesses->level;
        for (int i = 0; i < guesses->count; i++) {
            view.to_moving = guesses->at[i].to_moving;
            guesses->at[i] = rp_align_refine(view, too_coarse ? RP_ALIGN_AFFINE : model, COARSE_TOLERANCE);
        }
        prune_guesses(view, guesses);
        view.to_moving = guesses->at[0].to_moving;
        if (view.level == 1 ||
            (view.level < guesses->level && overlap_pixels(&view) >= SELECTION_PIXELS[pair->effort]))
            return view;
    }
}

/* Whether the second guess is nearly as good as the first, by what each leaves unexplained (1 -
 * correlation). */
static bool is_ambiguous(const rp_align_guesses *guesses) {
    return guesses->count > 1 &&
           1 - guesses->at[1].correlation < 1.1 * (1 - guesses->at[0].correlation) + 0.02;
}

/* Refines on ever finer levels while the overlap has at most `pixels`, and the finer level holds more than
 * noise. */
static void descend(rp_align_view *view, rp_align_model model, double pixels, double *correlation) {
    while (view->level > 0) {
        rp_align_view finer = {view->pair, view->to_moving, view->level - 1, RP_EDGES_SMOOTH};
        if (overlap_pixels(&finer) > pixels)
            return;
        rp_align_guess guess =
            rp_align_refine(finer, model, finer.level == 0 ? FINE_TOLERANCE : COARSE_TOLERANCE);
        if (guess.correlation < *correlation / 2)
            return;
        *correlation = fmax(*correlation, guess.correlation);
        *view = finer;
        view->to_moving = guess.to_moving;
    }
}

/* Returns why the fit is poor, or NULL. */
static const char *fit_near_scale(rp_align_pair *pair, rp_align_model model, double scale,
                                  rp_transform *map) {
    rp_align_guesses guesses = rp_align_search(pair, model, scale);
    if (guesses.count == 0)
        return "the images have no detail to compare";
    rp_align_view view = select_best_guess(pair, model, &guesses);
    double correlation = guesses.at[0].correlation;
    bool is_quick = pair->effort == RP_ALIGN_QUICK;
    descend(&view, model, VERDICT_PIXELS[pair->effort], &correlation);
    *map = view.to_moving;
    view.kind = RP_EDGES_SHARP;
    if ((is_quick && guesses.at[0].correlation < QUICK_CORRELATION) || !rp_align_parts_agree(&view))
        return "too little of the images matches under this model";
    if (is_ambiguous(&guesses))
        return "the scene repeats itself, so that another fit is as good";
    descend(&view, model, FINAL_PIXELS[pair->effort], &correlation);
    *map = view.to_moving;
    return NULL;
}

static const char *fit(rp_align_pair *pair, rp_align_model model, rp_transform *map) {
    const rp_grey_plane *reference = &pair->reference.levels[0], *moving = &pair->moving.levels[0];
    if (fmin(fmin(reference->width, reference->height), fmin(moving->width, moving->height)) < LEAST_SIDE)
        return "an image is under 64 pixels wide or high";
    const char *doubt = fit_near_scale(pair, model, 1, map);
    /* Another size may mean the same field of view at another resolution. */
    double scale = (double)moving->width / reference->width;
    rp_transform scaled;
    if (!doubt || model == RP_ALIGN_SHIFT || fabs(scale - 1) < 0.05 ||
        fit_near_scale(pair, model, scale, &scaled))
        return doubt;
    *map = scaled;
    return NULL;
}

static int check_image(const rp_image *image, const char *role, rp_error *error) {
    if (image->layout.type != RP_F32 || image->layout.channels != 1)
        return rp_fail(error, RP_ERROR_INVALID, "alignment takes one channel of floats, but the %s is %s%s",
                       role, rp_layout_describe(&image->layout).text,
                       image->layout.type == RP_F32 ? "" : " in integers");
    return RP_OK;
}

/* Close the pair also after a failure. */
static int open_pair(const rp_image *reference, const rp_image *moving, rp_align_pair *pair,
                     rp_error *error) {
    RP_TRY(check_image(reference, "reference", error));
    RP_TRY(check_image(moving, "moving image", error));
    bool built = rp_pyramid_build(&pair->reference, reference) && rp_pyramid_build(&pair->moving, moving);
    return built ? RP_OK : rp_fail_memory(error);
}

static int close_pair(rp_align_pair *pair, int status, rp_error *error) {
    rp_pyramid_free(&pair->reference);
    rp_pyramid_free(&pair->moving);
    return atomic_load(&pair->out_of_memory) ? rp_fail_memory(error) : status;
}

int rp_align_fit(const rp_image *reference, const rp_image *moving, rp_align_model model,
                 rp_align_effort effort, rp_pool *pool, rp_alignment *alignment, rp_error *error) {
    rp_align_pair pair = {.effort = effort, .pool = pool};
    int status = open_pair(reference, moving, &pair, error);
    if (status == RP_OK) {
        rp_transform to_moving = rp_transform_scale_shift(1, 0, 0);
        const char *doubt = fit(&pair, model, &to_moving);
        *alignment = (rp_alignment){.score = effort == RP_ALIGN_QUICK ? 0 : rp_align_score(&pair, &to_moving),
                                    .good = !doubt,
                                    .doubt = doubt};
        rp_transform to_reference = rp_transform_inverse(to_moving);
        memcpy(alignment->homography, to_reference.at, sizeof alignment->homography);
    }
    return close_pair(&pair, status, error);
}

int rp_align_rescore(const rp_image *reference, const rp_image *moving, rp_pool *pool,
                     rp_alignment *alignment, rp_error *error) {
    rp_align_pair pair = {.pool = pool};
    rp_transform to_reference;
    memcpy(to_reference.at, alignment->homography, sizeof to_reference.at);
    rp_transform to_moving = rp_transform_inverse(to_reference);
    int status = open_pair(reference, moving, &pair, error);
    if (status == RP_OK)
        alignment->score = rp_align_score(&pair, &to_moving);
    return close_pair(&pair, status, error);
}
