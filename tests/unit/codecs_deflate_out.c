/* The device's encoders of PNG and TIFF, on the CPU. The libraries read their files, and bound their sizes.
 */
#include "codec_runner.h"
#include "codecs/deflate_out.h"
#include "formats_support.h"
#include "kernels/codecs/png/encode.h"

#include <png.h>
#include <sys/stat.h>
#include <zlib.h>

static const struct encoder {
    const char *path;
    bool (*prepare)(const rp_layout *layout, const rp_write_options *options, rp_packet *packet);
    codec_function *kernels[RP_MAX_CODEC_KERNELS];
} png = {"a.png", rp_prepare_png, {RP_PNG_OUT_KERNELS(CODEC_FUNCTION)}},
  tiff = {"a.tif", rp_prepare_tiff, {RP_TIFF_OUT_KERNELS(CODEC_FUNCTION)}};

typedef enum outcome { DECLINED, DOUBTED, ENCODED } outcome;

typedef enum content {
    WHITE_NOISE,
    SCENE,
    DARK,
    SATURATED,
    COLOUR_MAP,
    ENLARGED,
    TILED,
    LOPSIDED,
    /* These are very compressible. */
    MASK,
    GRADIENT,
    FLAT,
    CONTENT_COUNT,
} content;

static uint32_t noise_at(int x, int y, int channel) {
    uint32_t mixed = (x * 7919u + y * 104729u + channel * 1299709u + 1) * 2654435761u;
    mixed = (mixed ^ mixed >> 15) * 2246822519u;
    return (mixed ^ mixed >> 13) >> 8;
}

/* From 0 to about 200. */
static unsigned scene_at(int x, int y, int channel) {
    uint32_t noise = noise_at(x, y, channel);
    return abs((x + 40 * channel) % 230 - 115) + abs(y % 140 - 70) + noise % 8 + noise / 8 % 8;
}

static unsigned sample_of(content kind, int x, int y, int channel) {
    switch (kind) {
    case WHITE_NOISE:
        return noise_at(x, y, channel);
    case SCENE:
        return scene_at(x, y, channel);
    case DARK:
        return noise_at(x, y, channel) % 7 / 3;
    case SATURATED:
        return scene_at(x, y, channel) > 100 ? 65535 : scene_at(x, y, channel);
    case COLOUR_MAP:
        return scene_at(x, y, 0) * (77 + 400 * channel);
    case ENLARGED:
        return scene_at(x - x / 3, y / 2, channel) * 257;
    case TILED:
        return noise_at(x % 301, y, channel);
    case MASK:
        return scene_at(x, y, 0) > 100 ? 65535 : 0;
    case GRADIENT:
        return (x * 37 + y * 11 * channel) / 100;
    default:
        return 777 + channel;
    }
}

/* Each difference is under half as common as the one before, so the rarest would take over 15 bits. */
static void fill_lopsided(const rp_image *image) {
    size_t size = rp_layout_row_bytes(&image->layout), step = size / image->layout.width;
    for (int y = 0; y < image->layout.height; y++) {
        uint8_t *row = rp_image_row(image, y);
        for (size_t i = 0; i < size; i++) {
            unsigned turn = y * size + i + 1;
            row[i] = (i < step ? 0 : row[i - step]) + __builtin_ctz(turn) +
                     (turn % 2 ? 32 * (noise_at((int)i, y, 0) % 4) : 0);
        }
    }
}

static rp_image image_of(content kind, int width, int height, int channels, rp_type type) {
    rp_image image = noise_image(width, height, channels, type);
    if (kind == LOPSIDED) {
        fill_lopsided(&image);
        return image;
    }
    for (int y = 0; y < height; y++) {
        for (int i = 0; i < width * channels; i++) {
            unsigned sample = sample_of(kind, i / channels, y, i % channels);
            memcpy((char *)rp_image_row(&image, y) + (size_t)i * RP_TYPE_SIZE(type), &sample,
                   RP_TYPE_SIZE(type));
        }
    }
    return image;
}

static long write_file(const char *path, const rp_image *image, const rp_write_options *options) {
    rp_error error;
    assert_ok(rp_write_image(path, rp_format_of_path(path), image, options, &error), &error);
    struct stat file;
    assert_int_equal(stat(path, &file), 0);
    return file.st_size;
}

static void fail_in_libpng(png_structp reader, const char *message) {
    (void)reader;
    fail_msg("libpng: %s", message);
}

/* Even a warning fails. */
static void check_with_libpng(const char *path, const rp_image *image) {
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    png_structp reader = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, fail_in_libpng, fail_in_libpng);
    png_infop info = png_create_info_struct(reader);
    png_init_io(reader, file);
    png_read_png(reader, info, PNG_TRANSFORM_SWAP_ENDIAN, NULL);
    for (int y = 0; y < image->layout.height; y++)
        assert_int_equal(memcmp(png_get_rows(reader, info)[y], rp_image_row(image, y),
                                rp_layout_row_bytes(&image->layout)),
                         0);
    png_destroy_read_struct(&reader, &info, NULL);
    fclose(file);
}

