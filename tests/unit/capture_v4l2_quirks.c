/* The V4L2 source, on stand-ins that behave as real drivers' source says. */
#include "capture_cameras.h"

#include "capture/live/hardware_clock.h"

static const char *origin(void) {
    return rig.source->cameras[0].origin;
}

static void await_set(void) {
    for (int tries = 0; next_set() != RP_OK; tries++)
        assert_true(tries < 600);
}

static void release_set(void) {
    for (int i = 0; i < rig.source->camera_count; i++)
        if (rig.refs[i].present)
            rig.source->ops->live->release(rig.source, i, &rig.refs[i]);
}

/* ---- Tegra ---- */

enum { GAIN, EXPOSURE, FRAME_RATE, BYPASS, OVERRIDE, PREFERRED_STRIDE, CONTROLS };

static const struct v4l2_query_ext_ctrl tegra_controls[CONTROLS] = {
    {1, V4L2_CTRL_TYPE_INTEGER64, "Gain", 16, 170, 1, .default_value = 16},
    {2, V4L2_CTRL_TYPE_INTEGER64, "Exposure", 13, 683709, 1, .default_value = 2495},
    {3, V4L2_CTRL_TYPE_INTEGER64, "Frame Rate", 2000000, 60000000, 1, .default_value = 25000000},
    {4, V4L2_CTRL_TYPE_INTEGER, "Bypass Mode", 0, 1, .step = 1},
    {5, V4L2_CTRL_TYPE_INTEGER, "Override Enable", 0, 1, .step = 1},
    {6, V4L2_CTRL_TYPE_INTEGER, "Preferred Stride", 0, 65535, .step = 1},
};

static struct tegra { int64_t controls[CONTROLS], sensor[FRAME_RATE + 1]; } tegras[FAKE_CAMERAS];

static int answer_as_tegra(fake_camera *camera, unsigned long request, void *argument) {
    struct tegra *own = &tegras[camera - fake.cameras];
    struct v4l2_query_ext_ctrl *query = argument;
    struct v4l2_ext_controls *list = argument;
    switch (request) {
    case VIDIOC_QUERY_EXT_CTRL:
        if ((query->id & 0xff) >= CONTROLS)
            return EINVAL;
        *query = tegra_controls[query->id & 0xff];
        return 0;
    case VIDIOC_G_EXT_CTRLS:
        list->controls->value64 = own->controls[list->controls->id - 1];
        return 0;
    case VIDIOC_S_EXT_CTRLS:
        own->controls[list->controls->id - 1] = list->controls->value;
        return 0;
    case VIDIOC_G_PARM:
    case VIDIOC_S_PARM:
        ((struct v4l2_streamparm *)argument)->parm.capture.timeperframe = (struct v4l2_fract){1, 60};
        return 0;
    case VIDIOC_S_FMT:
        camera->stride = own->controls[PREFERRED_STRIDE]
                             ? (uint32_t)own->controls[PREFERRED_STRIDE]
                             : ((struct v4l2_format *)argument)->fmt.pix.bytesperline;
        camera->stride = camera->stride < 2 * camera->width ? 2 * camera->width : camera->stride;
        return -1;
    case VIDIOC_STREAMON:
        if (own->controls[OVERRIDE])
            memcpy(own->sensor, own->controls, sizeof own->sensor);
        return own->controls[BYPASS] ? EIO : -1;
    default:
        return -1;
    }
}

/* Bypassed, as Argus leaves it; and nobody has set gain, exposure or rate. */
static void add_tegra(int node, uint32_t format, const char *bus) {
    tegras[node] = (struct tegra){.controls = {16, 13, 2000000, [BYPASS] = 1}};
    add_camera(node, (fake_camera){.formats = {format},
                                   .width = 2,
                                   .height = 2,
                                   .driver = "tegra-video",
                                   .bus = bus ? bus : "platform:tegra-capture-vi:",
                                   .intercept = answer_as_tegra});
}

