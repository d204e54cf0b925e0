#include "sinks/preflight.h"

#include "core/path.h"
#include "sinks/set_files.h"
#include "sinks/sinks.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool leads_to(const char *pattern, const char *resolved) {
    char *own = pattern ? rp_path_resolve(pattern) : NULL;
    bool leads = own && rp_path_fits(own, resolved);
    free(own);
    return leads;
}

/* Whether the sink would make a folder at that place, for its first set. */
static bool makes_folder(const rp_sink *sink, const char *resolved) {
    static const rp_frame_ref any = {.key = "{frame}", .name = "{name}"};
    size_t length = strlen(resolved);
    bool makes = false;
    for (const rp_sink_item *item = sink->items; !makes && item < sink->items + sink->item_count; item++) {
        char *path = rp_has_set_files(sink, item) ? rp_set_file_path(sink, item, true, 0, &any, "") : NULL;
        makes = path && strncmp(path, resolved, length) == 0 && path[length] == '/';
        free(path);
    }
    return makes;
}

static int check_place(const rp_sinks *sinks, rp_safeguard *guard, const char *path, rp_error *error) {
    char *resolved = rp_path_resolve(path);
    const rp_sink *maker = NULL;
    for (int i = 0; resolved && !maker && i < sinks->count; i++)
        maker = makes_folder(sinks->all[i], resolved) ? sinks->all[i] : NULL;
    free(resolved);
    return maker ? rp_fail(error, RP_ERROR_INVALID, "%s is to be a folder of %ss; give the file another name",
                           path, maker->ops->name)
                 : rp_refuse_replacing(guard, path, error);
}

static int check_report(const rp_sinks *sinks, rp_safeguard *guard, const char *report, rp_error *error) {
    if (strcmp(report, "-") == 0)
        return rp_sinks_stream(sinks)
                   ? rp_fail(error, RP_ERROR_INVALID,
                             "the report would share standard output; give --report a file")
                   : RP_OK;
    if (!*report || rp_is_image_path(report))
        return rp_fail(error, RP_ERROR_INVALID, "--report '%s': give a name such as report.json", report);
    return check_place(sinks, guard, report, error);
}

static bool is_same_place(const rp_destination *a, const rp_destination *b) {
    return a->kind == b->kind && (a->kind == RP_TO_STREAM || strcmp(a->resolved, b->resolved) == 0);
}

/* `own` is a file or the stream. */
static int refuse_sharing(const rp_sinks *sinks, const rp_sink *sink, const rp_destination *own,
                          rp_error *error) {
    for (int i = 0; i < sinks->count; i++) {
        const rp_sink *other = sinks->all[i];
        for (int j = 0; j < other->destination_count; j++) {
            if (&other->destinations[j] == own || !is_same_place(own, &other->destinations[j]))
                continue;
            const char *place = own->resolved ? own->text : "standard output";
            return other->ops == sink->ops
                       ? rp_fail(error, RP_ERROR_INVALID,
                                 "two %ss would be written to %s; give each a file of its own",
                                 sink->ops->name, place)
                       : rp_fail(error, RP_ERROR_INVALID,
                                 "the %ss and a %s would share %s; give the %s a file of its own",
                                 sink->ops->name, other->ops->name, place, other->ops->name);
        }
    }
    return RP_OK;
}

static bool is_other_output(const rp_sinks *sinks, const rp_destination *own) {
    for (int i = 0; i < sinks->count; i++) {
        const rp_destination *first = sinks->all[i]->destinations;
        if (first && first != own && first->resolved && rp_is_output(sinks->all[i], first) &&
            rp_path_fits(first->resolved, own->resolved))
            return true;
    }
    return false;
}

static int check_file(const rp_sinks *sinks, const rp_sink *sink, const rp_destination *own,
                      const char *report, rp_safeguard *guard, rp_scope *scope, rp_error *error) {
    if (leads_to(report, own->resolved) || is_other_output(sinks, own))
        return rp_fail(error, RP_ERROR_INVALID,
                       "%s is the report or the output too; give the %s a file of its own", own->text,
                       sink->ops->name);
    RP_TRY(check_place(sinks, guard, own->text, error));
    struct stat existing;
    if (lstat(own->text, &existing) != 0)
        return RP_OK;
    scope->has_existing = true;
    return sink->env->mode->replaces || scope->allows_existing
               ? RP_OK
               : rp_fail(error, RP_ERROR_INVALID,
                         "%s exists already; add --resume or --overwrite, or write somewhere else",
                         own->text);
}

int rp_preflight(const rp_sinks *sinks, const char *report, rp_safeguard *guard, rp_scope *scope,
                 rp_error *error) {
    if (report)
        RP_TRY(check_report(sinks, guard, report, error));
    RP_TRY(rp_preflight_sets(sinks, guard, scope, error));
    for (int i = 0; i < sinks->count; i++) {
        const rp_sink *sink = sinks->all[i];
        for (int j = 0; j < sink->destination_count; j++) {
            const rp_destination *own = &sink->destinations[j];
            if (own->kind == RP_TO_FILE || own->kind == RP_TO_STREAM)
                RP_TRY(refuse_sharing(sinks, sink, own, error));
            if (own->kind == RP_TO_FILE)
                RP_TRY(check_file(sinks, sink, own, report, guard, scope, error));
        }
    }
    return RP_OK;
}
