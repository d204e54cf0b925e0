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
    else if (job->kernel == RP_SURVEY_SEARCH)
        rp_survey_search(&job->plan, &at);
    else if (job->kernel == RP_SURVEY_CENTRE)
        rp_survey_centre(&job->plan, &at);
}

int rp_find_stars(const rp_image *image, rp_pool *pool, rp_star_field *stars, rp_error *error) {
    surveying job = {rp_plan_survey(&image->layout, sizeof(rp_survey)),
                     .frame = {.frame = image->data, .info = rp_describe_frame(&image->layout, true)}};
    if (!(job.frame.work = malloc(rp_survey_work_bytes(&job.plan))))
        return rp_fail_memory(error);
    for (; job.kernel < RP_SURVEY_KERNELS; job.kernel++)
        rp_pool_loop(pool, rp_count_survey_tiles(&job.plan, job.kernel), run_tile, &job);
    rp_pick_stars(&job.plan, (const rp_survey *)job.frame.work, stars);
    free(job.frame.work);
    return RP_OK;
}
