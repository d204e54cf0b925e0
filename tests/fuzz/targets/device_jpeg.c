/* The device's JPEG decoder beside libjpeg-turbo, on a file and on a camera's frame. */
#include "image_files.h"
#include "tests/unit/jpeg_in_judge.h"

#define PATH "file.jpg"

void make_seeds(void) {
    static const recipe recipes[] = {
        {33, 19, SMOOTH, 75, .luma = 0x22, 0x11},
        {24, 17, NOISE, 100, .luma = 0x11, 0x11, .is_optimised = true},
        {40, 24, HARSH, 20, .luma = 0x21, 0x11, .restart_interval = 2, .lacks_tables = true},
        {50, 20, SMOOTH, 95, .luma = 0x11, .restart_interval = 9, .is_optimised = true},
        {4, 40, NOISE, 60, .luma = 0x12, 0x11, .is_rgb = true},
        {35, 9, STRIPES, 90, .luma = 0x41, 0x11, .has_long_codes = true},
        {1400, 60, FLAT, 90, .luma = 0x22, 0x11},
    };
    for (int i = 0; i < RP_COUNT(recipes); i++) {
        rp_text file = make_jpeg(&recipes[i]);
        add_seed(file.data, file.length);
        free(file.data);
    }
}

bool try_input(const char *bytes, size_t size) {
    const size_t room = size + (32 << 10);
    rp_jpeg_scan scan;
    if (!rp_jpeg_scan_of_frame((const uint8_t *)bytes, size, &scan) ||
        (int64_t)scan.width * scan.height * 3 > MAX_SAMPLES)
        return false;
    require(judge_camera_frame(bytes, size, scan.width, scan.height, room) != WRONG, "the frame differs");
    write_input(PATH, bytes, size);
    rp_reader *reader;
    if (rp_reader_open(PATH, NULL, &reader, &(rp_error){0}) != RP_OK)
        return false;
    outcome found = judge_page(reader, room);
    rp_reader_close(reader);
    require(found != WRONG, "the file differs");
    return found == EQUAL;
}
