/* The device's PNG decoder, on the CPU, with libpng as the judge. */
#include "codecs_png_in.h"

#include "formats_png_specimens.h"

#include <glob.h>
#include <sys/stat.h>

static rp_reader *open_png(const char *path) {
#ifndef RP_HAVE_ISAL
    skip();
#endif
    rp_reader *reader;
    rp_error error;
    assert_ok(rp_reader_open(path, NULL, &reader, &error), &error);
    return reader;
}

static size_t ample_room(const char *path) {
    struct stat file;
    assert_int_equal(stat(path, &file), 0);
    return file.st_size + sizeof(rp_png_plan);
}

/* What is decoded must be as libpng reads it, with the rows' padding still zero. */
static png_fate fate_of(const char *path) {
    rp_reader *reader = open_png(path);
    rp_image image;
    png_fate fate = decode_png_by_kernels(reader, ample_room(path), &image);
    rp_reader_close(reader);
    if (fate != DECODED) {
        rp_image_free(&image);
        return fate;
    }
    for (int y = 0; y < image.layout.height; y++)
        for (size_t i = rp_layout_row_bytes(&image.layout); i < image.pitch; i++)
            assert_int_equal(((uint8_t *)rp_image_row(&image, y))[i], 0);
    assert_as_libpng_reads_it(image, path);
    return fate;
}

static png_fate fate_of_specimen(specimen *file) {
    write_specimen(file);
    png_fate fate = fate_of(file->path);
    discard(file);
    return fate;
}

static void seeded_files_are_decoded(void **state) {
    (void)state;
    for (uint32_t number = 0; number < seed_count(240); number++) {
        specimen file = draw(number, number / 8 % 10 ? 5000 : 200000);
        deflate_at_random(&file);
        if (fate_of_specimen(&file) != DECODED)
            fail_msg("%s was not decoded", file.path);
    }
}

/* Several bands, each of more runs than are handed over at a time. */
static void each_filter_crosses_the_bands(void **state) {
    (void)state;
    for (uint32_t number = 0; number < 12; number++) {
        specimen file = draw(number, 10);
        file.width = RP_PNG_HANDED_RUNS * RP_RUN + 3 * (int)number;
        file.height = 2 * RP_PNG_BAND_ROWS + (int)number % 2;
        size_t row_bytes = (size_t)file.width * file.channels * file.depth / 8 + 1;
        free(file.filtered);
        file.filtered = malloc(file.filtered_size = row_bytes * file.height);
        for (size_t i = 0; i < file.filtered_size; i++)
            file.filtered[i] = i % row_bytes ? below(&file.seed, 256) : RP_PNG_PAETH - number % 5;
        uLongf size = compressBound(file.filtered_size);
        file.stream = malloc(size);
        assert_int_equal(compress2(file.stream, &size, file.filtered, file.filtered_size, 0), Z_OK);
        file.stream_size = size;
        assert_int_equal(fate_of_specimen(&file), DECODED);
    }
}

static void paeth_is_as_the_standard_defines_it(void **state) {
    (void)state;
    unsigned wrong = 0;
    for (int all = 0; all < 1 << 24; all++) {
        int a = all & 255, b = all >> 8 & 255, c = all >> 16, p = a + b - c;
        unsigned nearest = abs(p - a) <= abs(p - b) && abs(p - a) <= abs(p - c) ? a
                           : abs(p - b) <= abs(p - c)                           ? b
                                                                                : c;
        /* The other half has the negative image. */
        wrong |= rp_png_paeth(a | (255 - a) << 16, b | (255 - b) << 16, c | (255 - c) << 16) ^
                 (nearest | (255 - nearest) << 16);
    }
    assert_int_equal(wrong, 0);
}

static void a_wrong_filter_or_a_wrong_number_of_rows_is_doubted(void **state) {
    (void)state;
    for (uint32_t number = 0; number < 48; number++) {
        specimen file = draw(number, 3000);
        if (number % 3 == 0)
            file.filtered[below(&file.seed, file.height) * (file.filtered_size / file.height)] = 5;
        else
            file.height += number % 3 == 1 || file.height == 1 ? 1 : -1;
        deflate_at_random(&file);
        assert_int_equal(fate_of_specimen(&file), DOUBTED);
    }
}

