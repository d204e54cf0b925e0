/* The V4L2 source, on hand-written bytes from a stand-in driver. */
#include "capture_cameras.h"
#include "capture_mjpeg.h"

#include "capture/v4l2/format.h"

static void receive_row(const char *name, fake_frame frame) {
    const rp_pixel_format *format;
    assert_ok(rp_pixel_format_find(name, &format, &rig.error), &rig.error);
    close_rig();
    add_camera(0, (fake_camera){
                      .formats = {V4L2_PIX_FMT_YUYV, rp_pixel_format_code(format)}, .width = 4, .height = 1});
    assert_starts("/dev/video0");
    assert_ok(receive(frame), &rig.error);
}

static void raw_formats_set_samples_pattern_and_white(void **state) {
    (void)state;
    static const struct {
        const char *depth, *mono;
        fake_frame frame;
        uint16_t samples[4], white;
    } cases[] = {
        {"8", "GREY", {BYTES("\x00\x01\x80\xff")}, {0, 1, 128, 255}, 255},
        {"10", "Y10", {BYTES("\x01\x00\x00\x01\xff\x03\x02\x02")}, {1, 256, 1023, 514}, 1023},
        {"12", "Y12", {BYTES("\x01\x00\x00\x01\xff\x0f\x02\x02")}, {1, 256, 4095, 514}, 4095},
        {"14", "Y14", {BYTES("\x01\x00\x00\x01\xff\x3f\x02\x02")}, {1, 256, 16383, 514}, 16383},
        {"16", "Z16", {BYTES("\x01\x00\x00\x01\xff\xff\x02\x02")}, {1, 256, 65535, 514}, 65535},
        {"10P", "Y10P", {BYTES("\x80\x80\x80\x80\xe4")}, {512, 513, 514, 515}, 1023},
        {"12P", "Y12P", {BYTES("\xab\x12\x3c\xff\x00\x1f")}, {0xabc, 0x123, 0xfff, 1}, 4095},
        {"14P", "Y14P", {BYTES("\x80\x80\x80\xff\x81\x30\xfc")}, {8193, 8194, 8195, 16383}, 16383},
    };
    static const char *const orders[] = {NULL, "SRGGB", "SGRBG", "SGBRG", "SBGGR"};
    for (int i = 0; i < RP_COUNT(cases); i++) {
        for (int bayer = RP_BAYER_NONE; bayer <= RP_BAYER_BGGR; bayer++) {
            char name[16];
            snprintf(name, sizeof name, "%s%s", bayer ? orders[bayer] : cases[i].mono,
                     bayer ? cases[i].depth : "");
            receive_row(name, cases[i].frame);
            assert_memory_equal(rig.image.data, cases[i].samples, sizeof cases[i].samples);
            assert_int_equal(rig.image.layout.bayer, bayer);
            assert_int_equal(rig.image.layout.white, cases[i].white);
            assert_int_equal(rig.image.layout.white_source,
                             cases[i].white == 65535 ? RP_WHITE_OF_CONTAINER : RP_WHITE_OF_SOURCE);
        }
    }
    receive_row("Y16_BE", (fake_frame){BYTES("\x04\xf0\x00\x01\xff\x00\x00\x00")});
    assert_row(0, 1264, 1, 65280, 0);
}

static void yuv_follows_the_drivers_matrix_and_range(void **state) {
    (void)state;
    /* Each holds two pixels of its standard's pure red, then black and white. */
    static const struct {
        uint32_t code, colorspace;
        fake_frame frame;
    } cases[] = {
        {V4L2_PIX_FMT_YUYV, V4L2_COLORSPACE_SRGB, {BYTES("\x51\x5a\x51\xf0\x10\x80\xeb\x80")}},
        {V4L2_PIX_FMT_UYVY, V4L2_COLORSPACE_REC709, {BYTES("\x66\x3f\xf0\x3f\x80\x10\x80\xeb")}},
        {V4L2_PIX_FMT_NV12, V4L2_COLORSPACE_JPEG, {BYTES("\x4c\x4c\x00\xff\x55\xff\x80\x80")}},
    };
    static const int expected[] = {255, 0, 0, 255, 0, 0, 0, 0, 0, 255, 255, 255};
    for (int i = 0; i < RP_COUNT(cases); i++) {
        close_rig();
        add_camera(
            0, (fake_camera){
                   .formats = {cases[i].code}, .width = 4, .height = 1, .colorspace = cases[i].colorspace});
        assert_starts("/dev/video0");
        assert_ok(receive(cases[i].frame), &rig.error);
        for (int x = 0; x < RP_COUNT(expected); x++)
            assert_true(abs(sample_at(x, 0) - expected[x]) <= 1);
    }
}