/* Rows of 64 bytes. The top bits are repeated below the sample. */
static const uint16_t left_aligned[2][32] = {{0x0040, 0x8020}, {0x4010, 0xffff}};
static const fake_frame tegra_frame = {left_aligned, .size = sizeof left_aligned};

static void assert_tegra_frame(int last_sample, int white) {
    assert_ok(receive(tegra_frame), &rig.error);
    assert_int_equal(sample_at(1, 1), last_sample);
    assert_int_equal(rig.image.layout.white, white);
}

static void tegra_gives_the_formats_counts_in_straight_rows(void **state) {
    (void)state;
    add_tegra(0, V4L2_PIX_FMT_SRGGB10, NULL);
    assert_starts("/dev/video0");
    assert_tegra_frame(1023, 1023);
    assert_row(0, 1, 512);
    assert_row(1, 256, 1023);
    assert_int_equal(rig.image.layout.white_source, RP_WHITE_OF_SOURCE);
    assert_int_equal(fake.cameras[0].format.bytesperline, 64);
    assert_int_equal(tegras[0].controls[PREFERRED_STRIDE], 0);

    close_rig();
    add_tegra(0, V4L2_PIX_FMT_SRGGB12, NULL);
    tegras[0].controls[PREFERRED_STRIDE] = 40; /* someone's, for another size */
    assert_starts("/dev/video0");
    assert_tegra_frame(4095, 4095);

    close_rig();
    add_tegra(0, V4L2_PIX_FMT_SRGGB10, "platform:54080000.vi:");
    assert_starts("/dev/video0");
    assert_tegra_frame(0xffff, 1023);
}

static void tegras_options_may_describe_its_words(void **state) {
    (void)state;
    add_tegra(0, V4L2_PIX_FMT_SRGGB10, NULL);
    assert_starts("/dev/video0", "--shift", "6");
    assert_tegra_frame(1023, 1023);
    assert_starts("/dev/video0", "--shift", "6", "--bits", "10", "--stride", "64");
    assert_tegra_frame(1023, 1023);
    assert_starts("/dev/video0", "--bits", "10");
    assert_tegra_frame(1023, 1023);
    assert_starts("/dev/video0", "--shift", "4");
    assert_tegra_frame(4095, 4092);
    assert_starts("/dev/video0", "--bits", "16");
    assert_tegra_frame(65535, 65535);
}

#define assert_sensor(...)                                                                                   \
    assert_memory_equal(tegras[0].sensor, ((int64_t[]){__VA_ARGS__}), sizeof tegras[0].sensor)

static void tegras_controls_reach_the_sensor(void **state) {
    (void)state;
    add_tegra(0, V4L2_PIX_FMT_SRGGB10, NULL);
    assert_starts("/dev/video0", "--control", "gain=100");
    assert_sensor(100, 2495, 25000000);
    assert_string_equal(origin(), "/dev/video0, RG10 at 25 fps");

    close_rig();
    add_tegra(0, V4L2_PIX_FMT_SRGGB10, NULL);
    tegras[0].controls[EXPOSURE] = 9000; /* by v4l2-ctl */
    assert_starts("/dev/video0", "--fps", "12.5");
    assert_sensor(16, 9000, 12500000);
    assert_starts("/dev/video0", "--control", "frame_rate=50000000", "--control", "exposure=13");
    assert_sensor(16, 13, 50000000);
    assert_contains(origin(), "at 50 fps");
    assert_refused("asked for 90 fps at 2x2, the driver chose 60", "/dev/video0", "--fps", "90");
}

