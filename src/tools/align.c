/* The public call that finds, for each camera, the homography onto a reference camera. */
#include "formats/calibration/homography.h"
#include "geometry/align/fit.h"
#include "tools/align_stars.h"
#include "tools/stacked.h"

#include <stdlib.h>

#define ENDING ".yaml"

/* The mean of the channels. Free it also after a failure. */
static int brightness_of(const rp_stacked *stacked, int camera, rp_image *mono, rp_error *error) {
    const rp_image *image = rp_stacked_image(stacked, camera);
    rp_layout layout = image->layout;
    layout.channels = 1;
    RP_TRY(rp_image_allocate(mono, &layout, error));
    for (int y = 0; y < layout.height; y++) {
        const float *from = rp_image_row(image, y);
        float *to = rp_image_row(mono, y);
        for (int x = 0; x < layout.width; x++)
            for (int channel = 0; channel < image->layout.channels; channel++)
                to[x] += *from++ / (float)image->layout.channels;
    }
    return RP_OK;
}

/* A few stars in a scene with texture serve only where the edges do not. */
static int fit_brightness(const rp_image *reference, const rp_image *moving, rp_align_model model,
                          rp_pool *pool, rp_alignment *found, rp_error *error) {
    rp_alignment by_stars;
    rp_stars_verdict verdict;
    RP_TRY(rp_align_stars(reference, moving, model, pool, &by_stars, &verdict, error));
    if (verdict != RP_STARS_DECIDE) {
        RP_TRY(rp_align_fit(reference, moving, model, RP_ALIGN_THOROUGH, pool, found, error));
        if (found->good || verdict == RP_STARS_SAY_NOTHING)
            return RP_OK;
    }
    *found = by_stars;
    return rp_align_rescore(reference, moving, pool, found, error);
}

static int fit(const rp_stacked *stacked, int camera, const rp_image *reference, rp_alignment *found,
               rp_error *error) {
    rp_image moving = {0};
    int status = brightness_of(stacked, camera, &moving, error);
    if (status == RP_OK)
        status = fit_brightness(reference, &moving, (rp_align_model)stacked->options.model,
                                stacked->job->pool, found, error);
    rp_image_free(&moving);
    return status;
}

static int write_fit(const rp_stacked *stacked, int camera, const rp_alignment *found, const rp_layout *size,
                     rp_error *error) {
    const rp_layout *input = &rp_stacked_image(stacked, camera)->layout;
    rp_homography file = {.width = size->width,
                          .height = size->height,
                          .input_width = input->width,
                          .input_height = input->height};
    for (int i = 0; i < 9; i++)
        file.matrix[i] = found->homography[i];
    char *path = rp_camera_file(&stacked->options, stacked->cameras->names[camera], ENDING);
    int status =
        path ? rp_homography_write(path, &file, stacked->options.overwrite, error) : rp_fail_memory(error);
    free(path);
    return status;
}

static int fit_all(const rp_stacked *stacked, int reference, const rp_image *target, rp_text *scores,
                   rp_error *error) {
    int poor = 0;
    bool lost_frames = stacked->lost_frames;
    for (int camera = 0; camera < stacked->cameras->camera_count; camera++) {
        const char *name = stacked->cameras->names[camera];
        if (rp_stacked_lacks(stacked, camera)) {
            lost_frames = true;
            continue;
        }
        rp_alignment found = {RP_MATRIX_IDENTITY, 1, true, NULL};
        if (camera != reference)
            RP_TRY(fit(stacked, camera, target, &found, error));
        if (found.good)
            RP_TRY(write_fit(stacked, camera, &found, &target->layout, error));
        else
            rp_log_write(&stacked->job->context->log, RP_FAILURE,
                         "camera %s: a poor fit, as %s; no file is written for it", name, found.doubt);
        rp_text_print(scores, "%s: score %.3f%s\n", name, found.score,
                      camera == reference ? " (the reference)"
                      : found.good        ? ""
                                          : " (poor)");
        poor += !found.good;
    }
    if (poor)
        return rp_fail(
            error, RP_ERROR_INCOMPLETE,
            "%d poor fit%s; use a distant scene with detail, a wider --model, or -p to undistort first", poor,
            rp_plural(poor));
    return lost_frames ? rp_fail(error, RP_ERROR_INCOMPLETE, "some frames failed") : RP_OK;
}

static int align(rp_stacked *stacked, rp_context *context, rp_strings inputs, rp_text *scores) {
    rp_error *error = &context->error;
    rp_options options = context->options;
    if (!options.reference)
        return rp_fail(error, RP_ERROR_INVALID, "name the camera to align onto with --reference CAM");
    RP_TRY(rp_need_output_folder(&options, error));
    /* One set by default, as the mean of a moving rig's frames would be blurred. */
    options.frames = options.frames ? options.frames : 1;
    options.sets = RP_SETS_FROM_FIRST_WHOLE;
    RP_TRY(rp_stacked_open(stacked, context, &options, inputs, "mean"));
    const rp_capture *cameras = stacked->cameras;
    int reference = rp_find_camera(options.reference, cameras->names, cameras->camera_count, error);
    if (reference < 0) {
        rp_error_prepend(error, "--reference: ");
        return reference;
    }
    RP_TRY(rp_check_camera_files(stacked, (const char *const[]){ENDING, NULL}, true, error));
    RP_TRY(rp_stacked_run(stacked));
    if (rp_stacked_lacks(stacked, reference))
        return rp_fail(error, RP_ERROR_DATA,
                       "there is nothing to align onto; choose another --reference, or add --frames N");
    rp_image target = {0};
    int status = brightness_of(stacked, reference, &target, error);
    if (status == RP_OK)
        status = fit_all(stacked, reference, &target, scores, error);
    rp_image_free(&target);
    return status;
}

int rp_align(rp_context *context, const char *const *inputs, int input_count, const char **text) {
    rp_text scores = {0};
    rp_stacked stacked = {0};
    int status = align(&stacked, context, (rp_strings){(const char **)inputs, .count = input_count}, &scores);
    rp_stacked_close(&stacked);
    return rp_context_answer(context, status, &scores, text);
}
