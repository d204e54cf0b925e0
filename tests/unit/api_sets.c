/* Sets, sources and pipelines through the public calls, on the CPU. tests/python runs them on a GPU too. */
#include "support.h"

#include <pthread.h>
#include <rigpipe/rigpipe.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { WIDTH = 32, HEIGHT = 3, SAMPLES = WIDTH * HEIGHT };

static _Thread_local rp_context *context;

#define assert_done(call) check_done((call), __LINE__)
static void check_done(int status, int line) {
    if (status != RP_OK)
        fail_msg("line %d: %d, %s", line, status, rp_context_error(context));
}

#define assert_refused(call, part)                                                                           \
    (assert_int_equal(call, RP_ERROR_INVALID), assert_contains(rp_context_error(context), part))

static int begin(void **state) {
    context = rp_context_new();
    return rp_context_set(context, "backend", "cpu") || enter_scratch(state);
}

static int end(void **state) {
    rp_context_free(context);
    return leave_scratch(state);
}

static rp_view view_of(void *data, int type) {
    return (rp_view){sizeof(rp_view),  .data = data,  .width = WIDTH,
                     .height = HEIGHT, .channels = 1, .type = type};
}

static rp_pipeline *pipeline_of(const char *text) {
    rp_pipeline *pipeline;
    assert_done(rp_pipeline_open(context, text, &pipeline));
    return pipeline;
}

static rp_set *run(rp_pipeline *pipeline, const rp_view *views, int count) {
    rp_set *set, *result;
    assert_done(rp_set_wrap(context, views, count, NULL, &set));
    assert_done(rp_pipeline_submit(pipeline, set, NULL, &result));
    rp_set_release(set);
    return result;
}

/* Of the first camera's 16-bit frame. */
static int last_sample(rp_set *set) {
    uint16_t samples[SAMPLES];
    assert_done(rp_set_read(set, 0, samples, sizeof samples));
    return samples[SAMPLES - 1];
}

static int run_on_level(rp_pipeline *pipeline, int level) {
    _Alignas(16) uint16_t samples[SAMPLES] = {[SAMPLES - 1] = level};
    rp_view view = view_of(samples, RP_U16);
    rp_set *result = run(pipeline, &view, 1);
    int last = last_sample(result);
    rp_set_release(result);
    return last;
}

static void dense_frames_are_wrapped_in_place_and_others_are_copied(void **state) {
    (void)state;
    _Alignas(16) uint16_t dense[SAMPLES];
    uint8_t bytes[2 * SAMPLES + 1];
    for (int i = 0; i < SAMPLES; i++)
        dense[i] = (uint16_t)(300 * i);
    bytes[0] = 0;
    memcpy(bytes + 1, dense, sizeof dense);
    rp_view views[] = {view_of(dense, RP_U16), view_of(bytes + 1, RP_U16),
                       view_of(dense + SAMPLES - 1, RP_U16), view_of(bytes, RP_U8), view_of(NULL, RP_U16)};
    views[2].strided = 1;
    memcpy(views[2].strides, (ptrdiff_t[]){-2L * WIDTH, -2, 0}, sizeof views->strides);
    rp_set *set;
    assert_done(rp_set_wrap(context, views, RP_COUNT(views), NULL, &set));
    rp_table table;
    assert_refused(rp_set_table(set, RP_F32, RP_IN_HOST, &table), "unsigned short, not float");
    assert_refused(rp_set_table(set, RP_U16, RP_IN_DEVICE, &table), "host");
    assert_done(rp_set_table(set, RP_U16, RP_IN_HOST, &table));
    assert_ptr_equal(table.frames[0], dense);
    for (int i = 0; i < SAMPLES; i++) {
        assert_int_equal(table.frames[1][i], dense[i]);
        assert_int_equal(table.frames[2][i], dense[SAMPLES - 1 - i]);
        assert_int_equal(table.frames[3][i], bytes[i]);
    }
    assert_true(table.info[3].white == 255 && table.info[3].present && !table.info[4].present);
    assert_done(rp_set_view(set, 4, views));
    assert_string_equal(views->camera, "cam4");
    assert_null(views->data);
    assert_int_equal(rp_set_view(set, 5, views), RP_END);
    assert_refused(rp_set_read(set, 0, bytes, sizeof bytes), "192 bytes");
    rp_set_release(set);
}