static void tegras_pair_and_count_losses_by_their_stamps(void **state) {
    (void)state;
    static const int64_t clock_errors[] = {2 * RP_SECOND, 20 * RP_SECOND};
    static const int numbers[] = {0, 1, 4, 5, 7};
    for (int i = 0; i < RP_COUNT(clock_errors); i++) {
        close_rig();
        for (int node = 0; node < 2; node++)
            add_tegra(node, V4L2_PIX_FMT_SRGGB10, NULL);
        assert_starts("/dev/video0", "/dev/video1", "--fps", "10", "--tolerance", "20s");
        int64_t start = rp_now_ns();
        for (int n = 0; n < RP_COUNT(numbers); n++) {
            fake_frame frame = tegra_frame;
            frame.time = start + clock_errors[i] + numbers[n] * RP_SECOND / 10;
            if (numbers[n] == 7) /* frame 6 fails, and has no stamp */
                send_frame(0, (fake_frame){left_aligned, 1, V4L2_BUF_FLAG_ERROR, .time = 1});
            send_frame(0, frame);
            send_frame(1, frame);
            await_set();
            assert_true(rig.refs[0].present && rig.refs[1].present);
            assert_int_equal(rig.refs[0].time, rig.refs[1].time);
            if (n == 0)
                assert_in_range(rig.refs[0].time, start, rp_now_ns());
            release_set();
        }
        for (int camera = 0; camera < 2; camera++) {
            rp_account account = rig.source->ops->account(rig.source, camera);
            assert_int_equal(account.frames, 8);
            assert_int_equal(account.dropped_by_driver, 2 + camera);
        }
    }
}

static void the_clock_follows_drift_and_a_suspend(void **state) {
    (void)state;
    for (int64_t drift = -200; drift <= 200; drift += 400) { /* in millionths */
        rp_hardware_clock clock = {.lock = PTHREAD_MUTEX_INITIALIZER};
        int64_t stamp = 0, now = 0, time = 0;
        for (int64_t frame = 0; frame < 30000; frame++) {
            stamp = 70 * RP_SECOND + frame * 40 * RP_MILLISECOND + RP_SECOND * 600 * (frame >= 20000);
            now = 50 * RP_SECOND + frame * (40 * RP_MILLISECOND + 40 * drift);
            int64_t last = time;
            time = rp_hardware_time(&clock, stamp, now + RP_MILLISECOND * 30 * (frame % 7 == 0));
            assert_int_equal(rp_hardware_time(&clock, stamp, now + 35 * RP_MILLISECOND), time);
            assert_true(time > last);
            assert_true(frame < 1000 || llabs(time - now) < RP_MILLISECOND);
        }
    }
}

static int64_t lost_among(int64_t stated, const int *stamps) {
    rp_frame_gaps gaps = {.stated = stated * RP_MILLISECOND};
    int64_t lost = 0;
    for (; *stamps; stamps++)
        lost += rp_count_lost_frames(&gaps, *stamps * RP_MILLISECOND);
    return lost;
}

static void gaps_are_judged_by_the_rate_that_the_stamps_show(void **state) {
    (void)state;
    assert_int_equal(lost_among(40, (int[]){40, 80, 160, 240, 320, 400, 0}), 4); /* every second one */
    assert_int_equal(lost_among(40, (int[]){40, 160, 200, 0}), 2);
    assert_int_equal(lost_among(0, (int[]){40, 80, 200, 240, 0}), 2);
    assert_int_equal(lost_among(40, (int[]){20, 40, 60, 100, 120, 0}), 1);        /* faster than stated */
    assert_int_equal(lost_among(40, (int[]){80, 160, 240, 320, 400, 480, 0}), 1); /* slower: the first gap */
    assert_int_equal(lost_among(40, (int[]){40, 80, 81, 120, 160, 200, 0}), 0);   /* a stray stamp */
}

/* ---- Raspberry Pi ---- */

static int answer_as_pi(fake_camera *camera, unsigned long request, void *argument) {
    (void)argument;
    return request == VIDIOC_STREAMON && camera->format.pixelformat != V4L2_PIX_FMT_SRGGB10P ? EINVAL : -1;
}

