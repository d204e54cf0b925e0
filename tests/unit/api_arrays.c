/* Arrays and files from memory, frames' descriptions and batches, through the public calls. */
#include "support.h"

#include <rigpipe/rigpipe.h>
#include <string.h>

enum { WIDTH = 20, HEIGHT = 2 };

static const size_t shape[] = {HEIGHT, WIDTH};
static rp_context *context;

#define assert_refused(call, part) (assert_true((call) < 0), assert_contains(rp_context_error(context), part))

static int begin(void **state) {
    context = rp_context_new();
    return rp_context_set(context, "backend", "cpu") || enter_scratch(state);
}

static int end(void **state) {
    rp_context_free(context);
    return leave_scratch(state);
}

static rp_set *two_frames(void) {
    static uint16_t samples[HEIGHT * WIDTH] = {100};
    rp_view view = {sizeof view,      .data = samples, .width = WIDTH,
                    .height = HEIGHT, .channels = 1,   .type = RP_U16};
    rp_set *set;
    assert_int_equal(rp_set_wrap(context, (rp_view[]){view, view}, 2, NULL, &set), RP_OK);
    return set;
}

/* The first sample of the camera's result, or the error. Releases the set. */
static int first_sample(rp_pipeline *pipeline, rp_set *set, int camera) {
    uint16_t samples[HEIGHT * WIDTH] = {0};
    rp_set *result;
    int status = rp_pipeline_submit(pipeline, set, NULL, &result);
    if (status == RP_OK)
        status = rp_set_read(result, camera, samples, sizeof samples);
    rp_set_release(result);
    rp_set_release(set);
    return status == RP_OK ? samples[0] : status;
}

static void set_dark(const char *name, double level) {
    double dark[HEIGHT * WIDTH] = {level};
    assert_int_equal(rp_context_set_array(context, name, dark, "f8", 2, shape), RP_OK);
}

static void arrays_serve_by_name_and_can_be_replaced(void **state) {
    (void)state;
    rp_pipeline *pipeline;
    set_dark("d-cam0", 10);
    set_dark("d-cam1", 20);
    assert_int_equal(rp_pipeline_open(context, "dark d-{cam}", &pipeline), RP_OK);
    assert_int_equal(first_sample(pipeline, two_frames(), 0), 90);
    assert_int_equal(first_sample(pipeline, two_frames(), 1), 80);
    set_dark("d-cam1", 30);
    assert_int_equal(rp_pipeline_change(pipeline, "dark", "d-{cam}"), RP_OK);
    assert_int_equal(first_sample(pipeline, two_frames(), 1), 70);
    assert_int_equal(rp_context_set_file(context, "d-cam1", NULL, 0), RP_OK);
    assert_refused(rp_pipeline_change(pipeline, "dark", "d-{cam}"), "d-cam1");
    rp_pipeline_close(pipeline);
}

static void each_lens_file_is_its_own(void **state) {
    (void)state;
    static const char lens[] = "camera_name: one\nK: [9, 0, 10, 0, 9, 1, 0, 0, 1]\nD: [0, 0, 0, 0, 0]\n";
    rp_pipeline *pipeline;
    assert_int_equal(rp_context_set_file(context, "cam0", lens, strlen(lens)), RP_OK);
    assert_int_equal(rp_context_set_file(context, "cam1", "K: [", 4), RP_OK);
    assert_int_equal(rp_pipeline_open(context, "undistort {cam}", &pipeline), RP_OK);
    assert_refused(first_sample(pipeline, two_frames(), 1), "camera cam1: cam1: ");
    assert_int_equal(rp_context_set_file(context, "cam1", lens, strlen(lens)), RP_OK);
    assert_int_equal(first_sample(pipeline, two_frames(), 1), 100);
    rp_pipeline_close(pipeline);
}