static void memory_that_is_not_as_described_is_refused(void **state) {
    (void)state;
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(mprotect(pages + page, page, PROT_NONE), 0);
    rp_set *set;
    rp_view view = view_of(pages + page - SAMPLES, RP_U16);
    assert_refused(rp_set_wrap(context, &view, 1, NULL, &set),
                   "camera cam0: it is not all in the host's memory");
    assert_null(set);
    view = view_of(pages, 8);
    assert_refused(rp_set_wrap(context, &view, 1, NULL, &set), "RP_F32");
    view = view_of(pages, RP_U16);
    view.location = RP_IN_DEVICE;
    assert_refused(rp_set_wrap(context, &view, 1, NULL, &set), "the back end is the CPU");
    view.location = RP_IN_HOST;
    assert_done(rp_context_set(context, "bits", "left=12"));
    assert_refused(rp_set_wrap(context, &view, 1, NULL, &set), "left");
    munmap(pages, 2 * page);
}

static void results_outlive_their_pipeline_and_context(void **state) {
    (void)state;
    rp_pipeline *pipeline = pipeline_of("gain 3");
    rp_set *held[40];
    for (int i = 0; i < RP_COUNT(held); i++) {
        uint16_t samples[SAMPLES] = {[SAMPLES - 1] = i};
        rp_view view = view_of(samples, RP_U16);
        held[i] = run(pipeline, &view, 1);
        assert_int_equal(run_on_level(pipeline, 1000), 3000);
    }
    rp_pipeline_close(pipeline);
    rp_context_free(context);
    context = rp_context_new();
    for (int i = 0; i < RP_COUNT(held); i++) {
        assert_int_equal(last_sample(held[i]), 3 * i);
        rp_set_release(held[i]);
    }
}

static void a_value_changes_while_history_stays(void **state) {
    (void)state;
    rp_pipeline *pipeline = pipeline_of("gain 1 | average 2 | gain 1");
    assert_done(rp_pipeline_change(pipeline, "gain.1", "2"));
    assert_int_equal(run_on_level(pipeline, 10), 20);
    assert_done(rp_pipeline_change(pipeline, "gain.2", "value@cam0=100"));
    assert_int_equal(run_on_level(pipeline, 20), 3000);
    assert_refused(rp_pipeline_change(pipeline, "gain", "5"), "gain.1");
    assert_refused(rp_pipeline_change(pipeline, "gamma", "2"), "no stage gamma");
    assert_refused(rp_pipeline_change(pipeline, "gain.1", "much"), "much");
    assert_refused(rp_pipeline_change(pipeline, "gain.1", "1 | save x"), "one stage");
    assert_refused(rp_pipeline_change(pipeline, "gain.1", "value@left=1"), "left");
    assert_int_equal(run_on_level(pipeline, 30), 5000);
    assert_done(rp_pipeline_change(pipeline, "average", "4"));
    assert_int_equal(run_on_level(pipeline, 1000), 65535);
    rp_counts counts = {.size = sizeof counts};
    assert_done(rp_pipeline_counts(pipeline, &counts));
    assert_true(counts.sets == 4 && counts.samples_clipped == 1);
    rp_pipeline_close(pipeline);
}

static void a_pipeline_follows_its_frames_and_gives_lists(void **state) {
    (void)state;
    rp_pipeline *pipeline;
    assert_refused(rp_pipeline_open(context, "save out", &pipeline), "save");
    assert_refused(rp_pipeline_open(context, "stats s.csv", &pipeline), "s.csv");
    pipeline = pipeline_of("combine sum | spots threshold=0 capacity=1");
    float samples[SAMPLES] = {1, 3, 0, 5};
    rp_view views[] = {view_of(samples, RP_F32), view_of(samples, RP_F32), view_of(samples, RP_F32)};
    for (int round = 0; round < 4; round++) {
        int cameras = 2 + round / 2;
        for (int i = 0; i < cameras; i++)
            views[i].width = round % 2 ? 3 : WIDTH;
        rp_set *result = run(pipeline, views, cameras);
        rp_list_view list = {.size = sizeof list};
        assert_done(rp_set_list(result, 0, &list));
        assert_string_equal(list.camera, "combined");
        assert_string_equal(list.columns, RP_SPOT_COLUMNS);
        assert_true(list.stage == 1 && list.count == 1 && list.found == 2 - round % 2 &&
                    list.record_size == sizeof(rp_spot));
        assert_true(((const rp_spot *)list.records)->sum == (round % 2 ? 9 : 4) * cameras);
        assert_int_equal(rp_set_list(result, 1, &list), RP_END);
        rp_set_release(result);
    }
    rp_set *set, *result;
    views[1].data = NULL;
    assert_done(rp_set_wrap(context, views, 3, NULL, &set));
    assert_refused(rp_pipeline_submit(pipeline, set, NULL, &result), "lacks camera cam1");
    rp_set_release(set);
    rp_pipeline_close(pipeline);
}

