/* The device's LZW decoder beside libtiff. */
#include "formats_support.h"

#ifdef RP_HAVE_TIFF
#include "kernels/codecs/tiff/lzw.h"
#include "tiff_judge.h"
#include "tiff_writer.h"

#define PATH "a.tif"

static const tiff_recipe GREY = {COMPRESSION_LZW, 200, 100, 1, 16, .rows = 100, .content = NOISY};

static tiff_outcome judge_page(const char *path, int64_t page) {
    static codec_function *const kernels[] = {RP_LZW_KERNELS(CODEC_FUNCTION)};
    rp_error error;
    rp_reader *reader;
    bool is_open =
        rp_reader_open(path, NULL, &reader, &error) == RP_OK && rp_reader_seek(reader, page, &error) == RP_OK;
    tiff_outcome outcome = is_open ? judge_tiff(reader, rp_pack_lzw_tiff, kernels) : REFUSED;
    rp_reader_close(reader);
    return outcome;
}

static tiff_outcome judge(void) {
    return judge_page(PATH, 0);
}

static void seeded_layouts_are_equal(void **state) {
    (void)state;
    static const unsigned channels[] = {1, 1, 3, 3, 2, 5, 16};
    for (uint32_t round = 0, seed = 1; round < 200; round++) {
        tiff_recipe recipe = {COMPRESSION_LZW, .bits = round % 2 ? 8 : 16,
                              .content = round / 2 % CONTENT_COUNT, .seed = round};
        recipe.channels = channels[round % RP_COUNT(channels)];
        recipe.width = 1 + next_random(&seed) % (round % 5 ? 150 : 6000 / recipe.channels);
        recipe.height = 1 + next_random(&seed) % (round % 5 ? 70 : 9);
        uint32_t choices = next_random(&seed) >> 8;
        recipe.has_predictor = choices & 1;
        recipe.is_big_endian = choices & 2;
        recipe.is_planar = !(choices & 12);
        recipe.is_inverted = !(choices & 48);
        recipe.tile_width = round % 3 ? 0 : 16 * (1 + (choices >> 6 & 3));
        recipe.rows =
            recipe.tile_width ? 16 * (1 + (choices >> 8 & 1)) : 1 + next_random(&seed) % recipe.height;
        write_tiff(PATH, &recipe);
        if (judge() != EQUAL)
            fail_msg("round %u ends as %d", round, judge());
    }
}

static void long_strips_are_equal(void **state) {
    (void)state;
    for (tiff_content content = FLAT; content < CONTENT_COUNT; content++) {
        write_tiff(PATH, &(tiff_recipe){COMPRESSION_LZW, 1000, 501, 1, 16, .rows = 500, .content = content});
        assert_int_equal(judge(), EQUAL);
    }
}

static void real_files_are_equal(void **state) {
    (void)state;
    static const char *const names[] = {"libtiff/minisblack-1c-8b.tiff",
                                        "libtiff/minisblack-1c-16b.tiff",
                                        "libtiff/rgb-3c-8b.tiff",
                                        "libtiff/rgb-3c-16b.tiff",
                                        "micasense-rededge/0000SET/000/IMG_0001_1.tif",
                                        "libtiff/lzw-single-strip.tiff"};
    for (int i = 0; i < RP_COUNT(names); i++) {
        rp_image image = load(data_path(names[i]));
        const rp_layout *layout = &image.layout;
        unsigned height = rp_least(layout->height, 300);
        tiff_recipe recipe = {COMPRESSION_LZW, layout->width,         height, layout->channels, 16,
                              .rows = height,  .has_predictor = i % 2};
        TIFF *tiff = start_tiff(PATH, &recipe);
        for (unsigned y = 0; y < height; y++)
            assert_int_equal(TIFFWriteScanline(tiff, rp_image_row(&image, (int)y), y, 0), 1);
        TIFFClose(tiff);
        rp_image_free(&image);
        assert_int_equal(judge(), EQUAL);
    }
    assert_int_equal(judge_page(data_path("libtiff/lzw-single-strip.tiff"), 0), DECLINED); /* it has 1 bit */
}

static void each_page_is_its_own(void **state) {
    (void)state;
    tiff_recipe second = {COMPRESSION_LZW, 33, 21, 3, 8, .rows = 4, .has_predictor = true, .content = SMOOTH};
    TIFF *tiff = start_tiff(PATH, &GREY);
    write_tiff_blocks(tiff, GREY);
    TIFFWriteDirectory(tiff);
    set_tiff_tags(tiff, &second);
    finish_tiff(tiff, &second);
    assert_int_equal(judge_page(PATH, 0), EQUAL);
    assert_int_equal(judge_page(PATH, 1), EQUAL);
}

static void unusual_pages_are_declined(void **state) {
    (void)state;
    static const int tags[][2] = {{TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_INT},
                                  {TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_IEEEFP},
                                  {TIFFTAG_BITSPERSAMPLE, 12},
                                  {TIFFTAG_BITSPERSAMPLE, 32},
                                  {TIFFTAG_FILLORDER, FILLORDER_LSB2MSB},
                                  {TIFFTAG_COMPRESSION, COMPRESSION_PACKBITS}};
    for (int i = 0; i < RP_COUNT(tags); i++) {
        TIFF *tiff = start_tiff(PATH, &GREY);
        assert_true(TIFFSetField(tiff, tags[i][0], tags[i][1]));
        finish_tiff(tiff, &GREY);
        assert_int_equal(judge(), DECLINED);
    }
    tiff_recipe with_alpha = {COMPRESSION_LZW, 20, 10, 2, 8, .rows = 10};
    TIFF *tiff = start_tiff(PATH, &with_alpha);
    TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &(uint16_t){EXTRASAMPLE_UNASSALPHA});
    finish_tiff(tiff, &with_alpha);
    assert_int_equal(judge(), DECLINED);
}

