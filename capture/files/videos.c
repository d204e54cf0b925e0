#include "capture/files/videos.h"

#include "capture/files/folders.h"
#include "capture/files/scan.h"
#include "capture/files/tracks.h"
#include "core/module.h"
#include "core/path.h"
#include "core/pool.h"
#include "core/system.h"
#include "formats/image/video.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Enough for RIG/CAMERA/DCIM/100MEDIA. */
enum { DEEPEST = 3 };

typedef struct search {
    rp_rig *rig;
    rp_file_list videos; /* those of one folder follow each other */
    size_t in_root;
    size_t *images;
} search;

static bool count_image_or_take(const void *user, const char *name, bool is_folder) {
    *((const search *)user)->images += !is_folder && rp_is_image_path(name);
    return is_folder || rp_is_video_path(name);
}

static int search_folder(search *self, const char *folder, int depth, rp_error *error) {
    rp_entries found = {0};
    int status = rp_list_folder(self->rig, folder, count_image_or_take, self, &found, error);
    rp_file_list_sort(&found.files);
    for (size_t i = 0; status == RP_OK && i < found.files.count; i++)
        status = rp_file_list_add(&self->videos, found.files.at[i], error);
    self->in_root = depth ? self->in_root : self->videos.count;
    rp_file_list *below[] = {&found.folders, &found.linked_folders};
    for (int kind = 0; depth < DEEPEST && kind < RP_COUNT(below); kind++) {
        rp_file_list_sort(below[kind]);
        /* With more images than a rig has cameras, the videos have lost. */
        for (size_t i = 0; status == RP_OK && i < below[kind]->count && *self->images <= RP_MAX_CAMERAS; i++)
            status = search_folder(self, below[kind]->at[i].path, depth + 1, error);
    }
    rp_entries_free(&found);
    return status;
}

static rp_span folder_of(const rp_file *file) {
    return rp_span_between(file->path, rp_base_name(file->path));
}

static int refuse_several(const char *origin, const rp_file *two, rp_error *error) {
    return rp_fail(
        error, RP_ERROR_INVALID,
        "%s: %s and %s would be one camera, which has one video; give each as an input, or join them "
        "first",
        origin, two[0].path, two[1].path);
}

static int add_found(const search *self, const char *name, const char *root, rp_error *error) {
    rp_rig *rig = self->rig;
    const rp_file *videos = self->videos.at;
    size_t count = self->in_root ? self->in_root : self->videos.count;
    bool is_flat = rp_span_equal(folder_of(videos), folder_of(&videos[count - 1]));
    if (count < self->videos.count)
        rp_log_write(rig->request->log, RP_WARNING,
                     "%s: passing over %zu video%s in its sub-folders, such as %s", root,
                     self->videos.count - count, rp_plural(self->videos.count - count), videos[count].path);
    if (*self->images)
        rp_log_write(rig->request->log, RP_WARNING, "%s: passing over %zu image%s beside the videos", root,
                     *self->images, rp_plural(*self->images));
    int first = rig->count;
    for (const rp_file *file = videos; file < videos + count; file++) {
        if (file > videos && (name || (!is_flat && rp_span_equal(folder_of(file), folder_of(file - 1)))))
            return refuse_several(root, file - 1, error);
        const char *folder = rp_arena_copy(&rig->strings, folder_of(file));
        rp_file_camera *camera;
        RP_TRY(folder ? rp_rig_add(rig, name, folder, &camera, error) : rp_fail_memory(error));
        camera->is_folder = !is_flat;
        RP_TRY(rp_file_list_add(&camera->files, *file, error));
    }
    return rp_name_by_paths(rig, first, error);
}

int rp_add_video_folder(rp_rig *rig, const char *name, const char *folder, rp_error *error) {
    size_t images = 0;
    search self = {rig, .images = &images};
    int status = search_folder(&self, folder, 0, error);
    size_t videos = self.videos.count;
    if (status == RP_OK && videos && images > videos)
        rp_log_write(rig->request->log, RP_WARNING,
                     "%s: passing over its videos, such as %s, as it holds more images; give videos by name",
                     folder, self.videos.at[0].path);
    /* The search for images meets an unreadable folder again, and knows more remedies. */
    status = status == RP_OK && videos && images <= videos ? add_found(&self, name, folder, error) : RP_AGAIN;
    rp_file_list_free(&self.videos);
    return status;
}

static bool is_video(const rp_file_camera *camera) {
    return !camera->track && camera->files.count && rp_is_video_path(camera->files.at[0].path);
}

/* A camera for the file, after the one at `index`. */
static int insert_after(rp_rig *rig, int index, rp_file file, rp_error *error) {
    rp_file_camera *last, *place = &rig->cameras[index + 1];
    RP_TRY(rp_rig_add(rig, NULL, file.path, &last, error));
    rp_file_camera added = *last;
    memmove(place + 1, place, (last - place) * sizeof *place);
    *place = added;
    return rp_file_list_add(&place->files, file, error);
}

