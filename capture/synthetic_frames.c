#include "capture/synthetic_frames.h"

/* A sample is the sum of a ramp along each side, a level for each frame, and noise. These are their parts of
 * the 16-bit range, which is then scaled to white. */
enum { RAMP = 24576, LEVEL = 8192, NOISE_SHIFT = 3 };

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
