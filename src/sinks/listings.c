#include "sinks/listings.h"

#include "checkpoint/shard.h"
#include "core/path.h"
#include "formats/text/csv.h"
#include "plan/lists.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool same_place(const rp_listing_file *a, const rp_listing_file *b) {
    return a->resolved && b->resolved ? strcmp(a->resolved, b->resolved) == 0 : a->resolved == b->resolved;
}

int rp_refuse_sharing(const rp_listing_file *a, const rp_listing_file *b, rp_error *error) {
    return same_place(a, b)
               ? rp_fail(error, RP_ERROR_INVALID,
                         "two lists would be written to %s; give each a file of its own", b->path)
               : RP_OK;
}

static int find_or_add_file(rp_listings *listings, const char *pattern, rp_listing *listing,
                            rp_error *error) {
    rp_listing_file *added = &listings->files[listings->file_count++];
    char *own = rp_shard_path(listings->options, pattern, strcmp(pattern, "-") != 0);
    *added = (rp_listing_file){.path = own ? rp_path_expand(own, &(rp_path_fields){.camera = listing->camera})
                                           : NULL,
                               .port = listing->port};
    free(own);
    if (!added->path)
        return rp_fail_memory(error);
    if (strstr(pattern, "{frame}") || strstr(pattern, "{name}") || rp_is_image_path(pattern))
        return rp_fail(error, RP_ERROR_INVALID,
                       "%s: give one CSV file for all frames, such as list.csv or {cam}.csv", pattern);
    if (strcmp(pattern, "-") != 0 && !(added->resolved = rp_path_resolve(added->path)))
        return rp_fail(error, RP_ERROR_IO, "%.200s: the path is too long, or the current folder is gone",
                       added->path);
    for (listing->file = 0; !same_place(&listings->files[listing->file], added);)
        listing->file++;
    if (listings->files[listing->file].port != listing->port)
        return rp_refuse_sharing(&listings->files[listing->file], added, error);
    if (&listings->files[listing->file] != added) {
        free(added->path);
        free(added->resolved);
        listings->file_count--;
    }
    return RP_OK;
}

/* `stats histogram=FILE` needs no file for its first list. */
static bool next_list_has_file(const rp_script *script, const rp_port *port, const char *camera) {
    return port[1].list && port[1].list->position == port->list->position &&
           rp_list_destination(script, port + 1, camera);
}

static int connect_port(rp_listings *listings, const rp_plan_request *request, const rp_plan *plan, int index,
                        bool need_files, rp_error *error) {
    const rp_port *port = &plan->ports[index];
    const rp_script *script = request->pipeline;
    listings->forms[index] = *port->list;
    for (int camera = 0; camera < port->count; camera++) {
        rp_listing *listing = &listings->all[listings->count++];
        *listing = (rp_listing){index, camera, port->merged ? port->first_member : camera,
                                port->merged ? RP_MERGED_NAME : request->names[camera], .file = -1};
        const char *pattern = rp_list_destination(script, port, listing->camera);
        const rp_stage_option *option = &rp_stage_entries[script->stages[port->list->position].stage]
                                             .stage->options[port->list->kind->file_option];
        if (!port->layouts[camera].width)
            continue;
        if (pattern)
            RP_TRY(find_or_add_file(listings, pattern, listing, error));
        else if (need_files && !next_list_has_file(script, port, listing->camera))
            return rp_fail(error, RP_ERROR_INVALID, "camera %s's list would go nowhere; give %s%s%s",
                           listing->camera, port->list->kind->file_option ? option->name : "",
                           port->list->kind->file_option ? "=" : "", option->usage);
    }
    return RP_OK;
}

int rp_listings_connect(rp_listings *listings, const rp_plan_request *request, const rp_plan *plan,
                        bool need_files, rp_error *error) {
    size_t most = (size_t)plan->port_count * request->camera_count;
    *listings = (rp_listings){.forms = calloc(plan->port_count, sizeof *listings->forms),
                              .all = calloc(most, sizeof *listings->all),
                              .files = calloc(most, sizeof *listings->files),
                              .overwrite = request->options->overwrite,
                              .options = request->options};
    if (!listings->forms || !listings->all || !listings->files)
        return rp_fail_memory(error);
    for (int i = 0; i < plan->port_count; i++) {
        const rp_list_form *form = plan->ports[i].list;
        int status = form ? connect_port(listings, request, plan, i, need_files, error) : RP_OK;
        if (status != RP_OK) {
            rp_error_prepend(error,
                             "%s: ", rp_stage_entries[request->pipeline->stages[form->position].stage].name);
            return status;
        }
    }
    return RP_OK;
}