/* libtiff may stop at a strip's last byte, before its checksum. */
static void check_strips_with_zlib(const rp_deflate_task *task, rp_bytes encoded) {
    const uint32_t *ends = (const uint32_t *)encoded.at;
    uint8_t *plain = malloc(task->strip_bytes);
    for (unsigned i = 0, start = 0; i < task->strip_count; start = ends[i++]) {
        uLong made = task->strip_bytes, used = ends[i] - start;
        assert_int_equal(
            uncompress2(plain, &made, (const uint8_t *)(ends + task->strip_count) + start, &used), Z_OK);
        assert_int_equal(used, ends[i] - start);
    }
    free(plain);
}

static outcome check_image(const struct encoder *encoder, const rp_image *image) {
    rp_write_options options = {.overwrite = true, .compression = RP_COMPRESSION_FAST};
    _Alignas(64) rp_deflate_task task;
    rp_packet packet = {(unsigned char *)&task, .room = sizeof task};
    if (!encoder->prepare(&image->layout, &options, &packet))
        return DECLINED;
    unsigned char *result;
    rp_verdict verdict = run_codec(encoder->kernels, &packet, image, &result);
    if (!verdict.doubts) {
        long usual = write_file(encoder->path, image, &options);
        options.encoded = (rp_bytes){(char *)result, .size = verdict.length};
        long size = write_file(encoder->path, &(rp_image){.layout = image->layout}, &options);
        if (encoder == &png)
            check_with_libpng(encoder->path, image);
        else
            check_strips_with_zlib(&task, options.encoded);
        assert_same_samples(load(encoder->path), image);
#ifndef RP_HAVE_ISAL
        usual = size; /* the bound is ISA-L's size */
#endif
        if (100 * size > 103 * usual)
            fail_msg("%s of %s: %ld bytes, not %ld", encoder->path, rp_layout_describe(&image->layout).text,
                     size, usual);
    }
    free(result);
    return verdict.doubts ? DOUBTED : ENCODED;
}

static outcome check(const struct encoder *encoder, content kind, int width, int height, int channels,
                     rp_type type) {
    rp_image image = image_of(kind, width, height, channels, type);
    outcome got = check_image(encoder, &image);
    rp_image_free(&image);
    return got;
}

static void check_contents(const struct encoder *encoder) {
    for (content kind = 0; kind < CONTENT_COUNT; kind++) {
        for (int form = 0; form < 4; form++) {
            int channels = form % 2 ? 3 : 1, bytes = 1 + form / 2, width = 901 + 13 * (int)kind;
            outcome got = check(encoder, kind, width, 300000 / (width * channels * bytes), channels,
                                bytes == 1 ? RP_U8 : RP_U16);
            if (kind < (encoder == &png ? FLAT : MASK))
                assert_int_equal(got, ENCODED);
        }
    }
}

static void check_sizes(const struct encoder *encoder) {
    /* Rows, and the ends of strips, fall on both sides of a tile's and a segment's end. */
    static const int sizes[][2] = {{1, 40000}, {2, 3000},  {4095, 1},  {4096, 1},   {4097, 1}, {32767, 1},
                                   {32768, 1}, {32769, 2}, {65537, 1}, {262144, 2}, {4095, 65}};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        assert_int_equal(
            check(encoder, sizes[i][0] > 5000 ? SATURATED : SCENE, sizes[i][0], sizes[i][1], 1, RP_U8),
            ENCODED);
    uint32_t seed = 1;
    for (int i = 0; i < 40; i++) {
        int width = 60 + (int)next_random(&seed) % 150, height = 50 + (int)next_random(&seed) % 40;
        assert_int_equal(check(encoder, i % 3 ? SCENE : WHITE_NOISE, width, height, i % 2 ? 3 : 1,
                               i % 4 < 2 ? RP_U8 : RP_U16),
                         ENCODED);
    }
    assert_int_equal(check(encoder, SCENE, 1, 1, 1, RP_U8), DECLINED);
    assert_int_equal(check(encoder, FLAT, 100, 100, 1, RP_U8), DOUBTED);
}

static void check_real_frames(const struct encoder *encoder) {
    static const char *const paths[] = {"kodak/PhotoCD_PCD0992/23.png",
                                        "micasense-rededge/0000SET/000/IMG_0001_1.tif",
                                        "emva1288-ccd/images/d_000_snap_001.png",
                                        "bayer-halide/bayer_small.png",
                                        "tumvi/1.png",
                                        "middlebury-cones/disp2.png",
                                        "opencv-stereo/left01.jpg"};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        rp_image image = load(data_path(paths[i]));
        for (int y = 0; image.layout.eight_bit && y < image.layout.height; y++) {
            uint8_t *row = rp_image_row(&image, y);
            for (size_t x = 0; x < (size_t)image.layout.width * image.layout.channels; x++)
                row[x] = row[2 * x];
        }
        image.layout.type = image.layout.eight_bit ? RP_U8 : RP_U16;
        assert_int_equal(check_image(encoder, &image), ENCODED);
        rp_image_free(&image);
    }
}

