#include "formats/image/pixel_format.h"
#include "formats_support.h"

#include <linux/videodev2.h>

static const rp_camera_options *frame_of(int width, int height, const char *pixel_format, int64_t stride) {
    static rp_camera_options camera;
    camera =
        (rp_camera_options){.width = width, .height = height, .pixel_format = pixel_format, .stride = stride};
    return &camera;
}

#define load_row(bytes, width, pixel_format)                                                                 \
    (write_literal("a.raw", bytes), load_page("a.raw", frame_of(width, 1, pixel_format, 0), 0))

static const rp_pixel_format *format_named(const char *name) {
    rp_error error;
    const rp_pixel_format *format;
    assert_ok(rp_pixel_format_find(name, &format, &error), &error);
    return format;
}

static void known_bytes_give_known_samples(void **state) {
    (void)state;
    assert_samples(load_row("\x80\x80\x80\x80\xe4", 4, "raw10p"), 512, 513, 514, 515);
    assert_samples(load_row("\xab\x12\x3c", 2, "raw12p"), 0xabc, 0x123);
    assert_samples(load_row("\x01\x02\x03\x04\x81\x30\x10", 4, "raw14p"), 65, 130, 195, 260);
    assert_samples(load_row("\xbc\x3a\x12", 2, "Mono12p"), 0xabc, 0x123);
    assert_samples(load_row("\xab\x3c\x12", 2, "BayerGB12Packed"), 0xabc, 0x123);
    assert_samples(load_row("\x80\x21\xff", 2, "Mono10Packed"), 513, 1022);
    assert_samples(load_row("\x01\x08\x30\x00\x80", 4, "Mono10p"), 1, 2, 3, 512);
    assert_samples(load_row("\x04\xf0", 1, NULL), 0xf004);
    assert_samples(load_row("\x04\xf0", 1, "u16be"), 1264);
    assert_samples(load_row("\0\0\xc0\xbf", 1, "f32le"), -1.5f);
    assert_samples(load_row("\1\2\3", 1, "RGB3"), 1, 2, 3);
    assert_samples(load_row("\1\2\3", 1, "BGR3"), 3, 2, 1);
    /* Samples that happen to spell another format's signature. */
    assert_samples(load_row("\xff\xd8\xff\0", 4, "u8"), 255, 216, 255, 0);
}

/* Bit by bit, from the layout's definition. */
static void pack_sample(uint8_t *row, int x, int value, int bits) {
    int low_bits = bits - 8, per_group = bits == 12 ? 2 : 4;
    uint8_t *group = row + x / per_group * per_group * bits / 8;
    group[x % per_group] = value >> low_bits;
    for (int bit = 0; bit < low_bits; bit++) {
        int place = x % per_group * low_bits + bit;
        group[per_group + place / 8] |= (value >> bit & 1) << place % 8;
    }
}

static void packed_rows_of_any_width_unpack(void **state) {
    (void)state;
    enum { HEIGHT = 3, WIDEST = 21 };
    static const char *const names[] = {"Y10P", "pRCC", "SGBRG14P"};
    for (int i = 0; i < RP_COUNT(names); i++) {
        for (int width = 1; width <= WIDEST; width++) {
            int bits = 10 + 2 * i;
            size_t stride = rp_pixel_format_row_bytes(format_named(names[i]), width);
            uint8_t packed[HEIGHT * 2 * WIDEST] = {0};
            rp_image image = noise_image(width, HEIGHT, 1, RP_U16);
            for (int y = 0; y < HEIGHT; y++)
                for (int x = 0; x < width; x++)
                    pack_sample(packed + y * stride, x,
                                ((uint16_t *)rp_image_row(&image, y))[x] >>= 16 - bits, bits);
            write_bytes("a.raw", packed, HEIGHT * stride);
            assert_same_samples(load_page("a.raw", frame_of(width, HEIGHT, names[i], 0), 0), &image);
            rp_image_free(&image);
        }
    }
}

static void pack_as_genicam(uint8_t *row, int x, int value, const rp_pixel_format *format) {
    int bits = format->bits;
    if (strstr(format->name, "Packed")) {
        row[x / 2 * 3 + x % 2 * 2] = value >> (bits - 8);
        row[x / 2 * 3 + 1] |= (value & (bits == 12 ? 15 : 3)) << (x % 2 ? 4 : 0);
        return;
    }
    for (int bit = 0; bit < bits; bit++)
        row[(x * bits + bit) / 8] |= (value >> bit & 1) << (x * bits + bit) % 8;
}

