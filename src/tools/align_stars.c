#include "tools/align_stars.h"

#include "core/frameset.h"

#define RP_HOST_HALF
#include "kernels/parts/survey.h"

typedef struct surveying {
    rp_survey_values plan;
    rp_frame_tile frame;
    int kernel;
} surveying;

static void run_tile(void *user, int64_t tile, int worker) {
    (void)worker;
    const surveying *job = user;
    rp_frame_tile at = job->frame;
    at.tile = (unsigned)tile;
    if (job->kernel == RP_SURVEY_SMOOTH)
        rp_survey_smooth(&job->plan, &at);
    else if (job->kernel == RP_SURVEY_REDUCE)
        rp_survey_reduce(&job->plan, &at);
    else if (job->kernel == RP_SURVEY_SEARCH)
        rp_survey_search(&job->plan, &at);
    else
        rp_survey_centre(&job->plan, &at);
}

/* The frame borrows `survey`. */
static int survey_image(const rp_image *image, rp_pool *pool, rp_survey *survey, rp_surveyed_frame *frame,
                        rp_error *error) {
    surveying job = {rp_plan_survey(&image->layout, sizeof(rp_survey)),
                     .frame = {.frame = image->data, .info = rp_describe_frame(&image->layout, true)}};
    if (!(job.frame.work = calloc(1, rp_survey_work_bytes(&job.plan))))
        return rp_fail_memory(error);
    for (; job.kernel < RP_SURVEY_KERNELS; job.kernel++)
        rp_pool_loop(pool, rp_count_survey_tiles(&job.plan, job.kernel), run_tile, &job);
    *survey = *(const rp_survey *)job.frame.work;
    free(job.frame.work);
    rp_read_survey(&job.plan, survey, frame);
    return RP_OK;
}

enum { SAMPLE_SIDE = 48 };

typedef struct sample {
    float sorted[SAMPLE_SIDE * SAMPLE_SIDE];
    int count;
} sample;

/* Of the second differences between pixels that lie `step` apart; with 0, of the pixels. */
static void take_sample(const rp_image *overview, int step, sample *taken) {
    const int room = overview->layout.width - 2 * step, height = overview->layout.height;
    taken->sorted[taken->count = 0] = 0;
    for (int i = 0; i < SAMPLE_SIDE * SAMPLE_SIDE && room > 0 && height > 0; i++) {
        const float *row = rp_image_row(overview, i / SAMPLE_SIDE * height / SAMPLE_SIDE);
        const int x = step + i % SAMPLE_SIDE * room / SAMPLE_SIDE;
        const float v = step ? fabsf(row[x - step] + row[x + step] - 2 * row[x]) : row[x];
        if (isfinite(v))
            taken->sorted[taken->count++] = v;
    }
    qsort(taken->sorted, taken->count, sizeof(float), rp_compare_floats);
}

static float percentile(const sample *taken, int percent) {
    return taken->sorted[taken->count * percent / 100];
}

/* Between a few stars there is only noise, which is as rough from near as from far. Many stars tower over the
 * little that the background varies. */
static bool is_sky(const rp_surveyed_frame *frame) {
    sample levels, near, far;
    take_sample(&frame->overview, 0, &levels);
    take_sample(&frame->overview, 3, &near);
    take_sample(&frame->overview, 9, &far);
    const float middle = percentile(&levels, 50);
    return frame->stars.count && (percentile(&far, 75) <= 1.3f * percentile(&near, 75) ||
                                  percentile(&levels, 99) - middle > 15 * (middle - percentile(&levels, 5)));
}

static int fit_surveys(const rp_frame_pair *pair, rp_alignment *found, rp_stars_verdict *verdict,
                       rp_error *error) {
    rp_star_fit stars = rp_match_stars(&pair->reference.stars, &pair->moving.stars, pair->model, true);
    rp_frame_fit fit = {stars.to_reference, RP_FIT_FINAL};
    *found = (rp_alignment){.good = true};
    *verdict = !stars.matched || stars.exceeds_model          ? RP_STARS_SAY_NOTHING
               : rp_has_many_stars(&stars) && !stars.is_still ? RP_STARS_DECIDE
                                                              : RP_STARS_SUGGEST;
    /* A fit of edges would bend to a few stars, or cling to defects. */
    if (*verdict != RP_STARS_DECIDE && is_sky(&pair->reference) && is_sky(&pair->moving)) {
        int status = rp_fit_frames(pair, &fit, error);
        if (status != RP_OK && status != RP_ERROR_DATA)
            return status;
        if (status != RP_OK)
            *found = (rp_alignment){.doubt = "too few of the stars match under this model"},
            fit.to_reference = (rp_transform){RP_MATRIX_IDENTITY};
        *verdict = status != RP_OK || fit.state == RP_FIT_FINAL || fit.state == RP_FIT_BY_FEW_STARS
                       ? RP_STARS_DECIDE
                       : RP_STARS_SUGGEST;
    }
    for (int i = 0; *verdict && i < 9; i++)
        found->homography[i] = fit.to_reference.at[i] / fit.to_reference.at[8];
    return RP_OK;
}

int rp_align_stars(const rp_image *reference, const rp_image *moving, rp_align_model model, rp_pool *pool,
                   rp_alignment *found, rp_stars_verdict *verdict, rp_error *error) {
    rp_frame_pair pair = {.model = model, .same_sensor = true, .pool = pool};
    rp_survey *surveys = malloc(2 * sizeof *surveys);
    int status =
        surveys ? survey_image(reference, pool, surveys, &pair.reference, error) : rp_fail_memory(error);
    if (status == RP_OK)
        status = survey_image(moving, pool, surveys + 1, &pair.moving, error);
    if (status == RP_OK)
        status = fit_surveys(&pair, found, verdict, error);
    free(surveys);
    return status;
}
