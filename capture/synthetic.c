#include "capture/synthetic.h"

#include "capture/live/paced.h"
#include "capture/synthetic_frames.h"
#include "core/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char PREFIX[] = "synthetic:";

enum { DEFAULT_WIDTH = 640, DEFAULT_HEIGHT = 512, DEFAULT_WHITE = 4095, DEFAULT_SETS = 10 };

typedef struct synthetic {
    rp_capture base;
    int64_t next_set;
} synthetic;

bool rp_is_synthetic(const char *input) {
    return strncmp(input, PREFIX, strlen(PREFIX)) == 0;
}

static int next_set(rp_capture *source, rp_frame_ref *refs, rp_error *error) {
    (void)error;
    synthetic *self = (synthetic *)source;
    if (self->next_set == source->set_count)
        return RP_END;
    rp_frame_ref ref = {.present = true, .index = self->next_set++};
    snprintf(ref.key, sizeof ref.key, "%" PRId64, ref.index);
    memcpy(ref.name, ref.key, sizeof ref.name);
    for (int i = 0; i < source->camera_count; i++)
        refs[i] = ref;
    return RP_OK;
}

static void rewind_sets(rp_capture *source) {
    ((synthetic *)source)->next_set = 0;
}

static int load(rp_capture *source, int camera, const rp_frame_ref *ref, const rp_frame_target *target,
                rp_error *error) {
    return rp_synthetic_load(source, camera, ref->index, target, error);
}

static int describe_camera(rp_camera *camera, int64_t sets, rp_error *error) {
    const rp_camera_options *options = &camera->options;
    camera->stored_bits = 16;
    camera->frame_count = sets;
    camera->layout = (rp_layout){.width = options->width ? options->width : DEFAULT_WIDTH,
                                 .height = options->height ? options->height : DEFAULT_HEIGHT,
                                 .channels = 1,
                                 .type = RP_U16,
                                 .white = DEFAULT_WHITE,
                                 .white_source = RP_WHITE_OF_SOURCE};
    RP_TRY(rp_apply_camera_options(camera, &camera->layout, error));
    if (camera->layout.white < 1 || camera->layout.white > UINT16_MAX)
        return rp_fail(error, RP_ERROR_INVALID,
                       "synthetic camera %s: a white of %g does not fit 16-bit samples; give --bits 1 to 16",
                       camera->name, camera->layout.white);
    return RP_OK;
}

int rp_synthetic_open(const rp_capture_request *request, rp_capture **source, rp_error *error) {
    static const rp_capture_ops ops = {.next = next_set, .rewind = rewind_sets, .load = load};
    const char *input = request->inputs[0];
    const rp_options *options = request->options;
    int64_t count;
    if (!rp_parse_integer(input + strlen(PREFIX), &count) || count < 1 || count > RP_MAX_CAMERAS)
        return rp_fail(error, RP_ERROR_INVALID, "%s: give from 1 to %d cameras, as in %s4", input,
                       RP_MAX_CAMERAS, PREFIX);
    synthetic *self = calloc(1, sizeof *self);
    if (!self)
        return rp_fail_memory(error);
    self->base = (rp_capture){.ops = &ops, .set_count = options->frames ? options->frames : DEFAULT_SETS};
    *source = &self->base;
    for (int i = 0; i < count; i++) {
        char name[16];
        snprintf(name, sizeof name, "cam%d", i);
        RP_TRY(rp_capture_add_camera(*source, name, options, error));
        RP_TRY(describe_camera(&self->base.cameras[i], self->base.set_count, error));
    }
    RP_TRY(rp_capture_check_options(*source, options, error));
    for (int i = 0; i < count; i++)
        if (self->base.cameras[i].options.fps > 0)
            return rp_pace_synthetic(request, source, error);
    return RP_OK;
}
