/* What the tests of sources share: tiny frames on disk, and a source described as one line of text. */
#ifndef RP_TESTS_CAPTURE_RIG_H
#define RP_TESTS_CAPTURE_RIG_H

#include "capture/source.h"
#include "core/text.h"
#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct {
    rp_options options;
    rp_capture *source;
    rp_error error;
    rp_error log;
    rp_image image; /* the frame loaded last */
    rp_frame_ref refs[RP_MAX_CAMERAS];
    bool (*is_own_output)(void *user, const char *path, bool is_folder);
} rig;

/* An array of strings, then their count. */
#define LIST(...) (const char *const[]){__VA_ARGS__}, RP_COUNT(((const char *const[]){__VA_ARGS__}))

static inline void close_rig(void) {
    rp_capture_close(rig.source);
    rig.source = NULL;
    rp_options_free(&rig.options);
    rp_image_free(&rig.image);
    rig.log.message[0] = '\0';
}

static inline int leave_rig(void **state) {
    close_rig();
    rig.is_own_output = NULL;
    return leave_scratch(state);
}

#define rig_test(function) cmocka_unit_test_setup_teardown(function, enter_scratch, leave_rig)

/* Formats are known by their content, so this serves under any image's extension. */
static inline void write_gray(const char *path, int width, int height, uint16_t value) {
    rp_text file = {0};
    rp_text_print(&file, "P5 %d %d 65535\n", width, height);
    for (int i = 0; i < width * height; i++)
        rp_text_add(&file, (const char[]){(char)(value >> 8), (char)value}, 2);
    write_bytes(path, file.data, file.length);
    free(file.data);
}

#define write_frames(...) write_each(LIST(__VA_ARGS__))
static inline void write_each(const char *const *paths, int count) {
    for (int i = 0; i < count; i++)
        write_gray(paths[i], 2, 2, 7);
}

static inline void keep_message(void *user, int level, const char *message) {
    rp_error_append(user, "%s: %s\n", level == RP_NOTE ? "note" : "warning", message);
}

/* Takes arguments as the command does: inputs, and options each followed by its value. */
#define open_rig(...) open_arguments(LIST(__VA_ARGS__))
static inline int open_arguments(const char *const *arguments, int count) {
    close_rig();
    const char *inputs[16];
    rp_capture_request request = {.inputs = inputs,
                                  .options = &rig.options,
                                  .log = &(rp_log){keep_message, &rig.log},
                                  .is_own_output = rig.is_own_output};
    for (const char *const *end = arguments + count; arguments < end; arguments++) {
        if (arguments + 1 < end && strncmp(*arguments, "--", 2) == 0) {
            assert_ok(rp_options_set(&rig.options, arguments[0] + 2, arguments[1], &rig.error), &rig.error);
            arguments++;
        } else {
            inputs[request.input_count++] = *arguments;
        }
    }
    return rp_capture_open(&request, &rig.source, &rig.error);
}

#define assert_opens(...) assert_ok(open_rig(__VA_ARGS__), &rig.error)

#define assert_refused(part, ...)                                                                            \
    do {                                                                                                     \
        assert_true(open_rig(__VA_ARGS__) < 0);                                                              \
        assert_null(rig.source);                                                                             \
        assert_contains(rig.error.message, part);                                                            \
    } while (0)

static inline int next_set(void) {
    return rig.source->ops->next(rig.source, rig.refs, &rig.error);
}

/* "left right: 1 1, 2 -" is two cameras, then each set's keys. Also checks the source's counts. */
static inline const char *describe_rig(void) {
    static rp_error text;
    const rp_capture *source = rig.source;
    int64_t sets = 0, frames[RP_MAX_CAMERAS] = {0};
    text.message[0] = '\0';
    for (int i = 0; i < source->camera_count; i++)
        rp_error_append(&text, "%s%s", source->names[i], i + 1 < source->camera_count ? " " : ":");
    for (; next_set() == RP_OK; sets++) {
        for (int i = 0; i < source->camera_count; i++) {
            rp_error_append(&text, "%s %s", sets && !i ? "," : "",
                            rig.refs[i].present ? rig.refs[i].key : "-");
            frames[i] += rig.refs[i].present;
        }
    }
    assert_int_equal(next_set(), RP_END);
    assert_int_equal(sets, source->set_count);
    for (int i = 0; i < source->camera_count; i++)
        assert_int_equal(frames[i], source->cameras[i].frame_count);
    source->ops->rewind(rig.source);
    return text.message;
}

#define assert_sets(expected, ...)                                                                           \
    do {                                                                                                     \
        assert_opens(__VA_ARGS__);                                                                           \
        assert_string_equal(describe_rig(), expected);                                                       \
    } while (0)

static inline int reserve_image(void *owner, int camera, const rp_layout *layout, rp_image *image,
                                rp_error *error) {
    (void)camera;
    rp_image_free(owner);
    RP_TRY(rp_image_allocate(owner, layout, error));
    *image = *(rp_image *)owner;
    return RP_OK;
}

/* Loads a camera's frame of the current set into rig.image. */
static inline int load_frame(int camera) {
    assert_true(rig.refs[camera].present);
    rp_frame_target target = {reserve_image, .owner = &rig.image};
    return rig.source->ops->load(rig.source, camera, &rig.refs[camera], &target, &rig.error);
}

static inline int load_next(int camera) {
    assert_int_equal(next_set(), RP_OK);
    return load_frame(camera);
}

static inline int sample_at(int x, int y) {
    return ((const uint16_t *)rp_image_row(&rig.image, y))[x];
}

#endif