static void a_media_graphs_format_is_kept(void **state) {
    (void)state;
    add_camera(0, (fake_camera){.formats = {V4L2_PIX_FMT_YUYV, V4L2_PIX_FMT_SRGGB10P, V4L2_PIX_FMT_SRGGB16,
                                            V4L2_PIX_FMT_RGB565},
                                .width = 4,
                                .height = 1,
                                .driver = "rp1-cfe",
                                .capabilities = V4L2_CAP_IO_MC,
                                .intercept = answer_as_pi});
    fake.cameras[0].format.pixelformat = V4L2_PIX_FMT_SRGGB10P;
    assert_starts("/dev/video0");
    assert_ok(receive((fake_frame){BYTES("\x80\x80\x80\x80\xe4")}), &rig.error);
    assert_row(0, 512, 513, 514, 515);

    assert_opens("/dev/video0", "--pixel-format", "RG16");
    assert_int_equal(start_cameras(), RP_ERROR_IO);
    assert_contains(rig.error.message, "RG16 at 4x1 may not be that. `media-ctl -p`");
    fake.cameras[0].format.pixelformat = V4L2_PIX_FMT_RGB565;
    assert_refused("it is set to RGBP, which rigpipe does not read", "/dev/video0");
}

/* ---- uvcvideo ---- */

static struct { uint32_t fps, fastest_raw; } webcam;

static uint32_t fastest_rate(uint32_t format) {
    return format == V4L2_PIX_FMT_MJPEG ? 30 : format == V4L2_PIX_FMT_YUYV ? 5 : webcam.fastest_raw;
}

static int answer_as_webcam(fake_camera *camera, unsigned long request, void *argument) {
    struct v4l2_fmtdesc *offer = argument;
    struct v4l2_frmivalenum *rates = argument;
    struct v4l2_fract *interval = &((struct v4l2_streamparm *)argument)->parm.capture.timeperframe;
    switch (request) {
    case VIDIOC_ENUM_FMT: /* the second is one that the kernel does not know */
        offer->pixelformat = offer->index == 1 ? 0 : camera->formats[offer->index - (offer->index > 1)];
        return offer->pixelformat || offer->index == 1 ? 0 : EINVAL;
    case VIDIOC_ENUM_FRAMEINTERVALS:
        rates->type = V4L2_FRMIVAL_TYPE_DISCRETE;
        rates->discrete = (struct v4l2_fract){1, fastest_rate(rates->pixel_format)};
        return rates->index ? EINVAL : 0;
    case VIDIOC_S_FMT:
        webcam.fps = fastest_rate(((struct v4l2_format *)argument)->fmt.pix.pixelformat);
        return -1;
    case VIDIOC_S_PARM:
        webcam.fps = (interval->denominator + interval->numerator / 2) / interval->numerator;
        if (webcam.fps > fastest_rate(camera->format.pixelformat))
            webcam.fps = fastest_rate(camera->format.pixelformat);
        __attribute__((fallthrough));
    case VIDIOC_G_PARM:
        *interval = (struct v4l2_fract){1, webcam.fps};
        return 0;
    default:
        return -1;
    }
}

static void leave_webcam_at(uint32_t format, uint32_t fps, uint32_t fastest_raw) {
    close_rig();
    add_camera(0, (fake_camera){.formats = {V4L2_PIX_FMT_YUYV, V4L2_PIX_FMT_MJPEG, V4L2_PIX_FMT_Y16},
                                .width = 2,
                                .height = 1,
                                .driver = "uvcvideo",
                                .intercept = answer_as_webcam});
    fake.cameras[0].format.pixelformat = format;
    webcam.fps = fps;
    webcam.fastest_raw = fastest_raw;
}

static void a_webcam_runs_as_it_was_left(void **state) {
    (void)state;
    leave_webcam_at(V4L2_PIX_FMT_MJPEG, 30, 30);
    assert_opens("/dev/video0");
    assert_string_equal(origin(), "/dev/video0, MJPG at 30 fps");
    leave_webcam_at(V4L2_PIX_FMT_MJPEG, 15, 30);
    assert_refused("It offers:\n  YUYV MJPG Y16", "/dev/video0", "--fps", "99");
    assert_opens("/dev/video0");
    assert_string_equal(origin(), "/dev/video0, MJPG at 15 fps");
    assert_opens("/dev/video0", "--pixel-format", "Y16");
    assert_string_equal(origin(), "/dev/video0, Y16 at 15 fps");
}

