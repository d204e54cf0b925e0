#include "capture/synthetic.h"

#include "capture/live/paced.h"
#include "core/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char PREFIX[] = "synthetic:";

enum { DEFAULT_WIDTH = 640, DEFAULT_HEIGHT = 512, DEFAULT_WHITE = 4095, DEFAULT_SETS = 10 };

/* Shares of the 16-bit range, which is then scaled to white: a ramp along each side, a level per frame,
 * and noise. */
enum { RAMP = 24576, LEVEL = 8192, NOISE_SHIFT = 3 };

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

static uint64_t scramble(uint64_t value) {
    for (int round = 0; round < 3; round++) {
        value = (value + 1) * UINT64_C(0x9e3779b97f4a7c15);
        value ^= value >> 29;
    }
    return value;
}

/* The noise is a hash of x in 16-bit arithmetic, which every vector unit has, with no state to carry. */
static void fill_row(uint16_t *row, int width, uint16_t base, uint16_t white, uint64_t seed) {
    uint16_t counter = (uint16_t)seed, stride = (uint16_t)(seed >> 16) | 1, salt = (uint16_t)(seed >> 32);
    uint32_t ramp = 0, slope = ((uint32_t)RAMP << 16) / width;
    for (int x = 0; x < width; x++, counter += stride, ramp += slope) {
        uint16_t noise = (uint16_t)((counter ^ (counter >> 8)) * 0x6b4du + salt);
        noise = (uint16_t)((noise ^ (noise >> 7)) * 0x2f69u);
        uint16_t level = (uint16_t)(base + (ramp >> 16) + (noise >> NOISE_SHIFT));
        row[x] = (uint16_t)((uint32_t)level * white >> 16);
    }
}

void rp_synthetic_paint(const rp_image *image, int camera, int64_t number) {
    const rp_layout *layout = &image->layout;
    uint64_t seed = scramble((uint64_t)number * RP_MAX_CAMERAS + camera);
    for (int y = 0; y < layout->height; y++) {
        uint16_t base = (uint16_t)(seed % LEVEL + (uint64_t)y * RAMP / layout->height);
        fill_row(rp_image_row(image, y), layout->width, base, (uint16_t)layout->white, scramble(seed + y));
    }
}

int rp_synthetic_load(rp_capture *source, int camera, int64_t number, const rp_frame_target *target,
                      rp_error *error) {
    rp_image image;
    RP_TRY(target->reserve(target->owner, camera, &source->cameras[camera].layout, &image, error));
    rp_synthetic_paint(&image, camera, number);
    return RP_OK;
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
