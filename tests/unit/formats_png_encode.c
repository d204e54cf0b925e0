#include "formats_png.h"

#include "core/hash.h"
#include "formats/image/png/filter.h"
#include "formats/image/png/png.h"
#include "formats/image/png/strip.h"

#include <fcntl.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

static const rp_compression compressions[] = {RP_COMPRESSION_NONE, RP_COMPRESSION_FAST, RP_COMPRESSION_BEST};

static rp_image draw(uint32_t number, int bytes) {
    uint32_t seed = number * 2654435761U;
    int channels = number & 1 ? 3 : 1, width = of_any_size(&seed, 16) + bytes / RP_MAX_SIDE;
    rp_type type = number & 2 ? RP_U16 : RP_U8;
    rp_image image = noise_image(width, 1 + below(&seed, bytes / (width * channels * RP_TYPE_SIZE(type)) + 1),
                                 channels, type);
    fill_with_stretches(image.data, rp_layout_bytes(&image.layout), &seed);
    image.layout.white = type == RP_U16 ? 65535 : 255;
    return image;
}

/* Stripes that run down a slope, with noise: rows are much like those above them. */
static rp_image scene(int width, int height) {
    rp_image image = noise_image(width, height, 1, RP_U16);
    for (int y = 0; y < height; y++) {
        uint16_t *row = rp_image_row(&image, y);
        for (int x = 0; x < width; x++)
            row[x] = x * x % 97 + y + row[x] % 8;
    }
    image.layout.white = 65535;
    return image;
}

/* Returns the file's size. */
static int64_t write_checked(const char *path, const rp_image *image, rp_compression compression,
                             rp_pool *pool, bool with_libpng) {
    rp_error error;
    rp_write_options options = {.overwrite = true, .compression = compression, .pool = pool};
    rp_new_file file;
    assert_ok(rp_new_file_begin(&file, path, &error), &error);
    assert_ok((with_libpng ? rp_png_encode_with_libpng : rp_format_png.codec->write)(&file, image, &options,
                                                                                     &error),
              &error);
    int64_t size = lseek(file.descriptor, 0, SEEK_END);
    assert_ok(rp_new_file_commit(&file, true, &error), &error);
    assert_as_libpng_reads_it(load(path), path);
    assert_same_samples(load(path), image);
    return size;
}

static void assert_same_files(const char *a, const char *b) {
    size_t a_size, b_size;
    uint8_t *a_bytes = file_bytes(a, &a_size), *b_bytes = file_bytes(b, &b_size);
    assert_int_equal(a_size, b_size);
    assert_true(memcmp(a_bytes, b_bytes, a_size) == 0);
    free(a_bytes);
    free(b_bytes);
}

static void files_are_right_and_the_same_on_any_threads(void **state) {
    (void)state;
    rp_error error;
    rp_pool *pool;
    assert_ok(rp_pool_open(5, &pool, &error), &error);
    for (uint32_t number = 0; number < 108; number++) {
        rp_image image = draw(number, number < 24 ? 900000 : 3000);
        write_checked("alone.png", &image, compressions[number % 3], NULL, false);
        mallopt(M_PERTURB, (int)number + 1); /* what fresh memory holds must not show either */
        write_checked("shared.png", &image, compressions[number % 3], pool, false);
        mallopt(M_PERTURB, 0);
        assert_same_files("alone.png", "shared.png");
        rp_image_free(&image);
    }
    rp_pool_close(pool);
}

static void compression_orders_the_sizes_with_either_writer(void **state) {
    (void)state;
    rp_image image = scene(700, 500);
    int64_t sizes[2][3], samples = INT64_C(2) * 700 * 500;
    for (int with_libpng = 0; with_libpng < 2; with_libpng++) {
        int64_t *size = sizes[with_libpng];
        for (int i = 0; i < 3; i++)
            size[i] = write_checked("a.png", &image, compressions[i], NULL, with_libpng);
        assert_in_range(size[0], samples, samples * 1.01);
        assert_in_range(size[1], 0, samples * 0.7);
        assert_in_range(size[2], 0, size[1] * 0.8);
    }
    assert_in_range(sizes[0][1], 0, sizes[1][1] * 1.03);
    rp_image_free(&image);
}

static void noise_does_not_grow_and_flat_areas_vanish(void **state) {
    (void)state;
    rp_image image = noise_image(1000, 300, 1, RP_U16);
    assert_in_range(write_checked("a.png", &image, RP_COMPRESSION_FAST, NULL, false), 600000, 602000);
    memset(image.data, 7, rp_layout_bytes(&image.layout));
    assert_in_range(write_checked("a.png", &image, RP_COMPRESSION_FAST, NULL, false), 0, 6000);
    rp_image_free(&image);
}

