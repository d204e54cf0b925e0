/* Frames for a stand-in MJPEG camera. */
#ifndef RP_TESTS_CAPTURE_MJPEG_H
#define RP_TESTS_CAPTURE_MJPEG_H

#include "capture_driver.h"

#include <jpeglib.h>

typedef struct mjpeg_recipe {
    int width, height;
    bool is_422, has_tables; /* else 4:2:0, and no Huffman tables */
    void (*paint)(uint8_t *row, int y);
} mjpeg_recipe;

enum { MJPEG_WIDEST = 32 };

/* Into FAKE_BYTES bytes. `paint` may fill MJPEG_WIDEST pixels of RGB. */
static inline size_t encode_mjpeg(uint8_t *bytes, mjpeg_recipe recipe) {
    struct jpeg_compress_struct encoder;
    struct jpeg_error_mgr handlers;
    unsigned long size = FAKE_BYTES;
    encoder.err = jpeg_std_error(&handlers);
    jpeg_create_compress(&encoder);
    jpeg_mem_dest(&encoder, &bytes, &size);
    encoder.image_width = recipe.width;
    encoder.image_height = recipe.height;
    encoder.input_components = 3;
    encoder.in_color_space = JCS_RGB;
    jpeg_set_defaults(&encoder);
    encoder.comp_info[0].v_samp_factor = recipe.is_422 ? 1 : 2;
    for (int i = 0; i < 2; i++)
        encoder.dc_huff_tbl_ptrs[i]->sent_table = encoder.ac_huff_tbl_ptrs[i]->sent_table =
            !recipe.has_tables;
    jpeg_start_compress(&encoder, FALSE);
    for (int y = 0; y < recipe.height; y++) {
        uint8_t row[3 * MJPEG_WIDEST];
        recipe.paint(row, y);
        jpeg_write_scanlines(&encoder, &(JSAMPROW){row}, 1);
    }
    jpeg_finish_compress(&encoder);
    jpeg_destroy_compress(&encoder);
    return size;
}

#endif
