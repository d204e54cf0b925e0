/* The device's decoder of deflated TIFF beside libtiff. */
#include "formats_support.h"

#ifdef RP_HAVE_TIFF
#include "kernels/codecs/tiff/inflate.h"
#include "tiff_judge.h"
#include "tiff_writer.h"

#define PATH "a.tif"

static tiff_outcome judge(const char *path) {
    static codec_function *const kernels[] = {RP_TIFF_INFLATE_KERNELS(CODEC_FUNCTION)};
    rp_error error;
    rp_reader *reader;
    if (rp_reader_open(path, NULL, &reader, &error) != RP_OK)
        return REFUSED;
    tiff_outcome outcome = judge_tiff(reader, rp_pack_deflated_tiff, kernels);
    rp_reader_close(reader);
    return outcome;
}

static tiff_recipe recipe_of(uint32_t round, unsigned most_side) {
    uint32_t seed = round, choices = next_random(&seed) >> 4;
    tiff_recipe recipe = {round == 2 ? COMPRESSION_DEFLATE : COMPRESSION_ADOBE_DEFLATE,
                          .channels = 1 + round % 3,
                          .bits = choices & 1 ? 8 : 16,
                          .tile_width = round % 5 ? 0 : 32,
                          .has_predictor = choices & 2,
                          .is_big_endian = choices & 4,
                          .is_planar = !(choices & 24),
                          .content = round % CONTENT_COUNT,
                          .seed = round};
    recipe.width = 1 + next_random(&seed) % most_side;
    recipe.height = 1 + next_random(&seed) % most_side;
    recipe.rows = recipe.tile_width ? 48 : 1 + next_random(&seed) % recipe.height;
    return recipe;
}

static void seeded_layouts_are_equal(void **state) {
    (void)state;
    for (uint32_t round = 0; round < 80; round++) {
        tiff_recipe recipe = recipe_of(round, round % 9 ? 70 : 500);
        write_tiff(PATH, &recipe);
        if (judge(PATH) != EQUAL)
            fail_msg("round %u ends as %d", round, judge(PATH));
    }
}

static void our_own_files_are_equal(void **state) {
    (void)state;
    rp_image image = load(data_path("bayer-halide/bayer_small.png"));
    static const rp_compression choices[] = {RP_COMPRESSION_FAST, RP_COMPRESSION_DEFLATE};
    for (int i = 0; i < RP_COUNT(choices); i++) {
        rp_error error;
        rp_write_options options = {.compression = choices[i], .overwrite = true};
        assert_ok(rp_write_image(PATH, &rp_format_tiff, &image, &options, &error), &error);
        assert_int_equal(judge(PATH), EQUAL);
    }
    rp_image_free(&image);
}

static void damage_is_never_wrong(void **state) {
    (void)state;
    int counts[WRONG + 1] = {0};
    for (uint32_t round = 0, seed = 2; round < 200; round++) {
        tiff_recipe recipe = recipe_of(round, 50);
        write_tiff(PATH, &recipe);
        size_t size;
        uint8_t *bytes = file_bytes(PATH, &size);
        bytes[next_random(&seed) % size] ^= 1 << round % 8;
        write_bytes(PATH, bytes, round % 11 ? size : size - round / 11);
        free(bytes);
        counts[judge(PATH)]++;
    }
    assert_int_equal(counts[WRONG], 0);
    assert_true(counts[REFUSED] > 50 && counts[EQUAL] > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(seeded_layouts_are_equal),
        scratch_test(our_own_files_are_equal),
        scratch_test(damage_is_never_wrong),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#else

int main(void) {
    return run_without_tiff();
}

#endif
