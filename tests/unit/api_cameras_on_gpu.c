/* A V4L2 camera's frames, unpacked or decoded on the GPU, beside the CPU. The GPU is the emulated one, unless
 * LD_LIBRARY_PATH leads to a driver. */
#include "capture_mjpeg.h"

#include <jansson.h>
#include <rigpipe/rigpipe.h>

enum { WIDTH = 32, HEIGHT = 16, FRAMES = 4 };

typedef struct recorded {
    uint8_t bytes[FRAMES][FAKE_BYTES];
    size_t sizes[FRAMES];
} recorded;

static void fill_with_noise(uint8_t *bytes, size_t size) {
    static uint32_t seed = 1;
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)((seed = seed * 1664525 + 1013904223) >> 24);
}

static void paint_noise(uint8_t *row, int y) {
    (void)y;
    fill_with_noise(row, (size_t)3 * WIDTH);
}

/* Writes the frames into a folder named after the back end, and returns the report. Without a stage the host
 * would unpack. */
static json_t *capture(const char *backend, fake_camera camera, const recorded *frames) {
    const bool is_gpu = strcmp(backend, "cuda") == 0;
    const char *options[][2] = {{"backend", backend},   {"codecs", is_gpu ? "gpu" : "cpu"},
                                {"output", backend},    {"overwrite", "true"},
                                {"format", "raw"},      {"report", "report.json"},
                                {"pipeline", "black 1"}};
    add_camera(0, camera);
    rp_context *context = rp_context_new();
    for (int i = 0; i < RP_COUNT(options); i++)
        assert_int_equal(rp_context_set(context, options[i][0], options[i][1]), RP_OK);
    rp_job *job;
    const int status = rp_job_open(context, (const char *[]){"a=/dev/video0"}, 1, &job);
    if (is_gpu && status == RP_ERROR_DEVICE) {
        rp_context_free(context);
        skip();
    }
    assert_int_equal(status, RP_OK);
    rp_counts counts = {.size = sizeof counts};
    for (int i = 0; i < FRAMES; i++) {
        send_frame(0, (fake_frame){frames->bytes[i], .size = frames->sizes[i]});
        for (double give_up = rp_now() + 120; counts.sets <= i; rp_job_counts(job, &counts)) {
            assert_int_equal(rp_job_wait(job, 1), RP_AGAIN);
            assert_true(rp_now() < give_up);
        }
    }
    rp_job_stop(job);
    rp_job_wait(job, -1);
    await_release(0);
    rp_job_close(job);
    rp_context_free(context);
    return json_load_file("report.json", 0, NULL);
}

/* Gives 0 without the file. */
static size_t read_frame(const char *backend, int frame, uint8_t bytes[FAKE_BYTES]) {
    char path[64];
    snprintf(path, sizeof path, "%s/a/%08d.raw", backend, frame);
    FILE *file = fopen(path, "rb");
    if (!file)
        return 0;
    const size_t size = fread(bytes, 1, FAKE_BYTES, file);
    fclose(file);
    return size;
}

/* Both back ends must write the same frames, and lose the same one, if any. Returns the GPU's report. */
static json_t *compare(fake_camera camera, const recorded *frames, int damaged) {
    json_decref(capture("cpu", camera, frames));
    json_t *report = capture("cuda", camera, frames);
    for (int i = 0; i < FRAMES; i++) {
        uint8_t expected[FAKE_BYTES], written[FAKE_BYTES];
        const size_t size = read_frame("cpu", i, expected);
        assert_true(i == damaged ? size == 0 : size >= (size_t)WIDTH * HEIGHT);
        assert_int_equal(read_frame("cuda", i, written), size);
        assert_memory_equal(written, expected, size);
    }
    return report;
}

static json_t *of_camera(const json_t *report, const char *key) {
    return json_object_get(json_array_get(json_object_get(report, "per_camera"), 0), key);
}

static void mjpeg_is_decoded_there_and_a_damaged_frame_fails_alone(void **state) {
    (void)state;
    static recorded frames;
    for (int i = 0; i < FRAMES; i++)
        frames.sizes[i] = encode_mjpeg(frames.bytes[i],
                                       (mjpeg_recipe){WIDTH, HEIGHT, .is_422 = true, .paint = paint_noise});
    frames.sizes[1] -= 40;
    json_t *report =
        compare((fake_camera){.formats = {V4L2_PIX_FMT_MJPEG}, .width = WIDTH, .height = HEIGHT}, &frames, 1);
    assert_int_equal(json_integer_value(json_object_get(report, "frames_decoded_on_gpu")), FRAMES - 1);
    assert_int_equal(json_integer_value(of_camera(report, "corrupt")), 1);
    json_decref(report);
}

/* The host copies as it unpacks, so zero copy shows that the GPU did it. */
static void packets_go_from_the_driver_to_the_gpu_without_a_copy(void **state) {
    (void)state;
    static const struct {
        uint32_t code, stride, rows;
    } formats[] = {{V4L2_PIX_FMT_SRGGB12P, WIDTH * 3 / 2, HEIGHT},
                   {V4L2_PIX_FMT_GREY, WIDTH, HEIGHT},
                   {V4L2_PIX_FMT_YUYV, WIDTH * 2, HEIGHT},
                   {V4L2_PIX_FMT_NV12, WIDTH, HEIGHT * 3 / 2}};
    static recorded frames;
    for (int f = 0; f < RP_COUNT(formats); f++) {
        const uint32_t size = formats[f].stride * formats[f].rows;
        for (int i = 0; i < FRAMES; i++)
            fill_with_noise(frames.bytes[i], frames.sizes[i] = size);
        const fake_camera camera = {.formats = {formats[f].code},
                                    .width = WIDTH,
                                    .height = HEIGHT,
                                    .stride = formats[f].stride,
                                    .frame_bytes = size,
                                    .takes_user_pointers = true};
        json_t *report = compare(camera, &frames, -1);
        assert_true(json_is_true(of_camera(report, "zero_copy")));
        json_decref(report);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {scratch_test(mjpeg_is_decoded_there_and_a_damaged_frame_fails_alone),
                                       scratch_test(packets_go_from_the_driver_to_the_gpu_without_a_copy)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