/* Frame N holds N + 1 everywhere. */
static rp_source *open_frames(int count, const char *pipeline) {
    for (int i = 0; i < count; i++) {
        char path[32], file[16 + SAMPLES];
        snprintf(path, sizeof path, "in/%d.pgm", i);
        int header = snprintf(file, sizeof file, "P5 %d %d 255\n", WIDTH, HEIGHT);
        memset(file + header, i + 1, SAMPLES);
        write_bytes(path, file, header + SAMPLES);
    }
    assert_done(rp_context_set(context, "pipeline", pipeline));
    assert_done(rp_context_set(context, "depth", "16"));
    rp_source *source;
    assert_done(rp_source_open(context, (const char *[]){"in"}, 1, &source));
    return source;
}

static void holding_every_set_stalls_no_source(void **state) {
    (void)state;
    rp_set *held[60], *none;
    rp_source *source = open_frames(RP_COUNT(held), "gain 2 | stats");
    for (int i = 0; i < RP_COUNT(held); i++)
        assert_done(rp_source_read(source, -1, &held[i]));
    assert_int_equal(rp_source_read(source, -1, &none), RP_END);
    assert_null(none);
    rp_source_close(source);
    for (int i = 0; i < RP_COUNT(held); i++) {
        rp_view view = {.size = sizeof view};
        rp_list_view list = {.size = sizeof list};
        assert_done(rp_set_view(held[i], 0, &view));
        assert_done(rp_set_list(held[i], 0, &list));
        assert_int_equal(strtol(view.key, NULL, 10), i);
        assert_int_equal(last_sample(held[i]), 2 * (i + 1));
        assert_true(((const rp_channel_stats *)list.records)->mean == 2 * (i + 1));
        rp_set_release(held[i]);
    }
}

static void a_source_changes_between_sets_and_can_be_left_early(void **state) {
    (void)state;
    assert_done(rp_context_set(context, "threads", "2"));
    rp_source *source = open_frames(100, "gain 1 | stats s.csv");
    int gain = 1;
    for (int i = 0; i < 30; i++) {
        rp_set *set;
        assert_done(rp_source_read(source, -1, &set));
        gain = last_sample(set) == 7 * (i + 1) ? 7 : gain;
        assert_int_equal(last_sample(set), gain * (i + 1));
        rp_set_release(set);
        if (i == 3)
            assert_done(rp_job_change(rp_source_job(source), "gain", "7"));
    }
    assert_int_equal(gain, 7);
    assert_refused(rp_job_change(rp_source_job(source), "stats", "other.csv"), "cannot change");
    rp_source_close(source);
    assert_int_equal(access("s.csv", F_OK), 0);
}

static void a_source_gives_the_integrated_image(void **state) {
    (void)state;
    rp_source *source = open_frames(4, "integrate sum");
    rp_set *set;
    assert_done(rp_source_read(source, -1, &set));
    assert_int_equal(last_sample(set), 10);
    rp_set_release(set);
    assert_int_equal(rp_source_read(source, -1, &set), RP_END);
    rp_source_close(source);
}

static void *run_own_context(void *gain) {
    context = rp_context_new();
    assert_done(rp_context_set(context, "backend", "cpu"));
    rp_pipeline *pipeline = pipeline_of(gain);
    for (int level = 0; level < 300; level++)
        assert_int_equal(run_on_level(pipeline, level),
                         level * strtol((char *)gain + strlen("gain "), NULL, 10));
    rp_pipeline_close(pipeline);
    rp_context_free(context);
    return NULL;
}

static void two_contexts_run_on_two_threads(void **state) {
    (void)state;
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, run_own_context, i ? "gain 2" : "gain 5"), 0);
    for (int i = 0; i < 2; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
}

#define context_test(function) cmocka_unit_test_setup_teardown(function, begin, end)

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(dense_frames_are_wrapped_in_place_and_others_are_copied),
        context_test(memory_that_is_not_as_described_is_refused),
        context_test(results_outlive_their_pipeline_and_context),
        context_test(a_value_changes_while_history_stays),
        context_test(a_pipeline_follows_its_frames_and_gives_lists),
        context_test(holding_every_set_stalls_no_source),
        context_test(a_source_changes_between_sets_and_can_be_left_early),
        context_test(a_source_gives_the_integrated_image),
        context_test(two_contexts_run_on_two_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