/* A pattern without {cam} gathers its files into one camera. */
static int leave_one_file(rp_rig *rig, int index, rp_error *error) {
    rp_file_camera *camera = &rig->cameras[index];
    rp_file_list *files = &camera->files;
    rp_file_list_sort(files);
    if (files->count > 1 && camera->name)
        return refuse_several(camera->origin, files->at, error);
    for (; files->count > 1; files->count--)
        RP_TRY(insert_after(rig, index, files->at[files->count - 1], error));
    camera->origin = files->at[0].path;
    return RP_OK;
}

/* By their stems or, for those that share one, by their paths. */
static int name_videos(rp_rig *rig, rp_error *error) {
    rp_file_camera *end = rig->cameras + rig->count;
    bool shares = false;
    for (rp_file_camera *a = rig->cameras; a < end; a++)
        for (rp_file_camera *b = rig->cameras; !a->name && is_video(a) && b < a; b++)
            if (!b->name && is_video(b) && strcmp(rp_base_name(a->origin), rp_base_name(b->origin)) == 0 &&
                strcmp(a->origin, b->origin) != 0)
                shares = a->is_folder = b->is_folder = true;
    if (shares)
        RP_TRY(rp_name_by_paths(rig, 0, error));
    for (rp_file_camera *camera = rig->cameras; camera < end; camera++) {
        if (camera->name || !is_video(camera))
            continue;
        char stem[RP_NAME_SIZE];
        rp_span_copy(rp_stem(camera->origin), stem, sizeof stem);
        RP_TRY(rp_rig_set_name(rig, camera, stem, error));
    }
    return RP_OK;
}

typedef struct opened_video {
    const char *path; /* NULL if the camera has no video */
    rp_container *container;
    int status;
    rp_error error;
} opened_video;

typedef struct opening {
    rp_open_container *open;
    const rp_capture_request *request;
    opened_video videos[RP_MAX_CAMERAS];
} opening;

static void open_video(void *user, int64_t index, int worker) {
    (void)worker;
    opening *self = user;
    opened_video *video = &self->videos[index];
    if (video->path)
        video->status = self->open(video->path, self->request, &video->container, &video->error);
}

/* All at once, as each is read through and has its first frame decoded. */
static int open_all(rp_rig *rig, opening *self, rp_error *error) {
    int count = 0;
    const char *first = NULL;
    for (int i = rig->count; i-- > 0;)
        if (is_video(&rig->cameras[i])) {
            first = self->videos[i].path = rig->cameras[i].origin;
            count++;
        }
    if (!count)
        return RP_OK;
    int status = rp_module_find(RP_MODULE_VIDEO, "rp_open_video", (void **)&self->open, error);
    if (status != RP_OK) {
        rp_error_prepend(error, "%s: ", first);
        return status;
    }
    const int64_t threads = rig->request->options->threads;
    rp_pool *pool;
    RP_TRY(rp_pool_open((int)MIN(count, threads ? threads : rp_usable_cores()), &pool, error));
    rp_pool_loop(pool, rig->count, open_video, self);
    rp_pool_close(pool);
    for (int i = 0; i < rig->count; i++)
        rp_keep_container(rig, self->videos[i].container);
    return RP_OK;
}

/* Makes a camera of each track, from the one at `index` on. */
static int take_tracks(rp_rig *rig, int index, const opened_video *video, rp_error *error) {
    const char *name = rig->cameras[index].name, *path = video->path;
    const rp_container *container = video->container;
    if (video->status != RP_OK) {
        *error = video->error;
        rp_error_prepend(error, "%s: ", path);
        return video->status;
    }
    for (int track = 0; track < container->track_count; track++) {
        if (track)
            RP_TRY(insert_after(rig, index + track - 1, (rp_file){.path = path}, error));
        rp_file_camera *camera = &rig->cameras[index + track];
        rp_give_track(camera, &container->tracks[track]);
        char numbered[RP_NAME_SIZE + 16];
        snprintf(numbered, sizeof numbered, "%s-%d", name, track);
        if (container->track_count > 1)
            RP_TRY(rp_rig_set_name(rig, camera, numbered, error));
    }
    return RP_OK;
}

int rp_open_videos(rp_rig *rig, rp_error *error) {
    for (int i = 0; i < rig->count; i++)
        if (is_video(&rig->cameras[i]))
            RP_TRY(leave_one_file(rig, i, error));
    RP_TRY(name_videos(rig, error));
    opening *opened = calloc(1, sizeof *opened);
    if (!opened)
        return rp_fail_memory(error);
    opened->request = rig->request;
    int status = open_all(rig, opened, error);
    for (int i = 0, given = rig->count; status == RP_OK && i < given; i++)
        if (opened->videos[i].path)
            status = take_tracks(rig, i + rig->count - given, &opened->videos[i], error);
    free(opened);
    RP_TRY(status);
    for (rp_container *container = rig->containers; container; container = container->next)
        container->camera_count = rig->count;
    return RP_OK;
}
