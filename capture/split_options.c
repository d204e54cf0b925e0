#include "capture/split_options.h"

#include "capture/camera.h"

#include <stdlib.h>
#include <string.h>

#define USAGE "give two or more names, as in --split left,right"

static const rp_split_part *find_part(const rp_split_options *split, const char *name) {
    for (int i = 0; name && i < split->count; i++)
        if (strcmp(split->parts[i].name, name) == 0)
            return &split->parts[i];
    return NULL;
}

static int add_part(rp_split_options *split, const char *item, const char *names, const char *name,
                    rp_error *error) {
    if (split->count == RP_MAX_CAMERAS)
        return rp_fail(error, RP_ERROR_UNSUPPORTED, "--split: more cameras than the limit of %d",
                       RP_MAX_CAMERAS);
    name += strspn(name, " ");
    size_t length = strcspn(name, ",");
    while (length && name[length - 1] == ' ')
        length--;
    rp_split_part *part = &split->parts[split->count++];
    *part = (rp_split_part){strndup(name, length), names == item ? NULL : strndup(item, names - 1 - item)};
    if (!part->name || (names != item && !part->whole))
        return rp_fail_memory(error);
    if (rp_check_camera_name(part->name, "", error) != RP_OK)
        return rp_fail(error, RP_ERROR_INVALID, "--split %s: '%s' cannot name a camera or a folder; " USAGE,
                       item, part->name);
    if (find_part(split, part->name) != part)
        return rp_fail(error, RP_ERROR_INVALID, "--split: two parts are called '%s'; give each its own name",
                       part->name);
    return RP_OK;
}

/* A list in a settings file or in Python gives each name as an item of its own. */
static int read_item(rp_split_options *split, const char *item, rp_error *error) {
    const char *equals = strrchr(item, '='), *names = equals ? equals + 1 : item;
    int first = split->count;
    RP_TRY(add_part(split, item, names, names, error));
    for (const char *comma = strchr(names, ','); comma; comma = strchr(comma + 1, ','))
        RP_TRY(add_part(split, item, names, comma + 1, error));
    const char *whole = split->parts[first].whole;
    for (int i = 0; i < first && strchr(names, ','); i++)
        if (rp_is_part_of(&split->parts[i], whole))
            return rp_fail(
                error, RP_ERROR_INVALID,
                "--split %s: that camera is split already; name each camera once, as CAM=left,right", item);
    return RP_OK;
}

static bool describes_samples(const rp_camera_setting *setting) {
    return rp_choice_index("bayer|bits|white|shift", setting->option->info.name) >= 0;
}

/* What steers a part's camera, such as --hold, goes to that camera. A size is the whole frame's alone. */
static int choose_settings_for_wholes(rp_split_options *split, rp_error *error) {
    rp_camera_setting **end = &split->for_wholes.camera_settings;
    for (const rp_camera_setting *setting = split->given->camera_settings; setting; setting = setting->next) {
        const rp_split_part *part = find_part(split, setting->camera);
        if (part && describes_samples(setting))
            continue;
        if (!(*end = malloc(sizeof **end)))
            return rp_fail_memory(error);
        **end = *setting;
        if (part && rp_choice_index("size|stride", setting->option->info.name) < 0)
            (*end)->camera = part->whole;
        end = &(*end)->next;
        *end = NULL;
    }
    return RP_OK;
}

int rp_split_options_read(rp_split_options *split, const rp_options *given, rp_error *error) {
    *split = (rp_split_options){given, calloc(RP_MAX_CAMERAS, sizeof *split->parts), .for_wholes = *given};
    split->for_wholes.camera_settings = NULL;
    if (!split->parts)
        return rp_fail_memory(error);
    for (int i = 0; i < given->splits.count; i++)
        RP_TRY(read_item(split, given->splits.items[i], error));
    for (const rp_split_part *part = split->parts; part < split->parts + split->count; part++)
        if (rp_count_parts(split, part->whole) < 2)
            return rp_fail(error, RP_ERROR_INVALID, "--split: '%s' would be a frame's only part; " USAGE,
                           part->name);
    return choose_settings_for_wholes(split, error);
}

void rp_split_options_free(rp_split_options *split) {
    for (int i = 0; i < split->count; i++) {
        free(split->parts[i].name);
        free(split->parts[i].whole);
    }
    free(split->parts);
    for (rp_camera_setting *setting = split->for_wholes.camera_settings, *next; setting; setting = next) {
        next = setting->next;
        free(setting);
    }
}

bool rp_is_part_of(const rp_split_part *part, const char *whole) {
    return !part->whole || !whole || strcmp(part->whole, whole) == 0;
}

int rp_count_parts(const rp_split_options *split, const char *whole) {
    int count = 0;
    for (int i = 0; i < split->count; i++)
        count += rp_is_part_of(&split->parts[i], whole);
    return count;
}

rp_camera_options rp_options_for_part(const rp_split_options *split, const rp_camera_options *whole,
                                      const char *name) {
    rp_camera_options options = *whole, own = rp_options_for_camera(split->given, name);
    options.bayer_is_own = own.bayer_is_own;
    if (own.bayer_is_own) {
        options.bayer_given = true;
        options.bayer = own.bayer;
    }
    for (const rp_camera_setting *setting = split->given->camera_settings; setting; setting = setting->next) {
        if (!setting->camera || strcmp(setting->camera, name) != 0)
            continue;
        if (setting->option->apply == rp_option_shift)
            options.shift = own.shift;
        else if (setting->option->apply == rp_option_bits || setting->option->apply == rp_option_white)
            options.white = own.white;
    }
    return options;
}