static void cut_and_changed_files_are_declined(void **state) {
    (void)state;
    enum { BEFORE_DATA = AFTER_HEADER + RP_PNG_CHUNK_HEAD };
    for (uint32_t number = 0; number < seed_count(60); number++) {
        specimen file = draw(number, 3000);
        deflate_at_random(&file);
        write_specimen(&file);
        size_t size;
        uint8_t *bytes = file_bytes(file.path, &size);
        size_t at = size - 1 - (of_any_size(&file.seed, 12) - 1) % (size - BEFORE_DATA);
        bytes[at] ^= 1 << below(&file.seed, 8);
        write_bytes(file.path, bytes, at);
        assert_int_equal(fate_of(file.path), DECLINED);
        write_bytes(file.path, bytes, size);
        assert_int_equal(fate_of(file.path), DECLINED);
        free(bytes);
        discard(&file);
    }
}

static void the_reader_reads_a_page_that_has_no_room(void **state) {
    (void)state;
    rp_image noise = noise_image(50, 40, 1, RP_U16), image;
    save("a.png", &noise, 0);
    rp_reader *reader = open_png("a.png");
    assert_int_equal(decode_png_by_kernels(reader, 4000, &image), DECLINED);
    rp_error error;
    assert_ok(rp_reader_read(reader, &image, &error), &error);
    assert_same_samples(image, &noise);
    rp_reader_close(reader);
    rp_image_free(&noise);
}

static void joined_files_keep_their_pages(void **state) {
    (void)state;
    rp_image pages[] = {noise_image(50, 40, 1, RP_U16), noise_image(9, 7, 3, RP_U8)};
    FILE *joined = fopen("joined.png", "wb");
    for (int i = 0; i < RP_COUNT(pages); i++) {
        save("a.png", &pages[i], 0);
        size_t size;
        uint8_t *bytes = file_bytes("a.png", &size);
        fwrite(bytes, 1, size, joined);
        free(bytes);
    }
    fclose(joined);
    rp_reader *reader = open_png("joined.png");
    for (int i = 0; i < RP_COUNT(pages); i++) {
        rp_error error;
        rp_image image;
        assert_ok(rp_reader_seek(reader, i, &error), &error);
        assert_int_equal(decode_png_by_kernels(reader, ample_room("joined.png"), &image), DECODED);
        assert_same_samples(image, &pages[i]);
        assert_int_equal(rp_reader_page_count(reader), RP_COUNT(pages));
        rp_image_free(&pages[i]);
    }
    rp_reader_close(reader);
}

/* A name ends with i or n for its interlacing, the colour type and its letter, and the depth. */
static void pngsuite_is_decoded_unless_unusual_or_damaged(void **state) {
    (void)state;
    char pattern[4096];
    snprintf(pattern, sizeof pattern, "%s/????????.png", data_path("pngsuite"));
    glob_t files;
    assert_int_equal(glob(pattern, 0, NULL, &files), 0);
    int decoded = 0;
    for (size_t i = 0; i < files.gl_pathc; i++) {
        const char *path = files.gl_pathv[i], *name = strrchr(path, '/') + 1;
        rp_reader *reader;
        rp_error error;
        if (strcmp(name, "PngSuite.png") == 0 || rp_reader_open(path, NULL, &reader, &error) != RP_OK)
            continue;
        rp_reader_close(reader);
        bool is_usual = name[0] != 'x' && name[3] != 'i' && name[4] != '3' && strtol(name + 6, NULL, 10) >= 8;
        if ((fate_of(path) == DECODED) != is_usual)
            fail_msg("%s is taken by the wrong decoder", name);
        decoded += is_usual;
    }
    assert_true(decoded > 60);
    globfree(&files);
}

static void real_frames_are_decoded(void **state) {
    (void)state;
    static const char *const names[] = {"tumvi/1.png", "bayer-halide/bayer_small.png",
                                        "emva1288-ccd/images/d_000_snap_001.png",
                                        "kodak/PhotoCD_PCD0992/01.png"};
    for (int i = 0; i < RP_COUNT(names); i++)
        assert_int_equal(fate_of(data_path(names[i])), DECODED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(seeded_files_are_decoded),
        scratch_test(each_filter_crosses_the_bands),
        cmocka_unit_test(paeth_is_as_the_standard_defines_it),
        scratch_test(a_wrong_filter_or_a_wrong_number_of_rows_is_doubted),
        scratch_test(cut_and_changed_files_are_declined),
        scratch_test(the_reader_reads_a_page_that_has_no_room),
        scratch_test(joined_files_keep_their_pages),
        scratch_test(pngsuite_is_decoded_unless_unusual_or_damaged),
        scratch_test(real_frames_are_decoded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
