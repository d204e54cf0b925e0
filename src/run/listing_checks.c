#include "run/listing_checks.h"

#include "core/path.h"
#include "run/preflight.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool leads_to(const char *pattern, const char *resolved) {
    char *own = pattern ? rp_path_resolve(pattern) : NULL;
    bool leads = own && rp_path_fits(own, resolved);
    free(own);
    return leads;
}

/* Curves, defect lists and kernels are not among the maps. */
static bool is_read_by_a_stage(const rp_script *script, const char *resolved) {
    for (const rp_invocation *stage = script->stages; stage < script->stages + script->count; stage++) {
        for (int i = 0; i < stage->setting_count; i++) {
            const rp_setting *setting = &stage->settings[i];
            if (rp_stage_entries[stage->stage].stage->options[setting->option].text == RP_TEXT_PATH &&
                leads_to(setting->argument.text, resolved))
                return true;
        }
    }
    return false;
}

static int check_file(rp_job *job, const rp_listing_file *file, rp_error *error) {
    const rp_options *options = job->options;
    if (!file->resolved && options->output && strcmp(options->output, "-") == 0)
        return rp_fail(error, RP_ERROR_INVALID,
                       "the images and a list would share standard output; give the list a file");
    if (!file->resolved)
        return RP_OK;
    if (leads_to(job->report, file->resolved) || leads_to(options->output, file->resolved))
        return rp_fail(error, RP_ERROR_INVALID,
                       "%s is the report or the output too; give the list a file of its own", file->path);
    RP_TRY(rp_refuse_replacing(file->path, job->source, &job->main.engine.maps, error));
    struct stat existing;
    if (lstat(file->path, &existing) != 0)
        return RP_OK;
    if (is_read_by_a_stage(job->pipeline, file->resolved))
        return rp_fail(error, RP_ERROR_INVALID,
                       "%s is an input, and a list would replace it; write somewhere else", file->path);
    job->scope.has_existing = true;
    return options->overwrite || job->scope.allows_existing
               ? RP_OK
               : rp_fail(error, RP_ERROR_INVALID,
                         "%s exists already; add --resume or --overwrite, or write somewhere else",
                         file->path);
}

int rp_check_listings(rp_job *job, rp_error *error) {
    const rp_listings *main = &job->main.listings, *sequel = &job->sequel.listings;
    for (int i = 0; i < main->file_count; i++)
        RP_TRY(check_file(job, &main->files[i], error));
    for (int i = 0; i < sequel->file_count; i++) {
        RP_TRY(check_file(job, &sequel->files[i], error));
        for (int other = 0; other < main->file_count; other++)
            RP_TRY(rp_refuse_sharing(&main->files[other], &sequel->files[i], error));
    }
    return RP_OK;
}
