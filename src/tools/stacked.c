#include "tools/stacked.h"

#include "core/path.h"
#include "sinks/integrate/integrate.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

int rp_stacked_open(rp_stacked *stacked, rp_context *context, const rp_options *options, rp_strings inputs,
                    const char *method) {
    rp_text pipeline = {0};
    rp_text_print(&pipeline, "%s", options->pipeline ? options->pipeline : "");
    rp_append_integrate(&pipeline, method);
    stacked->options = *options;
    stacked->options.pipeline = rp_text_finish(&pipeline);
    /* A configuration file may hold these for `run`. */
    stacked->options.report = stacked->options.record = stacked->options.preview = NULL;
    stacked->options.format = stacked->options.depth = NULL;
    stacked->options.strict &= options->sets != RP_SETS_UNRELATED;
    if (!stacked->options.pipeline)
        return rp_fail_memory(&context->error);
    RP_TRY(
        rp_job_open_with(context, &stacked->options, inputs.items, inputs.count, RP_FOR_FEED, &stacked->job));
    const rp_job *second = stacked->job->next;
    stacked->cameras = second->source;
    if (second->next)
        return rp_fail(&context->error, RP_ERROR_INVALID, "this command merges the frames itself; drop %s",
                       second->feeder->ops->name);
    if (stacked->job->source->ops->live && stacked->job->source->set_count < 0)
        return rp_fail(&context->error, RP_ERROR_INVALID,
                       "live cameras have no end; say how many sets with --frames");
    return RP_OK;
}

void rp_stacked_as_flats(rp_stacked *stacked, int camera, const rp_image *dark) {
    rp_integrate_as_flats(stacked->job->next->feeder, camera, dark);
}

int rp_stacked_run(rp_stacked *stacked) {
    int status = rp_job_wait(stacked->job, -1);
    stacked->lost_frames = status == RP_ERROR_INCOMPLETE;
    return status == RP_END || stacked->lost_frames ? RP_OK : status;
}

const rp_image *rp_stacked_image(const rp_stacked *stacked, int camera) {
    return rp_integrated_image(stacked->job->next->feeder, camera);
}

bool rp_stacked_lacks(const rp_stacked *stacked, int camera) {
    bool lacks = !rp_stacked_image(stacked, camera)->data;
    if (lacks)
        rp_log_write(
            &stacked->job->context->log, RP_FAILURE,
            "camera %s gave no frame that could be used, and gets no file; check it with `rigpipe probe`",
            stacked->cameras->names[camera]);
    return lacks;
}

void rp_stacked_close(rp_stacked *stacked) {
    rp_job_close(stacked->job);
    free(stacked->options.pipeline);
    *stacked = (rp_stacked){0};
}

int rp_need_output_folder(const rp_options *options, rp_error *error) {
    const char *output = options->output;
    if (!output || strcmp(output, "-") == 0 || rp_is_image_path(output) || rp_path_has_placeholder(output))
        return rp_fail(error, RP_ERROR_INVALID, "give the folder for the files with -o DIR");
    return RP_OK;
}

char *rp_camera_file(const rp_options *options, const char *camera, const char *ending) {
    rp_text path = {0};
    rp_text_print(&path, "%s/%s%s", options->output, camera, ending);
    return rp_text_finish(&path);
}

int rp_check_tool_files(const rp_places *places, rp_safeguard *guard, bool claims, rp_error *error) {
    if (claims)
        RP_TRY(rp_places_claim(places, &(rp_shard){0}, &guard->claims, error));
    for (size_t i = 0; i < places->count; i++) {
        const char *path = places->all[i].text;
        struct stat file;
        RP_TRY(rp_refuse_replacing(guard, path, error));
        if (!guard->options->overwrite && lstat(path, &file) == 0)
            return rp_fail(error, RP_ERROR_INVALID,
                           "%s exists already; add --overwrite, or write somewhere else", path);
    }
    return RP_OK;
}

int rp_check_camera_files(const rp_stacked *stacked, const char *const *endings, bool claims,
                          rp_error *error) {
    rp_places places = {0};
    int status = RP_OK;
    for (int i = 0; i < stacked->cameras->camera_count; i++)
        for (const char *const *ending = endings; status == RP_OK && *ending; ending++)
            status =
                rp_places_add(&places, RP_PLACE_FILE, "result",
                              rp_camera_file(&stacked->options, stacked->cameras->names[i], *ending), error);
    if (status == RP_OK)
        status = rp_check_tool_files(&places, &stacked->job->guard, claims, error);
    rp_places_free(&places);
    return status;
}
