#include "capture/files/parts.h"

#include "capture/camera.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Of the first few files, the one with the most parts, as one that was cut short has fewer. NULL if none has
 * any. A damaged file among others is left to fail as a frame. */
static int open_fullest(const rp_file_list *files, rp_reader **fullest, rp_parts *parts, rp_error *error) {
    enum { FILES_TRIED = 3 };
    *fullest = NULL;
    *parts = (rp_parts){0};
    for (size_t i = 0; i < files->count && i < FILES_TRIED; i++) {
        rp_reader *reader;
        rp_parts own;
        if (rp_reader_open(files->at[i].path, NULL, &reader, error) != RP_OK)
            continue;
        int status = rp_reader_parts(reader, &own, error);
        if (status == RP_OK && own.count > parts->count) {
            rp_reader_close(*fullest);
            *fullest = reader;
            *parts = own;
        } else {
            rp_reader_close(reader);
        }
        if (status != RP_OK && files->count == 1)
            return status;
    }
    return RP_OK;
}

/* A lone camera that nobody named leaves the parts their own names. */
static int name_part(rp_rig *rig, rp_file_camera *camera, bool is_alone, rp_error *error) {
    if (is_alone && strcmp(camera->name, "cam0") == 0)
        return rp_rig_set_name(rig, camera, camera->part, error);
    char name[RP_NAME_SIZE + RP_PART_NAME_SIZE];
    snprintf(name, sizeof name, "%s_%s", camera->name, camera->part);
    return rp_rig_set_name(rig, camera, name, error);
}

static int split(rp_rig *rig, int index, const rp_reader *reader, const rp_parts *parts, rp_error *error) {
    rp_file_camera *first = &rig->cameras[index];
    if (rig->count - 1 + parts->count > RP_MAX_CAMERAS)
        return rp_fail(error, RP_ERROR_UNSUPPORTED,
                       "%s holds %d cameras, which makes more than the limit of %d; give fewer inputs",
                       first->files.at[0].path, parts->count, RP_MAX_CAMERAS);
    bool is_alone = rig->count == 1;
    memmove(first + parts->count, first + 1, (rig->count - index - 1) * sizeof *first);
    rig->count += parts->count - 1;
    first->parts = *parts;
    for (int i = 1; i < parts->count; i++) {
        first[i] = *first;
        first[i].files = (rp_file_list){0};
    }
    for (int i = 0; i < parts->count; i++) {
        for (size_t file = 0; i && file < first->files.count; file++)
            RP_TRY(rp_file_list_add(&first[i].files, first->files.at[file], error));
        first[i].part = rp_arena_copy(&rig->strings, rp_span_of(rp_reader_part_name(reader, i)));
        if (!first[i].part)
            return rp_fail_memory(error);
        if (parts->count > 1)
            RP_TRY(name_part(rig, &first[i], is_alone, error));
    }
    return RP_OK;
}

static int split_camera(rp_rig *rig, int *index, size_t files_given, rp_error *error) {
    const rp_file_camera *camera = &rig->cameras[*index];
    rp_reader *reader = NULL;
    rp_parts parts = {0};
    if (!camera->track)
        RP_TRY(open_fullest(&camera->files, &reader, &parts, error));
    int status = RP_OK;
    if ((size_t)parts.set_size > files_given)
        status =
            rp_fail(error, RP_ERROR_INVALID,
                    "%s is one of %d files of an OME set, and only %zu %s given; give them all, or join "
                    "them, as bfconvert can",
                    camera->files.at[0].path, parts.set_size, files_given, files_given == 1 ? "is" : "are");
    else if (reader)
        status = split(rig, *index, reader, &parts, error);
    *index += reader ? parts.count : 1;
    rp_reader_close(reader);
    return status;
}

int rp_split_into_parts(rp_rig *rig, rp_error *error) {
    int before = rig->count;
    size_t files_given = 0;
    for (int i = 0; i < rig->count; i++)
        files_given += rig->cameras[i].files.count;
    for (int i = 0; i < rig->count;)
        RP_TRY(split_camera(rig, &i, files_given, error));
    return rig->count > before ? rp_rig_check_names(rig, error) : RP_OK;
}
