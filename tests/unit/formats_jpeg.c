#include "formats_support.h"

#include <jpeglib.h>
#include <math.h>

enum { BASELINE_FRAME = 0xc0, HUFFMAN_TABLE = 0xc4, START_OF_SCAN = 0xda };

/* Frees `got`. */
static double decibels(rp_image got, const rp_image *expected) {
    int samples = expected->layout.width * expected->layout.channels;
    assert_int_equal(got.layout.width * got.layout.channels, samples);
    assert_int_equal(got.layout.height, expected->layout.height);
    double sum = 0;
    for (int y = 0; y < got.layout.height; y++)
        for (int i = 0; i < samples; i++)
            sum += pow(sample_at(&got, i, y) - sample_at(expected, i, y), 2);
    rp_image_free(&got);
    return 10 * log10(255.0 * 255 * samples * got.layout.height / sum);
}

static size_t segment_size(const uint8_t *segment) {
    return 2 + segment[2] * 256 + segment[3];
}

/* NULL if the scan starts first. */
static uint8_t *find_segment(uint8_t *file, int marker) {
    uint8_t *segment = file + 2;
    while (segment[1] != marker && segment[1] != START_OF_SCAN)
        segment += segment_size(segment);
    return segment[1] == marker ? segment : NULL;
}

static uint8_t *save_noise(const char *path, int quality, size_t *size) {
    rp_image image = noise_image(45, 37, 3, RP_U8);
    save(path, &image, quality);
    rp_image_free(&image);
    return file_bytes(path, size);
}

static void odd_sizes_round_trip_closely(void **state) {
    (void)state;
    for (int channels = 1; channels <= 3; channels += 2) {
        rp_image image = noise_image(701, 203, channels, RP_U8);
        save("a.jpg", &image, 100);
        assert_true(decibels(load("a.jpg"), &image) > 48);
        rp_image_free(&image);
    }
}

static int luma_sampling(int quality) {
    size_t size;
    uint8_t *file = save_noise("a.jpg", quality, &size);
    const uint8_t *frame = find_segment(file, BASELINE_FRAME);
    int sampling = frame ? frame[11] : 0;
    free(file);
    return sampling;
}

static void chroma_is_whole_from_quality_90(void **state) {
    (void)state;
    assert_int_equal(luma_sampling(89), 0x22);
    assert_int_equal(luma_sampling(90), 0x11);
    assert_int_equal(luma_sampling(0), 0x11);
}

static void assert_reads_like_the_original(uint8_t *file, size_t size) {
    write_bytes("b.jpg", file, size);
    rp_image original = load("a.jpg");
    assert_same_samples(load("b.jpg"), &original);
    rp_image_free(&original);
}

static void mjpeg_needs_no_huffman_tables(void **state) {
    (void)state;
    size_t size;
    uint8_t *file = save_noise("a.jpg", 0, &size);
    int removed = 0;
    for (uint8_t *table; (table = find_segment(file, HUFFMAN_TABLE)); removed++) {
        size_t length = segment_size(table);
        size -= length;
        memmove(table, table + length, file + size - table);
    }
    assert_int_equal(removed, 4);
    assert_reads_like_the_original(file, size);
    free(file);
}

static void spare_bytes_pass_but_missing_ones_fail(void **state) {
    (void)state;
    size_t size;
    uint8_t *file = save_noise("a.jpg", 0, &size), *padded = calloc(1, size + 64);
    memcpy(padded, file, size - 2);
    memcpy(padded + size + 62, file + size - 2, 2);
    assert_reads_like_the_original(padded, size + 64);

    memcpy(file + size / 2, file + size - 2, 2);
    write_bytes("b.jpg", file, size / 2 + 2);
    assert_refused("b.jpg", RP_ERROR_DATA, "premature end");
    free(padded);
    free(file);
}

static void the_frame_header_is_checked(void **state) {
    (void)state;
    enum { PRECISION = 4, HEIGHT = 5, WIDTH = 7, EXTENDED_FRAME = 0xc1 };
    size_t size;
    uint8_t *file = save_noise("a.jpg", 0, &size), *frame = find_segment(file, BASELINE_FRAME);
    if (!frame)
        abort();
    frame[HEIGHT] = frame[WIDTH] = 0xf0;
    write_bytes("b.jpg", file, size);
    assert_refused("b.jpg", RP_ERROR_UNSUPPORTED, "2^30");
    frame[1] = EXTENDED_FRAME;
    frame[PRECISION] = 12;
    write_bytes("b.jpg", file, size);
    assert_refused("b.jpg", RP_ERROR_UNSUPPORTED, "12-bit JPEG");
    free(file);
}

static void write_flat(const char *path, J_COLOR_SPACE colours, int components) {
    struct jpeg_error_mgr handlers;
    struct jpeg_compress_struct encoder = {.err = jpeg_std_error(&handlers)};
    FILE *file = fopen(path, "wb");
    jpeg_create_compress(&encoder);
    jpeg_stdio_dest(&encoder, file);
    encoder.image_width = encoder.image_height = 1;
    encoder.input_components = components;
    encoder.in_color_space = colours;
    jpeg_set_defaults(&encoder);
    jpeg_simple_progression(&encoder);
    jpeg_start_compress(&encoder, TRUE);
    jpeg_write_scanlines(&encoder, &(JSAMPROW){(JSAMPLE[]){200, 200, 200, 200}}, 1);
    jpeg_finish_compress(&encoder);
    jpeg_destroy_compress(&encoder);
    fclose(file);
}

static void progressive_is_read_and_cmyk_is_named(void **state) {
    (void)state;
    write_flat("a.jpg", JCS_RGB, 3);
    assert_samples(load("a.jpg"), 200, 200, 200);
    write_flat("a.jpg", JCS_CMYK, 4);
    assert_refused("a.jpg", RP_ERROR_UNSUPPORTED, "CMYK");
}

static void conformance_files_match_their_reference(void **state) {
    (void)state;
    rp_image reference = load(data_path("libjpeg-turbo/testorig.ppm"));
    assert_true(fabs(decibels(load(data_path("libjpeg-turbo/testorig.jpg")), &reference) - 53.9) < 0.1);
    assert_true(fabs(decibels(load(data_path("libjpeg-turbo/testimgint.jpg")), &reference) - 47.6) < 0.1);
    assert_true(fabs(decibels(load(data_path("libjpeg-turbo/testimgari.jpg")), &reference) - 47.6) < 0.1);
    assert_refused(data_path("libjpeg-turbo/monkey12.jpg"), RP_ERROR_UNSUPPORTED, "12-bit JPEG");
    rp_image_free(&reference);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(odd_sizes_round_trip_closely),
        scratch_test(chroma_is_whole_from_quality_90),
        scratch_test(mjpeg_needs_no_huffman_tables),
        scratch_test(spare_bytes_pass_but_missing_ones_fail),
        scratch_test(the_frame_header_is_checked),
        scratch_test(progressive_is_read_and_cmyk_is_named),
        scratch_test(conformance_files_match_their_reference),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
