#include "capture/files/rig.h"

#include "capture/camera.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

int rp_rig_set_name(rp_rig *rig, rp_file_camera *camera, const char *name, rp_error *error) {
    RP_TRY(rp_check_camera_name(name, camera->origin, error));
    camera->name = rp_arena_copy(&rig->strings, rp_span_of(name));
    return camera->name ? RP_OK : rp_fail_memory(error);
}

int rp_rig_add(rp_rig *rig, const char *name, const char *origin, rp_file_camera **camera, rp_error *error) {
    if (rig->count == RP_MAX_CAMERAS)
        return rp_fail(error, RP_ERROR_UNSUPPORTED,
                       "%s: more cameras than the limit of %d; if these are frames, give a pattern with "
                       "{frame}",
                       origin, RP_MAX_CAMERAS);
    *camera = &rig->cameras[rig->count++];
    **camera = (rp_file_camera){.origin = origin};
    return name ? rp_rig_set_name(rig, *camera, name, error) : RP_OK;
}

int rp_rig_add_file(rp_rig *rig, int first, const char *name, const char *origin, rp_file file,
                    rp_error *error) {
    int low = first, high = rig->count;
    while (low < high) {
        int middle = (low + high) / 2;
        int order = rp_compare_names(name, rig->cameras[middle].name);
        if (order == 0)
            return rp_file_list_add(&rig->cameras[middle].files, file, error);
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    rp_file_camera *last, *place = &rig->cameras[low];
    RP_TRY(rp_rig_add(rig, name, origin, &last, error));
    rp_file_camera added = *last;
    memmove(place + 1, place, (last - place) * sizeof *place);
    *place = added;
    return rp_file_list_add(&place->files, file, error);
}

int rp_rig_check_names(const rp_rig *rig, rp_error *error) {
    for (const rp_file_camera *b = rig->cameras; b < rig->cameras + rig->count; b++)
        for (const rp_file_camera *a = rig->cameras; a < b; a++)
            if (strcmp(a->name, b->name) == 0)
                return rp_refuse_duplicate_name(a->name, a->origin, b->origin, error);
    return RP_OK;
}

void rp_rig_free(rp_rig *rig) {
    for (int i = 0; i < rig->count; i++)
        rp_file_list_free(&rig->cameras[i].files);
    rig->count = 0;
    while (rig->containers) {
        rp_container *container = rig->containers;
        rig->containers = container->next;
        container->ops->close(container);
    }
    rp_arena_free(&rig->strings);
}

rp_span rp_frame_key(const rp_file_camera *camera, int64_t frame, rp_page_key *storage) {
    if (!camera->pages)
        return rp_file_key(&camera->files.at[frame]);
    snprintf(storage->digits, sizeof storage->digits, "%" PRId64, frame);
    return rp_span_of(storage->digits);
}