static void genicams_rows_run_on_unless_they_have_a_stride(void **state) {
    (void)state;
    enum { HEIGHT = 5, WIDEST = 9, STRIDE = 2 * WIDEST };
    static const char *const names[] = {"Mono10p", "BayerRG12p", "Mono14p", "Mono10Packed", "Mono12Packed"};
    for (int i = 0; i < RP_COUNT(names); i++) {
        const rp_pixel_format *format = format_named(names[i]);
        for (int width = 1; width <= WIDEST; width++) {
            uint8_t running[HEIGHT * STRIDE] = {0}, padded[HEIGHT * STRIDE] = {0};
            rp_image image = noise_image(width, HEIGHT, 1, RP_U16);
            for (int y = 0; y < HEIGHT; y++) {
                for (int x = 0; x < width; x++) {
                    int value = ((uint16_t *)rp_image_row(&image, y))[x] >>= 16 - format->bits;
                    pack_as_genicam(running, y * width + x, value, format);
                    pack_as_genicam(padded + (size_t)y * STRIDE, x, value, format);
                }
            }
            write_bytes("a.raw", running, (HEIGHT * width * (i < 3 ? format->bits : 12) + 7) / 8);
            assert_same_samples(load_page("a.raw", frame_of(width, HEIGHT, names[i], 0), 0), &image);
            write_bytes("b.raw", padded, sizeof padded);
            assert_same_samples(load_page("b.raw", frame_of(width, HEIGHT, names[i], STRIDE), 0), &image);
            rp_image_free(&image);
        }
    }
    assert_int_equal(format_named("BayerGR10p")->bayer, RP_BAYER_GRBG);
    assert_true(rp_pixel_formats_alike(format_named("BayerBG12"), format_named("BG12")));
}

static void stride_hides_the_padding(void **state) {
    (void)state;
    rp_image image = noise_image(936, 150, 1, RP_U16);
    assert_int_equal(image.pitch, 1920);
    write_bytes("a.bin", image.data, rp_layout_bytes(&image.layout));
    assert_same_samples(load_page("a.bin", frame_of(936, 150, "Y16", 1920), 0), &image);
    assert_page_refused("a.bin", frame_of(936, 150, "Y16", 0), 0, RP_ERROR_DATA, "--stride 1920 would fit");
    assert_page_refused("a.bin", frame_of(936, 150, "Y16", 936), 0, RP_ERROR_INVALID, "1872 bytes");
    rp_image_free(&image);
}

static void whole_frames_are_pages(void **state) {
    (void)state;
    write_literal("frames.dat", "\1\2\3\4\5\6");
    assert_int_equal(count_pages("frames.dat", frame_of(1, 2, "GREY", 0)), 3);
    assert_samples(load_page("frames.dat", frame_of(1, 2, "GREY", 0), 2), 5, 6);
    assert_page_refused("frames.dat", frame_of(1, 2, "GREY", 0), 3, RP_ERROR_DATA, "3 pages");
}

static void a_wrong_description_is_explained(void **state) {
    (void)state;
    write_literal("a.raw", "1234567");
    assert_refused("a.raw", RP_ERROR_INVALID, "--size");
    assert_page_refused("a.raw", frame_of(2, 1, NULL, 0), 0, RP_ERROR_DATA,
                        "its 7 bytes are not a whole number of 2x1 u16le frames of 4 bytes");
    assert_page_refused("a.raw", frame_of(7, 1, "u16el", 0), 0, RP_ERROR_INVALID, "did you mean 'u16le'");
    assert_page_refused("a.raw", frame_of(7, 1, "pgaa", 0), 0, RP_ERROR_INVALID, "unknown --pixel-format");
}

static void a_fourcc_sets_pattern_and_white(void **state) {
    (void)state;
    rp_image image = load_row("\1\0\2\0", 2, "ba12");
    assert_int_equal(image.layout.bayer, RP_BAYER_GRBG);
    assert_int_equal(image.layout.white, 4095);
    assert_samples(image, 1, 2);
    assert_int_equal(format_named("pGAA")->bayer, RP_BAYER_GBRG);
    assert_int_equal(format_named("pgAA")->bayer, RP_BAYER_GRBG);
    assert_ptr_equal(format_named("Y16 "), format_named("Y16"));
}

#define assert_code(name) assert_int_equal(rp_pixel_format_code(format_named(#name)), V4L2_PIX_FMT_##name)
#define assert_bayer_codes(depth)                                                                            \
    (assert_code(SRGGB##depth), assert_code(SGRBG##depth), assert_code(SGBRG##depth),                        \
     assert_code(SBGGR##depth))

static void codes_are_the_kernels(void **state) {
    (void)state;
    assert_code(GREY), assert_code(Y10), assert_code(Y12), assert_code(Y14), assert_code(Y16);
    assert_code(Y16_BE), assert_code(Z16), assert_code(Y10P), assert_code(RGB24), assert_code(BGR24);
    assert_bayer_codes(8), assert_bayer_codes(10), assert_bayer_codes(12), assert_bayer_codes(14);
    assert_bayer_codes(16), assert_bayer_codes(10P), assert_bayer_codes(12P), assert_bayer_codes(14P);
    assert_int_equal(rp_pixel_format_code(format_named("u16be")), 0);
    for (int i = 0; rp_pixel_format_at(i); i++)
        assert_ptr_equal(format_named(rp_pixel_format_at(i)->name), rp_pixel_format_at(i));
}

static void a_real_dump_has_its_known_range(void **state) {
    (void)state;
    const char *path = data_path("bayer-raw14/DSC_1339_768x512_rggb.raw");
    assert_range(load_page(path, frame_of(768, 512, "RG14", 0), 0), 616, 16383);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(known_bytes_give_known_samples),
        scratch_test(packed_rows_of_any_width_unpack),
        scratch_test(genicams_rows_run_on_unless_they_have_a_stride),
        scratch_test(stride_hides_the_padding),
        scratch_test(whole_frames_are_pages),
        scratch_test(a_wrong_description_is_explained),
        scratch_test(a_fourcc_sets_pattern_and_white),
        scratch_test(codes_are_the_kernels),
        scratch_test(a_real_dump_has_its_known_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