static void what_a_webcam_wakes_up_with_gives_way(void **state) {
    (void)state;
    leave_webcam_at(V4L2_PIX_FMT_YUYV, 5, 5);
    assert_opens("/dev/video0");
    assert_string_equal(origin(), "/dev/video0, Y16 at 5 fps");
    leave_webcam_at(V4L2_PIX_FMT_YUYV, 5, 2);
    assert_opens("/dev/video0");
    assert_string_equal(origin(), "/dev/video0, YUYV at 5 fps");
    assert_opens("/dev/video0", "--pixel-format", "MJPG");
    assert_string_equal(origin(), "/dev/video0, MJPG at 30 fps");
    leave_webcam_at(V4L2_PIX_FMT_YUYV, 5, 2);
    assert_opens("/dev/video0", "--fps", "30");
    assert_string_equal(origin(), "/dev/video0, MJPG at 30 fps");
}

static void a_replugged_webcam_gets_its_format_and_rate_again(void **state) {
    (void)state;
    leave_webcam_at(V4L2_PIX_FMT_MJPEG, 15, 2);
    assert_starts("/dev/video0");
    replug(0, -1);
    await_release(0);
    fake.cameras[0].format.pixelformat = V4L2_PIX_FMT_YUYV;
    webcam.fps = 5;
    replug(0, 0);
    await_driver(fake.cameras[0].streaming);
    pthread_mutex_unlock(&fake.lock);
    assert_int_equal(fake.cameras[0].format.pixelformat, V4L2_PIX_FMT_MJPEG);
    assert_int_equal(webcam.fps, 15);
}

/* ---- v4l2loopback ---- */

static void two_buffers_serve_frames_that_wait_for_a_partner(void **state) {
    (void)state;
    enum { AHEAD = 5, WIDTH = 2 };
    for (int node = 0; node < 2; node++)
        add_camera(node, (fake_camera){.formats = {V4L2_PIX_FMT_YUV420},
                                       .width = WIDTH,
                                       .height = 2,
                                       .colorspace = V4L2_COLORSPACE_JPEG,
                                       .driver = "v4l2 loopback",
                                       .buffer_limit = 2});
    assert_starts("/dev/video0", "/dev/video1", "--tolerance", "20s");
    int64_t start = rp_now_ns();
    for (int camera = 0; camera < 2; camera++) {
        for (int n = 0; n < AHEAD; n++) {
            const uint8_t bytes[] = {1, 2, 3, 10 * n + camera, 128, 128};
            send_frame(camera, (fake_frame){bytes, sizeof bytes, .time = start + RP_MILLISECOND * 40 * n});
        }
    }
    for (int n = 0; n < AHEAD; n++) {
        await_set();
        for (int camera = 0; camera < 2; camera++) {
            assert_ok(load_frame(camera), &rig.error);
            assert_int_equal(sample_at(3 * WIDTH - 1, 1), 10 * n + camera);
        }
        release_set();
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rig_test(tegra_gives_the_formats_counts_in_straight_rows),
        rig_test(tegras_options_may_describe_its_words),
        rig_test(tegras_controls_reach_the_sensor),
        rig_test(tegras_pair_and_count_losses_by_their_stamps),
        cmocka_unit_test(the_clock_follows_drift_and_a_suspend),
        cmocka_unit_test(gaps_are_judged_by_the_rate_that_the_stamps_show),
        rig_test(a_media_graphs_format_is_kept),
        rig_test(a_webcam_runs_as_it_was_left),
        rig_test(what_a_webcam_wakes_up_with_gives_way),
        rig_test(a_replugged_webcam_gets_its_format_and_rate_again),
        rig_test(two_buffers_serve_frames_that_wait_for_a_partner),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
