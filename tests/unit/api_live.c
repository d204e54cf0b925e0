/* Whole jobs on a stand-in driver, through the public calls. */
#include "capture_driver.h"

#include "ring/latency.h"

#include <jansson.h>
#include <math.h>
#include <rigpipe/rigpipe.h>

enum { WIDTH = 32, HEIGHT = 2, SAMPLES = WIDTH * HEIGHT };

static rp_context *context;
static rp_job *job;
static rp_error messages;
static json_t *report;

static void keep_message(void *user, int level, const char *message) {
    (void)user, (void)level;
    rp_error_append(&messages, "%s\n", message);
}

static int leave_job(void **state) {
    rp_job_close(job);
    rp_context_free(context);
    json_decref(report);
    job = NULL;
    report = NULL;
    return leave_scratch(state);
}

#define job_test(function) cmocka_unit_test_setup_teardown(function, enter_scratch, leave_job)

static int open_job(fake_camera a, fake_camera b, const char *option, const char *value) {
    const char *options[][2] = {{"backend", "cpu"},        {"output", "out"},    {"format", "raw"},
                                {"report", "report.json"}, {"tolerance", "2ms"}, {option, value}};
    add_camera(0, a);
    add_camera(1, b);
    *messages.message = '\0';
    context = rp_context_new();
    rp_context_on_message(context, keep_message, NULL);
    for (int i = 0; i < RP_COUNT(options) && options[i][0]; i++)
        assert_int_equal(rp_context_set(context, options[i][0], options[i][1]), RP_OK);
    return rp_job_open(context, (const char *[]){"a=/dev/video0", "b=/dev/video1"}, 2, &job);
}

#define Y16 .formats = {V4L2_PIX_FMT_Y16}, .width = WIDTH, .height = HEIGHT, .frame_bytes = 2 * SAMPLES

static void paint(uint16_t *samples, int camera, int set) {
    for (int i = 0; i < SAMPLES; i++)
        samples[i] = (uint16_t)(40503 * (i + SAMPLES * (2 * set + camera)));
}

/* From the first `cameras`; returns once the set has been written. */
static void run_set(int set, int cameras) {
    static int64_t time;
    time = rp_now_ns() > time + 5 * RP_MILLISECOND ? rp_now_ns() : time + 5 * RP_MILLISECOND;
    for (int camera = 0; camera < cameras; camera++) {
        uint16_t samples[SAMPLES];
        paint(samples, camera, set);
        send_frame(camera, (fake_frame){samples, sizeof samples, .time = time});
    }
    rp_counts counts = {.size = sizeof counts};
    for (double give_up = rp_now() + 60; counts.sets <= set; rp_job_counts(job, &counts)) {
        assert_int_equal(rp_job_wait(job, 1), RP_AGAIN);
        assert_true(rp_now() < give_up);
    }
}

static void assert_written(int camera, int set) {
    char path[64];
    uint16_t expected[SAMPLES], written[SAMPLES];
    snprintf(path, sizeof path, "out/%c/%08d.raw", 'a' + camera, set);
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    assert_int_equal(fread(written, sizeof written, 1, file), 1);
    fclose(file);
    paint(expected, camera, set);
    assert_memory_equal(written, expected, sizeof written);
}

static json_t *of_camera(int camera, const char *key) {
    return json_object_get(json_array_get(json_object_get(report, "per_camera"), camera), key);
}

static int end_job(void) {
    rp_job_stop(job);
    int status = rp_job_wait(job, -1);
    await_release(0);
    await_release(1);
    report = json_load_file("report.json", 0, NULL);
    static const char *const fates[] = {"written", "dropped_by_driver", "dropped_by_rigpipe", "unmatched",
                                        "corrupt"};
    for (int camera = 0; camera < 2; camera++) {
        json_int_t sum = 0;
        for (int i = 0; i < RP_COUNT(fates); i++)
            sum += json_integer_value(of_camera(camera, fates[i]));
        assert_true(sum > 0 && sum == json_integer_value(of_camera(camera, "frames")));
    }
    return status;
}

static void exchange_buffers(const char *transfer) {
    assert_int_equal(open_job((fake_camera){Y16, .takes_user_pointers = true},
                              (fake_camera){Y16, .takes_user_pointers = true, .refuses_our_memory = true},
                              "transfer", transfer),
                     RP_OK);
    for (int set = 0; set < 60; set++)
        run_set(set, 2);
    assert_int_equal(end_job(), RP_END);
    for (int i = 0; i < 2 * 60; i++)
        assert_written(i % 2, i / 2);
    assert_true(json_is_true(of_camera(0, "zero_copy")) && json_is_false(of_camera(1, "zero_copy")));
    assert_int_equal(json_integer_value(json_object_get(report, "allocations_after_start")), 0);
}

static void user_pointers_go_round_with_copied_slots(void **state) {
    (void)state;
    exchange_buffers("copy");
}

static void user_pointers_go_round_with_mapped_slots(void **state) {
    (void)state;
    exchange_buffers("mapped");
}

static void a_full_usb_bus_is_named_and_all_is_released(void **state) {
    (void)state;
    assert_int_equal(open_job((fake_camera){Y16}, (fake_camera){Y16, .start_error = ENOSPC}, NULL, NULL),
                     RP_ERROR_IO);
    assert_contains(rp_context_error(context),
                    "camera b: /dev/video1: cannot start: the USB bus has too little bandwidth");
    await_release(0);
    await_release(1);
    assert_int_not_equal(access("out", F_OK), 0);
}

/* Both are nodes of one device, so only their order tells them apart. */
static void an_unplugged_camera_rejoins_under_another_number(void **state) {
    (void)state;
    assert_int_equal(open_job((fake_camera){Y16, .port = 1},
                              (fake_camera){Y16, .port = 1, .takes_user_pointers = true}, "strict", NULL),
                     RP_OK);
    run_set(0, 2);
    replug(1, -1);
    await_release(1);
    run_set(1, 1);
    replug(1, 7);
    await_driver(fake.cameras[1].streaming);
    pthread_mutex_unlock(&fake.lock);
    uint16_t samples[SAMPLES] = {0};
    send_frame(1, (fake_frame){samples, .size = 2});
    run_set(2, 2);
    assert_int_equal(end_job(), RP_ERROR_INCOMPLETE);
    assert_contains(rp_context_error(context), "1 incomplete set, 1 corrupt frame, ");
    assert_contains(messages.message, "camera b: /dev/video1: cannot take a frame: No such device");
    assert_contains(messages.message, "camera b is back, at /dev/video7");
    assert_written(0, 1);
    assert_written(1, 2);
}

static void percentiles_are_rounded_up_by_less_than_a_percent(void **state) {
    (void)state;
    static rp_latency latency;
    for (int i = 1000; i > 0; i--)
        rp_latency_add(&latency, i * RP_MILLISECOND / 10);
    for (int percent = 1; percent < 100; percent++) {
        double found = rp_latency_percentile(&latency, percent);
        assert_true(found >= percent && found < 1.01 * percent);
    }
    rp_latency_add(&latency, 100000 * RP_SECOND);
    assert_true(fabs(rp_latency_percentile(&latency, 100) - 1e8) < 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        job_test(user_pointers_go_round_with_copied_slots),
        job_test(user_pointers_go_round_with_mapped_slots),
        job_test(a_full_usb_bus_is_named_and_all_is_released),
        job_test(an_unplugged_camera_rejoins_under_another_number),
        cmocka_unit_test(percentiles_are_rounded_up_by_less_than_a_percent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
