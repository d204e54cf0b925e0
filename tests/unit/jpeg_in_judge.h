/* Makes JPEG files with libjpeg, and holds the device's decoder against its reader. For tests and fuzzers. */
#ifndef RP_TESTS_JPEG_IN_JUDGE_H
#define RP_TESTS_JPEG_IN_JUDGE_H

#include "codec_runner.h"
#include "codecs/jpeg_in.h"
#include "core/text.h"
#include "formats/image/format.h"
#include "formats/image/jpeg.h"
#include "kernels/codecs/jpeg/decode.h"

#include <stdio.h>

#include <jpeglib.h> /* needs stdio.h first */

typedef enum scene { SMOOTH, NOISE, FLAT, HALF_FLAT, RAMP, SPECKS, HARSH, STRIPES, SCENES } scene;

typedef struct recipe {
    int width, height;
    scene scene;
    int quality;
    int luma, chroma; /* sampling factors as in the file, such as 0x21; grey if `chroma` is 0 */
    int restart_interval;
    bool is_optimised, is_rgb, lacks_tables, has_long_codes, is_progressive, has_three_scans;
} recipe;

static inline uint8_t paint(const recipe *how, int x, int y, int channel, uint32_t *seed) {
    *seed = *seed * 1664525 + 1013904223;
    unsigned noise = *seed >> 16, smooth = abs((x * (3 + channel) + y * (5 - 2 * channel)) / 2 % 448 - 224);
    const uint8_t values[SCENES] = {
        [SMOOTH] = smooth + noise % 24,
        [NOISE] = noise,
        [FLAT] = 200 - 70 * channel,
        [HALF_FLAT] = y > how->height / 8 && y < how->height * 7 / 8 ? 255 : smooth + noise % 24,
        [RAMP] = y * 255 / how->height,
        [SPECKS] = noise < 2 ? 255 : 9,
        [HARSH] = noise % 2 * 255,
        [STRIPES] = (x * 37 + y * 101 + channel * 3) % 16 * 17,
    };
    return values[how->scene];
}

static inline void choose_settings(j_compress_ptr encoder, const recipe *how) {
    static const jpeg_scan_info scans[] = {
        {1, {0}, 0, 63, 0, 0}, {1, {1}, 0, 63, 0, 0}, {1, {2}, 0, 63, 0, 0}};
    encoder->image_width = how->width;
    encoder->image_height = how->height;
    encoder->input_components = how->chroma ? 3 : 1;
    encoder->in_color_space = how->chroma ? JCS_RGB : JCS_GRAYSCALE;
    jpeg_set_defaults(encoder);
    if (how->is_rgb && how->chroma)
        jpeg_set_colorspace(encoder, JCS_RGB);
    jpeg_set_quality(encoder, how->quality, FALSE);
    for (int i = 0; i < encoder->num_components; i++) {
        encoder->comp_info[i].h_samp_factor = (i ? how->chroma : how->luma) >> 4;
        encoder->comp_info[i].v_samp_factor = (i ? how->chroma : how->luma) & 15;
    }
    encoder->restart_interval = how->restart_interval;
    encoder->optimize_coding = how->is_optimised;
    for (int i = 0; i < 2; i++)
        encoder->dc_huff_tbl_ptrs[i]->sent_table = encoder->ac_huff_tbl_ptrs[i]->sent_table =
            how->lacks_tables;
    if (how->has_long_codes) { /* for the first plane's 12 and 162 symbols */
        memcpy(encoder->dc_huff_tbl_ptrs[0]->bits, (UINT8[17]){[2] = 2, [11] = 5, [16] = 5}, 17);
        memcpy(encoder->ac_huff_tbl_ptrs[0]->bits, (UINT8[17]){[2] = 3, [11] = 9, 20, [15] = 30, 100}, 17);
    }
    if (how->is_progressive)
        jpeg_simple_progression(encoder);
    if (how->has_three_scans) {
        encoder->scan_info = scans;
        encoder->num_scans = 3;
    }
}

/* libjpeg remarks on steps of 16 bits. */
static inline void stay_silent(j_common_ptr library) {
    (void)library;
}