static void paint_ramps(uint8_t *row, int y) {
    for (int x = 0; x < MJPEG_WIDEST; x++, row += 3)
        memcpy(row, (uint8_t[]){4 * x, 4 * y, 200}, 3);
}

static size_t encode_jpeg(uint8_t *bytes, int width, bool with_tables) {
    return encode_mjpeg(bytes, (mjpeg_recipe){width, 32, .has_tables = with_tables, .paint = paint_ramps});
}

static void mjpeg_needs_neither_tables_nor_end_marker(void **state) {
    (void)state;
    static uint8_t full[FAKE_BYTES], bare[FAKE_BYTES], pixels[32 * 32 * 3 * 2];
    size_t full_size = encode_jpeg(full, 32, true), bare_size = encode_jpeg(bare, 32, false);
    assert_null(memmem(bare, bare_size, "\xff\xc4", 2));
    add_camera(0, (fake_camera){.formats = {V4L2_PIX_FMT_MJPEG}, .width = 32, .height = 32});
    assert_starts("/dev/video0", "--pixel-format", "mjpeg");
    assert_ok(receive((fake_frame){full, .size = full_size}), &rig.error);
    assert_true(abs(sample_at(3 * 20, 10) - 80) < 5 && abs(sample_at(3 * 20 + 1, 10) - 40) < 5);
    memcpy(pixels, rig.image.data, sizeof pixels);
    for (size_t cut = 0; cut <= 2; cut += 2) {
        assert_ok(receive((fake_frame){bare, .size = bare_size - cut}), &rig.error);
        assert_memory_equal(rig.image.data, pixels, sizeof pixels);
    }
    for (size_t size = 1; size < bare_size - 3; size += 7)
        assert_int_equal(receive((fake_frame){bare, .size = size}), RP_ERROR_DATA);
    assert_int_equal(receive((fake_frame){full, .size = encode_jpeg(full, 16, true)}), RP_ERROR_DATA);
    assert_contains(rig.error.message, "16x32 came in place of 32x32");
}

static void the_deepest_raw_format_that_has_the_size_is_chosen(void **state) {
    (void)state;
    add_camera(0, (fake_camera){.formats = {V4L2_PIX_FMT_MJPEG, V4L2_PIX_FMT_SRGGB8, V4L2_PIX_FMT_SRGGB12P,
                                            V4L2_PIX_FMT_Y10, V4L2_PIX_FMT_H264},
                                .width = 4,
                                .height = 2,
                                .large_width = 8});
    assert_opens("/dev/video0");
    assert_string_equal(rig.source->cameras[0].origin, "/dev/video0, pRCC");
    assert_opens("/dev/video0", "--size", "8x2");
    assert_string_equal(rig.source->cameras[0].origin, "/dev/video0, MJPG");
    assert_refused("asked for Y12 at 4x2, the driver chose MJPG at 4x2. It offers:\n  MJPG RGGB pRCC Y10",
                   "/dev/video0", "--pixel-format", "Y12", "--size", "4x2");
    assert_contains(rig.error.message, "does not read: H264");
    assert_refused("'H264' is none that rigpipe reads", "/dev/video0", "--pixel-format", "H264");
    assert_refused("sets no rate", "/dev/video0", "--fps", "30");
    await_release(0);
}

static void stride_and_shift_win_over_the_driver(void **state) {
    (void)state;
    add_camera(0,
               (fake_camera){
                   .formats = {V4L2_PIX_FMT_Y16}, .width = 2, .height = 2, .stride = 4, .frame_bytes = 12});
    assert_starts("a=/dev/video0", "--stride", "a=6", "--shift", "a=6");
    assert_ok(receive((fake_frame){BYTES("\x20\x80\x40\x00\xee\xee\x80\x00\xc0\xff\xee\xee")}), &rig.error);
    assert_row(0, 512, 1);
    assert_row(1, 2, 1023);
    assert_int_equal(rig.image.layout.white, 1023);
    assert_refused("less than the 4 bytes", "/dev/video0", "--stride", "3");
    assert_opens("/dev/video0", "--stride", "9");
    assert_int_equal(start_cameras(), RP_ERROR_INVALID);
    assert_contains(rig.error.message, "cannot hold 2 rows");
}