void rp_listings_free(rp_listings *listings) {
    for (int i = 0; i < listings->file_count; i++) {
        rp_listing_file *file = &listings->files[i];
        if (file->begun && file->resolved)
            rp_new_file_abandon(&file->file);
        free(file->path);
        free(file->resolved);
    }
    free(listings->files);
    free(listings->all);
    free(listings->forms);
    *listings = (rp_listings){0};
}

const rp_list *rp_settle_list(const rp_frameset *port, int camera, const rp_list_form *form) {
    rp_list *list = rp_frameset_image(port, camera).data;
    if (!form->kind->columns)
        rp_list_sort(list, &form->columns);
    return list;
}

void rp_listing_render(const rp_listings *listings, const rp_listing *listing, const rp_frameset *ports,
                       const rp_frame_ref *refs, rp_text *rows) {
    const rp_list_form *form = &listings->forms[listing->port];
    rows->length = 0;
    rp_csv_add_rows(rows, refs[listing->source].key, listing->camera,
                    rp_settle_list(&ports[listing->port], listing->index, form), &form->columns);
}

static int put(const rp_listing_file *file, rp_bytes text, rp_error *error) {
    if (text.failed)
        return rp_fail_memory(error);
    return file->resolved ? rp_write_all(file->file.descriptor, file->path, text.at, text.size, error)
                          : rp_write_all(STDOUT_FILENO, "standard output", text.at, text.size, error);
}

static int begin(const rp_listings *listings, rp_listing_file *file, rp_error *error) {
    if (file->begun)
        return RP_OK;
    if (file->resolved)
        RP_TRY(rp_new_file_begin(&file->file, file->path, error));
    file->begun = true;
    rp_text header = {0};
    rp_csv_add_header(&header, &listings->forms[file->port].columns);
    int status = put(file, rp_bytes_of(&header), error);
    free(header.data);
    return status;
}

int rp_listing_write(rp_listings *listings, int file_index, rp_bytes rows, rp_error *error) {
    rp_listing_file *file = &listings->files[file_index];
    int status = begin(listings, file, error);
    if (status == RP_OK)
        status = put(file, rows, error);
    file->is_torn |= status != RP_OK;
    return status;
}

int64_t rp_listing_check(const rp_listings *listings, rp_listing *listing, const rp_frameset *ports,
                         const rp_frame_ref *refs, bool live, const rp_log *log) {
    const rp_list *list = rp_frameset_image(&ports[listing->port], listing->index).data;
    int64_t lost = (int64_t)(list->found - rp_list_kept(list));
    if (lost && (rp_is_milestone(++listing->overflows) || !live))
        rp_log_write(log, RP_FAILURE, "%s: camera %s, frame %s: found %llu, and kept %u; raise capacity=",
                     listings->forms[listing->port].kind->name, listing->camera, refs[listing->source].key,
                     list->found, list->capacity);
    return lost;
}

void rp_listings_tidy(const rp_listings *listings) {
    for (int i = 0; i < listings->file_count; i++)
        if (listings->files[i].resolved)
            rp_remove_fragments(listings->files[i].path);
}

int rp_listings_finish(rp_listings *listings, rp_error *error) {
    for (int i = 0; i < listings->file_count; i++) {
        rp_listing_file *file = &listings->files[i];
        if (file->is_torn)
            continue;
        RP_TRY(begin(listings, file, error));
        file->begun = false;
        if (!file->resolved)
            continue;
        bool replaces =
            listings->overwrite || (listings->options->resume && rp_new_file_extends(&file->file));
        int status = rp_new_file_commit(&file->file, replaces, error);
        RP_TRY(status == RP_ERROR_ALREADY_THERE ? RP_OK : status);
    }
    return RP_OK;
}
