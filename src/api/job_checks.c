/* Before anything is written: refuses a report, image or list that would lose data or cannot be made. */
#include "api/job.h"

#include "core/path.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool leads_to(const char *pattern, const char *resolved) {
    char *own = pattern ? rp_path_resolve(pattern) : NULL;
    bool leads = own && rp_path_fits(own, resolved);
    free(own);
    return leads;
}

static bool lies_within(const char *path, const char *folder) {
    return strncmp(path, folder, strlen(folder)) == 0 && path[strlen(folder)] == '/';
}

/* Whether the sinks would make a folder at that place. */
static bool is_output_folder(const rp_sinks *sinks, const char *resolved) {
    const rp_frame_ref any = {.key = "{frame}", .name = "{name}"};
    bool is = false;
    for (const rp_sink *sink = sinks->all; !is && sink < sinks->all + sinks->count; sink++) {
        if (sink->destination->kind == RP_TO_STREAM)
            continue;
        char *image = rp_destination_path(sink->destination, true, sink->camera, &any, "");
        is = image && lies_within(image, resolved);
        free(image);
    }
    return is;
}

static int check_file(rp_job *job, const char *path, rp_error *error) {
    char *resolved = rp_path_resolve(path);
    bool is_folder = resolved && (is_output_folder(&job->main.sinks, resolved) ||
                                  is_output_folder(&job->sequel.sinks, resolved));
    free(resolved);
    return is_folder ? rp_fail(error, RP_ERROR_INVALID,
                               "%s is to be a folder of images; give the file another name", path)
                     : rp_refuse_replacing(&job->guard, path, error);
}

static int check_list(rp_job *job, const rp_listing_file *file, rp_error *error) {
    const rp_options *options = job->options;
    if (!file->resolved && options->output && strcmp(options->output, "-") == 0)
        return rp_fail(error, RP_ERROR_INVALID,
                       "the images and a list would share standard output; give the list a file");
    if (!file->resolved)
        return RP_OK;
    if (leads_to(job->report, file->resolved) || leads_to(options->output, file->resolved))
        return rp_fail(error, RP_ERROR_INVALID,
                       "%s is the report or the output too; give the list a file of its own", file->path);
    RP_TRY(check_file(job, file->path, error));
    struct stat existing;
    if (lstat(file->path, &existing) != 0)
        return RP_OK;
    job->scope.has_existing = true;
    return options->overwrite || job->scope.allows_existing
               ? RP_OK
               : rp_fail(error, RP_ERROR_INVALID,
                         "%s exists already; add --resume or --overwrite, or write somewhere else",
                         file->path);
}

static int check_report(rp_job *job, rp_error *error) {
    if (strcmp(job->report, "-") == 0)
        return rp_job_streams(job) ? rp_fail(error, RP_ERROR_INVALID,
                                             "the report would share standard output; give --report a file")
                                   : RP_OK;
    if (!*job->report || rp_is_image_path(job->report))
        return rp_fail(error, RP_ERROR_INVALID, "--report '%s': give a name such as report.json",
                       job->report);
    return check_file(job, job->report, error);
}

static int check_lists(rp_job *job, rp_error *error) {
    const rp_listings *main = &job->main.listings, *sequel = &job->sequel.listings;
    for (int i = 0; i < main->file_count; i++)
        RP_TRY(check_list(job, &main->files[i], error));
    for (int i = 0; i < sequel->file_count; i++) {
        RP_TRY(check_list(job, &sequel->files[i], error));
        for (int other = 0; other < main->file_count; other++)
            RP_TRY(rp_refuse_sharing(&main->files[other], &sequel->files[i], error));
    }
    return RP_OK;
}

static int check_images(rp_job *job, rp_hashes *paths, rp_error *error) {
    const rp_leg *main = &job->main, *sequel = &job->sequel;
    RP_TRY(rp_refuse_idle_compression(&main->sinks, &sequel->sinks, error));
    RP_TRY(
        rp_preflight(&main->sinks, main->engine.plan, job->source, &job->guard, &job->scope, paths, error));
    if (!sequel->engine.plan)
        return RP_OK;
    rp_scope stacks = {{0, 1}, .allows_existing = job->scope.allows_existing};
    RP_TRY(rp_preflight(&sequel->sinks, sequel->engine.plan, rp_stacking_source(job->stacking), &job->guard,
                        &stacks, paths, error));
    job->scope.has_existing |= stacks.has_existing;
    return RP_OK;
}

int rp_job_check_outputs(rp_job *job, rp_error *error) {
    if (job->report)
        RP_TRY(check_report(job, error));
    rp_hashes paths = {0};
    int status = check_images(job, &paths, error);
    free(paths.data);
    return status == RP_OK ? check_lists(job, error) : status;
}
