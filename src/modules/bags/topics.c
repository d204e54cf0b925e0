#include "modules/bags/topics.h"

#include "capture/files/folders.h"
#include "core/path.h"

#include <stdio.h>
#include <stdlib.h>

static rp_span parent_of(rp_span path) {
    const char *slash = memrchr(path.text, '/', path.length);
    return rp_span_between(path.text, slash ? slash : path.text);
}

/* Without the part that image_transport adds. */
static rp_span base_of(const rp_topic *topic) {
    rp_span path = rp_span_of(topic->path), parent = parent_of(path);
    bool is_transport = rp_choice_index("compressed|compressedDepth", rp_base_name(topic->path)) >= 0;
    return is_transport && parent.length ? parent : path;
}

/* Where one camera is there in two transports, that part tells them apart. */
static rp_span naming_path(const rp_image_topic *topics, int count, const rp_topic *own) {
    rp_span base = base_of(own);
    for (const rp_image_topic *other = topics; other < topics + count; other++)
        if (other->topic != own && other->status == RP_OK && rp_span_equal(base, base_of(other->topic)))
            return rp_span_of(own->path);
    return base;
}

/* Topics are named as folders with those paths would be. */
static int name_as_folders(rp_image_topic *topics, int count, rp_rig *rig, rp_error *error) {
    for (int i = 0; i < count; i++) {
        if (topics[i].status != RP_OK)
            continue;
        rp_file_camera *camera;
        const char *path = rp_arena_copy(&rig->strings, naming_path(topics, count, topics[i].topic));
        RP_TRY(path ? rp_rig_add(rig, NULL, path, &camera, error) : rp_fail_memory(error));
        camera->is_folder = true;
    }
    RP_TRY(rp_name_by_paths(rig, 0, error));
    for (int i = 0, named = 0; i < count; i++)
        if (topics[i].status == RP_OK)
            rp_span_copy(rp_span_of(rig->cameras[named++].name), topics[i].name, sizeof topics[i].name);
    return RP_OK;
}

int rp_name_topics(rp_image_topic *topics, int count, rp_error *error) {
    rp_rig *rig = calloc(1, sizeof *rig);
    if (!rig)
        return rp_fail_memory(error);
    int status = name_as_folders(topics, count, rig, error);
    rp_rig_free(rig);
    free(rig);
    return status;
}

static rp_image_topic *find_wanted(rp_image_topic *topics, int count, const char *wanted) {
    for (int i = 0; i < count; i++)
        if (strcmp(topics[i].topic->path + 1, wanted + (*wanted == '/')) == 0)
            return &topics[i];
    for (int i = 0; i < count; i++)
        if (*wanted && strcmp(topics[i].name, wanted) == 0)
            return &topics[i];
    return NULL;
}

static int refuse_unknown(const rp_image_topic *topics, int count, const char *wanted, rp_error *error) {
    rp_error_set(error, "--topic %s is none of its image topics:", wanted);
    rp_spelling spelling = {.word = wanted};
    for (int i = 0; i < count; i++) {
        rp_error_append(error, "%s %s", i ? "," : "", topics[i].topic->path);
        rp_spelling_offer(&spelling, topics[i].topic->path);
        rp_spelling_offer(&spelling, topics[i].name);
    }
    rp_spelling_suggest(&spelling, error);
    return RP_ERROR_INVALID;
}

/* The chosen move to the front, in the order of their options. */
int rp_choose_topics(rp_image_topic *topics, int count, const rp_strings *wanted, rp_error *error) {
    for (int i = 0; i < count; i++)
        topics[i].is_chosen = !wanted->count;
    for (int i = 0; i < wanted->count; i++) {
        const char *text = wanted->items[i], *equals = strchr(text, '='), *path = equals ? equals + 1 : text;
        rp_image_topic *found = find_wanted(topics, count, path);
        if (!found)
            return refuse_unknown(topics, count, path, error);
        if (found->is_chosen)
            return rp_fail(error, RP_ERROR_INVALID, "--topic chooses %s twice; leave one out",
                           found->topic->path);
        rp_image_topic chosen = *found;
        chosen.is_chosen = true;
        if (equals)
            rp_span_copy(rp_span_between(text, equals), chosen.name, sizeof chosen.name);
        *found = topics[i];
        topics[i] = chosen;
    }
    return RP_OK;
}

const rp_topic *rp_find_camera_info(const rp_catalogue *catalogue, const rp_topic *images) {
    const rp_span folders[] = {base_of(images), parent_of(base_of(images))};
    for (int i = 0; i < RP_COUNT(folders); i++)
        for (const rp_topic *topic = catalogue->topics; topic < catalogue->topics + catalogue->topic_count;
             topic++)
            if (topic->infos.count && strcmp(rp_base_name(topic->path), "camera_info") == 0 &&
                rp_span_equal(parent_of(rp_span_of(topic->path)), folders[i]))
                return topic;
    return NULL;
}

bool rp_is_rectified_topic(const rp_topic *images) {
    return strncmp(images->path + parent_of(base_of(images)).length, "/image_rect", strlen("/image_rect")) ==
           0;
}
