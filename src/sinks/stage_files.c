#include "sinks/stage_files.h"

#include "core/path.h"
#include "formats/text/data_file.h"
#include "formats/text/includes.h"
#include "plan/plan.h"

#include <stdlib.h>
#include <string.h>

typedef struct walk {
    rp_file_visitor *visit;
    void *user;
    rp_error *error;
    rp_text sources; /* the resolved paths of those already read, each with its terminator */
} walk;

/* Headers may include each other. */
static bool is_new_source(walk *state, const char *path) {
    char *resolved = rp_path_resolve(path);
    bool is_new = resolved;
    for (size_t at = 0; is_new && at < state->sources.length; at += strlen(state->sources.data + at) + 1)
        is_new = strcmp(state->sources.data + at, resolved) != 0;
    if (is_new)
        rp_text_add(&state->sources, resolved, strlen(resolved) + 1);
    free(resolved);
    return is_new;
}

static int visit_source(walk *state, const char *path);

/* A quoted name is looked for beside the file that includes it. */
static int visit_header(walk *state, const char *includer, const char *name) {
    rp_text text = {0};
    rp_text_print(&text, "%.*s%.*s", *name == '/' ? 0 : (int)(rp_base_name(includer) - includer), includer,
                  (int)strcspn(name, "\"\n"), name);
    char *path = rp_text_finish(&text);
    int status = path ? visit_source(state, path) : rp_fail_memory(state->error);
    free(path);
    return status;
}

static int visit_source(walk *state, const char *path) {
    if (!is_new_source(state, path))
        return RP_OK;
    if (state->sources.failed)
        return rp_fail_memory(state->error);
    RP_TRY(state->visit(state->user, path, state->error));
    char *code;
    if (rp_read_text_file(path, &code, state->error) != RP_OK)
        return RP_OK; /* the compiler says so, if it needs the file */
    int status = RP_OK;
    for (const char *at = code; status == RP_OK && (at = rp_next_include(at));)
        if (*at == '"')
            status = visit_header(state, path, at + 1);
    free(code);
    return status;
}

static int visit_for_camera(walk *state, const rp_invocation *stage, const char *pattern,
                            const char *camera) {
    char *path = rp_path_expand(pattern, &(rp_path_fields){.camera = camera});
    if (!path)
        return rp_fail_memory(state->error);
    int status = rp_has_shape(stage->stage, RP_SHAPE(USER)) ? visit_source(state, path)
                                                            : state->visit(state->user, path, state->error);
    free(path);
    return status;
}

static int visit_stage(walk *state, const rp_invocation *stage, const rp_capture *source) {
    for (const rp_setting *own = stage->settings; own < stage->settings + stage->setting_count; own++) {
        rp_text_kind kind = rp_stage_of(stage)->options[own->option].text;
        const char *pattern = own->argument.text;
        if (!(1u << kind & RP_TEXT_FILES))
            continue;
        RP_TRY(visit_for_camera(state, stage, pattern, own->camera ? own->camera : RP_MERGED_NAME));
        for (int i = 0; !own->camera && rp_path_has_placeholder(pattern) && i < source->camera_count; i++)
            RP_TRY(visit_for_camera(state, stage, pattern, source->names[i]));
    }
    return RP_OK;
}

int rp_visit_stage_files(const rp_script *script, const rp_capture *source, rp_file_visitor *visit,
                         void *user, rp_error *error) {
    walk state = {visit, user, .error = error};
    int status = RP_OK;
    for (int i = 0; status == RP_OK && i < script->count; i++)
        status = visit_stage(&state, &script->stages[i], source);
    free(state.sources.data);
    return status;
}