/* The writer takes its codes from 16 bytes in every 131. Here all others are values that those never are. */
static void bytes_that_the_sample_misses_are_written(void **state) {
    (void)state;
    rp_image image = noise_image(200000, 1, 1, RP_U8);
    uint8_t *row = image.data;
    for (int share = 1; share <= 100; share *= 10) {
        uint32_t seed = share;
        for (int x = 1; x < image.layout.width; x++) {
            bool odd = (x + 1) % 131 >= 16 && x / 131 % 100 < share;
            row[x] = row[x - 1] + (odd ? 128 + below(&seed, 128) : below(&seed, 64));
        }
        assert_in_range(write_checked("a.png", &image, RP_COMPRESSION_FAST, NULL, false), 150000, 201000);
    }
    rp_image_free(&image);
}

/* Unfiltering is held against libpng elsewhere. */
static void each_filter_is_undone(void **state) {
    (void)state;
    enum { BYTES = 2400, PITCH = BYTES + 4 * RP_PNG_MARGIN };
    static uint8_t plain[2 * PITCH], filtered[17 * PITCH], back[18 * PITCH];
    for (uint32_t number = 0; number < 120; number++) {
        uint32_t seed = number;
        rp_png_rows rows = {BYTES, (int[]){1, 2, 3, 4, 6, 8}[number % 6]};
        size_t pitch = rp_png_pitch(&rows);
        uint8_t *above = plain + RP_PNG_MARGIN, *row = above + PITCH, *result = back + RP_PNG_MARGIN + pitch;
        fill_with_stretches(above, BYTES, &seed);
        fill_with_stretches(row, BYTES, &seed);
        rp_png_filter_row(&rows, number % RP_PNG_FILTER_COUNT, row, above, filtered);
        assert_int_equal(filtered[0], number % RP_PNG_FILTER_COUNT);
        memcpy(result - pitch, above, BYTES);
        assert_true(rp_png_unfilter_group(&rows, filtered, 1, result));
        assert_memory_equal(result, row, BYTES);
    }
}

static void a_write_error_ends_all_threads(void **state) {
    (void)state;
    rp_error error;
    rp_pool *pool;
    assert_ok(rp_pool_open(3, &pool, &error), &error);
    rp_image image = scene(1000, 2000);
    rp_new_file full = {.path = "a.png", .descriptor = open("/dev/full", O_WRONLY)};
    assert_int_equal(rp_format_png.codec->write(&full, &image, &(rp_write_options){.pool = pool}, &error),
                     RP_ERROR_IO);
    assert_contains(error.message, "a.png: cannot write: No space");
    close(full.descriptor);
    rp_image_free(&image);
    rp_pool_close(pool);
}

static void a_strip_is_the_same_wherever_its_packer_lies(void **state) {
    (void)state;
#ifdef RP_HAVE_ISAL
    enum { WIDTH = 8, HEIGHT = 30, PLACES = 5000, STEP = 64 << 10 };
    /* Filtered, each row is a run of a pair of bytes of its own. */
    rp_image image = noise_image(WIDTH, HEIGHT, 1, RP_U16);
    for (int y = 0; y < HEIGHT; y++) {
        uint16_t *row = rp_image_row(&image, y);
        for (int x = 1; x < WIDTH; x++)
            row[x] = ((row[x - 1] & 0xff00) + (row[0] & 0xff00)) | ((row[x - 1] + row[0]) & 0xff);
    }
    /* Packers are then mapped, and each spacer moves the next one. */
    mallopt(M_MMAP_THRESHOLD, STEP);
    static void *spacers[PLACES];
    uint64_t first = 0;
    for (int i = 0; i < PLACES; i++) {
        spacers[i] = mmap(NULL, STEP, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        rp_png_packer *packer = rp_png_packer_new(&image, HEIGHT, RP_COMPRESSION_FAST);
        rp_png_strip strip = {0};
        assert_true(packer && rp_png_pack(packer, 0, HEIGHT, &strip));
        uint64_t hash = rp_hash(RP_HASH_START, strip.data, strip.size);
        first = i ? first : hash;
        assert_int_equal(hash, first);
        free(packer);
    }
    for (int i = 0; i < PLACES; i++)
        munmap(spacers[i], STEP);
    rp_image_free(&image);
#else
    skip();
#endif
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_strip_is_the_same_wherever_its_packer_lies),
        scratch_test(files_are_right_and_the_same_on_any_threads),
        scratch_test(compression_orders_the_sizes_with_either_writer),
        scratch_test(noise_does_not_grow_and_flat_areas_vanish),
        scratch_test(bytes_that_the_sample_misses_are_written),
        scratch_test(each_filter_is_undone),
        scratch_test(a_write_error_ends_all_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