static void gaps_and_damaged_frames_are_counted(void **state) {
    (void)state;
    add_camera(0, (fake_camera){
                      .formats = {V4L2_PIX_FMT_GREY}, .width = 2, .height = 1, .sequence = UINT32_MAX - 3});
    assert_starts("/dev/video0");
    send_frame(0, (fake_frame){BYTES("\1")});
    send_frame(0, (fake_frame){BYTES("\1\2"), .flags = V4L2_BUF_FLAG_ERROR});
    assert_ok(receive((fake_frame){BYTES("\3\4"), .skipped = 5}), &rig.error);
    assert_row(0, 3, 4);
    assert_ok(receive((fake_frame){BYTES("\5\6"), .skipped = UINT32_MAX}),
              &rig.error); /* the same number again */
    rp_account account = rig.source->ops->account(rig.source, 0);
    assert_int_equal(account.frames, 9);
    assert_int_equal(account.dropped_by_driver, 5);
    assert_int_equal(account.corrupt, 2);
    assert_contains(rig.log.message,
                    "camera cam0: corrupt frame (1 so far): it has 1 bytes, where 2 are needed");
}

static void cameras_are_named_as_files_are(void **state) {
    (void)state;
    for (int i = 0; i < 2; i++)
        add_camera(i, (fake_camera){.formats = {V4L2_PIX_FMT_GREY}, .width = 2, .height = 1});
    assert_opens("/dev/video1", "near=/dev/video0");
    assert_string_equal(rig.source->names[0], "video1");
    assert_string_equal(rig.source->names[1], "near");
    write_frames("s/1.png");
    assert_refused("files cannot be mixed", "s", "/dev/video0");
    assert_refused("two cameras are called 'a'", "a=/dev/video0", "a=/dev/video1");
    assert_refused("is camera a already", "a=/dev/video0", "b=/dev/video0");
    assert_refused("is camera a already", "a=/dev/video0", "b=/dev/video0/../video0");
    assert_refused("camera b: /dev/video99: cannot open", "a=/dev/video0", "b=/dev/video99");
    assert_refused("matched by time", "/dev/video0", "--match", "order");
    assert_refused("--hold names every camera", "/dev/video0", "--hold", "cam0");
    assert_refused("--control is for cameras", "s", "--control", "gain=1");
    await_release(0);
}

static void each_name_of_a_live_format_gives_the_kernels_code(void **state) {
    (void)state;
    static const struct {
        const char *name;
        uint32_t code;
    } cases[] = {{"YUYV", V4L2_PIX_FMT_YUYV},   {"yuy2", V4L2_PIX_FMT_YUYV},   {"UYVY", V4L2_PIX_FMT_UYVY},
                 {"nv12", V4L2_PIX_FMT_NV12},   {"NM12", V4L2_PIX_FMT_NV12M},  {"NV12M", V4L2_PIX_FMT_NV12M},
                 {"i420", V4L2_PIX_FMT_YUV420}, {"YV12", V4L2_PIX_FMT_YVU420}, {"422P", V4L2_PIX_FMT_YUV422P},
                 {"NV21M", V4L2_PIX_FMT_NV21M}, {"NV61", V4L2_PIX_FMT_NV61},   {"VYUY", V4L2_PIX_FMT_VYUY},
                 {"MJPG", V4L2_PIX_FMT_MJPEG},  {"mjpeg", V4L2_PIX_FMT_MJPEG}, {"JPEG", V4L2_PIX_FMT_JPEG}};
    rp_v4l2_format format;
    for (int i = 0; i < RP_COUNT(cases); i++) {
        assert_ok(rp_v4l2_format_find(cases[i].name, &format, &rig.error), &rig.error);
        assert_int_equal(format.code, cases[i].code);
    }
    assert_int_equal(rp_v4l2_format_find("NV24", &format, &rig.error), RP_ERROR_INVALID);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rig_test(raw_formats_set_samples_pattern_and_white),
        rig_test(yuv_follows_the_drivers_matrix_and_range),
        rig_test(mjpeg_needs_neither_tables_nor_end_marker),
        rig_test(the_deepest_raw_format_that_has_the_size_is_chosen),
        rig_test(stride_and_shift_win_over_the_driver),
        rig_test(gaps_and_damaged_frames_are_counted),
        rig_test(cameras_are_named_as_files_are),
        rig_test(each_name_of_a_live_format_gives_the_kernels_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