static void bad_arrays_and_resuming_are_refused(void **state) {
    (void)state;
    static const char *const types[] = {"", "<", "c8", "u3", "f1", "u2', 'x"};
    for (int i = 0; i < RP_COUNT(types); i++)
        assert_refused(rp_context_set_array(context, "a", shape, types[i], 2, shape), "a: its type");
    assert_refused(rp_context_set_array(context, "a", shape, "u2", 9, shape), "9 dimensions");
    assert_refused(rp_context_set_array(context, "a", shape, "u2", 2, (size_t[]){SIZE_MAX, 2}), "beyond");
    assert_refused(rp_context_set_array(context, "", shape, "u1", 1, shape), "name");

    rp_pipeline *pipeline;
    set_dark("d", 10);
    assert_int_equal(rp_context_set(context, "resume", NULL), RP_OK);
    assert_int_equal(rp_pipeline_open(context, "dark d", &pipeline), RP_OK);
    assert_refused(first_sample(pipeline, two_frames(), 0), "resume cannot tell whether d has changed");
    rp_pipeline_close(pipeline);
}

static void stages_read_a_description_and_the_next_set_has_none(void **state) {
    (void)state;
    rp_pipeline *pipeline;
    assert_int_equal(rp_context_set(context, "depth", "16"), RP_OK);
    assert_int_equal(rp_pipeline_open(context, "expr v/exposure", &pipeline), RP_OK);
    rp_set *set = two_frames();
    rp_frame_description description = {sizeof description, .exposure = 0.5};
    for (int camera = 0; camera < 2; camera++)
        assert_int_equal(rp_set_describe(set, camera, &description), RP_OK);
    assert_refused(rp_set_describe(set, 2, &description), "no frame");
    assert_refused(rp_set_describe(set, 0, &(rp_frame_description){sizeof description, .iso = -1}), "ISO");
    assert_refused(rp_set_description(set, 0, &(rp_frame_description){0}), "sizeof(rp_frame_description)");
    assert_int_equal(first_sample(pipeline, set, 1), 200);
    set = two_frames();
    assert_int_equal(rp_set_description(set, 1, &description), RP_OK);
    assert_true(description.exposure == 0);
    assert_int_equal(rp_set_description(set, 2, &description), RP_END);
    rp_set_release(set);
    rp_pipeline_close(pipeline);
}

static void a_batch_outlives_its_pipeline(void **state) {
    (void)state;
    rp_pipeline *pipeline;
    assert_int_equal(rp_context_set(context, "white", "200"), RP_OK);
    assert_int_equal(rp_pipeline_open(context, "tensor type=f32 std@cam0=0.25 only=cam1,cam0", &pipeline),
                     RP_OK);
    rp_set *set = two_frames(), *result;
    assert_int_equal(rp_pipeline_submit(pipeline, set, NULL, &result), RP_OK);
    rp_pipeline_close(pipeline);
    float batch[2][HEIGHT * WIDTH];
    rp_tensor tensor = {.size = sizeof tensor};
    assert_refused(rp_set_tensor(set, &tensor), "no batch");
    assert_int_equal(rp_set_tensor(result, &tensor), RP_OK);
    assert_memory_equal(tensor.shape, ((size_t[]){2, 1, HEIGHT, WIDTH}), sizeof tensor.shape);
    assert_int_equal(tensor.cameras[0], 1);
    assert_refused(rp_set_read_tensor(result, batch, sizeof *batch), "takes 320 bytes");
    assert_int_equal(rp_set_read_tensor(result, batch, sizeof batch), RP_OK);
    assert_true(batch[0][0] == 0.5f && batch[1][0] == 2);
    assert_memory_equal(tensor.data, batch, sizeof batch);
    rp_set_release(result);
    rp_set_release(set);
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, begin, end)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(arrays_serve_by_name_and_can_be_replaced),
        TEST(each_lens_file_is_its_own),
        TEST(bad_arrays_and_resuming_are_refused),
        TEST(stages_read_a_description_and_the_next_set_has_none),
        TEST(a_batch_outlives_its_pipeline),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
