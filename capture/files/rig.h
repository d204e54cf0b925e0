/* The cameras that the inputs name, each with its files. */
#ifndef RP_CAPTURE_FILES_RIG_H
#define RP_CAPTURE_FILES_RIG_H

#include "capture/files/container.h"
#include "capture/files/file_list.h"
#include "capture/source.h"

typedef struct rp_file_camera {
    const char *name;   /* NULL until one is chosen */
    const char *origin; /* the folder, pattern or file that it came from */
    bool is_folder;     /* the origin is a folder */
    bool is_one_file;   /* given as a file, not found with one file in it */
    rp_file_list files; /* never empty; in key order once they have keys */
    /* If not 0, the frames are the pages of its only file, keyed from 0, rather than its files. */
    int64_t pages;
    const rp_track *track; /* if that file is a container, the track whose frames the pages are */
    const char *part;      /* as in rp_camera */
    rp_parts parts;
} rp_file_camera;

typedef struct rp_rig {
    const rp_capture_request *request; /* only while the source is being opened */
    rp_arena strings;                  /* every path and name */
    rp_container *containers;          /* a list of those that are open */
    bool has_bag;
    int count;
    rp_file_camera cameras[RP_MAX_CAMERAS];
} rp_rig;

/* Appends a camera, with a copy of `name` unless that is NULL. Refuses a name that is no valid folder
 * name. */
int rp_rig_add(rp_rig *rig, const char *name, const char *origin, rp_file_camera **camera, rp_error *error);
/* Gives `file` to the camera of that name among those from `first` on, adding it in natural order. */
int rp_rig_add_file(rp_rig *rig, int first, const char *name, const char *origin, rp_file file,
                    rp_error *error);
int rp_rig_set_name(rp_rig *rig, rp_file_camera *camera, const char *name, rp_error *error);
/* Refuses two cameras of one name. */
int rp_rig_check_names(const rp_rig *rig, rp_error *error);
void rp_rig_free(rp_rig *rig);

static inline int64_t rp_frame_count(const rp_file_camera *camera) {
    return camera->pages ? camera->pages : (int64_t)camera->files.count;
}

typedef struct rp_page_key {
    char digits[24];
} rp_page_key;

/* A page's key is written into `storage`. */
rp_span rp_frame_key(const rp_file_camera *camera, int64_t frame, rp_page_key *storage);

#endif