/* Our own stream: literals only, so that its segments can have any length. */
typedef struct stream {
    uint8_t bytes[1 << 16];
    unsigned bit, index, size;
} stream;

static void put_code(stream *to, unsigned code) {
    int width = 9 + (to->index >= 254) + (to->index >= 766) + (to->index >= 1790);
    for (; width--; to->bit++)
        to->bytes[to->bit / 8] |= (code >> width & 1) << (7 - to->bit % 8);
    to->index = code == RP_LZW_CLEAR ? 0 : to->index + 1;
    to->size += code < RP_LZW_CLEAR;
}

static void put_segments(stream *to, unsigned segments, unsigned codes) {
    for (unsigned segment = 0; segment < segments; segment++) {
        put_code(to, RP_LZW_CLEAR);
        for (unsigned i = 0; i < codes; i++)
            put_code(to, to->size % 251);
    }
}

/* As one row of `size` bytes. Empties the stream. */
static tiff_outcome judge_stream(stream *from, unsigned size) {
    TIFF *tiff = start_tiff(PATH, &(tiff_recipe){COMPRESSION_LZW, size, 1, 1, 8, .rows = 1});
    assert_true(TIFFWriteRawStrip(tiff, 0, from->bytes, (from->bit + 7) / 8) > 0);
    TIFFClose(tiff);
    memset(from, 0, sizeof *from);
    return judge();
}

static void other_writers_segments_are_equal(void **state) {
    (void)state;
    static const unsigned lengths[] = {253, 254, 255, 765, 766, 1789, 1790, 3837, 3839, 4095};
    static stream codes;
    for (int i = 0; i < RP_COUNT(lengths); i++) {
        put_segments(&codes, 30000 / lengths[i], lengths[i]);
        assert_int_equal(judge_stream(&codes, codes.size), EQUAL); /* without an end code */
    }
    put_segments(&codes, 2, 0);
    put_segments(&codes, 9, 3000);
    assert_int_equal(judge_stream(&codes, 19000), EQUAL); /* with more than is needed */
}

static void strange_streams_are_doubted(void **state) {
    (void)state;
    static stream codes;
    put_segments(&codes, 1, 4500);
    assert_int_equal(judge_stream(&codes, codes.size), DOUBTED);
    put_segments(&codes, 2000, 5);
    assert_int_equal(judge_stream(&codes, codes.size), DOUBTED);
    put_segments(&codes, 1, 10);
    put_code(&codes, RP_LZW_FIRST_ENTRY + 10);
    put_segments(&codes, 1, 10);
    assert_int_equal(judge_stream(&codes, 22), REFUSED);
    put_segments(&codes, 4, 3000);
    assert_int_equal(judge_stream(&codes, codes.size + 1), REFUSED);
}

/* Two short segments that are as long as a full one put a clear code just where lzw_cut guesses one. */
static void a_lucky_guess_is_harmless(void **state) {
    (void)state;
    static stream codes;
    put_segments(&codes, 2, 3836);
    put_segments(&codes, 1, 1);
    put_segments(&codes, 1, 0);
    put_segments(&codes, 1, 0);
    put_segments(&codes, 1, 3833);
    put_segments(&codes, 6, 3836);
    assert_in_range(judge_stream(&codes, codes.size), DOUBTED, EQUAL);
}

static void damage_is_never_wrong(void **state) {
    (void)state;
    int counts[WRONG + 1] = {0};
    for (uint32_t round = 0, seed = 2; round < 300; round++) {
        tiff_recipe recipe = {COMPRESSION_LZW,
                              150,
                              64,
                              1,
                              16,
                              .rows = round % 2 ? 64 : 16,
                              .tile_width = round % 5 ? 0 : 32,
                              .content = round % 3 ? NOISY : SMOOTH,
                              .seed = round};
        write_tiff(PATH, &recipe);
        size_t size;
        uint8_t *bytes = file_bytes(PATH, &size);
        size_t at = next_random(&seed) % size;
        if (round % 7 == 0)
            memset(bytes + at, 0, rp_least(size - at, 40));
        bytes[at] ^= 1 << round % 8;
        write_bytes(PATH, bytes, round % 11 ? size : size - round / 11);
        free(bytes);
        counts[judge()]++;
    }
    assert_int_equal(counts[WRONG], 0);
    assert_true(counts[REFUSED] > 20 && counts[EQUAL] > 20);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(seeded_layouts_are_equal),    scratch_test(long_strips_are_equal),
        scratch_test(real_files_are_equal),        scratch_test(each_page_is_its_own),
        scratch_test(unusual_pages_are_declined),  scratch_test(other_writers_segments_are_equal),
        scratch_test(strange_streams_are_doubted), scratch_test(a_lucky_guess_is_harmless),
        scratch_test(damage_is_never_wrong),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#else

int main(void) {
    return run_without_tiff();
}

#endif
