/* Writing TIFF at the edges: repeatability, BigTIFF, and a disk that fills up within strips or tags. */
#include "core/hash.h"
#include "formats_support.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef RP_HAVE_TIFF
#include <tiffio.h>

static rp_reader *open_tagged(void) {
    TIFF *tiff = TIFFOpen("tagged.tif", "wb");
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, 1);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, 1);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    TIFFSetField(tiff, TIFFTAG_MAKE, "A camera's maker");
    assert_int_equal(TIFFWriteScanline(tiff, (uint8_t[]){0}, 0, 0), 1);
    TIFFClose(tiff);
    rp_error error;
    rp_reader *reader;
    assert_ok(rp_reader_open("tagged.tif", NULL, &reader, &error), &error);
    return reader;
}

static void four_gigabytes_of_samples_make_a_bigtiff(void **state) {
    (void)state;
    enum { SIDE = 32768 };
    static float row[SIDE] = {[SIDE - 1] = 7}, back[2][SIDE];
    rp_image image = {
        {.width = SIDE, .height = SIDE, .channels = 1, .type = RP_F32}, .pitch = 0, .data = row};
    rp_error error;
    rp_reader *origin = open_tagged();
    rp_write_options options = {.compression = RP_COMPRESSION_FAST, .origin.reader = origin};
    assert_ok(rp_write_image("a.tif", &rp_format_tiff, &image, &options, &error), &error);
    rp_reader_close(origin);

    TIFF *tiff = TIFFOpen("a.tif", "r");
    const char *make = "";
    assert_true(TIFFIsBigTIFF(tiff) && TIFFGetField(tiff, TIFFTAG_MAKE, &make));
    assert_string_equal(make, "A camera's maker");
    assert_int_equal(TIFFReadEncodedStrip(tiff, TIFFNumberOfStrips(tiff) - 1, back, sizeof back),
                     sizeof back);
    assert_memory_equal(back[1], row, sizeof row);
    TIFFClose(tiff);
}

static void a_disk_that_fills_at_any_byte_leaves_nothing(void **state) {
    (void)state;
    rp_image image = noise_image(9, 5, 1, RP_U16);
    rp_reader *origin = open_tagged();
    for (rp_compression choice = RP_COMPRESSION_NONE; choice <= RP_COMPRESSION_BEST; choice++) {
        rp_write_options options = {.compression = choice, .origin.reader = origin};
        rp_error error;
        rlim_t room = 0;
        for (; write_within(room, "a.tif", &image, &options, &error) != RP_OK; room++) {
            assert_contains(error.message, "free some space");
            assert_int_equal(access("a.tif", F_OK), -1);
        }
        size_t size;
        free(file_bytes("a.tif", &size));
        assert_int_equal(size, room);
        assert_same_samples(load("a.tif"), &image);
        assert_int_equal(unlink("a.tif"), 0);
    }
    rp_reader_close(origin);
    rp_image_free(&image);
}

static void a_fast_file_is_the_same_wherever_its_deflater_lies(void **state) {
    (void)state;
    enum { WIDTH = 128, PLACES = 3000, STEP = 64 << 10 };
    rp_image image = noise_image(WIDTH, 1, 1, RP_U8);
    /* The predictor leaves two values, so that short matches abound. */
    uint8_t *samples = image.data;
    for (int x = 0; x < WIDTH; x++)
        samples[x] = (x ? samples[x - 1] : 0) + samples[x] / 128;
    /* Deflaters are then mapped, and each spacer moves the next one. */
    mallopt(M_MMAP_THRESHOLD, STEP);
    static void *spacers[PLACES];
    uint64_t first = 0;
    for (int i = 0; i < PLACES; i++) {
        spacers[i] = mmap(NULL, STEP, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        rp_write_options options = {.compression = RP_COMPRESSION_FAST, .overwrite = true};
        rp_error error;
        assert_ok(rp_write_image("a.tif", &rp_format_tiff, &image, &options, &error), &error);
        size_t size;
        void *bytes = file_bytes("a.tif", &size);
        uint64_t hash = rp_hash(RP_HASH_START, bytes, size);
        free(bytes);
        first = i ? first : hash;
        assert_int_equal(hash, first);
    }
    for (int i = 0; i < PLACES; i++)
        munmap(spacers[i], STEP);
    rp_image_free(&image);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_fast_file_is_the_same_wherever_its_deflater_lies),
        scratch_test(four_gigabytes_of_samples_make_a_bigtiff),
        scratch_test(a_disk_that_fills_at_any_byte_leaves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#else

int main(void) {
    return run_without_tiff();
}

#endif