/* Free the result's data. */
static inline rp_text make_jpeg(const recipe *how) {
    struct jpeg_error_mgr handlers;
    struct jpeg_compress_struct encoder = {.err = jpeg_std_error(&handlers)};
    handlers.output_message = stay_silent;
    unsigned char *bytes = NULL;
    unsigned long size = 0;
    jpeg_create_compress(&encoder);
    jpeg_mem_dest(&encoder, &bytes, &size);
    choose_settings(&encoder, how);
    jpeg_start_compress(&encoder, FALSE);
    uint8_t *row = codec_memory((size_t)how->width * 3);
    uint32_t seed = how->width * 31 + how->quality;
    for (int y = 0; y < how->height; y++) {
        for (int x = 0, i = 0; x < how->width; x++)
            for (int channel = 0; channel < encoder.input_components; channel++)
                row[i++] = paint(how, x, y, channel, &seed);
        jpeg_write_scanlines(&encoder, &row, 1);
    }
    jpeg_finish_compress(&encoder);
    jpeg_destroy_compress(&encoder);
    free(row);
    return (rp_text){(char *)bytes, size, size, false};
}

/* WRONG if the device took a frame that libjpeg refuses, or gives other samples for. */
typedef enum outcome { EQUAL, DECLINED, DOUBTED, WRONG } outcome;

/* A GPU's blocks run in any order. In the reverse one, no group of stretches learns from the one before. */
#define IN_REVERSE(name, threads)                                                                            \
    static inline void reversed_##name(const rp_codec_job *job, unsigned block) {                            \
        rp_##name(job, job->blocks[INDEX_##name] - 1 - block);                                               \
    }
#define INDEX(name, threads) INDEX_##name,
#define REVERSED(name, threads) reversed_##name,
enum { RP_JPEG_DECODE_KERNELS(INDEX) };
RP_JPEG_DECODE_KERNELS(IN_REVERSE)

static inline rp_packet empty_packet(size_t room) {
    return (rp_packet){codec_memory(room + RP_PACKET_PADDING), .room = room};
}

static inline rp_image unset_image(const rp_layout *layout) {
    return (rp_image){*layout, rp_layout_pitch(layout), codec_memory(rp_layout_bytes(layout))};
}

/* `expected` is NULL if libjpeg has refused the frame. */
static inline outcome judge_packet(const rp_packet *packet, const rp_layout *layout,
                                   const rp_image *expected) {
    static codec_function *const kernels[] = {RP_JPEG_DECODE_KERNELS(REVERSED)};
    rp_image image = unset_image(layout);
    bool has_doubts = run_codec(kernels, packet, &image, NULL).doubts;
    bool is_equal = expected && memcmp(image.data, expected->data, rp_layout_bytes(layout)) == 0;
    free(image.data);
    return has_doubts ? DOUBTED : is_equal ? EQUAL : WRONG;
}

/* The reader must be at an unread page. Packing it must also tell the same of the pages that follow. */
static inline outcome judge_page(rp_reader *reader, size_t room) {
    const rp_layout *layout = &rp_reader_info(reader)->layout;
    rp_packet packet = empty_packet(room);
    outcome found = DECLINED;
    if (rp_pack_jpeg(reader, &packet)) {
        int64_t pages = rp_reader_page_count(reader);
        rp_image expected = unset_image(layout);
        bool is_read = rp_reader_read(reader, &expected, &(rp_error){0}) == RP_OK;
        found = judge_packet(&packet, layout, is_read ? &expected : NULL);
        found = found == EQUAL && pages != rp_reader_page_count(reader) ? WRONG : found;
        free(expected.data);
    }
    free(packet.bytes);
    return found;
}

static inline outcome judge_camera_frame(const void *bytes, size_t size, int width, int height, size_t room) {
    const rp_layout layout = {.width = width, .height = height, .channels = 3, .type = RP_U16};
    rp_packet packet = empty_packet(room);
    outcome found = DECLINED;
    if (rp_pack_mjpeg(bytes, size, &layout, &packet)) {
        rp_image expected = unset_image(&layout);
        bool is_read = rp_decode_mjpeg(bytes, size, &expected, &(rp_error){0}) == RP_OK;
        found = judge_packet(&packet, &layout, is_read ? &expected : NULL);
        free(expected.data);
    }
    free(packet.bytes);
    return found;
}

#endif