static void png_of_every_content_and_size(void **state) {
    (void)state;
    check_contents(&png);
    check_sizes(&png);
    assert_int_equal(check(&png, FLAT, 2000, 600, 1, RP_U8), ENCODED);
}

static void tiff_of_every_content_and_size(void **state) {
    (void)state;
    need_tiff();
    check_contents(&tiff);
    check_sizes(&tiff);
    assert_int_equal(check(&tiff, SCENE, 201, 90, 2, RP_U8), ENCODED);
    assert_int_equal(check(&tiff, SCENE, 201, 90, RP_MAX_CHANNELS, RP_U16), ENCODED);
    assert_int_equal(check(&tiff, ENLARGED, 16384, 9, 1, RP_U16),
                     ENCODED); /* rows are a whole window apart */
    assert_int_equal(check(&tiff, GRADIENT, 2000, 600, 1, RP_U8), DOUBTED);
}

static void real_frames(void **state) {
    (void)state;
    need_tiff();
    check_real_frames(&png);
    check_real_frames(&tiff);
}

/* The stream of noise ends at each byte around a chunk's end. */
static void the_last_chunk_may_have_any_size(void **state) {
    (void)state;
    unsigned seen = 0;
    for (int width = RP_IDAT_BYTES - 200, step = 1; width < RP_IDAT_BYTES && seen != 0xff; width += step) {
        assert_int_equal(check(&png, WHITE_NOISE, width, 1, 1, RP_U8), ENCODED);
        size_t size;
        uint8_t *file = file_bytes(png.path, &size), *chunk = memmem(file, size, "IDAT", 4) - 4;
        int over = (int)png_get_uint_32(chunk) - RP_IDAT_BYTES;
        if (memcmp(chunk + png_get_uint_32(chunk) + 16, "IDAT", 4) == 0)
            over = (int)png_get_uint_32(chunk + RP_IDAT_BYTES + 12);
        seen |= over > -3 && over <= 5 ? 1u << (over + 2) : 0;
        step = over < -20 ? -over - 15 : 1;
        free(file);
    }
    assert_int_equal(seen, 0xff);
}

static void codes_are_complete_and_within_their_limit(void **state) {
    (void)state;
    for (unsigned limit = 7; limit <= RP_LONGEST_CODE; limit += 8) {
        for (unsigned used = 0; used <= 27; used++) {
            unsigned counts[30] = {0}, codes[30], taken = 0, longest = 0;
            for (unsigned i = 0; i < used; i++)
                counts[i] = i < 2 ? 1 + i : counts[i - 1] + counts[i - 2] + 1; /* the deepest tree */
            rp_code_tree tree;
            rp_make_code(&tree, counts, 30, limit, codes);
            for (unsigned i = 0; i < 30; i++) {
                assert_int_equal(codes[i] != 0, i < rp_most(used, 2));
                taken += codes[i] ? 1u << 15 >> (codes[i] >> 16) : 0;
                longest = rp_most(longest, codes[i] >> 16);
            }
            assert_int_equal(taken, 1u << 15);
            assert_int_equal(longest, rp_least(limit, rp_most(used, 2) - 1));
        }
    }
}

static void other_levels_and_floats_are_declined(void **state) {
    (void)state;
    _Alignas(64) unsigned char bytes[256];
    for (rp_compression level = RP_COMPRESSION_AUTO; level <= RP_COMPRESSION_ZSTD; level++) {
        rp_layout layout = {.width = 640, .height = 480, .channels = 1, .type = RP_U16};
        rp_write_options options = {.compression = level};
        assert_int_equal(rp_prepare_png(&layout, &options, &(rp_packet){bytes, .room = sizeof bytes}),
                         level == RP_COMPRESSION_AUTO || level == RP_COMPRESSION_FAST ||
                             level == RP_COMPRESSION_DEFLATE);
        assert_int_equal(rp_prepare_tiff(&layout, &options, &(rp_packet){bytes, .room = sizeof bytes}),
                         level == RP_COMPRESSION_FAST);
        layout.type = RP_F32;
        assert_false(rp_prepare_tiff(&layout, &options, &(rp_packet){bytes, .room = sizeof bytes}));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(png_of_every_content_and_size),
        scratch_test(tiff_of_every_content_and_size),
        scratch_test(real_frames),
        scratch_test(the_last_chunk_may_have_any_size),
        cmocka_unit_test(codes_are_complete_and_within_their_limit),
        cmocka_unit_test(other_levels_and_floats_are_declined),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
