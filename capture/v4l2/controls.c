#include "capture/v4l2/controls.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct v4l2_query_ext_ctrl control;

typedef struct plain_name {
    char text[64];
} plain_name;

static plain_name make_plain(const char *label, size_t length) {
    plain_name name = {""};
    size_t used = 0;
    bool gap = false;
    for (size_t i = 0; i < length && label[i] && used + 2 < sizeof name.text; i++) {
        char letter = label[i] >= 'A' && label[i] <= 'Z' ? label[i] - 'A' + 'a' : label[i];
        bool is_kept = (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9');
        if (is_kept && gap && used)
            name.text[used++] = '_';
        if (is_kept)
            name.text[used++] = letter;
        gap = !is_kept;
    }
    return name;
}

static plain_name name_of(const control *found) {
    return make_plain(found->name, sizeof found->name);
}

static bool is_menu(const control *found) {
    return found->type == V4L2_CTRL_TYPE_MENU || found->type == V4L2_CTRL_TYPE_INTEGER_MENU;
}

/* Steps to the next control that holds one number and can be set. Start with a zeroed one. */
static bool next_control(const rp_v4l2_device *device, control *found) {
    do {
        *found = (control){.id = found->id | V4L2_CTRL_FLAG_NEXT_CTRL};
        if (rp_v4l2_ioctl(device, VIDIOC_QUERY_EXT_CTRL, found) != 0)
            return false;
    } while (found->type == V4L2_CTRL_TYPE_CTRL_CLASS ||
             found->flags &
                 (V4L2_CTRL_FLAG_DISABLED | V4L2_CTRL_FLAG_READ_ONLY | V4L2_CTRL_FLAG_HAS_PAYLOAD));
    return true;
}

/* Menus may have gaps. */
static bool find_entry(const rp_v4l2_device *device, const control *menu, int64_t index, plain_name *name) {
    struct v4l2_querymenu entry = {.id = menu->id, .index = (uint32_t)index};
    if (rp_v4l2_ioctl(device, VIDIOC_QUERYMENU, &entry) != 0)
        return false;
    if (menu->type == V4L2_CTRL_TYPE_MENU)
        *name = make_plain((const char *)entry.name, sizeof entry.name);
    else
        snprintf(name->text, sizeof name->text, "(%" PRId64 ")", (int64_t)entry.value);
    return true;
}

static rp_error describe_range(const rp_v4l2_device *device, const control *found) {
    rp_error range = {""};
    plain_name entry;
    for (int64_t i = found->minimum; is_menu(found) && i <= found->maximum; i++)
        if (find_entry(device, found, i, &entry))
            rp_error_append(&range, "%s%" PRId64 " %s", *range.message ? ", " : "", i, entry.text);
    if (found->type == V4L2_CTRL_TYPE_BUTTON)
        rp_error_set(&range, "a button");
    else if (!is_menu(found))
        rp_error_set(&range, "%" PRId64 " to %" PRId64, (int64_t)found->minimum, (int64_t)found->maximum);
    if (found->step > 1)
        rp_error_append(&range, " in steps of %" PRIu64, (uint64_t)found->step);
    return range;
}

/* Gets or sets. 0, or the errno; `value` is then what the driver has. */
static int exchange_value(const rp_v4l2_device *device, unsigned long request, const control *found,
                          int64_t *value) {
    struct v4l2_ext_control one = {.id = found->id};
    bool is_wide = found->type == V4L2_CTRL_TYPE_INTEGER64;
    if (is_wide)
        one.value64 = *value;
    else
        one.value = (int32_t)*value;
    int number = rp_v4l2_ioctl(device, request, &(struct v4l2_ext_controls){.count = 1, .controls = &one});
    *value = is_wide                                 ? one.value64
             : found->type == V4L2_CTRL_TYPE_BITMASK ? (int64_t)(uint32_t)one.value
                                                     : one.value;
    return number;
}

void rp_v4l2_describe_controls(const rp_v4l2_device *device, rp_text *text) {
    for (control found = {0}; next_control(device, &found);) {
        rp_text_print(text, "\n  --control %s", name_of(&found).text);
        int64_t value = 0;
        if (exchange_value(device, VIDIOC_G_EXT_CTRLS, &found, &value) == 0)
            rp_text_print(text, "=%" PRId64, value);
        rp_text_print(text, ": %s", describe_range(device, &found).message);
    }
}

static bool parse_value(const rp_v4l2_device *device, const control *found, const char *text,
                        int64_t *value) {
    plain_name entry;
    if (rp_parse_integer(text, value))
        return found->type == V4L2_CTRL_TYPE_BUTTON ||
               (*value >= found->minimum && *value <= found->maximum &&
                (!is_menu(found) || find_entry(device, found, *value, &entry)));
    if (found->type == V4L2_CTRL_TYPE_BOOLEAN) {
        *value = rp_choice_index("false|true|off|on", text) % 2;
        return *value >= 0;
    }
    for (*value = found->minimum; is_menu(found) && *value <= found->maximum; ++*value)
        if (find_entry(device, found, *value, &entry) &&
            strcmp(entry.text, make_plain(text, SIZE_MAX).text) == 0)
            return true;
    return false;
}

static int find_control(const rp_v4l2_device *device, const char *name, control *found, rp_error *error) {
    rp_spelling spelling = {.word = name};
    for (*found = (control){0}; next_control(device, found);) {
        if (strcmp(name_of(found).text, name) == 0)
            return RP_OK;
        rp_spelling_offer(&spelling, name_of(found).text);
    }
    rp_error_set(error, "%s has no control '%s' to set; `rigpipe devices` lists them", device->path, name);
    rp_spelling_suggest(&spelling, error);
    return RP_ERROR_INVALID;
}

bool rp_v4l2_read_control(const rp_v4l2_device *device, const char *name, rp_v4l2_reading *reading) {
    control found;
    if (find_control(device, name, &found, &(rp_error){""}) != RP_OK)
        return false;
    *reading = (rp_v4l2_reading){0, found.minimum, found.maximum, found.default_value};
    return exchange_value(device, VIDIOC_G_EXT_CTRLS, &found, &reading->value) == 0;
}

void rp_v4l2_write_control(const rp_v4l2_device *device, const char *name, int64_t value) {
    control found;
    if (find_control(device, name, &found, &(rp_error){""}) == RP_OK)
        exchange_value(device, VIDIOC_S_EXT_CTRLS, &found, &value);
}

int rp_v4l2_set_control(const rp_v4l2_device *device, const char *setting, const rp_log *log,
                        rp_error *error) {
    size_t name_length = strcspn(setting, "=");
    plain_name name = make_plain(setting, name_length);
    const char *text = setting + name_length + 1;
    control found;
    RP_TRY(find_control(device, name.text, &found, error));
    int64_t wanted;
    if (!parse_value(device, &found, text, &wanted))
        return rp_fail(error, RP_ERROR_INVALID, "%s: --control %s cannot be '%s'; it takes %s", device->path,
                       name.text, text, describe_range(device, &found).message);
    int64_t value = wanted;
    int number = exchange_value(device, VIDIOC_S_EXT_CTRLS, &found, &value);
    if (number)
        return rp_fail(error, RP_ERROR_IO, "%s: cannot set --control %s: %s%s", device->path, setting,
                       strerror(number),
                       number == EACCES || number == EIO || number == EPIPE
                           ? "; if an automatic mode governs it, turn that off with an earlier --control"
                           : "");
    if (value != wanted && found.type != V4L2_CTRL_TYPE_BUTTON)
        rp_log_write(log, RP_WARNING, "%s: the driver has made %" PRId64 " of --control %s", device->path,
                     value, setting);
    else if (found.flags & V4L2_CTRL_FLAG_INACTIVE)
        rp_log_write(log, RP_WARNING,
                     "%s: --control %s has no effect while an automatic mode governs it; turn that off with "
                     "an earlier --control",
                     device->path, setting);
    return RP_OK;
}
